"""Hand-over is judged as a row-by-row count says, and its dial is what trying every threshold gives."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import evalspec
from evalspec.data.inputs import Inputs
from evalspec.data.sample import Predictions, Sample
from evalspec.registry import CATALOGUE, subset_of
from evalspec.spec.models import Columns, Config, Costs, Reviewer
from evalspec.tasks.task import MetricArgs
from tests.kit import cli, criteria, judge, probe, ways_out, write_specs
from tests.rules.test_class_weights import smooth
from tests.tasks.multiclass.test_values import CLASSES, COSTS, PRICES, REFERENCES, SCORED, VOLUME, frame, tickets

CORRECTS = 0.9
HAND_OVER = SCORED | {"reviewer": {"corrects": CORRECTS}}
DECISIONS = REFERENCES[:-3]


def rows_of(label, scores):
    rng, size = np.random.default_rng(5), len(label)
    columns = {"w": rng.uniform(0.5, 3, size), "site": rng.integers(size // 4, size=size), "fee": rng.random(size)}
    guess = np.where(rng.random(size) < 0.6, label, rng.integers(4, size=size))
    return frame(label, scores).assign(**columns, desk=rng.choice(["x", "y"], size), old=np.array(CLASSES)[guess])


def everything(costs=COSTS, **keys):
    asked = [probe(name, f"m{at}", parameters, **keys) for at, (name, parameters, _) in enumerate(DECISIONS)]
    return {"t": {"costs": costs, "criteria": asked}}


def expected(reference, label, scores, threshold, weight, among="all", class_weights=1):
    """Each row twice: as the model decides it, and corrected, with the chance of each as its weight."""
    decided = (scores * class_weights).argmax(axis=1)
    seen = scores[np.arange(len(label)), decided] < threshold
    if among == "automatic":
        return reference(label[~seen], decided[~seen], None, weight[~seen])
    chance = np.concatenate([1 - CORRECTS * seen, CORRECTS * seen])
    return reference(np.tile(label, 2), np.append(decided, label), None, np.tile(weight, 2) * chance)


@pytest.mark.parametrize("among", ["all", "automatic"])
@pytest.mark.parametrize("weighted", [False, True])
def test_values_along_the_dial_equal_scikit_learns(tmp_path, among, weighted):
    rows = rows_of(*(data := tickets()))
    weight, columns = rows.w.to_numpy() if weighted else np.ones(400), SCORED["columns"] | {"weight": "w"}
    config = HAND_OVER | {"volume": VOLUME, "class_weights": {"d": 2.5}} | ({"columns": columns} if weighted else {})
    sweep = judge(tmp_path, everything(among=among), rows, **config)["negotiation"]["sweep"]
    stops = [(at, stop) for at, stop in enumerate(sweep["stops"]) if stop <= 0.8][::3]
    assert len(stops) > 3
    for (name, _, reference), band in zip(DECISIONS, sweep["bands"], strict=True):
        for at, threshold in stops:
            value = expected(reference, *data, threshold, weight, among, [1, 1, 1, 2.5])
            if name == "total_cost" and among == "automatic":  # Only their share of the volume.
                value *= expected(lambda *columns: columns[3].sum(), *data, threshold, weight, among, [1, 1, 1, 2.5])
                value /= weight.sum()
            assert band["values"][at] == pytest.approx(value), (name, threshold)


@pytest.mark.parametrize("versus", [{}, {"versus": "baseline"}, {"versus": "baseline", "relative": True}])
@pytest.mark.parametrize("design", [{}, {"weight": "w"}, {"cluster": "site"}])
def test_bounds_among_the_automatic_are_those_of_these_rows_alone(tmp_path, design, versus):
    """A baseline is judged on every row, so it is compared where nothing is reviewed."""
    rows, threshold = rows_of(*tickets(1500)), 0 if versus else 0.6
    config = {"columns": SCORED["columns"] | design, "volume": VOLUME, "baseline": {"prediction": "old"}}
    teams = everything(among="automatic", **versus)
    found = criteria(judge(tmp_path, teams, rows, **HAND_OVER | config, review_below=threshold))
    kept = rows[rows[CLASSES].max(axis=1) >= threshold]
    hard = kept.assign(prediction=kept[CLASSES].idxmax(axis=1))
    config["columns"] = {"label": "label", "prediction": "prediction"} | design
    plain = criteria(judge(tmp_path, everything(**versus), hard, **SCORED | config))
    for name, each in found.items():
        if each["metric"] != "total_cost" or versus:
            close = 0.03 * np.ptp(plain[name]["interval"]) if design and not versus else 1e-9
            assert each["interval"] == pytest.approx(plain[name]["interval"], abs=close), each["metric"]


@pytest.mark.parametrize("among", ["all", "automatic"])
def test_bounds_hold_as_often_as_they_say(among):

    config, at = Config(name="", task="multiclass", columns=Columns(), reviewer=Reviewer(corrects=0.9)), np.array([0.5])

    def estimators(rows, seed):
        label, scores = smooth(rows, seed)
        sample = Sample(rows, label, tuple(CLASSES), Predictions(scores=scores))
        subset = subset_of(sample, config, Inputs(sample))
        subset, args = subset.under(subset.rule, among), MetricArgs({}, Costs(**COSTS, review=2))
        return [
            CATALOGUE["multiclass"].metrics[name].estimator(subset, args) for name in ("accuracy", "f1", "mcc", "cost")
        ]

    truth = [each.values(at)[0] for each in estimators(200_000, 999)]
    bounds = np.array(
        [[[e.bound(at, side, 0.05)[0] for e in estimators(600, seed)] for side in (-1, 1)] for seed in range(150)]
    )
    assert np.isfinite(bounds).all()
    assert (bounds[:, 0] <= truth).mean(axis=0).min() >= 0.92 and (bounds[:, 1] >= truth).mean(axis=0).min() >= 0.92


def test_too_few_automatic_rows_prove_nothing(tmp_path):
    rows = rows_of(*smooth(600, 0))
    threshold = float(np.sort(rows[CLASSES].max(axis=1))[-6])
    asked = [
        {"metric": name, "among": "automatic", "min": 0.1, "confidence": 0.9} for name in ("f1", "balanced_accuracy")
    ]
    found = criteria(judge(tmp_path, asked, rows, **HAND_OVER, review_below=threshold))
    assert {each["status"] for each in found.values()} == {"inconclusive"}


@pytest.mark.parametrize("digits", [{}, {"score_digits": 2}])
@pytest.mark.parametrize("fee", [1.5, "fee"])
def test_the_queue_is_counted_and_priced(tmp_path, fee, digits):
    label, scores = tickets()
    rows, decided, seen = rows_of(label, scores), scores.argmax(axis=1), scores.max(axis=1) < 0.65
    costs = COSTS | {"review": fee if fee == 1.5 else {"column": fee}}
    asked = [probe("cost"), probe("review_rate"), probe("reviewed", where={"desk": "x"})]
    config = HAND_OVER | digits | {"volume": VOLUME, "review_below": 0.65}
    result = judge(tmp_path, {"t": {"costs": costs, "criteria": asked}}, rows, **config)
    paid = PRICES[label, decided] + seen * (
        CORRECTS * (PRICES[label, label] - PRICES[label, decided]) + rows.get(fee, fee)
    )
    values = [paid.mean(), seen.mean(), 1000 * (seen & (rows.desk == "x")).mean()]
    assert [each["value"] for each in criteria(result).values()] == pytest.approx(values)
    sweep = result["negotiation"]["sweep"]
    assert sweep["tallies"][-1]["rows"][sweep["current"]] == seen.sum()


def test_the_queue_needs_no_labels_and_is_empty_with_no_reviewer(tmp_path):
    label, scores = tickets()
    rows = frame(label, scores)
    result = judge(tmp_path, [probe("review_rate", max=0.1)], rows.drop(columns="label"), **HAND_OVER, review_below=0.7)
    assert criteria(result)["review_rate"]["value"] == pytest.approx((scores.max(axis=1) < 0.7).mean())
    assert result["negotiation"]["recommended"] == 0
    assert criteria(judge(tmp_path, [probe("review_rate")], rows, **SCORED))["review_rate"]["value"] == 0


@pytest.mark.parametrize("seed", range(8))
def test_the_negotiation_equals_brute_force(tmp_path, seed):
    rng, (label, scores) = np.random.default_rng(seed), (tickets if seed % 2 else smooth)(700, seed)
    rows, decided, top = rows_of(label, scores), scores.argmax(axis=1), scores.max(axis=1)
    thresholds = np.append(np.unique(top), np.inf)
    seen = top < thresholds[:, None]
    right, x = np.where(decided == label, 1.0, CORRECTS * seen), (rows.desk == "x").to_numpy()
    with np.errstate(invalid="ignore"):
        automatic = ((decided == label) & ~seen).sum(axis=1) / (~seen).sum(axis=1)
    recalls = np.mean([right[:, label == code].mean(axis=1) for code in range(4)], axis=0)
    asked = [
        ({"metric": "accuracy", "among": "automatic", "min": rng.uniform(0.7, 0.9)}, automatic),
        ({"metric": "balanced_accuracy", "min": rng.uniform(0.65, 0.99)}, recalls),
        ({"metric": "review_rate", "max": rng.uniform(0.2, 0.8)}, seen.mean(axis=1)),
        ({"metric": "accuracy", "between": "desk", "max": 0.03}, abs(right[:, x].mean(1) - right[:, ~x].mean(1))),
    ]
    met = np.array([(values >= c.get("min", -1)) & (values <= c.get("max", 2)) for c, values in asked])
    teams = {f"t{at}": [each | {"id": "c"}] for at, (each, _) in enumerate(asked)}
    negotiation = judge(tmp_path, teams, rows, **HAND_OVER)["negotiation"]
    reachable, conflicts = np.flatnonzero(met.any(axis=1)), []
    for members in (set(each) for size in (2, 3, 4) for each in combinations(reachable, size)):
        if not met[list(members)].all(axis=0).any() and not any(other < members for other in conflicts):
            conflicts.append(members)
    assert negotiation["exhaustive"] and len(negotiation["unreachable"]) == 4 - len(reachable)
    assert sorted(each["criteria"] for each in negotiation["conflicts"]) == sorted(
        [f"t{at}/c" for at in sorted(members)] for members in conflicts
    )
    if met.all(axis=0).any():
        assert (top < negotiation["recommended"]).sum() == seen[met.all(axis=0)].sum(axis=1).min()


@pytest.mark.parametrize("seed", range(6))
def test_advice_under_bounds_and_operators_is_true(tmp_path, seed):
    rows = rows_of(*smooth(1200, seed)).astype(dict.fromkeys(CLASSES, np.float32 if seed % 2 else float))
    quality = [
        {"metric": "f1", "min": 0.75, "for_each": "desk"},
        {"metric": "mcc", "min": 0.65, "among": "automatic"},
        {"metric": "accuracy", "versus": "baseline", "min": 0.1},
    ][seed % 3]
    teams = {
        "science": [quality | {"id": "good", "confidence": 0.9}],
        "desk": [{"id": "queue", "metric": "review_rate", "max": 0.2 if seed < 3 else 0.9, "confidence": 0.9}],
    }
    columns = SCORED["columns"] | ({"cluster": "site"} if seed % 2 else {})
    config = HAND_OVER | {"columns": columns, "baseline": {"prediction": "old"}}
    ways = list(ways_out(teams, judge(tmp_path, teams, rows, **config)["negotiation"]))
    assert ways
    for settled, threshold in ways:
        assert judge(tmp_path, settled, rows, **config, review_below=threshold)["verdict"] == "accepted"


def test_training_and_validation_rows_and_gaps(tmp_path):
    test, train, validation = (rows_of(*tickets(500, seed)) for seed in range(3))
    test.loc[:4, "label"], test.loc[5:9, "a"] = None, np.nan
    options = {"train": train.astype(dict.fromkeys(CLASSES, np.float32)), "validation": validation}
    asked = [probe("accuracy", "gap", versus="train"), probe("accuracy", min=0.9), probe("review_rate")]
    result = judge(tmp_path, asked, test, options, **HAND_OVER, review_below=0.55, missing="drop", max_dropped=0.1)

    def accuracy(rows, threshold):
        right, seen = rows[CLASSES].idxmax(axis=1) == rows.label, rows[CLASSES].max(axis=1) < threshold
        return np.where(right, 1, CORRECTS * seen).mean()

    found, advised = criteria(result), result["negotiation"]["recommended"]
    assert found["gap"]["value"] == pytest.approx(accuracy(test[10:], 0.55) - accuracy(train, 0.55))
    assert found["review_rate"]["value"] == pytest.approx((test.dropna(subset="a")[CLASSES].max(axis=1) < 0.55).mean())
    assert 0.92 < accuracy(validation, advised) < 0.935  # The fewest reviews that leave 1.28 × √2 errors of 0.012.


def test_limits_on_different_rows_are_no_contradiction(tmp_path):
    final, automatic = {"metric": "accuracy", "min": 0.9}, {"metric": "accuracy", "max": 0.8, "among": "automatic"}
    assert cli("lint", write_specs(tmp_path, {"a": [final], "b": [automatic]}, **HAND_OVER)).code == 0
    crossed = {"a": [final | {"among": "automatic"}], "b": [automatic]}
    assert cli("lint", write_specs(tmp_path, crossed, **HAND_OVER)).code == 1


def test_a_users_metric_reads_the_expected_counts(tmp_path):
    @evalspec.metric("multiclass", higher_is_better=True, share=True)
    def finally_right(tp, fn):
        return tp.sum() / (tp + fn).sum()

    asked = [probe("finally_right"), probe("accuracy")]
    found = criteria(judge(tmp_path, asked, frame(*tickets()), **HAND_OVER, review_below=0.6))
    assert found["finally_right"]["value"] == pytest.approx(found["accuracy"]["value"])
    assert found["finally_right"]["interval"] == pytest.approx(found["accuracy"]["interval"], abs=0.02)


def test_the_option_the_mistakes_and_compare(tmp_path):
    label, scores = tickets()
    frame(label, scores).to_csv(data := tmp_path / "rows.csv", index=False)
    specs = write_specs(tmp_path / "specs", [{"metric": "accuracy", "min": 0.8}], **HAND_OVER)
    ran = cli("check", specs, data, "--review-below", 0.7, "--mistakes", tmp_path / "wrong.csv")
    assert ran.code == 0 and "review threshold 0.7" in ran.out
    assert len(pd.read_csv(tmp_path / "wrong.csv")) == ((scores.argmax(1) != label) & (scores.max(1) >= 0.7)).sum()
    assert cli("compare", specs, data, data, "--review-below", 0, "--review-below", 0.7).code == 0
    assert "the dial is `review_below`" in cli("check", specs, data, "--class-weights", "a=2").err
    plain = write_specs(specs, [probe("accuracy")], **SCORED)
    assert "needs a `reviewer`" in cli("check", plain, data, "--review-below", 0.7).err


@pytest.mark.parametrize(
    ("config", "keys", "words"),
    [
        (SCORED | {"review_below": 0.5}, {}, "needs a `reviewer`"),
        (SCORED | {"reviewer": {"recall": 0.9}}, {}, "corrects"),
        (HAND_OVER | {"columns": {"prediction": "p"}}, {}, "needs the scores"),
        (HAND_OVER | {"columns": {"scores": {"Review": "a", "b": "b"}}}, {}, "cannot be called “Review”"),
        (HAND_OVER | {"review_below": 0.555, "score_digits": 2}, {}, "3 significant digits"),
        (HAND_OVER, {"metric": "roc_auc", "among": "automatic"}, "among"),
        (HAND_OVER, {"metric": "rows", "among": "automatic"}, "among"),
    ],
)
def test_what_cannot_be_meant_is_refused(tmp_path, config, keys, words):
    ran = cli("lint", write_specs(tmp_path, [probe("accuracy") | keys], **config))
    assert ran.code == 2 and words in ran.err


@pytest.mark.parametrize(
    ("old", "code"), [(HAND_OVER, 0), (SCORED, 1), (SCORED | {"reviewer": {"corrects": 0.5}, "review_below": 0.9}, 1)]
)
def test_diff_tells_another_threshold_from_another_reviewer(tmp_path, old, code):
    new = write_specs(tmp_path / "new", [probe("accuracy")], **HAND_OVER, review_below=0.9)
    assert cli("diff", write_specs(tmp_path / "old", [probe("accuracy")], **old), new).code == code
