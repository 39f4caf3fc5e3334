"""The negotiation over a review band and cutoffs by group, against every setting counted row by row."""

from itertools import combinations, combinations_with_replacement, product

import numpy as np
import pandas as pd
import pytest

from tests.kit import judge, scored, ways_out

REVIEWER = {"recall": 0.9, "specificity": 0.95}
PLANTS = ("north", "south", "west")
BY_PLANT = {"by": "plant", "default": 0.5}
COSTS = {"false_negative": 9, "false_positive": 2, "review": 0.5}
FORMULAS = {
    "recall": lambda tp, fp, fn, tn, seen: tp / (tp + fn),
    "precision": lambda tp, fp, fn, tn, seen: tp / (tp + fp),
    "false_positive_rate": lambda tp, fp, fn, tn, seen: fp / (fp + tn),
    "flag_rate": lambda tp, fp, fn, tn, seen: (tp + fp) / (tp + fp + fn + tn),
    "review_rate": lambda tp, fp, fn, tn, seen: seen / (tp + fp + fn + tn),
    "cost": lambda tp, fp, fn, tn, seen: (9 * fn + 2 * fp + 0.5 * seen) / (tp + fp + fn + tn),
}


class Counted:
    """Criteria at some settings, which are an array of settings by plants by (review, flag)."""

    def __init__(self, rows, settings):
        self.settings, self.counts = np.array(settings, float), {}
        for at, plant in enumerate(PLANTS):
            own = rows[rows.plant == plant]
            review, flag = self.settings[:, at].T[..., None]
            positive, flagged = own.label.to_numpy() == 1, own.score.to_numpy() >= flag
            seen = (own.score.to_numpy() >= review) & ~flagged
            chance = flagged + seen * np.where(positive, 0.9, 0.05)
            tp, fp = chance[:, positive].sum(1), chance[:, ~positive].sum(1)
            self.counts[plant] = np.array([tp, fp, positive.sum() - tp, (~positive).sum() - fp, seen.sum(1)])

    def value(self, criterion):
        with np.errstate(all="ignore"):
            formula = FORMULAS[criterion["metric"]]
            each = np.array([formula(*counts) for counts in self.counts.values()])
            if "between" in criterion:
                return each.min(0) / each.max(0) if criterion.get("as") == "ratio" else np.ptp(each, axis=0)
            if "for_each" in criterion:
                return each.min(0) if "min" in criterion else each.max(0)
            return formula(
                *(self.counts[criterion["where"]["plant"]] if "where" in criterion else sum(self.counts.values()))
            )

    def miss(self, criterion):
        value = self.value(criterion)
        return np.nan_to_num(criterion["min"] - value if "min" in criterion else value - criterion["max"], nan=np.inf)

    def met(self, criteria):
        return np.array([self.miss(criterion) <= 1e-12 for criterion in criteria])


def ends(setting):
    parts = [setting] * 3
    if isinstance(setting, dict) and "by" in setting:
        parts = [setting.get("values", {}).get(plant, setting.get("default")) for plant in PLANTS]
    return [(part["review"], part["flag"]) if isinstance(part, dict) else (part, part) for part in parts]


def every_setting(rows, config):
    def options(scores):
        cutoffs = [*np.unique(scores), np.inf]
        return list(
            combinations_with_replacement(cutoffs, 2) if "reviewer" in config else zip(cutoffs, cutoffs, strict=True)
        )

    if "cutoff" in config:
        return list(product(*(options(rows.score[rows.plant == plant]) for plant in PLANTS)))
    return [[option] * 3 for option in options(rows.score)]


def random_criteria(rng, band):
    def between(low, high):
        return round(float(rng.uniform(low, high)), 3)

    pool = [
        {"metric": "recall", "min": between(0.6, 0.95)},
        {"metric": "precision", "min": between(0.5, 0.9)},
        {"metric": "recall", "min": between(0.5, 0.9), "for_each": "plant"},
        {"metric": "false_positive_rate", "max": between(0.02, 0.2), "where": {"plant": "north"}},
        {"metric": "false_positive_rate", "max": between(0.01, 0.1), "between": "plant"},
        {"metric": "flag_rate", "min": between(0.8, 0.98), "between": "plant", "as": "ratio"},
        {"metric": "cost", "max": between(0.5, 1.2)},
    ]
    chosen = [pool[at] for at in rng.choice(len(pool), 4, replace=False)]
    return chosen + [{"metric": "review_rate", "max": between(0.02, 0.25)}] * band


