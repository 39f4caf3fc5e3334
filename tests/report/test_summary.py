import re

import numpy as np
import pytest
import yaml

from evalspec.report.text import impacts
from evalspec.report.text.summary import summarise
from tests.kit import cells, scored
from tests.report.scenes import catch, judged, rows, scene, scrap, two

GIVING = ["settlement"] * 3


@pytest.mark.parametrize(
    ("name", "headline", "kinds"),
    [
        ("conflict", "executive and product cannot both be satisfied by one cutoff", ["alternative", *GIVING, "model"]),
        ("contradiction", "executive and product cannot both be satisfied by any model", GIVING),
        ("needs_data", "The test data is too small to satisfy executive and product", ["alternative", "data", *GIVING]),
        ("adjust", "Another cutoff would satisfy every team", ["setting"]),
        ("agreed", "The model meets every team's requirements", []),
        ("waived", "The model passes only with 1 waiver", []),
        ("out_of_reach", "The model falls short of what product needs", ["model", "setting"]),
        ("hard", "The model falls short of what product needs", ["model"]),
        ("inconclusive", "The test data is not enough to decide", ["limits", "setting", "data"]),
        ("audit", "The data failed a check", ["data"]),
        ("weights", "No class weighting was found that satisfies executive and product", [*GIVING, "model"]),
    ],
)
def test_each_outcome_has_its_headline_and_its_ways_out(name, headline, kinds):
    summary = summarise(scene(name))
    assert (summary.headline, [way.kind for way in summary.ways]) == (headline, kinds)


@pytest.mark.parametrize("seed", range(4))
def test_the_printed_edits_get_the_model_accepted(seed):
    random = np.random.default_rng(seed)
    period = ["day", "week", "month", "quarter"][seed]
    teams = two(
        [{"id": "missed", "metric": "missed", "max": f"{random.integers(20, 40)} per {period}"}, catch(0.85)],
        [scrap(round(random.uniform(0.01, 0.04), 3)), {"id": "bill", "metric": "total_cost", "max": "13000 per day"}],
    )
    summary = summarise(judged(teams))
    settlements = [way for way in summary.ways if way.kind == "settlement"]
    assert settlements
    for way in settlements:
        edits = {term.name: yaml.safe_load(term.edit) for term in way.terms}
        edited = {
            name: team | {"criteria": [item | edits.get(f"{name}/{item['id']}", {}) for item in team["criteria"]]}
            for name, team in teams.items()
        }
        assert judged(edited, **yaml.safe_load(summary.dial.written(way.setting))).verdict == "accepted"


def test_what_each_team_needs_of_the_cutoff_is_true_to_the_last_digit():
    data = rows()
    needs = {blocker.team: blocker.needs for blocker in summarise(scene("conflict")).merged_conflicts[0].demands}
    highest = float(re.fullmatch(r"needs a cutoff of (\S+) or less", needs["product"])[1])
    lowest = float(re.fullmatch(r"needs a cutoff of (\S+) or more", needs["executive"])[1])
    defects, good = data["score"][data["label"] == 1], data["score"][data["label"] == 0]
    assert (defects >= highest).mean() >= 0.9 > (defects > highest).mean()
    assert (good >= lowest).mean() <= 0.02 < (good >= good[good < lowest].max()).mean()


def test_a_way_out_is_priced_in_mistakes_and_money_over_the_volume():
    document, data = scene("conflict"), rows()
    way = summarise(document).ways[1]
    newly = (data["score"] >= way.setting) & (data["score"] < 0.5)
    caught, scrapped = (200 * (newly & (data["label"] == label)).sum() for label in (1, 0))
    assert [impact.change(way.stop) for impact in impacts.mistakes(document)] == pytest.approx([-caught, scrapped])
    expected = [45 * scrapped - 60 * caught, 12 * scrapped - 400 * caught]
    assert [impact.change(way.stop) for impact in impacts.costs(document)] == pytest.approx(expected)
    assert impacts.effect(impacts.mistakes(document), way.stop).startswith(f"{caught:,} fewer defects missed and ")


