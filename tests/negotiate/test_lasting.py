"""Lasting advice, against binomial and normal distributions from SciPy, and against fresh rows."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.kit import cells, judge, scored

CATCH = {"id": "catch", "metric": "recall", "min": 0.9}
SCRAP = {"id": "scrap", "metric": "false_positive_rate", "max": 0.05}
REVIEWER = {"recall": 0.95, "specificity": 0.95}
TEAMS = {"a": [CATCH], "b": [SCRAP]}


def negotiation(tmp_path, teams, rows, options=None, **config):
    return judge(tmp_path, teams, rows, options, **config)["negotiation"]


def limits_of(lasting):
    return {"a/catch": 0.9, "b/scrap": 0.05} | {change["criterion"]: change["to"] for change in lasting["changes"]}


def chance_to_pass(rows, cutoff, limits, fresh_rows=1.0):
    """Under Jeffreys' prior, a fresh count is beta-binomial. `fresh_rows` is the fresh set's size over this one's."""
    chance = 1.0
    for label, limit in ((1, 1 - limits["a/catch"]), (0, limits["b/scrap"])):
        wrong = (rows.score[rows.label == label] >= cutoff) != label
        size = round(len(wrong) * fresh_rows)
        chance *= stats.betabinom.cdf(limit * size, size, wrong.sum() + 0.5, (~wrong).sum() + 0.5)
    return chance


def applied(teams, lasting):
    changes = {change["criterion"]: {change["bound"]: change["to"]} for change in lasting["changes"]}
    return {team: [each | changes.get(f"{team}/{each['id']}", {}) for each in asked] for team, asked in teams.items()}


@pytest.mark.parametrize("seed", range(4))
def test_a_lasting_settlement_passes_nine_fresh_sets_in_ten_and_not_many_more(tmp_path, seed):
    rows = scored(6000, seed=seed)
    ways = negotiation(tmp_path, TEAMS, rows, alternatives=False)["settlements"]
    assert [way["by"] for way in ways] == ["a", "b", None]
    for way in ways:
        lasting = way["lasting"]
        assert 0.88 <= chance_to_pass(rows, lasting["setting"], limits_of(lasting)) <= 0.94
        assert all(change["criterion"][0] == way["by"] for change in lasting["changes"] if way["by"])


def test_it_concedes_about_the_least_that_any_cutoff_would(tmp_path):
    rows = scored(6000, digits=3)
    offered = negotiation(tmp_path, TEAMS, rows)["settlements"][0]["lasting"]["changes"][0]["to"]

    def lasts(cutoff):
        return chance_to_pass(rows, cutoff, {"a/catch": offered + 0.012, "b/scrap": 0.05}) >= 0.9

    assert not any(map(lasts, np.arange(0.4, 0.7, 0.002)))


def test_a_change_gives_the_figure_to_expect_and_the_limit_that_more_rows_would_allow(tmp_path):
    rows = scored(3000)
    lasting = negotiation(tmp_path, TEAMS, rows)["settlements"][0]["lasting"]
    (change,) = lasting["changes"]
    assert change["expected"] == pytest.approx((rows.score[rows.label == 1] >= lasting["setting"]).mean())
    assert change["with_more_rows"] == pytest.approx((change["expected"] + change["to"]) / 2, abs=0.002)


def test_a_fixed_limit_never_moves_and_may_leave_no_lasting_form(tmp_path):
    rows = scored(3000)
    ways = negotiation(tmp_path, {"a": [CATCH | {"fixed": True}], "b": [SCRAP]}, rows)["settlements"]
    assert {change["criterion"] for way in ways for change in way["lasting"]["changes"]} == {"b/scrap"}
    ways = negotiation(tmp_path, {"a": [CATCH | {"min": 1, "fixed": True}], "b": [SCRAP]}, rows)["settlements"]
    assert ways and all(way["lasting"] is None for way in ways)


