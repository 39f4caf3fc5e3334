"""Certificates, against Clopper and Pearson's bound from SciPy."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.kit import cells, judge, scored

SURE = {"confidence": 0.95}


def lower(part, whole, alpha):
    return float(stats.beta.ppf(alpha, part, whole - part + 1))


def negotiation(tmp_path, asked, rows, options=None, **config):
    return judge(tmp_path, asked, rows, options, **{"cutoff": 0} | config)["negotiation"]


def test_it_is_null_without_confidence_or_without_a_recommendation(tmp_path):
    rows = cells(tp=90, fp=10, tn=100)
    found = negotiation(tmp_path, [{"metric": "precision", "min": 0.6}], rows)
    assert found["recommended"] is not None and found["certified"] is None
    found = negotiation(tmp_path, [{"metric": "precision", "min": 0.6} | SURE], rows, cutoff=0.5)
    assert found["outcome"] == "agreed" and found["certified"] is None


def test_a_monotone_rate_needs_no_correction(tmp_path):
    limit = lower(90, 100, 0.05) - 1e-6
    asked = [{"metric": "recall", "min": limit} | SURE, {"metric": "specificity", "min": 0.9}]
    assert negotiation(tmp_path, asked, cells(tp=90, fn=10, tn=100))["certified"] is True


@pytest.mark.parametrize(("alpha", "certified"), [(0.04, False), (0.024, True)])
def test_rates_that_pull_in_opposite_directions_share_the_chance(tmp_path, alpha, certified):
    asked = [{"metric": "recall", "min": lower(90, 100, alpha)} | SURE, {"metric": "specificity", "min": 0.5} | SURE]
    found = negotiation(tmp_path, asked, cells(tp=90, fn=10, tn=100))
    assert found["outcome"] == "adjust" and found["certified"] is certified


@pytest.mark.parametrize(("alpha", "certified"), [(0.02, False), (0.009, True)])
def test_each_groups_cutoff_is_another_chance(tmp_path, alpha, certified):
    rows = pd.concat([cells(tp=90, fn=10, tn=100, g=f"g{at}") for at in range(5)])
    each = {"metric": "recall", "min": lower(90, 100, alpha), "for_each": "g"} | SURE
    asked = [each, {"metric": "specificity", "min": 0.9}]
    assert negotiation(tmp_path, asked, rows)["certified"] is True
    assert negotiation(tmp_path, asked, rows, cutoff={"by": "g", "default": 0})["certified"] is certified


def test_a_flat_curve_is_seldom_certified_by_luck(tmp_path):
    rng, found = np.random.default_rng(0), []
    for _ in range(60):
        score = rng.random(1500)
        rows = {"label": (rng.random(1500) < np.where(score > 0.3, 0.6999, 0)) * 1, "score": score}
        found.append(negotiation(tmp_path, [{"metric": "precision", "min": 0.7} | SURE], rows))
    assert sum(each["recommended"] is not None for each in found) >= 12
    assert sum(bool(each["certified"]) for each in found) <= 5


def test_a_certified_setting_is_preferred(tmp_path):
    """Forty cutoffs pass the plain bound narrowly, and one passes the corrected bound."""
    label = [1] * 92 + [0] * 8 + [0] * 9 + [1, 1, 1, 1, 0] * 8 + [0] * 300
    score = [0.99] * 100 + [0.9] * 9 + list(np.linspace(0.8, 0.5, 40)) + [0.1] * 300
    found = negotiation(tmp_path, [{"metric": "precision", "min": 0.76} | SURE], {"label": label, "score": score})
    assert found["certified"] is True and found["recommended"] > 0.9 and found["agreement"][0]["from"] < 0.6


@pytest.mark.parametrize("skill", [1.5, 3.0])
def test_with_validation_rows_the_test_rows_certify(tmp_path, skill):
    test, asked = scored(2000, skill=skill, seed=1), [{"metric": "precision", "min": 0.85} | SURE]
    found = negotiation(tmp_path, asked, test, {"validation": scored(2000, skill=3.0)})
    flagged = test.label[test.score >= found["recommended"]]
    assert found["certified"] == (lower(flagged.sum(), len(flagged), 0.05) >= 0.85) == (skill == 3.0)
