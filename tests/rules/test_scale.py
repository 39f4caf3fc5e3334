"""A scale is judged as multiplied predictions would be, and its advice is true."""

import numpy as np
import pandas as pd
import pytest

import evalspec
from tests.kit import cli, criteria, judge, probe, ways_out, write_specs
from tests.tasks.regression.test_values import METRICS, PARAMETERS, REFERENCES, TASK, VOLUME, demand


def mixed(rows=400):
    """Predictions of either sign, and some of 0."""
    found = demand(rows, level=-70)
    found.loc[:19, "prediction"] = 0.0
    rng = np.random.default_rng(1)
    return found.assign(w=rng.uniform(0.5, 3, rows), site=rng.integers(80, size=rows), old=found.label * 0.7 + 3)


def everything(over=1, **keys):
    asked = [probe(name, params=PARAMETERS.get(name), **keys) for name in METRICS]
    return {"t": {"costs": {"over": over, "under": 4}, "criteria": asked}}


def test_every_value_along_the_dial_equals_the_reference(tmp_path):
    rows = mixed()
    sweep = judge(tmp_path, everything(), rows, **TASK, volume=VOLUME, scale=1.1, offset=-2)["negotiation"]["sweep"]
    assert len(sweep["stops"]) > 40 and min(sweep["stops"]) > 0
    for band in sweep["bands"]:
        reference = REFERENCES[band["criterion"].removeprefix("t/")]
        expected = [reference(rows.label, rows.prediction * scale - 2) for scale in sweep["stops"]]
        assert band["values"] == pytest.approx(expected), band["criterion"]
    over, under = (tally["rows"][sweep["current"]] for tally in sweep["tallies"])
    errors = rows.prediction * 1.1 - 2 - rows.label
    assert (over, under) == pytest.approx((errors.clip(lower=0).sum(), -errors.clip(upper=0).sum()))


@pytest.mark.parametrize("versus", [{}, {"versus": "baseline"}])
@pytest.mark.parametrize("design", [{}, {"weight": "w"}, {"cluster": "site"}])
def test_bounds_are_those_of_multiplied_predictions(tmp_path, design, versus):
    rows, teams = mixed(), everything(over={"column": "w"}, **versus)
    config = TASK | {"columns": TASK["columns"] | design, "volume": VOLUME, "baseline": {"prediction": "old"}}
    scaled = criteria(judge(tmp_path, teams, rows, **config, scale=1.2, offset=1))
    plain = criteria(judge(tmp_path, teams, rows.assign(prediction=rows.prediction * 1.2 + 1), **config))
    for name, found in scaled.items():
        assert found["value"] == pytest.approx(plain[name]["value"]), name
        if name in ("cost", "total_cost", "mape"):  # The allowance for an unseen row is estimated in another way.
            assert np.ptp(found["interval"]) == pytest.approx(np.ptp(plain[name]["interval"]), rel=0.15), name
        else:
            assert found["interval"] == pytest.approx(plain[name]["interval"]), name


def test_an_error_that_is_only_rounding_is_none(tmp_path):
    rows = pd.DataFrame({"label": [0.3, 0.0, -2.1, 0.0], "prediction": [0.1, 0.0, -0.7, 0.1]})
    asked = [probe("over_rate"), probe("under_rate"), probe("within", params={"absolute": 0.3})]
    found = criteria(judge(tmp_path, asked, rows, **TASK, scale=3))
    assert [each["value"] for each in found.values()] == [0.25, 0, 1]


@pytest.mark.parametrize("seed", range(6))
def test_advice_is_true(tmp_path, seed):
    rng, rows = np.random.default_rng(seed), demand(400, seed)
    rows["prediction"] *= [0.7, 1e-4, 30][seed % 3]
    teams = {
        "stores": [{"id": "short", "metric": "under_rate", "max": rng.uniform(0.03, 0.35)}],
        "science": [{"id": "near", "metric": "mae", "max": rng.uniform(10, 14), "confidence": 0.9}],
    }
    ways = list(ways_out(teams, judge(tmp_path, teams, rows, **TASK, scale=1)["negotiation"]))
    assert ways
    for settled, scale in ways:
        assert judge(tmp_path, settled, rows, **TASK, scale=scale)["verdict"] == "accepted"


def test_predictions_that_no_scale_corrects(tmp_path):
    for prediction in (0.0, -1.0):
        rows = demand().assign(prediction=prediction)
        assert judge(tmp_path, [probe("mae")], rows, **TASK, scale=1)["negotiation"]["outcome"] == "out_of_reach"


def test_a_users_metric_reads_the_scaled_prediction(tmp_path):
    @evalspec.metric("regression")
    def scaled_miss(label, prediction):
        return np.abs(label - prediction).mean()

    rows = demand()
    found = criteria(judge(tmp_path, [probe("scaled_miss"), probe("mae")], rows, **TASK, scale=1.2, offset=-9))
    assert found["scaled_miss"]["value"] == pytest.approx(found["mae"]["value"])
    assert found["scaled_miss"]["interval"] == pytest.approx(found["mae"]["interval"], rel=0.1)


def test_the_option_and_the_mistakes(tmp_path):
    specs = write_specs(tmp_path / "specs", [probe("mae")], **TASK, offset=1)
    pd.DataFrame({"label": [5, 7, 1], "prediction": [2, 2, 1]}).to_csv(data := tmp_path / "rows.csv", index=False)
    ran = cli("check", specs, data, "--scale", 2, "--mistakes", tmp_path / "wrong.csv")
    assert "scale 2" in ran.out
    wrong = pd.read_csv(tmp_path / "wrong.csv")
    assert dict(zip(wrong.label, wrong.mistake, strict=True)) == {7: "too low", 1: "too high"}
    assert "above 0" in cli("check", specs, data, "--scale", 0).err
    assert "the dial is `scale`" in cli("check", specs, data, "--scale", 2, "--offset", 3).err
    assert "above 0" in cli("lint", write_specs(specs, [probe("mae")], **TASK, scale=-1)).err


@pytest.mark.parametrize(("old", "code"), [({"scale": 1, "offset": 3}, 0), ({}, 1)])
def test_diff_tells_another_scale_from_a_new_rule(tmp_path, old, code):
    before = write_specs(tmp_path / "old", [probe("mae")], **TASK, **old)
    assert cli("diff", before, write_specs(tmp_path / "new", [probe("mae")], **TASK, scale=1.2)).code == code


def test_the_summary_says_that_the_offset_is_added(tmp_path):
    specs = write_specs(tmp_path / "specs", [probe("mae")], **TASK, scale=1.1, offset=-2)
    assert "An offset of -2 is then added" in str(evalspec.check(specs, mixed())).replace("−", "-")
