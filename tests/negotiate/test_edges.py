"""Rows on which the negotiation and the verdict could most easily part ways."""

import numpy as np
import pandas as pd
import pytest

from tests.kit import criteria, judge, scored


def assert_runs_are_where_it_is_met(result):
    sweep = result["negotiation"]["sweep"]
    for band in sweep["bands"]:
        inside = [any(run["from"] <= stop <= run["to"] for run in band["runs"]) for stop in sweep["stops"]]
        assert inside == [status == "m" for status in band["statuses"]]


def test_no_cutoff_is_advised_where_the_training_value_may_be_zero(tmp_path):
    asked = [{"metric": "mcc", "versus": "train", "relative": True, "confidence": 0.9, "min": -5}]
    result = judge(tmp_path, asked, scored(200, digits=1), {"train": scored(60, skill=1, digits=1, seed=1)})
    assert {"m", "i"} <= set(result["negotiation"]["sweep"]["bands"][0]["statuses"])
    assert_runs_are_where_it_is_met(result)


@pytest.mark.parametrize(("test", "train"), [("f4", "f8"), ("f8", "f4")])
@pytest.mark.parametrize("cutoff", [0.3, 0.7])
def test_training_scores_of_another_precision_meet_the_same_cutoff(tmp_path, test, train, cutoff):
    rows = pd.DataFrame({"label": 1, "score": np.arange(10) / 10})
    asked = [{"metric": "recall", "versus": "train", "min": 0, "max": 0}]
    result = judge(
        tmp_path, asked, rows.astype({"score": test}), {"train": rows.astype({"score": train})}, cutoff=cutoff
    )
    assert criteria(result)["recall"]["value"] == 0
    assert len(result["negotiation"]["agreement"]) == 1
    assert_runs_are_where_it_is_met(result)


@pytest.mark.filterwarnings("error")
def test_scores_as_far_apart_as_floats_go(tmp_path):
    rows = pd.DataFrame({"label": 1, "score": np.linspace(-1, 1, 200) * 1.7e308})
    assert_runs_are_where_it_is_met(judge(tmp_path, [{"metric": "recall", "min": 0.9}], rows))


@pytest.mark.parametrize("limit", [{"min": 0.1}, {"max": 0.1}])
def test_a_quantile_with_half_an_interval_is_undecided_everywhere(tmp_path, limit):
    rows = pd.DataFrame({"label": 0.0, "prediction": np.linspace(1, 2, 35)})
    asked = [{"id": "q", "metric": "error_quantile", "with": {"q": 0.9}, "confidence": 0.99} | limit]
    result = judge(tmp_path, asked, rows, task="regression", columns={"label": "label", "prediction": "prediction"})
    assert (result["verdict"], result["negotiation"]["outcome"]) == ("inconclusive", "out_of_reach")
