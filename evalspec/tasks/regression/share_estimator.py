"""The regression metrics that count rows: those too high, too low, or near enough."""

from collections.abc import Iterator

import numpy as np

from evalspec.base.arrays import Floats, Settings
from evalspec.stats.bounds import divide
from evalspec.stats.sorted_values import SortedValues
from evalspec.stats.swept import SweptEstimator, Uncertainty, share_uncertainty
from evalspec.tasks.regression.outcomes import Residuals


class ShareEstimator(SweptEstimator):
    """The share of the rows that count at an offset. Each counts from its `lowest` offset to its `highest`."""

    def __init__(self, outcomes: Residuals, lowest: Floats, highest: Floats):
        design = outcomes.subset.design
        super().__init__(design, (0.0, 1.0))
        self._lowest, self._highest = lowest, highest
        self._entered, self._left = SortedValues(lowest, design), SortedValues(highest, design)
        self.depends_on_setting, self.approximate = design.total_weight > 0, not design.is_simple

    def _hits(self, offsets: Settings) -> tuple[Floats, Floats]:
        """The weights, and the squared weights, of the rows that count."""
        entered, left = self._entered.values.searchsorted(offsets, "right"), self._left.values.searchsorted(offsets)
        total = np.clip(self._entered.total(entered) - self._left.total(left), 0, self._entered.total_weight)
        square = np.clip(self._entered.square(entered) - self._left.square(left), 0, self._entered.all_squares)
        return total * (entered > left), square * (entered > left)

    def values(self, settings: Settings) -> Floats:
        return divide(self._hits(settings)[0], self._entered.total_weight)

    def uncertainty(self, settings: Settings) -> Uncertainty:
        hits, squares = self._hits(settings)
        misses, miss_squares = self._entered.total_weight - hits, self._entered.all_squares - squares
        return share_uncertainty(hits, misses, (squares, miss_squares), self.design)

    def influences(self, settings: Settings) -> Iterator[Floats]:
        for offset, share in zip(settings, self.values(settings), strict=True):
            hits = (self._lowest <= offset) & (offset <= self._highest)
            yield (hits - share) / (self.design.total_weight or np.nan)
