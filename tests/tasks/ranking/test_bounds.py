"""Bounds, against each query's own score and the textbook formulas."""

import numpy as np
import pytest
from scipy import stats

from evalspec.stats.bounds import margin_of_error
from evalspec.stats.design import Design
from evalspec.tasks.ranking.estimators import QueryMean
from evalspec.tasks.ranking.score_by_rank import ScoreByRank
from tests.kit import criteria, probe
from tests.tasks.ranking.searches import rank, searches, trec


def test_hit_rate_is_exact_with_queries_as_trials(tmp_path):
    rows = searches(60)
    found = criteria(rank(tmp_path, [probe("hit_rate@2")], rows))["hit_rate@2"]
    exact = stats.binomtest(int(trec(rows, "hit_rate", 2).sum()), 60).proportion_ci()
    assert found["interval"] == pytest.approx([exact.low, exact.high]) and not found["approximate"]


def test_many_queries_give_about_students_interval(tmp_path):
    rows = searches(1500, longest=8)
    asked = [probe("ndcg"), probe("ndcg", "gain", versus="baseline")]
    found = criteria(rank(tmp_path, asked, rows, baseline={"score": "old"}))
    ours = trec(rows, "ndcg", 10)
    for name, scores in (("ndcg", ours), ("gain", ours - trec(rows, "ndcg", 10, "old"))):
        low, high = stats.ttest_1samp(scores, 0).confidence_interval()
        assert found[name]["interval"][0] < low and high < found[name]["interval"][1]
        assert np.diff(found[name]["interval"])[0] < 1.1 * (high - low)


def test_a_few_long_lists_are_little_evidence(tmp_path):
    asked = [{"metric": "map", "min": 0.01, "confidence": 0.95}]
    found = criteria(rank(tmp_path, asked, searches(6, longest=500)))["map"]
    assert found["status"] == "inconclusive" and "6 queries" in found["reason"]


def random_scores(rng, queries, fading):
    query, depth = np.nonzero(rng.random((queries, 12)) < 0.3)
    beyond = {"no": None, "alike": np.zeros(queries, int), "apart": rng.integers(0, 4, queries)}[fading]
    return ScoreByRank(queries, query, depth + 1, rng.random(len(query)), beyond)


@pytest.mark.parametrize("fading", ["no", "alike", "apart"])
@pytest.mark.parametrize("clustered", [False, True])
def test_all_depths_at_once_equal_one_at_a_time(fading, clustered):
    rng, depths = np.random.default_rng(3), np.arange(1.0, 15)
    weights = rng.random(80) + 0.2
    design = Design(80, weights, weights**2, True, rng.integers(0, 25, 80) if clustered else None)
    ours, theirs = (QueryMean(random_scores(rng, 80, fading), design, None) for _ in range(2))
    ratio, baseline = rng.random(len(depths)), theirs.by_rank.at(5)
    lower, paired = ours.bound(depths, -1, 0.05), ours.paired_margin(depths, theirs, np.array([5.0]), ratio, 0.05)
    share, alpha = design.typical_weight / design.total_weight, design.widen(0.05, 1)
    unseen = weights.max() / design.total_weight
    unseen = min(unseen, 1.25 * np.sqrt(unseen * share))
    for at, depth in enumerate(depths):
        scores = ours.by_rank.at(depth)
        mean = design.mean(scores)
        influence = (scores - mean) / design.total_weight
        variances = design.variance(influence, clustered=True), design.variance(influence)
        design_effect = design.design_effect(*variances, max(mean, 1 - mean) * unseen) if clustered else 1
        assert lower[at] == pytest.approx(
            max(mean - margin_of_error(variances[1] * design_effect, mean * unseen * design_effect, alpha), 0)
        )
        influence -= ratio[at] * (baseline - design.mean(baseline)) / design.total_weight
        variance = max(design.variance(influence, clustered=True), design.variance(influence))
        assert paired[at] == pytest.approx(margin_of_error(variance, share * design.cluster_size, alpha))
