"""Sets of settings as runs of neighbouring positions, and the exact searches that find them.

A search looks at stretches of the dial. It settles one whole when a line's span allows, and otherwise cuts it up,
down to single settings. So it gives what trying every setting would, and tries only those near the answer.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from evalspec.data.sample import Integers, Mask
from evalspec.judge.curves import Line

PIECES = 16
_FIRST_PIECES = 256
_MOST_AT_ONCE = 1 << 16


@dataclass(frozen=True, eq=False)
class Runs:
    """Inclusive and ascending, and no two touch."""

    first: Integers
    last: Integers

    @staticmethod
    def of(first: Iterable[int] | Integers, last: Iterable[int] | Integers) -> "Runs":
        """From stretches that do not overlap, in any order."""
        starts, ends = (np.sort(np.asarray(side, dtype=np.int64)) for side in (first, last))
        apart = starts[1:] > ends[:-1] + 1
        return Runs(starts[np.append(True, apart)[: len(starts)]], ends[np.append(apart, True)[: len(ends)]])

    @staticmethod
    def all(size: int) -> "Runs":
        return Runs.of([0], [size - 1])

    def __len__(self) -> int:
        return len(self.first)

    def __and__(self, other: "Runs") -> "Runs":
        starts = np.union1d(self.first[other.hold(self.first)], other.first[self.hold(other.first)])
        ends = np.union1d(self.last[other.hold(self.last)], other.last[self.hold(other.last)])
        return Runs(starts, ends)

    def hold(self, positions: Integers) -> Mask:
        inside: Mask = self.first.searchsorted(positions, "right") > self.last.searchsorted(positions, "left")
        return inside

    def longest(self, most: int) -> list[tuple[int, int]]:
        """The longest few, in ascending order."""
        kept = np.sort(np.argsort(self.first - self.last, kind="stable")[:most])
        return list(zip(self.first[kept].tolist(), self.last[kept].tolist(), strict=True))


def _cut(first: Integers, last: Integers, pieces: int) -> tuple[Integers, Integers]:
    sizes = last - first + 1
    counts = np.minimum(sizes, pieces)
    whole = np.repeat(np.arange(len(first)), counts)
    piece = np.arange(len(whole)) - np.repeat(np.cumsum(counts) - counts, counts)
    starts, sizes, counts = first[whole], sizes[whole], counts[whole]
    return starts + piece * sizes // counts, starts + (piece + 1) * sizes // counts - 1


def _explore(within: Runs, unsettled: Callable[[Integers, Integers], Mask]) -> None:
    pending = [_cut(within.first, within.last, max(_FIRST_PIECES // len(within), 1))] if within else []
    while pending:
        first, last = pending.pop()
        if len(first) > _MOST_AT_ONCE:
            half = len(first) // 2
            pending += [(first[half:], last[half:]), (first[:half], last[:half])]
        elif (open_ := unsettled(first, last) & (first < last)).any():
            pending.append(_cut(first[open_], last[open_], PIECES))


def where(line: Line, lowest: float, highest: float, within: Runs) -> Runs:
    """The settings at which the line is defined and from `lowest` to `highest`."""
    starts, ends = [within.first[:0]], [within.last[:0]]

    def unsettled(first: Integers, last: Integers) -> Mask:
        low, high = line.span(first, last)
        inside = (low >= lowest) & (high <= highest)
        starts.append(first[inside])
        ends.append(last[inside])
        return ~(inside | (high < lowest) | (low > highest))

    _explore(within, unsettled)
    return Runs.of(np.concatenate(starts), np.concatenate(ends))


def minimum(line: Line, within: Runs) -> tuple[float, int] | None:
    """The least value and a position that has it, or None if the line is defined nowhere there."""
    least, position = np.inf, -1

    def unsettled(first: Integers, last: Integers) -> Mask:
        nonlocal least, position
        ends = np.concatenate((first, last[first < last]))
        values = np.nan_to_num(line.at(ends), nan=np.inf, posinf=np.inf, neginf=np.inf)
        if values.min() < least:
            least, position = float(values.min()), int(ends[values.argmin()])
        return ~(line.span(first, last)[0] >= least) if (first < last).any() else first < last

    _explore(within, unsettled)
    return None if position < 0 else (least, position)


def minimisers(line: Line, within: Runs) -> Runs:
    """Every setting at which the line is least."""
    found = minimum(line, within)
    if found is None:
        return Runs.of([], [])
    least, position = found
    return where(line, -np.inf, least + 1e-14 * abs(least), within) or Runs.of([position], [position])
