"""Results of every outcome, from the real engine on simulated rows."""

import functools
import tempfile
from pathlib import Path

import numpy as np
import yaml

import evalspec

CONFIG = {
    "format": 1,
    "name": "Weld inspection",
    "task": "binary",
    "columns": {"label": "label", "score": "score"},
    "volume": {"items": 1_200_000, "per": "year"},
    "words": {"items": "welds", "positives": "defects", "negatives": "good welds", "flagged": "scrapped"},
}
HARD = {"columns": {"label": "label", "prediction": "prediction"}}
FAR_OFF = "2999-03-31"


def rows(size=6000, groups=4):
    random = np.random.default_rng(7)
    label = random.random(size) < 0.1
    month = random.integers(1, 13, size)
    signal = label * np.where(month >= 9, 1.6, 2.7)
    score = np.round(1 / (1 + np.exp(2 - signal - random.normal(size=size))), 3)
    return {
        "label": label.astype(int),
        "score": score,
        "prediction": (score >= 0.5).astype(int),
        "plant": np.array([f"plant {number}" for number in random.integers(1, groups + 1, size)]),
        "day": np.array([f"2026-{number:02}-15" for number in month]),
    }


def judged(teams, data=None, options=None, **config):
    """`teams` maps a name to its criteria, or to its whole spec."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "evalspec.yaml").write_text(yaml.safe_dump(CONFIG | config))
        for number, (name, spec) in enumerate(teams.items()):
            whole = {"team": name} | (spec if isinstance(spec, dict) else {"criteria": spec})
            Path(folder, f"{number}.yaml").write_text(yaml.safe_dump(whole))
        return evalspec.check(folder, rows() if data is None else data, **options or {}).document


def catch(limit, **more):
    return {"id": "catch", "metric": "recall", "min": limit, **more}


def scrap(limit, **more):
    return {"id": "scrap", "metric": "false_positive_rate", "max": limit, **more}


def two(product, executive):
    return {
        "product": {"costs": {"unit": "EUR", "false_negative": 400, "false_positive": 12}, "criteria": product},
        "executive": {"costs": {"unit": "EUR", "false_negative": 60, "false_positive": 45}, "criteria": executive},
    }


SCENES = {
    "conflict": lambda: judged(two([catch(0.9)], [scrap(0.02)])),
    "adjust": lambda: judged(two([catch(0.75)], [scrap(0.12)])),
    "agreed": lambda: judged(two([catch(0.6)], [scrap(0.05)])),
    "out_of_reach": lambda: judged(two([catch(0.75), {"id": "auc", "metric": "roc_auc", "min": 0.99}], [scrap(0.12)])),
    "hard": lambda: judged(two([catch(0.9)], [scrap(0.05)]), **HARD),
    "contradiction": lambda: judged(two([catch(0.9)], [{"id": "few", "metric": "flag_rate", "max": 0.05}])),
    "inconclusive": lambda: judged(two([catch(0.6, confidence=0.99)], [scrap(0.5), catch(0.1, where={"plant": "x"})])),
    "needs_data": lambda: judged(
        two([catch(0.78, confidence=0.99)], [scrap(0.08, confidence=0.99)]), rows(1500), cutoff=0.4
    ),
    "waived": lambda: judged(
        two([catch(0.9, waiver={"until": FAR_OFF, "reason": "A new camera is on order.", "min": 0.5})], [scrap(0.05)])
    ),
    "audit": lambda: judged(two([catch(0.5)], [scrap(0.05), {"id": "enough", "metric": "rows", "min": 10_000}])),
    "over_time": lambda: judged(
        two([catch(0.55, for_each="month")], [scrap(0.03, for_each="plant"), scrap(0.02, id="gap", between="plant")]),
        groups={"month": {"column": "day", "period": "month"}},
    ),
}


@functools.cache
def scene(name):
    return SCENES[name]()
