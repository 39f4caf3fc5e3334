"""How often advice passes fresh rows: `python benchmarks/lasting.py [TRIALS [SCENARIO...]]`.

Each trial draws a test set, takes every way out as it is printed, and scores it on fresh test sets of the same size
with the plain NumPy below. Scenarios are simulated, or resample real rows that scikit-learn ships, scored out of fold.
"""

import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from scipy.stats import beta
from sklearn import datasets
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.naive_bayes import GaussianNB

import evalspec

FRESH_SETS = 20
REVIEWER = {"recall": 0.95, "specificity": 0.95}
BINARY = {"task": "binary", "columns": {"label": "label", "score": "score"}}
REGRESSION = {"task": "regression", "columns": {"label": "label", "prediction": "prediction"}, "offset": 0}

Rows = dict[str, np.ndarray]


@dataclass
class Scenario:
    """Each criterion is a team of its own. `figure` gives what one compares with its limit, on some rows."""

    draw: Callable[[np.random.Generator], Rows]
    figure: Callable[[dict, Rows, object], float]
    criteria: list[dict]
    config: dict = field(default_factory=lambda: BINARY)


def scored(size: int, prevalence: float, skill: float, groups: int = 1, heavy: float = 1) -> Callable:
    """Normal scores. Groups are shifted apart, and a tenth of the rows weigh `heavy`."""

    def draw(rng: np.random.Generator) -> Rows:
        label, group = rng.random(size) < prevalence, rng.integers(0, groups, size)
        score = rng.normal(skill * label + 0.6 * group / max(groups - 1, 1)).round(4)
        weight = np.where(rng.random(size) < 0.1, heavy, 1.0)
        return {"label": label * 1, "score": score, "group": np.char.add("g", group.astype(str)), "weight": weight}

    return draw


def resampled(population: Callable[[], Rows], size: int) -> Callable:
    def draw(rng: np.random.Generator) -> Rows:
        chosen = rng.integers(0, len(population()["label"]), size)
        return {name: column[chosen] for name, column in population().items()}

    return draw


@cache
def tumours() -> Rows:
    features, benign = datasets.load_breast_cancer(return_X_y=True)
    score = cross_val_predict(LogisticRegression(), features[:, [0, 1]], 1 - benign, method="predict_proba")[:, 1]
    return {"label": 1 - benign, "score": score}


@cache
def diabetes() -> Rows:
    features, label = datasets.load_diabetes(return_X_y=True)
    return {"label": label, "prediction": cross_val_predict(LinearRegression(), features, label)}


@cache
def digits() -> Rows:
    features, label = datasets.load_digits(return_X_y=True)
    scores = cross_val_predict(GaussianNB(var_smoothing=0.5), features, label, method="predict_proba") ** 0.2
    scores /= scores.sum(axis=1, keepdims=True)
    return {"label": np.char.add("d", label.astype(str))} | {f"d{digit}": scores[:, digit] for digit in range(10)}


def binary(criterion: dict, rows: Rows, setting) -> float:
    review, flag = np.zeros((2, len(rows["label"])))
    by_group = isinstance(setting, dict) and "by" in setting
    for group in np.unique(rows["group"]) if by_group else [None]:
        part = setting.get("values", {}).get(group, setting.get("default")) if by_group else setting
        inside = rows["group"] == group if by_group else slice(None)
        review[inside], flag[inside] = (part["review"], part["flag"]) if isinstance(part, dict) else (part, part)
    positive, reviewed = rows["label"] == 1, (rows["score"] >= review) & (rows["score"] < flag)
    flagged = np.where(reviewed, np.where(positive, 0.95, 0.05), rows["score"] >= flag)
    weight = rows.get("weight", 1.0) * np.ones(len(flagged))
    part, whole = {
        "recall": (flagged * positive, positive),
        "precision": (flagged * positive, flagged),
        "false_positive_rate": (flagged * ~positive, ~positive),
        "f1": (2 * flagged * positive, flagged + positive),
        "review_rate": (reviewed, np.ones(len(flagged))),
    }[criterion["metric"]]
    grouped = "for_each" in criterion or "between" in criterion
    masks = [rows["group"] == name for name in np.unique(rows["group"])] if grouped else [slice(None)]
    k, n = (np.array([(weight * column)[mask].sum() for mask in masks]) for column in (part, whole))
    values = beta.ppf(1 - criterion["confidence"], k, n - k + 1) if "confidence" in criterion else k / n
    return np.ptp(values) if "between" in criterion else values.min() if "min" in criterion else values.max()


