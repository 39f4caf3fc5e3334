"""Writes predictions.csv beside this file. The tickets and their scores are simulated."""

from pathlib import Path

import numpy as np
import pandas as pd

ROWS, SEPARATION = 5000, 2.7
QUEUES = {"billing": 0.3, "delivery": 0.27, "fraud": 0.05, "returns": 0.16, "technical": 0.22}

# Each queue is a point, and a ticket lies near its own. Fraud resembles billing, and returns resemble delivery.
centres = SEPARATION * np.eye(len(QUEUES))
centres[2] += 0.38 * (centres[0] - centres[2])
centres[3] += 0.3 * (centres[1] - centres[3])

rng = np.random.default_rng(5)
shares = np.array(list(QUEUES.values()))
queue = rng.choice(len(QUEUES), ROWS, p=shares)
points = rng.normal(centres[queue])
likelihood = shares * np.exp(-((points[:, None] - centres) ** 2).sum(axis=2) / 2)
scores = likelihood / likelihood.sum(axis=1, keepdims=True)
tickets = {
    "ticket": [f"T{number:04}" for number in range(ROWS)],
    "channel": rng.choice(["chat", "email", "phone"], ROWS),
    "queue": np.array(list(QUEUES))[queue],
    **{f"p_{name}": scores[:, code] for code, name in enumerate(QUEUES)},
}
pd.DataFrame(tickets).to_csv(
    Path(__file__).with_name("predictions.csv"), index=False, float_format="%.3f", lineterminator="\n"
)
