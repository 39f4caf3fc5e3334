"""`evalspec compare`: the candidates at their best settings, and the criteria that no one of them meets together."""

import json
import random
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import yaml

import evalspec
from evalspec.negotiate.candidates import conflicts
from tests.cli.test_compare import compared, spoken
from tests.kit import ROOT, cells, cli, scored, write_specs

CATCH, SCRAP = {"id": "catch", "metric": "recall"}, {"id": "scrap", "metric": "false_positive_rate"}
TEAMS = {"product": [CATCH | {"min": 0.7}], "plant": [SCRAP | {"max": 0.2}]}
STRICT = {"product": [CATCH | {"min": 0.9}], "plant": [SCRAP | {"max": 0.06}]}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """`timid` is the best model, but flags nothing at 0.5. `eager` and `shy` each suit one team."""
    monkeypatch.chdir(tmp_path)
    write_specs(tmp_path / "specs", TEAMS)
    for name, (caught, scrapped) in {"eager": (95, 40), "shy": (50, 2), "good": (80, 10), "timid": (90, 4)}.items():
        rows = cells(tp=caught, fn=100 - caught, fp=scrapped, tn=100 - scrapped)
        rows.assign(score=rows.score / (3 if name == "timid" else 1)).to_csv(f"{name}.csv", index=False)
    return tmp_path


def test_a_better_model_that_is_badly_set_is_named_but_not_accepted():
    arguments = ("good.csv", "timid.csv", "--prefer", "product/catch")
    code, found = compared(*arguments)
    good, timid = found["candidates"]
    assert (code, found["preferred"], found["preferred_at_best"]) == (0, "good.csv", "timid.csv")
    assert (good["best"]["kind"], timid["best"]["kind"], timid["verdict"]) == ("current", "adjusted", "rejected")
    said, at = spoken(*arguments), f"timid.csv at cutoff {timid['best']['setting']}"
    assert "Only good.csv satisfies every team as it is set Another cutoff would make timid.csv pass too." in said
    assert f"{at} would have the highest product/catch: 90%, against 80% for good.csv." in said
    assert "than by good.csv" not in said and f"product prefers {at}" in said
    assert "All teams accepted rejected" in said and "All teams accepted would be accepted" in said


def test_a_model_that_only_another_setting_would_pass_leaves_the_exit_code_at_1():
    code, found = compared("shy.csv", "timid.csv", "--prefer", "product/catch")
    assert (code, found["preferred"], found["preferred_at_best"]) == (1, None, "timid.csv")
    assert spoken("shy.csv", "timid.csv").startswith("REJECTED No candidate is accepted as it is set")


def test_a_tie_goes_to_the_candidate_that_needs_no_change():
    _, found = compared("good.csv", "good.csv", "--cutoff", 0.95, "--cutoff", 0.5, "--prefer", "product/catch")
    assert found["preferred"] == found["preferred_at_best"] == "good.csv (2)"


