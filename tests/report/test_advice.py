"""Advice says only what was tried, and names a remedy that can work."""

import numpy as np
import pytest

from evalspec.report.text.summary import summarise
from tests.report.scenes import HARD, catch, judged, rows, scrap, two

AUC = {"id": "auc", "metric": "roc_auc", "min": 0.99}
VALIDATION = {"label": [1, 1, 0, 0, 0, 0], "score": [0.9, 0.4, 0.6, 0.3, 0.35, 0.38]}
REGRESSION = {"task": "regression", "columns": {"label": "label", "prediction": "p"}, "words": {"items": "days"}}


def told(summary):
    return " ".join(step.text for way in summary.ways for step in way.terms)


@pytest.mark.parametrize(("second", "confirmed"), [(0.2, False), (0.45, True)])
def test_a_setting_is_tried_on_the_test_rows_though_a_criterion_is_out_of_reach(second, confirmed):
    test = {"label": [1, 1, 0, 0, 0, 0], "score": [0.9, second, 0.6, 0.1, 0.1, 0.1]}
    summary = summarise(judged(two([catch(1), AUC], [scrap(0.5)]), test, {"validation": VALIDATION}))
    way = summary.ways[1]
    assert way.falls_short == "still rejected on the validation data"
    assert (way.kind, way.confirmed) == ("setting", confirmed) and 0.35 < way.setting <= 0.4
    assert "will do on the validation data" in told(summary)
    assert all("validation data" in each.needs and "test data" in each.has for each in summary.obstacles)


def test_where_only_the_test_rows_fail_both_figures_are_given():
    test = {"label": [1, 1, 0, 0], "score": [0.9, 0.2, 0.1, 0.1]}
    summary = summarise(judged({"product": [catch(0.9)]}, test, {"validation": VALIDATION}, cutoff=0.39))
    assert summary.ways[0].title == "Find out why the two sets differ"
    assert "100% on the validation data, and 50% on the test data. Luck could" in told(summary)


@pytest.mark.parametrize(
    ("keys", "says"),
    [
        ({"for_each": "label"}, "Leave `label` out"),
        ({"where": {"label": 0}}, "Leave `label` out"),
        ({"where": {"amount": "> 1000"}}, "Write `where: {amount: {min: 1000}}`, which includes 1000 itself"),
        ({"where": {"amount": "<=5"}}, "Write `where: {amount: {max: 5}}`."),
        ({"where": {"plant": "plant one"}}, "as the data has it"),
        ({"where": {"plant": "<none>"}}, "as the data has it"),
        ({"where": {"amount": {"min": 99}}}, "Check its `where`"),
        ({"between": "plant", "reference": "HQ"}, "Write `reference` as the data has it"),
    ],
)
def test_more_data_is_not_advised_where_the_criterion_is_at_fault(keys, says):
    summary = summarise(judged({"product": [catch(0.1, **keys)]}, rows(600) | {"amount": np.arange(600) % 9}))
    assert summary.headline == "A criterion cannot be judged on rows like these"
    assert [way.title for way in summary.ways] == ["Check the criteria against the data"] and says in told(summary)


@pytest.mark.parametrize(
    ("metric", "data", "config", "title"),
    [
        ("mape", {"label": [0, 1, 2], "p": [1, 1, 2]}, REGRESSION, "Check the criteria against the data"),
        ("precision", {"label": [0, 1] * 10, "prediction": [0] * 20}, HARD, "Check the criteria against the data"),
        ("precision", {"label": [0, 1], "score": [0.1, 0.2]}, {}, "Change the cutoff to 0"),
        ("recall", {"label": [0, 0], "score": [0.1, 0.2]}, {}, "Test on more data"),
    ],
)
def test_an_undefined_figure_gets_the_advice_that_would_define_it(metric, data, config, title):
    summary = summarise(judged({"product": [{"metric": metric, "min": 0.1}]}, data, **config))
    assert [way.title for way in summary.ways] == [title]


def test_a_concession_names_what_its_setting_breaks():
    teams = two([catch(0.9)], [scrap(0.02), {"id": "sure", "metric": "precision", "min": 0.95}])
    first = summarise(judged(teams)).conflicts[0]
    assert first.concessions[0].endswith("But that cutoff does not meet executive/sure.")
    alone = summarise(judged(two([catch(0.9)], [scrap(0.02)]))).conflicts[0]
    assert not any("But" in text for text in alone.concessions)


def test_backwards_scores_are_not_blamed_on_the_model():
    data = rows(600)
    summary = summarise(judged(two([catch(0.9)], [scrap(0.1)]), data | {"score": 1 - data["score"]}))
    assert summary.ways[0].title == "Check what the model's output means" and "better model" not in told(summary)


@pytest.mark.parametrize(
    ("where", "status", "value"),
    [
        ({"ms": {"min": 30000}}, "met", 0),
        ({"ms": {"min": 200}}, "failed", 2),
        ({"state": "crashed"}, "met", 0),
        ({"state": ["crashed", "timeout"]}, "failed", 1),
        ({"state": "timeuot"}, "inconclusive", None),
        ({"state": "time"}, "inconclusive", None),
        ({"ms": "> 200"}, "inconclusive", None),
        ({"ms": "slow"}, "inconclusive", None),
    ],
)
def test_a_cap_on_rows_is_met_where_there_are_none(where, status, value):
    data = {"label": [0, 1, 1], "score": [0.1, 0.6, 0.7], "ms": [100, 200, 300], "state": ["ok", "ok", "timeout"]}
    document = judged({"product": [{"metric": "rows", "where": where, "max": 0}]}, data)
    (found,) = document.teams[0].criteria
    assert (found.status, found.value) == (status, value) and not summarise(document).warnings
    assert "more test data" not in told(summarise(document))