def teams_of(criteria):
    return {f"t{at}": [criterion | {"id": "c"}] for at, criterion in enumerate(criteria)}


def judged(tmp_path, teams, rows, **config):
    return judge(tmp_path, {name: {"costs": COSTS, "criteria": asked} for name, asked in teams.items()}, rows, **config)


def minimal_sets(met):
    reachable, found = np.flatnonzero(met.any(axis=1)), []
    for size in range(2, len(reachable) + 1):
        for members in map(set, combinations(reachable.tolist(), size)):
            if not met[list(members)].all(0).any() and not any(other < members for other in found):
                found.append(members)
    return sorted(map(sorted, found))


def index(name):
    return int(name[1:].removesuffix("/c"))


FORMS = {
    "band": ({"reviewer": REVIEWER}, 50),
    "groups": ({"cutoff": BY_PLANT}, 12),
    "both": ({"cutoff": BY_PLANT, "reviewer": REVIEWER}, 4),
}


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("form", FORMS)
def test_an_exhaustive_negotiation_equals_brute_force(tmp_path, form, seed):
    config, levels = FORMS[form]
    rows = scored(400, prevalence=0.3, seed=seed).assign(score=lambda d: (np.ceil(d.score * levels) / levels).round(3))
    asked = random_criteria(np.random.default_rng(seed), "reviewer" in config)
    counted = Counted(rows, every_setting(rows, config))
    met = counted.met(asked)
    found = judged(tmp_path, teams_of(asked), rows, **config)["negotiation"]

    assert found["exhaustive"] and not found["agreement"]
    assert [index(each["criterion"]) for each in found["unreachable"]] == np.flatnonzero(~met.any(axis=1)).tolist()
    assert sorted(sorted(map(index, each["criteria"])) for each in found["conflicts"]) == minimal_sets(met)
    for conflict in found["conflicts"]:
        for concession in conflict["concessions"]:
            own, others = index(concession["criterion"]), set(map(index, conflict["criteria"]))
            least = counted.miss(asked[own])[met[list(others - {own})].all(axis=0)].min()
            if np.isfinite(least):
                assert Counted(rows, [ends(concession["setting"])]).miss(asked[own]) == pytest.approx(least, rel=1e-4)
    cheapest = Counted(rows, [ends(found["preferences"][0]["setting"])]).value({"metric": "cost"})
    assert cheapest == pytest.approx(counted.value({"metric": "cost"}).min())
    if found["outcome"] == "adjust":
        reviews = {"metric": "review_rate"}
        fewest = counted.value(reviews)[met.all(axis=0)].min()
        assert Counted(rows, [ends(found["recommended"])]).value(reviews) == pytest.approx(fewest)
    reachable = {name: each for name, each in teams_of(asked).items() if met[index(name)].any()}
    for teams, setting in ways_out(reachable, found):
        assert Counted(rows, [ends(setting)]).met([each for (each,) in teams.values()]).all()


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("form", FORMS)
def test_the_advice_of_a_local_search_is_true(tmp_path, form, seed):
    config, rows = FORMS[form][0], scored(3000, prevalence=0.3, digits=5, seed=seed)
    teams = teams_of(random_criteria(np.random.default_rng(seed), "reviewer" in config))
    found = judged(tmp_path, teams, rows, **config)["negotiation"]
    assert not found["exhaustive"]
    unreachable = {each["criterion"] for each in found["unreachable"]}
    advice = list(ways_out({name: each for name, each in teams.items() if f"{name}/c" not in unreachable}, found))
    assert advice or found["outcome"] in ("agreed", "out_of_reach")
    for settled, setting in advice:
        assert judged(tmp_path, settled, rows, **config | {"cutoff": setting})["verdict"] == "accepted"


def test_criteria_that_read_one_group_at_a_time_are_searched_exhaustively(tmp_path):
    rows = scored(6000, digits=6)
    asked = [
        {"metric": "recall", "min": 0.8, "for_each": "plant"},
        {"metric": "precision", "min": 0.4, "for_each": "plant"},
    ]
    assert judge(tmp_path, asked, rows, cutoff=BY_PLANT)["negotiation"]["exhaustive"]


def test_advice_moves_only_the_group_that_needs_it(tmp_path):
    rows = scored(3000, digits=5).assign(score=lambda d: d.score / np.where(d.plant == "west", 5, 1))
    asked = [{"metric": "recall", "min": 0.7, "for_each": "plant"}, {"metric": "precision", "min": 0.5}]
    advised = judge(tmp_path, asked, rows, cutoff=BY_PLANT)["negotiation"]["recommended"]
    assert list(advised["values"]) == ["west"]
    assert all(float(f"{number:.2g}") == number for number in (advised["default"], advised["values"]["west"]))