def test_a_team_weighs_its_cost_at_the_best_setting(project):
    costs = {"false_negative": 1, "false_positive": 10}
    write_specs(project / "specs", TEAMS | {"product": {"costs": costs, "criteria": TEAMS["product"]}})
    said = spoken("good.csv", "timid.csv")
    good, timid = ((missed + 10 * scrapped) * 1000 // 200 for missed, scrapped in ((20, 10), (10, 4)))
    assert f"per 1,000 items {good} {timid} " in said and "product prefers timid.csv at cutoff" in said


def test_another_rule_is_shown_but_is_never_preferred(project):
    write_specs(project / "specs", {"product": [CATCH | {"min": 0.9}], "plant": [SCRAP | {"max": 0.1}]})
    scored().to_csv("a.csv", index=False)
    code, found = compared("a.csv", "--prefer", "product/catch")
    best = found["candidates"][0]["best"]
    assert (code, best["kind"], best["would_be"], found["preferred_at_best"]) == (1, "another_rule", "accepted", None)
    said = spoken("a.csv")
    assert "No one candidate meets plant/scrap and product/catch together, at any single cutoff." in said
    assert "Another rule would make a.csv pass, if the teams agree to it." in said


@pytest.mark.parametrize(
    ("example", "changes", "kind"),
    [
        ("welds", {}, "another_rule"),
        ("welds", {"alternatives": False}, "compromise"),
        ("forecast", {}, "compromise"),
        ("search", {}, "compromise"),
        ("router", {}, "compromise"),
        ("lending", {"alternatives": False}, "compromise"),
    ],
)
def test_the_figures_at_the_best_setting_are_those_that_check_gives_there(project, example, changes, kind):
    source, specs = ROOT / "specs" / example, project / "specs"
    write_specs(specs, {})
    for file in source.glob("*.yaml"):
        (specs / file.name).write_bytes(file.read_bytes())
    config = yaml.safe_load((source / "evalspec.yaml").read_text("utf-8")) | changes
    (specs / "evalspec.yaml").write_text(yaml.safe_dump(config))
    (found,) = compared(source / "predictions.csv")[1]["candidates"]
    best = found["best"]
    config |= {found["result"]["negotiation"]["dial"]: best["setting"], "alternatives": False}
    config |= {"reviewer": best["reviewer"]} if best["reviewer"] else {}
    if config["task"] != "binary":
        del config["alternatives"]
    (specs / "evalspec.yaml").write_text(yaml.safe_dump(config))
    there = evalspec.check(specs, source / "predictions.csv").to_dict()
    assert (best["kind"], best["would_be"], best["teams"]) == (kind, there["verdict"], there["teams"])


def test_advice_from_validation_rows_counts_only_if_the_test_rows_pass_there(project):
    rows = cells(tp=50, fn=50, fp=2, tn=98)
    rows.assign(score=rows.score / 3).to_csv("worse.csv", index=False)
    cells(tp=91, fn=9, fp=3, tn=97).eval("score = score / 3").to_csv("valid.csv", index=False)
    arguments = ("worse.csv", "timid.csv", *["--validation", "valid.csv"] * 2, "--prefer", "plant/scrap")
    code, found = compared(*arguments)
    assert (code, found["candidates"][0]["best"], found["preferred_at_best"]) == (1, None, "timid.csv")
    assert "on the validation data, but not on the test data" in spoken(*arguments)


def test_it_names_what_no_one_candidate_meets_and_who_comes_near(project):
    teams = STRICT | {"science": [{"id": "rank", "metric": "roc_auc", "min": 0.99}]}
    write_specs(project / "specs", teams, columns={"label": "label", "prediction": "flag", "score": "score"})
    for name in ("eager.csv", "shy.csv"):
        pd.read_csv(name).assign(flag=lambda rows: (rows.score > 0.5).astype(int)).to_csv(name, index=False)
    said = spoken("eager.csv", "shy.csv")
    assert "No candidate meets science/rank." in said and "The nearest is 0.775, for eager.csv." in said
    assert "No one candidate meets plant/scrap and product/catch together." in said
    assert "of positives caught. Without it, shy.csv could meet the other." in said


def test_no_setting_is_spoken_of_where_none_matters_and_the_rows_searched_are(project):
    write_specs(project / "specs", [{"id": "rank", "metric": "roc_auc", "min": 0.99}])
    assert "No candidate meets t/rank. " in spoken("good.csv")
    assert "No candidate meets t/rank, on the validation data. " in spoken("good.csv", "--validation", "shy.csv")


def test_it_says_when_not_every_setting_was_tried(project):
    limits = [{"id": "over", "metric": "over_rate", "max": 0.1}, {"id": "mae", "metric": "mae", "max": 0.9}]
    write_specs(project / "specs", limits, task="regression", columns={"label": "y", "prediction": "p"}, scale=1)
    truth, noise = np.random.default_rng(0).normal(size=(2, 200))
    pd.DataFrame({"y": truth + 20, "p": truth + 20 + noise}).to_csv("a.csv", index=False)
    assert compared("a.csv")[1]["conflicts"]["not_exhaustive"] == ["a.csv"]
    said = spoken("a.csv")
    assert "together, at any scale that was tried." in said and "Not every scale was tried for a.csv" in said


def minimal(names, is_beyond):
    subsets = (frozenset(each) for size in range(1, len(names) + 1) for each in combinations(names, size))
    beyond = list(filter(is_beyond, subsets))
    return {one for one in beyond if not any(other < one for other in beyond)}


@pytest.mark.parametrize("seed", range(8))
def test_the_sets_are_those_found_by_trying_every_cutoff_of_every_candidate(project, seed):
    rng, rows = np.random.default_rng(seed), scored(150, prevalence=0.5, seed=seed)
    asked = [
        (f"{metric}-{plant}", metric, plant, round(rng.uniform(0.7, 0.95), 3))
        for metric in ("recall", "specificity")
        for plant in ("north", "south", "west")
    ]
    criteria = [{"id": id, "metric": metric, "min": low, "where": {"plant": at}} for id, metric, at, low in asked]
    write_specs(project / "specs", criteria, alternatives=False)
    met = {}
    for name in ("a.csv", "b.csv", "c.csv"):
        score = (rng.normal(size=len(rows)) + 2 * rows.label).round(1)
        rows.assign(score=score).to_csv(name, index=False)
        met[name] = [
            {
                f"t/{id}"
                for id, metric, plant, low in asked
                if ((score >= cutoff) == rows.label)[
                    (rows.plant == plant) & (rows.label == (metric == "recall"))
                ].mean()
                >= low
            }
            for cutoff in (*score.unique(), np.inf)
        ]

    def meeting(names):
        return [name for name, settings in met.items() if any(names <= each for each in settings)]

    found = compared(*met)[1]["conflicts"]
    expected = minimal([f"t/{id}" for id, *_ in asked], lambda names: not meeting(names))
    assert {frozenset(each["criteria"]) for each in found["sets"]} == expected
    assert not found["more"] and not found["not_exhaustive"]
    for each in found["sets"]:
        assert each["without"] == {name: meeting({*each["criteria"]} - {name}) for name in each["criteria"]}


def test_a_list_that_is_cut_short_says_so_and_holds_only_minimal_sets(monkeypatch):
    monkeypatch.setattr(conflicts, "_MOST_KEPT", 3)
    chance, cuts = random.Random(0), set()
    for _ in range(100):
        families = [[frozenset(chance.sample("abcdef", 2)) for _ in range(3)] for _ in range(3)]
        expected = minimal("abcdef", lambda names, all_=families: all(any(m <= names for m in f) for f in all_))
        found, is_cut = conflicts.minimal_unions(families)
        assert found and set(found) <= expected and (is_cut or set(found) == expected)
        cuts.add(is_cut)
    assert cuts == {True, False}


def test_it_says_when_a_candidate_has_too_many_conflicts_to_list(project):
    groups = [f"g{number}" for number in range(8)]
    rows = pd.concat(cells(tp=6, fn=4, fp=4, tn=6, plant=group) for group in groups)
    rows.to_csv("a.csv", index=False)
    criteria = [
        {"id": f"{metric}-{group}", "metric": metric, "min": 0.9, "where": {"plant": group}}
        for metric in ("recall", "specificity")
        for group in groups
    ]
    write_specs(project / "specs", criteria, alternatives=False)
    ran = cli("compare", "specs", "a.csv", "--json", "c.json")
    assert json.loads((project / "c.json").read_text())["conflicts"]["more"]
    assert "45 more sets" in ran.out and "was cut short" in ran.out