def test_identical_settlements_are_one_way_out():
    document = judged(two([catch(0.9, fixed=True)], [scrap(0.02)]))
    (way,) = [way for way in summarise(document).ways if way.kind == "settlement"]
    assert way.title == "executive gives way"


def test_conflicts_between_the_same_teams_are_told_as_one():
    summary = summarise(judged(two([catch(0.9), catch(0.85, id="also")], [scrap(0.02)])))
    assert (len(summary.conflicts), len(summary.merged_conflicts), len(summary.merged_conflicts[0].demands)) == (
        2,
        1,
        3,
    )


def test_each_way_that_leaves_the_model_rejected_says_so_and_follows_the_one_that_does_not():
    summary = summarise(judged(two([catch(0.9), {"id": "auc", "metric": "roc_auc", "min": 0.99}], [scrap(0.02)])))
    enough, *others = summary.ways
    assert enough.kind == "model" and len(others) == 4 and "passes too" not in " ".join(summary.cautions)
    for way in others:
        assert way.full_title.endswith("(still rejected)")
        assert way.remarks[0][1] == "Even so, product/auc would still block the release."
    assert not any(way.falls_short for way in summarise(scene("conflict")).ways)


@pytest.mark.parametrize(("missed", "leads"), [((3, 4), True), ((2,), False), ((1, 2, 3, 4), False)])
def test_the_headline_is_the_decay_only_if_the_model_passed_at_first_and_has_not_since(missed, leads):
    months = [1, 2, 3, 4] * 40
    data = {"label": [1] * 160, "score": [0.2 if month in missed else 0.8 for month in months]}
    data["day"] = [f"2026-0{month}-15" for month in months]
    groups = {"month": {"column": "day", "period": "month"}}
    summary = summarise(judged({"qa": [catch(0.9, for_each="month")]}, data, groups=groups))
    assert ("at first, but has fallen short since 2026-03" in summary.headline) == leads == bool(summary.decayed)
    assert ("went from 100% in 2026-01 to 0% in 2026-04" in summary.lead) == leads


def test_a_way_out_leads_with_its_lasting_form():
    document = scene("conflict")
    lasting, summary = document.negotiation.settlements[0].lasting, summarise(document)
    way, (change,) = next(way for way in summary.ways if way.kind == "settlement"), lasting.changes
    limit, expected, regained = (f"{100 * each:.3g}%" for each in (change.new, change.expected, change.with_more_rows))
    assert way.setting == lasting.setting and way.terms[0].edit.endswith(f": {limit}")
    assert way.terms[0].text.endswith(f"Expect {expected}; with 4 times the test data, {regained} would do.")
    assert any("9 times in 10" in text for text in summary.cautions)


def test_a_gap_is_not_expected_to_stay_as_narrow_as_it_is():
    gap = {"metric": "recall", "between": "plant", "max": 0.02}
    ways = summarise(judged({"a": [catch(0.9), gap], "b": [scrap(0.05)]}, scored(3000))).ways
    texts = [step.text for way in ways for step in way.terms if step.name == "a/recall" and way.lasts]
    assert texts and all("chance tends to widen a gap" in text and "Expect" not in text for text in texts)


@pytest.mark.parametrize(
    ("keys", "is_narrow"),
    [
        ({"min": 0.925}, True),
        ({"min": 0.8}, False),
        ({"min": 0.915, "confidence": 0.95}, True),
        ({"min": 0.8, "confidence": 0.95}, False),
    ],
)
def test_the_promise_to_last_names_a_narrow_pass_that_the_dial_does_not_move(keys, is_narrow):
    teams = {"a": [catch(0.9), {"metric": "roc_auc"} | keys], "b": [scrap(0.05)]}
    (promise,) = (text for text in summarise(judged(teams, scored(3000))).cautions if "9 times in 10" in text)
    assert ("That does not cover a/roc_auc, which the cutoff does not move." in promise) == is_narrow


