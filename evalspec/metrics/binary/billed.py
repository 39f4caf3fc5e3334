"""Metrics of a team's costs, which are fixed or differ by row."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from evalspec.data.sample import Floats
from evalspec.metrics.binary.confusion import Bill, Confusion, Proportion, Ratio
from evalspec.metrics.binary.counted import CountedMeasure, Totals
from evalspec.metrics.binary.ledger import Entry, only
from evalspec.metrics.binary.view import View
from evalspec.metrics.bounds import Direction, margin
from evalspec.metrics.design import Design
from evalspec.metrics.measure import Settings
from evalspec.metrics.scope import Amount
from evalspec.spec.models import Cost, Costs

Formula = Callable[[Confusion, Bill], Ratio | Proportion]


def _prices(costs: Costs) -> tuple[Cost, Cost, Cost, Cost]:
    return costs.true_positive, costs.false_negative, costs.false_positive, costs.true_negative


def billed(view: View, formula: Formula, costs: Costs, limits: tuple[float, float]) -> CountedMeasure:
    if costs.by_row():
        return RowBilledMeasure(view, formula, costs, limits)
    tp, fn, fp, tn = (price for price in _prices(costs) if isinstance(price, int | float))

    def priced(c: Confusion) -> Ratio | Proportion:
        paid = c.tp * tp + c.fn * fn + c.fp * fp + c.tn * tn
        return formula(c, Bill(paid, c.positives * tp + c.negatives * fp, c.positives * fn + c.negatives * tn))

    return CountedMeasure(view, priced, "flat", limits)


class RowBilledMeasure(CountedMeasure):
    """Each class has three totals beside its counts: what is paid, and what flagging all or none would cost.

    The bounds allow for an unseen mistake on the costliest row, whether or not the model got that row wrong.
    """

    def __init__(self, view: View, formula: Formula, costs: Costs, limits: tuple[float, float]):
        self._billed = formula
        self._amounts = [view.scope.amount(price) for price in _prices(costs)]
        super().__init__(view, lambda c: Ratio(c.tp + c.fp, c.total), None, limits)

    def fraction(self, totals: Totals) -> Ratio | Proportion:
        tp, fn, fp, tn = totals[0], totals[1], totals[5], totals[6]
        bill = Bill(*(totals[index] + totals[index + 5] for index in (2, 3, 4)))
        return self._billed(self.confusion(tp, fn, fp, tn), bill)

    def entries(self) -> list[Entry]:
        counts, entries = super().entries(), []
        for half, rows in ((slice(0, 2), self.view.label), (slice(2, 4), ~self.view.label)):
            flagged, passed = (only(amount, rows) for amount in self._amounts[half])
            entries += [*counts[half], Entry(flagged, passed), Entry(flagged, flagged), Entry(passed, passed)]
        return entries

    def totals(self, settings: Settings) -> Totals:
        ledger = self.ledger(settings)
        return [ledger.total(entry) for entry in self.entries()]

    @property
    def units(self) -> Design:
        return self.design

    def _extreme(self, amount: Amount) -> Floats:
        numbers = self.view.scope.sample.numbers
        zeros = np.zeros(len(self.view.label))
        return sum((factor * (numbers[columns[0]] if columns else zeros + 1) for factor, columns in amount), zeros)

    @cached_property
    def _stakes(self) -> list[float]:
        """The most that one decision costs or saves, on a positive and on a negative."""
        tp, fn, fp, tn = map(self._extreme, self._amounts)
        pairs = ((tp, fn, self.view.label), (fp, tn, ~self.view.label))
        sizes = [
            np.maximum(abs(flagged - passed), np.maximum(abs(flagged), abs(passed))) for flagged, passed, _ in pairs
        ]
        return [
            float(size[rows].max() if rows.any() else size.max()) for size, (*_, rows) in zip(sizes, pairs, strict=True)
        ]

    def step(self, slopes: Sequence[Floats]) -> Floats:
        positive, negative = self._stakes
        step: Floats = np.maximum(
            abs(slopes[2]) * positive * self.unit(True), abs(slopes[7]) * negative * self.unit(False)
        )
        return step

    def margin(self, settings: Settings, side: Direction, tail: float) -> Floats:
        totals = self.totals(settings)
        slopes = self.slopes(totals)
        step = self.step(slopes) * self.design.cluster_size
        variance = self.spread(settings, self.entries(), slopes)
        if any(self._extreme(amount).min() < 0 for amount in self._amounts):
            return margin(variance, step, tail)
        # Costs that are never negative have a long tail on the dear side only, and cannot fall below nothing.
        slope = np.where(slopes[2] != 0, slopes[2], slopes[7])
        cheaper = np.minimum(margin(variance, 0.0, tail), abs(slope) * (totals[2] + totals[7]))
        return np.where(side * slope > 0, margin(variance, step, tail), cheaper)