def test_a_limit_that_nothing_could_fail_is_not_offered(tmp_path):
    rows = pd.DataFrame({"label": [1, 1, 1] + [0] * 400, "score": [0.9, 0.2, 0.1] + [0.3] * 400})
    way = negotiation(tmp_path, TEAMS, rows)["settlements"][0]
    assert (way["by"], way["changes"][0]["to"], way["lasting"]) == ("a", 0.333, None)


def test_a_cost_by_row_gets_room_for_its_standard_error_and_not_for_amounts_never_seen(tmp_path):
    rows = scored(3000).assign(amount=np.random.default_rng(1).lognormal(3, 1, 3000))
    paying = {"costs": {"false_negative": {"column": "amount"}}, "criteria": [{"metric": "cost", "max": 0.5}]}
    lasting = negotiation(tmp_path, {"a": paying, "b": [SCRAP]}, rows)["settlements"][0]["lasting"]
    (change,) = lasting["changes"]
    spread = np.sqrt(2) * stats.sem(rows.amount * rows.label * (rows.score < lasting["setting"]))
    assert 1.28 < (change["to"] - change["expected"]) / spread < 2.6


def test_two_limits_on_one_figure_are_one_risk(tmp_path):
    rows = scored(3000)
    once = negotiation(tmp_path, TEAMS, rows)["settlements"][0]["lasting"]
    twice = negotiation(tmp_path, TEAMS | {"c": [SCRAP]}, rows)["settlements"][0]["lasting"]
    assert once == twice


@pytest.mark.parametrize(
    "more",
    [
        {"confidence": 0.95},
        {"for_each": "plant"},
        {"max": 0.99},
        {"metric": "f1", "min": 0.6},
        {"between": "plant", "as": "ratio", "min": 0.99},
        {"between": "plant", "reference": "west", "min": None, "max": 0.01},
    ],
)
@pytest.mark.parametrize("config", [{}, {"reviewer": REVIEWER}, {"cutoff": {"by": "plant", "default": 0.5}}])
def test_lasting_advice_is_accepted_and_lasts_when_it_is_written_down(tmp_path, more, config):
    first = {key: value for key, value in (CATCH | more).items() if value is not None}
    second = [SCRAP | {"max": 0.02}, {"id": "queue", "metric": "review_rate", "max": 0.03}, CATCH | {"min": 0.3}]
    teams, rows = {"a": [first, CATCH | {"id": "floor", "min": 0.8}], "b": second}, scored(2000, digits=2)
    config = config | {"alternatives": False}
    lasting = negotiation(tmp_path, teams, rows, **config)["settlements"][-1]["lasting"]
    after = negotiation(tmp_path, applied(teams, lasting), rows, **config | {"cutoff": lasting["setting"]})
    assert (after["outcome"], after["lasts"]) == ("agreed", True)


def test_a_gap_that_the_cutoffs_have_closed_is_expected_to_open_again(tmp_path):
    """Ten groups have the same recall. Fresh gaps are the range of ten normal errors of both test sets."""
    rows = pd.concat([cells(tp=800, fn=200, tn=10, g=f"g{at}") for at in range(10)])
    needed = stats.studentized_range.ppf(0.9, 10, np.inf) * np.sqrt(2 * 0.8 * 0.2 / 1000)

    def lasts(limit):
        return negotiation(tmp_path, [{"metric": "recall", "between": "g", "max": float(limit)}], rows)["lasts"]

    assert (lasts(0.95 * needed), lasts(1.1 * needed)) == (False, True)


def test_a_lasting_band_reviews_more_than_the_narrowest(tmp_path):
    rows = scored(8000, skill=2.6)
    (band,) = negotiation(tmp_path, {"a": [CATCH], "b": [SCRAP]}, rows)["alternatives"]
    lasting = band["lasting"]
    reviewed = rows.score.between(lasting["setting"]["review"], lasting["setting"]["flag"], "left")
    assert band["review_rate"] < lasting["review_rate"] == pytest.approx(reviewed.mean())
    assert not lasting["changes"] and lasting["setting"] in band["sweep"]["stops"]
    assert negotiation(tmp_path, TEAMS, rows, cutoff=lasting["setting"], reviewer=REVIEWER)["lasts"] is True


