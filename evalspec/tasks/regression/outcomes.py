"""A regression model's errors at any offset, from cumulative sums over the sorted residuals."""

from functools import cached_property
from math import comb

import numpy as np

from evalspec.base.arrays import Floats, Integers, Settings
from evalspec.tasks.subset import Subset

EPSILON = float(np.finfo(float).eps)

quietly = np.errstate(over="ignore", invalid="ignore")
"""A sum too large for a float is infinite, which judging takes as undefined."""


class Residuals:
    """A row's `residual`, label minus prediction, is the offset at which its error is zero."""

    slope: Floats | None = None
    """How fast each row's error grows with the setting, where that is not 1."""

    def __init__(self, subset: Subset):
        sample, design = subset.sample, subset.design
        assert sample.label is not None and sample.model.prediction is not None
        self.subset = subset
        self.label: Floats = np.asarray(sample.label, dtype=float)
        self.prediction: Floats = np.asarray(sample.model.prediction, dtype=float)
        with np.errstate(over="ignore"):
            self.residual = np.nan_to_num(self.label - self.prediction)
        self.total, self.square = design.weights, design.squares
        self.has_weight = self.total > 0

    @cached_property
    def order(self) -> Integers:
        """The rows that have any weight, by ascending residual."""
        order = np.argsort(self.residual)
        return order if self.has_weight.all() else order[self.has_weight[order]]

    @cached_property
    def ascending(self) -> Floats:
        return self.residual[self.order]

    @property
    def rounding_error(self) -> Floats:
        """A bound on each residual's floating-point error: 10.3 - 10.1 is not exactly 0.2."""
        return 2 * EPSILON * np.abs(self.label) + 2 * EPSILON * np.abs(self.prediction)

    @property
    def residual_error(self) -> Floats:
        """`rounding_error` in the setting's units."""
        return self.rounding_error

    def adjusted(self, setting: float) -> Floats:
        return self.prediction + setting

    def errors(self, setting: float | Floats) -> Floats:
        """Each row's adjusted prediction minus its label."""
        return setting - self.residual

    def settings_within(self, lowest: float | Floats, highest: float | Floats) -> tuple[Floats, Floats]:
        """For each row, the first and the last setting at which its error is within these limits."""
        return self.residual + lowest, self.residual + highest

    def settings_beyond(self, side: int) -> tuple[Floats, Floats]:
        """The same for being too high (`side` is 1) or too low (-1), by more than rounding."""
        far = np.full(len(self.label), side * np.inf)
        edge = np.nextafter(self.residual + side * self.rounding_error, far)
        return (edge, far) if side > 0 else (far, edge)

    def largest_error(self, settings: Settings) -> Floats:
        if not len(self.order):
            return np.full(len(settings), np.nan)
        errors: Floats = np.maximum(np.abs(settings - self.ascending[0]), np.abs(self.ascending[-1] - settings))
        return errors


class PartialMoments:
    """Lower partial moments: for any offset, Σ weight × (offset - point) ** power over the points below it.

    The moments are updated from each ascending point to the next, which avoids catastrophic cancellation.
    """

    def __init__(self, points: Floats, weights: Floats, power: int):
        self._points, self._sums = points, [np.cumsum(weights)]
        gaps = np.diff(points)
        for degree in range(1, power + 1):
            gains = _moment_increment([sums[:-1] for sums in self._sums], gaps, degree)
            self._sums.append(np.append(0.0, np.cumsum(gains)))

    def at(self, offsets: Settings) -> Floats:
        if not len(self._points):
            return np.zeros(len(offsets))
        last = self._points.searchsorted(offsets) - 1
        *lower, top = (sums[last] for sums in self._sums)
        return np.where(last < 0, 0.0, top + _moment_increment(lower, offsets - self._points[last], len(lower)))


def _moment_increment(sums: list[Floats], gaps: Floats, degree: int) -> Floats:
    """How much the moment of this degree grows over the gaps, by the binomial theorem in Horner's form."""
    gains = sums[0] * gaps
    for lower in range(1, degree):
        gains += comb(degree, lower) * sums[lower]
        gains *= gaps
    return gains


class ErrorSums:
    """For any setting, the weighted sums of |error| ** power over the rows with a lower residual, and a higher."""

    def __init__(self, outcomes: Residuals, over: Floats, under: Floats, power: int):
        """`over` weighs a row while it is predicted too high, and `under` while it is too low."""
        if outcomes.slope is not None:
            size, rises = np.abs(outcomes.slope) ** power, outcomes.slope > 0
            over, under = size * np.where(rises, over, under), size * np.where(rises, under, over)
        self._over = PartialMoments(outcomes.ascending, over[outcomes.order], power)
        self._under = PartialMoments(-outcomes.ascending[::-1], under[outcomes.order[::-1]], power)

    def sum(self, offsets: Settings) -> Floats:
        """Both sums together. A remainder that is only rounding becomes 0, since a limit of 0 has no tolerance."""
        over, under = self._over.at(offsets), self._under.at(-offsets)
        return np.where(np.abs(over + under) < 1e-13 * np.abs(over), 0.0, over + under)
