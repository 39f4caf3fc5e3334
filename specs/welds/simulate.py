"""Writes predictions.csv beside this file. The welds and their scores are simulated."""

from pathlib import Path

import numpy as np
import pandas as pd

ROWS, DEFECT_RATE, SEPARATION = 10_000, 0.04, 2.95

rng = np.random.default_rng(7)
defective = rng.random(ROWS) < DEFECT_RATE
signal = rng.normal(SEPARATION * defective)
log_odds = np.log(DEFECT_RATE / (1 - DEFECT_RATE)) + SEPARATION * (signal - SEPARATION / 2)
welds = {
    "weld": [f"W{number:05}" for number in range(ROWS)],
    "plant": rng.choice(["north", "south", "west"], ROWS),
    "defective": np.where(defective, "yes", "no"),
    "score": 1 / (1 + np.exp(-0.7 * log_odds)),
}
pd.DataFrame(welds).to_csv(
    Path(__file__).with_name("predictions.csv"), index=False, float_format="%.3f", lineterminator="\n"
)