@pytest.mark.parametrize(("caught", "lasts"), [(910, False), (925, True)])
def test_an_agreement_lasts_if_it_has_room_for_both_samples_errors(tmp_path, caught, lasts):
    assert (stats.betabinom.sf(899, 1000, caught + 0.5, 1000.5 - caught) >= 0.9) == lasts
    assert negotiation(tmp_path, [CATCH], cells(tp=caught, fn=1000 - caught, tn=10))["lasts"] is lasts


def test_there_is_nothing_to_last_in_a_conflict_or_without_a_dial(tmp_path):
    assert negotiation(tmp_path, TEAMS, scored())["lasts"] is None
    hard = {"columns": {"label": "label", "prediction": "label2"}}
    rows = cells(tp=50, fn=1, tn=50).assign(label2=lambda rows: (rows.score > 0.5) * 1)
    assert negotiation(tmp_path, [CATCH], rows, **hard)["lasts"] is None


def test_the_recommended_setting_is_one_that_lasts_if_there_is_one(tmp_path):
    """Few positives need much room, and many negatives little, so the middle of the agreement does not last."""
    rows, limits = scored(20_000, prevalence=0.01, skill=2.5), {"a/catch": 0.8, "b/scrap": 0.12}
    found = negotiation(tmp_path, {"a": [CATCH | {"min": 0.8}], "b": [SCRAP | {"max": 0.12}]}, rows, cutoff=0)
    assert found["lasts"] is True and chance_to_pass(rows, found["recommended"], limits) > 0.88


def test_advice_from_validation_rows_lasts_on_test_sets_of_the_test_sets_size(tmp_path):
    validation, test = scored(12_000, seed=1), scored(3000, seed=2)
    for way in negotiation(tmp_path, TEAMS, test, {"validation": validation}, alternatives=False)["settlements"]:
        lasting, limits = way["lasting"], limits_of(way["lasting"])
        assert 0.87 <= chance_to_pass(validation, lasting["setting"], limits, fresh_rows=0.25) <= 0.94
        flagged = (test.score >= lasting["setting"]).groupby(test.label).mean()
        assert lasting["confirmed"] == (flagged[1] >= limits["a/catch"] and flagged[0] <= limits["b/scrap"])


def test_room_is_not_bought_by_flagging_next_to_nothing(tmp_path):
    """A fixed gap that only just holds would last where neither plant's defects are caught."""
    rows = pd.concat([scored(800, digits=2).assign(plant=plant) for plant in ("north", "south")])
    gap = {"metric": "recall", "between": "plant", "max": 0.06, "fixed": True}
    way = negotiation(tmp_path, TEAMS | {"c": [gap]}, rows, alternatives=False)["settlements"][0]
    assert way["changes"][0]["to"] > 0.55 and way["lasting"] is None


def test_the_worst_of_many_groups_is_given_the_room_of_one(tmp_path):
    """Under one cutoff, that is. With a cutoff each, all might have been brought to the limit."""
    caught = np.random.default_rng(0).binomial(200, 0.85, 40)
    rows = pd.concat([cells(tp=tp, fn=200 - tp, tn=10, g=f"g{at}") for at, tp in enumerate(caught)])
    limit = float(caught.min() / 200 - 0.065)
    assert stats.binom.sf(200 * limit, 200, 0.85) ** 40 > 0.9
    asked = [{"metric": "recall", "for_each": "g", "min": limit}]
    assert negotiation(tmp_path, asked, rows)["lasts"] is True
    assert negotiation(tmp_path, asked, rows, cutoff={"by": "g", "default": 0.5})["lasts"] is False
