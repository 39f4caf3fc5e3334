"""Errors that are clipped at a declared size."""

import numpy as np
import pandas as pd
import pytest

from tests.kit import cli, criteria, judge, probe, write_specs

NUMBERS = {"task": "regression", "columns": {"prediction": "prediction"}}


@pytest.mark.parametrize("rule", [{"offset": 2}, {"scale": 1.1, "offset": 2}])
def test_capped_values_against_numpy_beside_an_enormous_error(tmp_path, rule):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"label": rng.normal(50, 9, 200), "prediction": rng.normal(50, 9, 200), "w": rng.random(200)})
    rows.loc[0, "prediction"] = 1e200
    errors = (rows.prediction * rule.get("scale", 1) + 2 - rows.label).abs().clip(upper=10)
    specs = [probe(name, params={"cap": 10}) for name in ("mae", "mse", "rmse")]
    found = criteria(
        judge(tmp_path, specs, rows, task="regression", columns=NUMBERS["columns"] | {"weight": "w"}, **rule)
    )
    mae, mse = (np.average(errors**power, weights=rows.w) for power in (1, 2))
    assert [each["value"] for each in found.values()] == pytest.approx([mae, mse, np.sqrt(mse)])
    assert all("capped at 10" in each["says"] for each in found.values())


def test_with_no_errors_the_bound_allows_for_three_at_the_cap(tmp_path):
    rows = pd.DataFrame({"label": np.arange(100.0), "prediction": np.arange(100.0)})
    found = criteria(judge(tmp_path, [probe("mae", params={"cap": 50}, confidence=0.95)], rows, **NUMBERS))
    assert found["mae"]["interval"] == pytest.approx([0, 50 * -np.log(0.05) / 100])


@pytest.mark.parametrize(
    ("metric", "keys", "said"),
    [
        ("rmse", {"max": 12}, "is outside capped rmse's range, 0 to 5"),
        ("mae", {"max": 5}, "cannot fail"),
        ("mse", {"max": 25}, "cannot fail"),
        ("mse", {"max": 24}, None),
        ("mae", {"max": 6, "versus": "trivial"}, "cannot fail"),
    ],
)
def test_a_limit_that_the_cap_alone_meets_is_pointed_out(tmp_path, metric, keys, said):
    ran = cli("lint", write_specs(tmp_path, [probe(metric, params={"cap": 5}, **keys)], **NUMBERS))
    assert said in ran.out + ran.err if said else "cannot fail" not in ran.out + ran.err and ran.code == 0


def test_the_bound_holds_where_rare_errors_dwarf_the_rest(tmp_path):
    rng, size = np.random.default_rng(0), 300 * 100
    errors = rng.normal(0, np.where(rng.random(40 * size) < 0.01, 20, 1))
    truth = float(np.sqrt(np.mean(np.minimum(errors**2, 30**2))))
    rows = pd.DataFrame({"label": 0.0, "prediction": errors[:size], "trial": np.arange(size) % 300})
    criterion = probe("rmse", params={"cap": 30}, max=truth, confidence=0.95, for_each="trial")
    slices = criteria(judge(tmp_path, [criterion], rows, **NUMBERS))["rmse"]["slices"]
    assert np.mean([found["status"] == "met" for found in slices]) <= 0.05


@pytest.mark.parametrize(
    ("old", "new", "keys", "code"),
    [
        (None, 10, {}, 1),
        (20, 10, {}, 1),
        (10, 20, {}, 0),
        (10, None, {}, 0),
        (10, None, {"confidence": 0.95}, 1),
        (10, 20, {"versus": "trivial"}, 1),
        (10, 20, {"min": 0.5}, 1),
    ],
)
def test_only_a_higher_cap_under_a_plain_max_is_stricter(tmp_path, old, new, keys, code):
    folders = [
        write_specs(tmp_path / name, [probe("mae", params=cap and {"cap": cap}, **keys)], **NUMBERS)
        for name, cap in (("old", old), ("new", new))
    ]
    ran = cli("diff", *folders)
    assert ran.code == code and "the cap on each error" in ran.out


def test_a_higher_cap_does_not_hide_a_looser_limit(tmp_path):
    old = write_specs(tmp_path / "old", [probe("mae", params={"cap": 10})], **NUMBERS)
    assert (
        cli("diff", old, write_specs(tmp_path / "new", [probe("mae", params={"cap": 20}, max=2)], **NUMBERS)).code == 1
    )
