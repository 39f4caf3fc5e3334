"""Where no bound holds: absent classes, heavy-tailed weights, and errors without a cap."""

import numpy as np
import pandas as pd
import pytest

from tests.kit import criteria, judge, probe, scored

CLASSES = {"task": "multiclass", "columns": {"scores": {name: name for name in ("a", "b", "rare")}}}
TWO_OF_THREE = pd.DataFrame({"label": list("ab") * 200, "a": [0.8, 0.1] * 200, "b": [0.1, 0.8] * 200, "rare": 0.1})
NUMBERS = {"task": "regression", "columns": {"prediction": "prediction"}}


def warnings(result):
    return " ".join(note["text"] for note in result["notes"] if note["warning"])


@pytest.mark.parametrize("metric", ["balanced_accuracy", "recall", "precision", "f1", "roc_auc"])
def test_an_average_that_lacks_a_named_class(tmp_path, metric):
    criterion = {"id": "c", "metric": metric, "min": 0.8}
    found = criteria(judge(tmp_path, [criterion | {"confidence": 0.95}], TWO_OF_THREE, **CLASSES))["c"]
    assert (found["status"], found["rows_needed"]) == ("inconclusive", None) and "“rare”" in found["reason"]
    assert "every class" in found["remedy"]
    result = judge(tmp_path, [criterion], TWO_OF_THREE, **CLASSES)
    assert result["verdict"] == "accepted" and "t/c" in warnings(result) and "“rare”" in warnings(result)


def test_a_metric_of_all_rows_does_not_miss_the_class(tmp_path):
    result = judge(tmp_path, [{"metric": "accuracy", "min": 0.8, "confidence": 0.95}], TWO_OF_THREE, **CLASSES)
    assert result["verdict"] == "accepted" and not warnings(result)


@pytest.mark.parametrize(
    ("weights", "room", "warns"), [("pareto", 0.01, True), ("pareto", 0.6, False), ("strata", 0.01, False)]
)
def test_a_narrow_pass_under_heavy_tailed_weights_is_a_warning(tmp_path, weights, room, warns):
    rng, config = np.random.default_rng(0), {"columns": {"score": "score", "weight": "w"}}
    drawn = 1 + rng.pareto(1.5, 4000) if weights == "pareto" else np.where(np.arange(4000) < 10, 50, 1)
    rows = scored(4000).assign(w=drawn)
    low, _ = criteria(judge(tmp_path, [probe("accuracy", confidence=0.95)], rows, **config))["accuracy"]["interval"]
    result = judge(tmp_path, [{"metric": "accuracy", "min": low - room, "confidence": 0.95}], rows, **config)
    assert result["verdict"] == "accepted" and ("weigh far more" in warnings(result)) is warns


@pytest.mark.parametrize(
    ("keys", "warns"),
    [({"max": 1.6}, True), ({"max": 9}, False), ({"max": 1.6, "with": {"cap": 5}}, False)],
)
def test_a_pass_that_a_few_large_errors_would_undo_is_a_warning(tmp_path, keys, warns):
    rows = pd.DataFrame({"label": 0.0, "prediction": np.random.default_rng(0).normal(size=200)})
    result = judge(tmp_path, [{"metric": "rmse", "confidence": 0.95} | keys], rows, **NUMBERS)
    assert result["verdict"] == "accepted" and ("`cap`" in warnings(result)) is warns


@pytest.mark.parametrize(("limit", "warns"), [(0.45, True), (2, False)])
def test_so_is_one_that_a_few_confident_mistakes_would_undo(tmp_path, limit, warns):
    result = judge(tmp_path, [{"metric": "log_loss", "max": limit, "confidence": 0.95}], scored(400))
    assert result["verdict"] == "accepted" and ("`brier`" in warnings(result)) is warns


@pytest.mark.parametrize(
    ("other", "costs", "status"),
    [
        ({"metric": "accuracy"}, None, "met"),
        ({"metric": "precision", "with": {"class": "Rare"}}, None, "inconclusive"),
        ({"metric": "cost"}, {"matrix": {"rare": {"a": 9}}, "default": 1}, "inconclusive"),
    ],
)
def test_without_scores_a_class_with_no_rows_counts_if_the_specs_name_it(tmp_path, other, costs, status):
    rows = {"label": list("ab") * 200, "prediction": list("ab") * 199 + ["rare", "b"]}
    team = {"criteria": [{"metric": "balanced_accuracy", "min": 0.8, "confidence": 0.95}, other | {"max": 1}]}
    team |= {"costs": costs} if costs else {}
    result = judge(tmp_path, {"t": team}, rows, task="multiclass", columns={"prediction": "prediction"})
    assert result["teams"][0]["criteria"][0]["status"] == status
