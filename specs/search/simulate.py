"""Writes predictions.csv beside this file. The queries, the documents and their scores are simulated."""

from pathlib import Path

import numpy as np
import pandas as pd

QUERIES, LISTED, SEPARATION, OLD_SEPARATION = 150, 40, 2.1, 1.5

rng = np.random.default_rng(11)
relevant = np.arange(LISTED) < rng.integers(3, 11, QUERIES)[:, None]
grade = rng.permuted(relevant * rng.choice([1, 2], relevant.shape, p=[0.7, 0.3]), axis=1).ravel()
signal, shared = np.sqrt(grade), rng.normal(size=grade.size)
results = {
    "query": np.repeat([f"Q{number:03}" for number in range(QUERIES)], LISTED),
    "language": np.repeat(rng.choice(["English", "French", "German"], QUERIES), LISTED),
    "document": [f"D{number:04}" for number in rng.permutation(grade.size)],
    "relevance": grade,
    "score": SEPARATION * signal + 0.8 * shared + 0.6 * rng.normal(size=grade.size),
    "old_score": OLD_SEPARATION * signal + 0.8 * shared + 0.6 * rng.normal(size=grade.size),
}
pd.DataFrame(results).to_csv(
    Path(__file__).with_name("predictions.csv"), index=False, float_format="%.2f", lineterminator="\n"
)