def regression(criterion: dict, rows: Rows, offset) -> float:
    errors = rows["prediction"] + offset - rows["label"]
    return {"mae": np.abs(errors).mean(), "under_rate": (errors < 0).mean()}[criterion["metric"]]


def multiclass(criterion: dict, rows: Rows, setting) -> float:
    names = np.array([f"d{digit}" for digit in range(10)])
    scores = np.column_stack(
        [rows[name] * (setting.get(name, 1) if isinstance(setting, dict) else 1) for name in names]
    )
    predicted = names[scores.argmax(axis=1)]
    right = predicted == rows["label"]
    if not isinstance(setting, dict):
        reviewed = scores.max(axis=1) < setting
        return reviewed.mean() if criterion["metric"] == "review_rate" else np.maximum(right, 0.9 * reviewed).mean()
    return right[(rows["label"] if criterion["metric"] == "recall" else predicted) == criterion["with"]["class"]].mean()


def lists(rng: np.random.Generator) -> Rows:
    relevant = rng.random((300, 30)) < 0.15
    relevant[:, 0] = True
    score = rng.normal(1.2 * relevant)
    query, item = np.divmod(np.arange(score.size), 30)
    return {"query": query, "item": item, "label": relevant.ravel() * 1, "score": score.ravel()}


def ranking(criterion: dict, rows: Rows, depth) -> float:
    label, score = rows["label"].reshape(300, 30), rows["score"].reshape(300, 30)
    hits = np.take_along_axis(label, np.argsort(-score), axis=1)[:, :depth].sum(axis=1)
    return (hits / (label.sum(axis=1) if criterion["metric"] == "recall" else depth)).mean()


def least(metric: str, limit: float, **keys: object) -> dict:
    return {"metric": metric, "min": limit} | keys


def most(metric: str, limit: float, **keys: object) -> dict:
    return {"metric": metric, "max": limit} | keys


DIGITS = {"task": "multiclass", "columns": {"label": "label", "scores": {f"d{at}": f"d{at}" for at in range(10)}}}
EIGHT = {"with": {"class": "d8"}}
SCENARIOS = {
    "recall against precision": Scenario(
        scored(5000, 0.2, 1.5), binary, [least("recall", 0.9), least("precision", 0.6)]
    ),
    "40 positives": Scenario(scored(800, 0.05, 2), binary, [least("recall", 0.8), most("false_positive_rate", 0.04)]),
    "with confidence": Scenario(
        scored(3000, 0.15, 2), binary, [least("recall", 0.85, confidence=0.95), least("precision", 0.7, confidence=0.9)]
    ),
    "F1 and two rates": Scenario(
        scored(4000, 0.3, 1.6), binary, [least("recall", 0.92), least("f1", 0.66), most("false_positive_rate", 0.12)]
    ),
    "each of 6 groups": Scenario(
        scored(6000, 0.2, 2, 6), binary, [least("recall", 0.85, for_each="group"), most("false_positive_rate", 0.1)]
    ),
    "each of 40 groups": Scenario(
        scored(12_000, 0.2, 2, 40), binary, [least("recall", 0.75, for_each="group"), most("false_positive_rate", 0.1)]
    ),
    "a gap between groups": Scenario(
        scored(6000, 0.3, 2, 2), binary, [most("recall", 0.08, between="group"), least("f1", 0.72)]
    ),
    "uneven weights": Scenario(
        scored(5000, 0.2, 2, heavy=8),
        binary,
        [least("recall", 0.9), least("precision", 0.7)],
        BINARY | {"columns": BINARY["columns"] | {"weight": "weight"}},
    ),
    "a review band": Scenario(
        scored(3000, 0.15, 2),
        binary,
        [least("recall", 0.9), most("false_positive_rate", 0.05), most("review_rate", 0.08)],
        BINARY | {"reviewer": REVIEWER},
    ),
    "cutoffs for 4 groups": Scenario(
        scored(6000, 0.2, 2, 4),
        binary,
        [least("recall", 0.85, for_each="group"), least("precision", 0.7)],
        BINARY | {"cutoff": {"by": "group", "default": 1}},
    ),
    "cutoffs for 8 groups, and their gap": Scenario(
        scored(12_000, 0.3, 2, 8),
        binary,
        [most("recall", 0.1, between="group"), least("recall", 0.9), least("precision", 0.75)],
        BINARY | {"cutoff": {"by": "group", "default": 1}},
    ),
    "ranking depth": Scenario(
        lists,
        ranking,
        [least("recall", 0.8), least("precision", 0.45)],
        {
            "task": "ranking",
            "columns": {"query": "query", "item": "item", "label": "label", "score": "score"},
            "depth": 10,
        },
    ),
    "real: tumours": Scenario(resampled(tumours, 569), binary, [least("recall", 0.95), least("precision", 0.9)]),
    "real: diabetes, offset": Scenario(
        resampled(diabetes, 442), regression, [most("under_rate", 0.2), most("mae", 49)], REGRESSION
    ),
    "real: digits, class weights": Scenario(
        resampled(digits, 1797), multiclass, [least("recall", 0.85, **EIGHT), least("precision", 0.85, **EIGHT)], DIGITS
    ),
    "real: digits, hand-over": Scenario(
        resampled(digits, 1797),
        multiclass,
        [least("accuracy", 0.96), most("review_rate", 0.1)],
        DIGITS | {"reviewer": {"corrects": 0.9}},
    ),
}


