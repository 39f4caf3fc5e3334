"""The nonparametric bootstrap, arranged so that the order of the rows in the file does not change the result."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evalspec.base.arrays import Floats, Integers
from evalspec.stats.bounds import Direction, divide, margin_of_error
from evalspec.stats.design import Design

Draw = tuple[Integers, Floats]
"""Stored rows, and their weights."""

_SEED = 0
_MIN_RESAMPLES, _MAX_RESAMPLES = 200, 1000
_ROW_BUDGET = 10_000_000
_MAX_UNDEFINED = 0.01


class Resampler:
    """Draws rows, or whole clusters, with replacement. Rows equal in `columns` are merged first.

    Unless `weighted`, a row that is drawn twice is repeated in place of being given twice the weight.
    """

    def __init__(self, design: Design, columns: Sequence[NDArray[Any]], weighted: bool):
        total, square = design.weights, design.squares
        kept = np.flatnonzero(total > 0)
        structure = [each for each in (design.cluster, design.strata) if each is not None]
        keys = np.column_stack([*columns, divide(square, total), *structure])[kept]
        order = np.lexsort(keys.T)
        starts = np.flatnonzero(np.append(True, (keys[order[1:]] != keys[order[:-1]]).any(axis=1)))
        kept = kept[order]
        self._rows, self._weighted = kept[starts], weighted
        self._total = np.add.reduceat(total[kept], starts)
        self._items = (self._total**2 / np.add.reduceat(square[kept], starts)).round(6)
        self._strata = None if design.strata is None else design.strata[self._rows].astype(int)
        self._cluster = None if design.cluster is None else design.among(self._rows).cluster_codes

    def original(self) -> Draw:
        return self._draw(np.random.default_rng(_SEED), self._items)

    def draws(self) -> Iterator[Draw]:
        rng, size = np.random.default_rng(_SEED), round(self._items.sum())
        affordable = _ROW_BUDGET // (len(self._rows) if self._weighted else size)
        for _ in range(int(np.clip(affordable, _MIN_RESAMPLES, _MAX_RESAMPLES))):
            if self._cluster is not None:
                clusters = self._cluster.max() + 1
                times = self._items * np.bincount(rng.integers(clusters, size=clusters), None, clusters)[self._cluster]
            elif size == len(self._rows):
                times = np.bincount(rng.integers(size, size=size), None, size).astype(float)
            else:
                times = rng.multinomial(size, self._items / self._items.sum()).astype(float)
            yield self._draw(rng, times)

    def _draw(self, rng: np.random.Generator, times: Floats) -> Draw:
        """The rows are shuffled, since sorted labels would favour a metric that breaks ties by order."""
        weights = self._total * times / self._items
        if self._strata is not None:  # Each class keeps its declared share.
            stratum_weights = [np.bincount(self._strata, each) for each in (self._total, weights)]
            weights = weights * np.nan_to_num(divide(*stratum_weights))[self._strata]
        drawn = np.flatnonzero(times) if self._weighted else np.repeat(np.arange(len(times)), times.round().astype(int))
        rng.shuffle(drawn)
        return self._rows[drawn], weights[drawn]


class Deviations:
    """The bootstrap distribution: each resample's value minus the sample's, and NaN where it is undefined."""

    def __init__(self, values: Floats):
        self.values, self._sorted = values, np.sort(values[~np.isnan(values)])
        self.are_defined = len(self._sorted) >= (1 - _MAX_UNDEFINED) * len(values)
        self._bias = float(self._sorted.mean()) if self.are_defined else np.nan
        centred = self._sorted - self._bias
        self.variance = float(np.mean(centred**2)) if self.are_defined else np.nan
        self._skew = float(np.mean(centred**2 * centred)) / self.variance if self.variance > 0 else 0.0

    def margin(self, side: Direction, alpha: float, step: float, growth: float) -> float:
        """The margin of error on one side: the wider of the percentile interval and a bias-corrected normal one.

        Percentiles alone undercover where a few rows dominate the value. The skewness estimates the effect of one
        such row, and the normal margin allows for unseen rows with that effect, or with `step` if that is more.
        """
        normal = float(margin_of_error(self.variance, max(side * self._skew, step), alpha, 1 / growth))
        percentile = self._sorted[::-side][int(alpha * len(self._sorted))]
        return max(normal + max(-side * self._bias, 0.0) / growth, side * float(percentile) / growth**0.5)
