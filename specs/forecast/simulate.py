"""Writes predictions.csv beside this file. The stores, their demand and the forecasts are simulated."""

from pathlib import Path

import numpy as np
import pandas as pd

STORES, DAYS, DAILY_NOISE, MODEL_NOISE = 120, 28, 0.09, 0.04

rng = np.random.default_rng(11)
store, day = np.divmod(np.arange(STORES * DAYS), DAYS)
usual = rng.gamma(14, 7, STORES)[store] * np.array([0.9, 0.85, 0.9, 0.95, 1.1, 1.3, 1.0])[day % 7]
expected, expected_last_week = usual * rng.lognormal(0, 0.12, (2, len(day)))
days = {
    "store": [f"S{number:03}" for number in store],
    "date": np.datetime64("2026-03-02") + day,
    "region": np.array(["north", "south", "west"])[store % 3],
    "demand": rng.poisson(expected * rng.lognormal(0, DAILY_NOISE, len(day))),
    "forecast": expected * rng.lognormal(0, MODEL_NOISE, len(day)),
    "same_day_last_week": rng.poisson(expected_last_week * rng.lognormal(0, DAILY_NOISE, len(day))),
}
pd.DataFrame(days).to_csv(
    Path(__file__).with_name("predictions.csv"), index=False, float_format="%.1f", lineterminator="\n"
)
