"""The simulated workload of the speed table: a defect detector with 5% positives and all scores distinct.

Seven metrics are limited overall and in every region, and two of the three teams conflict.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

PART = 1_000_000
WANTS = [
    ("data-science", "accuracy", "min", 0.9),
    ("data-science", "roc_auc", "min", 0.9),
    ("data-science", "average_precision", "min", 0.5),
    ("data-science", "log_loss", "max", 0.3),
    ("product", "recall", "min", 0.9),
    ("product", "f1", "min", 0.4),
    ("executive", "precision", "min", 0.6),
]
COST_OF_A_MISS = {"data-science": 40, "product": 400, "executive": 40}


def rows(count: int, regions: int = 10, seed: int = 0) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    defective = rng.random(count) < 0.05
    log_odds = np.where(defective, 0.2, -3.0) + 1.3 * rng.standard_normal(count)
    region = pd.Categorical.from_codes(rng.integers(regions, size=count), [f"r{n}" for n in range(regions)])
    return pd.DataFrame({"label": defective.astype(np.int8), "score": 1 / (1 + np.exp(-log_odds)), "region": region})


def in_parts(count: int, regions: int = 10) -> pd.DataFrame:
    """As `rows`, without temporary arrays of the full size."""
    return pd.concat((rows(min(PART, count - at), regions, at) for at in range(0, count, PART)), ignore_index=True)


def write_parquet(path: Path, count: int) -> Path:
    with pq.ParquetWriter(path, pa.Table.from_pandas(rows(1)).schema, use_dictionary=["region"]) as writer:
        for at in range(0, count, PART):
            writer.write_table(pa.Table.from_pandas(rows(min(PART, count - at), seed=at)))
    return path


def write_specs(folder: Path, by_region: bool = True, **config: object) -> Path:
    """JSON is YAML too, and needs no library in the peers' environments."""
    files = {"evalspec": {"format": 1, "task": "binary", "columns": {"label": "label", "score": "score"}, **config}}
    for team, metric, side, limit in WANTS:
        costs = {"false_negative": COST_OF_A_MISS[team], "false_positive": 12}
        criteria = files.setdefault(team, {"team": team, "costs": costs, "criteria": []})["criteria"]
        criteria.append({"id": metric, "metric": metric, side: limit})
        if by_region:
            criteria.append({"id": f"{metric} by region", "metric": metric, side: limit, "for_each": "region"})
    folder.mkdir(exist_ok=True)
    for name, content in files.items():
        (folder / f"{name}.yaml").write_text(json.dumps(content, indent=1))
    return folder
