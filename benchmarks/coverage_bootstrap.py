"""How often a user's function of the rows, exactly at its limit or better, passes at 95% confidence."""

import numpy as np

from evalspec.data.inputs import Inputs
from evalspec.data.sample import Predictions, Sample
from evalspec.registry import subset_of
from evalspec.spec.models import Columns, Config
from evalspec.tasks.custom.bootstrap import BootstrapEstimator
from evalspec.tasks.custom.function import UserFunction

DRAWS, NO_OFFSET = 600, np.zeros(1)
CONFIG = Config(name="", task="regression", columns=Columns(prediction="prediction"))

# The rows, how their errors are drawn, what is made of the errors, and whether that is a share.
CASES = {
    "mean absolute error, 50 normal errors": (50, lambda rng, n: rng.normal(size=n), lambda e: abs(e).mean(), False),
    "median absolute error, 100 normal errors": (
        100,
        lambda r, n: r.normal(size=n),
        lambda e: np.median(abs(e)),
        False,
    ),
    "share of large errors (2%), 200 rows": (200, lambda rng, n: rng.random(n), lambda e: np.mean(e < 0.02), True),
    "mean error, 200 log-normal errors": (200, lambda rng, n: rng.lognormal(size=n), np.mean, False),
}


def estimator(errors, summary, share):
    sample = Sample(len(errors), np.zeros(len(errors)), model=Predictions(prediction=errors))
    function = UserFunction(lambda prediction: summary(prediction), ("prediction",), share)
    return BootstrapEstimator(function, subset_of(sample, CONFIG, Inputs(sample)))


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    for name, (rows, draw, summary, share) in CASES.items():
        truth, ends = summary(draw(rng, 4_000_000)), []
        for _ in range(DRAWS):
            found = estimator(draw(rng, rows), summary, share)
            ends.append([found.values(NO_OFFSET), *(found.bound(NO_OFFSET, side, 0.05) for side in (-1, 1))])
        values, low, high = np.array(ends)[..., 0].T
        power = np.mean(high <= truth + 2.5 * values.std())
        print(f"| {name} | {np.mean(high < truth):.1%} | {power:.0%} | {np.mean(low > truth):.1%} |", flush=True)