def load(folder: Path, config: dict, criteria: list[dict]):
    files = {"evalspec": {"format": 1} | config}
    files |= {f"t{at}": {"team": f"t{at}", "criteria": [{"id": "c"} | each]} for at, each in enumerate(criteria)}
    for name, content in files.items():
        (folder / f"{name}.yaml").write_text(yaml.safe_dump(content), "utf-8")
    return evalspec.load_specs(folder)


def passes(scenario: Scenario, way: dict, rows: Rows) -> bool:
    changed = {change["criterion"]: change["to"] for change in way.get("changes", ())}

    def is_met(at: int, criterion: dict) -> bool:
        figure = scenario.figure(criterion, rows, way["setting"])
        limit = changed.get(f"t{at}/c", criterion.get("min", criterion.get("max")))
        return figure >= limit if "min" in criterion else figure <= limit

    return all(is_met(*each) for each in enumerate(scenario.criteria))


def measure(scenario: Scenario, trials: int, rng: np.random.Generator) -> dict[tuple[str, str], list[float]]:
    """By the kind of way out, and whether it is the plain or the lasting form: each one's share of passes."""
    with tempfile.TemporaryDirectory() as folder:
        specs = load(Path(folder), scenario.config, scenario.criteria)
        shares = defaultdict(list)
        for _ in range(trials):
            negotiation = evalspec.check(specs, pd.DataFrame(scenario.draw(rng))).to_dict()["negotiation"]
            fresh = [scenario.draw(rng) for _ in range(FRESH_SETS)]
            for kind in ("settlements", "alternatives"):
                for way in negotiation[kind]:
                    for form, advice in (("plain", way), ("lasting", way["lasting"])):
                        if advice:
                            shares[kind, form].append(np.mean([passes(scenario, advice, rows) for rows in fresh]))
    return shares


def main(trials: int, names: list[str]) -> None:
    print("| scenario | ways out | at the estimates | lasting | has a lasting form |\n|---|---|---|---|---|")
    for seed, (name, scenario) in enumerate(SCENARIOS.items()):
        if names and not any(part in name for part in names):
            continue
        shares = measure(scenario, trials, np.random.default_rng([trials, seed]))
        for kind in ("settlements", "alternatives"):
            if plain := shares[kind, "plain"]:
                lasting = shares[kind, "lasting"]
                passed = f"{np.mean(lasting):.0%}" if lasting else "–"
                offered = len(lasting) / len(plain)
                print(f"| {name} | {len(plain)} {kind} | {np.mean(plain):.0%} | {passed} | {offered:.0%} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200, sys.argv[2:])
