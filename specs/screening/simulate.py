"""Writes predictions.csv beside this file. The patients and their scores are simulated."""

from pathlib import Path

import numpy as np
import pandas as pd

ROWS = 4000

rng = np.random.default_rng(3)
disease, age = rng.random(ROWS) < 0.25, rng.integers(30, 90, ROWS)
sex = rng.choice(["female", "male"], ROWS)
signs = disease * (2.75 - 0.35 * (age >= 70) - 0.15 * (sex == "female"))
noise = rng.normal(size=ROWS)
patients = {
    "patient": [f"P{number:04}" for number in range(ROWS)],
    "age": age,
    "sex": sex,
    "disease": disease.astype(int),
    "score": 1 / (1 + np.exp(3 - 1.6 * (signs + noise))),
    "current_model": 1 / (1 + np.exp(3 - 1.6 * (0.85 * signs + 0.8 * noise + 0.6 * rng.normal(size=ROWS)))),
}
target = Path(__file__).with_name("predictions.csv")
pd.DataFrame(patients).to_csv(target, index=False, float_format="%.3f", lineterminator="\n")
