"""A limit as something to change: the number in the team's file, in the form that the team wrote it."""

from dataclasses import dataclass
from decimal import Decimal
from typing import cast

from evalspec.base.types import Side
from evalspec.negotiate.records import Change
from evalspec.report.text.criterion import Wording
from evalspec.spec.limit_keys import OPPOSITE_MARGINS

_LABELS = {"min": "at least", "max": "at most", "better_by": "better by", "no_worse_than": "no worse than"}


@dataclass(frozen=True)
class EditableLimit:
    """The team writes `key`, then the stored `limit` times `factor`, then `suffix`."""

    wording: Wording
    side: Side
    limit: float
    in_waiver: bool = False

    @property
    def key(self) -> str:
        spec = self.wording.spec
        if self.in_waiver or (spec.better_by is None and spec.no_worse_than is None):
            return self.side
        return "no_worse_than" if spec.better_by is None else "better_by"

    @property
    def opposite(self) -> str | None:
        return OPPOSITE_MARGINS.get(self.key)

    @property
    def label(self) -> str:
        return "waived if " * self.in_waiver + _LABELS[self.key]

    @property
    def factor(self) -> float:
        negated = self.opposite is not None and (self.key == "better_by") != (self.side == "min")
        return -self.wording.scale() if negated else self.wording.scale()

    @property
    def suffix(self) -> str:
        if self.wording.scale() == 100:
            return "%"
        return f" per {self.wording.period}" if self.wording.period else ""

    @property
    def step(self) -> str:
        """What an arrow key adds: one in the limit's last digit, and at most a tenth of a short one."""
        number = Decimal(self.number(self.limit)).normalize()
        coarsest = number.adjusted() - 1 if number else -1 if self.suffix else -2
        return f"{Decimal(1).scaleb(max(min(cast(int, number.as_tuple().exponent), coarsest), coarsest - 2)):f}"

    def number(self, limit: float) -> str:
        """What to type for a stored limit. It is rounded, if at all, to the looser side."""
        digits = self.wording.limit_digits(limit, self.side).replace("−", "-").replace(",", "")
        if self.factor > 0 or digits == "0":
            return digits
        return digits[1:] if digits.startswith("-") else f"-{digits}"

    def edit(self, limit: float) -> str:
        """The line to write in the team's file."""
        number = self.number(limit)
        if self.opposite and number.startswith("-"):
            return f"{self.opposite}: {number[1:]}{self.suffix}  # in place of {self.key}"
        return f"{self.key}: {number}{self.suffix}" + "  # in its waiver" * self.in_waiver


def editable_limit(change: Change, wording: Wording) -> EditableLimit:
    """A criterion with a waiver in force gives way at the waiver's limit."""
    return EditableLimit(wording, change.bound, change.old, (change.bound, change.old) not in wording.limits)
