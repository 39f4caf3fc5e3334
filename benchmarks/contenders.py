"""One contender's turn at the workload, in its own process and environment. `speed.py` calls it.

    python benchmarks/contenders.py NAME ROWS REGIONS [ARGUMENT]

It prints JSON: the best time of several, and the values as {"metric region": value}.
"""

import json
import sys
import time

import numpy as np
import workload


def by_region(frame, measure):
    scopes = [("all", frame), *frame.groupby("region", observed=True)]
    found = ((region, measure(rows.label.to_numpy(), rows.score.to_numpy())) for region, rows in scopes)
    return {f"{metric} {region}": float(value) for region, values in found for metric, value in values.items()}


def values_of(stored):
    values = {}
    for criterion in (criterion for team in stored["teams"] for criterion in team["criteria"]):
        groups = [(group["group"]["region"], group["value"]) for group in criterion["slices"]]
        values |= {f"{criterion['metric']} {name}": value for name, value in groups or [("all", criterion["value"])]}
    return values


def evalspec(frame, specs):
    import evalspec

    result = evalspec.check(specs, frame)
    return lambda: values_of(result.to_dict())


def argsort(frame):
    np.argsort(frame.score.to_numpy())
    return {}


def sklearn(frame):
    from sklearn import metrics

    def measure(label, score):
        precision, recall, f1, _ = metrics.precision_recall_fscore_support(label, score >= 0.5, average="binary")
        return {
            "accuracy": metrics.accuracy_score(label, score >= 0.5),
            "precision": precision,
            "recall": recall,
            "f1": f1,
            "roc_auc": metrics.roc_auc_score(label, score),
            "average_precision": metrics.average_precision_score(label, score),
            "log_loss": metrics.log_loss(label, score),
        }

    return by_region(frame, measure)


def with_rapidstats(library, label, score):
    """It has no log loss, so that is its mean of NumPy's losses."""
    counts = library.confusion_matrix(label, score >= 0.5)
    return {
        "accuracy": counts.acc,
        "precision": counts.precision,
        "recall": counts.tpr,
        "f1": counts.fbeta,
        "roc_auc": library.roc_auc(label, score),
        "average_precision": library.average_precision(label, score),
        "log_loss": library.mean(-np.log(np.where(label, score, 1 - score))),
    }


def rapidstats(frame):
    from rapidstats import metrics

    return by_region(frame, lambda label, score: with_rapidstats(metrics, label, score))


def bootstrap(frame, resamples):
    from rapidstats import Bootstrap

    resampler = Bootstrap(iterations=int(resamples), seed=0)
    return by_region(frame, lambda *rows: {name: ends[1] for name, ends in with_rapidstats(resampler, *rows).items()})


def evidently(csv, html):
    """From a CSV to a page: its classification preset, and those of our metrics that it has, by region."""
    import pandas as pd
    from evidently import BinaryClassification, DataDefinition, Dataset, Report, metrics
    from evidently.metrics.group_by import GroupBy
    from evidently.presets import ClassificationPreset

    task = BinaryClassification(target="label", prediction_probas="score")
    data = Dataset.from_pandas(pd.read_csv(csv), DataDefinition(classification=[task], categorical_columns=["region"]))
    kinds = {"Accuracy": "accuracy", "Precision": "precision", "Recall": "recall", "F1Score": "f1"}
    kinds |= {"RocAuc": "roc_auc", "LogLoss": "log_loss"}
    report = Report([ClassificationPreset(), *(GroupBy(getattr(metrics, kind)(), "region") for kind in kinds)]).run(
        data
    )
    report.save_html(html)
    found = ((each["metric_name"].partition("("), each["value"]) for each in report.dict()["metrics"])
    return {f"{kinds[name]} all": value for (name, _, rest), value in found if name in kinds and "group" not in rest}


def main(name, *arguments):
    if name == "evidently":
        return {"values": evidently(*arguments)}
    count, regions, *rest = arguments
    frame, contender, best = workload.in_parts(int(count), int(regions)), globals()[name], np.inf
    contender(workload.rows(20_000), *rest)  # Imports and first calls are not timed, for anyone.
    for _ in range(1 if name == "bootstrap" else 11 if len(frame) <= 1e6 else 2):
        started = time.perf_counter()
        values = contender(frame, *rest)
        best = min(best, time.perf_counter() - started)
    return {"seconds": best, "values": values() if callable(values) else values}


if __name__ == "__main__":
    print(json.dumps(main(*sys.argv[1:])))
