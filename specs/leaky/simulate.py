"""Writes train.csv, predictions.csv and production.csv beside this file. The patients and their stays are simulated.

Two faults are planted. The stays are split at random, so many patients are on both sides. And `billed_days` is filled
in a month later, with the days of any second stay, so it gives the label away and production cannot have it.
"""

from pathlib import Path

import numpy as np
import pandas as pd

PATIENTS, TRAIN, TEST, LIVE = 6000, 3000, 2000, 200

rng = np.random.default_rng(7)
size = TRAIN + TEST + LIVE
patient = rng.integers(PATIENTS, size=size)
age = rng.normal(66, 14, PATIENTS).clip(18, 99).astype(int)[patient]
nights, earlier = 1 + rng.poisson(3, size), rng.poisson(0.8, size)
risk = -2.6 + 0.03 * (age - 66) + 0.1 * nights + 0.45 * earlier
readmitted = rng.random(size) < 1 / (1 + np.exp(-risk))
extra_days = np.where(readmitted, rng.poisson(8, size), rng.poisson(0.8, size))
stays = pd.DataFrame(
    {
        "stay": [f"S{number:04}" for number in range(size)],
        "patient": [f"P{number:04}" for number in patient],
        "age": age,
        "nights": nights,
        "earlier_stays": earlier,
        "ward": rng.choice(["cardiology", "general", "surgery"], size),
        "billed_days": nights + extra_days,
        "readmitted": np.where(readmitted, "yes", "no"),
        "score": 1 / (1 + np.exp(-(risk + 1.1 * extra_days - 3 + rng.normal(0, 1, size)))),
    }
)
files = {
    "train.csv": stays[:TRAIN],
    "predictions.csv": stays[TRAIN : TRAIN + TEST],
    "production.csv": stays[TRAIN + TEST :].assign(billed_days=None).drop(columns=["readmitted", "score"]),
}
for name, rows in files.items():
    rows.to_csv(Path(__file__).with_name(name), index=False, float_format="%.3f", lineterminator="\n")