def test_advice_opens_no_band_where_one_cutoff_will_do(tmp_path):
    asked = [{"metric": "recall", "min": 0.85}, {"metric": "review_rate", "max": 0.5}]
    found = judge(tmp_path, asked, scored(3000, digits=5), reviewer=REVIEWER, cutoff={"review": 0.7, "flag": 0.9})
    assert isinstance(found["negotiation"]["recommended"], float)


def test_advice_keeps_a_spec_without_a_default_and_its_groups_without_rows(tmp_path):
    cutoff = {"by": "plant", "values": dict.fromkeys([*PLANTS, "east"], 0.9)}
    advised = judge(tmp_path, [{"metric": "recall", "min": 0.8}], scored(), cutoff=cutoff)["negotiation"]["recommended"]
    assert "default" not in advised
    assert advised["values"].keys() == cutoff["values"].keys() and advised["values"]["east"] == 0.9


@pytest.mark.parametrize(("kind", "config"), [(np.float32, {}), (float, {"score_digits": 2})])
def test_advice_holds_in_the_precision_of_the_scores(tmp_path, kind, config):
    rows = scored(3000, digits=7).astype({"score": kind})
    teams = teams_of(
        [{"metric": "recall", "min": 0.9}, {"metric": "precision", "min": 0.7}, {"metric": "review_rate", "max": 0.1}]
    )
    config = config | {"reviewer": REVIEWER, "cutoff": BY_PLANT}
    advice = list(ways_out(teams, judge(tmp_path, teams, rows, **config)["negotiation"]))
    assert advice
    for settled, setting in advice:
        assert judge(tmp_path, settled, rows, **config | {"cutoff": setting})["verdict"] == "accepted"


def test_a_conflict_that_more_rows_might_end_is_called_so(tmp_path):
    rows = scored(600, digits=2)
    asked = [
        {"metric": "recall", "min": 0.8, "confidence": 0.99},
        {"metric": "false_positive_rate", "max": 0.17, "confidence": 0.99},
    ]
    (conflict,) = judge(tmp_path, asked, rows, cutoff=BY_PLANT)["negotiation"]["conflicts"]
    assert conflict["kind"] == "needs_data"


def test_each_slider_moves_one_number_and_its_stops_have_the_true_values(tmp_path):
    rows, cutoff = scored(digits=3), {"by": "plant", "values": {"north": {"review": 0.2, "flag": 0.6}}, "default": 0.4}
    sweep = judge(tmp_path, [{"metric": "recall", "min": 0.5}], rows, cutoff=cutoff, reviewer=REVIEWER)["negotiation"][
        "sweep"
    ]
    assert [slider["label"] for slider in sweep["sliders"]] == [
        f"{group}: {end} from" for group in ("plant “north”", "any other plant") for end in ("reviewed", "flagged")
    ]
    first = sweep["sliders"][0]
    assert [ends(sweep["stops"][stop]) for stop in first["stops"]] == [
        [(n, 0.6), (0.4, 0.4), (0.4, 0.4)] for n in first["numbers"]
    ]
    expected = Counted(rows, list(map(ends, sweep["stops"]))).value({"metric": "recall"})
    assert sweep["bands"][0]["values"] == pytest.approx(expected)


@pytest.mark.parametrize("config", [form for form, _ in FORMS.values()])
@pytest.mark.parametrize("label", [[1], [0, 0, 0], [1, 0, 1]])
def test_tiny_files_are_negotiated(tmp_path, config, label):
    rows = pd.DataFrame({"label": label, "score": 0.3, "plant": PLANTS[: len(label)]})
    found = judged(tmp_path, teams_of([{"metric": "recall", "min": 0.9}]), rows, **config)["negotiation"]
    assert found["outcome"] == ("adjust" if 1 in label else "out_of_reach")


@pytest.mark.parametrize("digits", [2, 6])
@pytest.mark.parametrize(("metric", "limit"), [("recall", {"min": 0.8}), ("false_positive_rate", {"max": 0.05})])
def test_a_limit_on_one_side_is_not_met_by_deciding_every_item_alike(tmp_path, metric, limit, digits):
    rows = scored(digits=digits)
    result = judge(tmp_path, [{"metric": metric} | limit], rows, cutoff={"by": "plant", "default": 0.5})
    advised = result["negotiation"]["recommended"]
    assert "values" not in advised and 0.02 < (rows.score >= advised["default"]).mean() < 0.9