def test_a_way_that_fails_on_the_test_rows_is_not_promised_to_last():
    teams, options = {"a": [catch(0.9)], "b": [scrap(0.05)]}, {"validation": scored(3000, seed=1)}
    summary = summarise(judged(teams, scored(3000, skill=1), options, alternatives=False))
    assert any(way.lasts and way.confirmed is False for way in summary.ways)
    assert not any("9 times in 10" in text for text in summary.cautions)


def test_a_setting_from_validation_rows_is_not_blamed_on_a_search_of_the_test_rows():
    teams = {"a": [catch(0.9), {"metric": "roc_auc", "min": 0.99, "confidence": 0.95}]}
    document = judged(teams, scored(3000), {"validation": scored(3000, seed=1)})
    (way,) = (way for way in summarise(document).ways if way.kind == "setting")
    assert way.confirmed and document.negotiation.certified is False and "luck" not in way.warning


def test_an_acceptance_that_will_not_last_says_so():
    def cautions(caught):
        return summarise(judged({"t": [catch(0.8, confidence=0.9)]}, cells(tp=caught, fn=500 - caught, tn=9))).cautions

    assert any("little room" in text for text in cautions(415)) and not cautions(450)


def test_advice_says_which_rows_it_came_from():
    narrow = summarise(judged(two([catch(0.8)], [scrap(0.12)])))
    assert any("flatters itself" in text for text in narrow.cautions) and "little room" in narrow.ways[0].warning
    validation = {name: column[:3000] for name, column in rows(9000).items()}
    summary = summarise(judged(two([catch(0.7)], [scrap(0.2)]), options={"validation": validation}))
    assert summary.ways[0].confirmation == "Confirmed on the test data."
    assert not any("flatters itself" in text for text in summary.cautions)


def test_a_setting_that_flags_everything_is_called_what_it_is():
    data = {"label": [1, 1, 0, 0], "score": [0.1, 0.9, 0.4, 0.6]}
    ways = summarise(judged(two([catch(1)], [scrap(0.1)]), data)).ways
    assert "Then all welds are scrapped, and the model plays no part." in [way.warning for way in ways]


@pytest.mark.parametrize(
    ("waiver", "says"),
    [
        ({"until": "2999-03-31"}, "is waived until 31 March 2999"),
        ({"until": "2001-03-31"}, "its waiver ran out on 31 March 2001"),
        ({"until": "2999-03-31", "min": 0.8}, "its waiver does not cover this"),
    ],
)
def test_a_waiver_is_told_with_its_state_and_reason(waiver, says):
    (told,) = summarise(judged({"product": [catch(0.9, waiver=waiver | {"reason": "New camera."})]})).waivers
    assert says in told and "New camera." in told


def test_of_many_ranges_the_one_in_use_is_named():
    data = {"label": [0, 1, 0, 1, 0, 1], "score": [0.05, 0.1, 0.3, 0.35, 0.4, 0.9]}
    document = judged({"qa": [{"metric": "accuracy", "min": 0.6}]}, data, cutoff=0.33)
    needs = summarise(document).dial.needs(document.negotiation.sweep.bands[0])
    low, high = re.fullmatch(r"needs a cutoff from (\S+) to (\S+) \(or one of 2 other ranges\)", needs).groups()
    assert 0.3 < float(low) <= 0.33 <= float(high) <= 0.35


def test_more_data_is_not_offered_as_a_whole_answer_beside_a_trade_off():
    teams = two([catch(0.72, confidence=0.99)], [scrap(0.06, confidence=0.99)]) | {"legal": [catch(0.97)]}
    beside, alone = (
        next(way for way in summarise(item).ways if way.kind == "data")
        for item in (judged(teams, rows(1500), cutoff=0.4), scene("needs_data"))
    )
    assert beside.title == alone.title == "Test on more data"
    assert "not enough" in beside.terms[-1].text and "not enough" not in alone.terms[-1].text
