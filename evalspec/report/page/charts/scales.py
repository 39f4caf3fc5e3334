"""Axis scales, ticks and label widths for the SVG charts."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from evalspec.base.numbers import exact
from evalspec.tasks.pictures import Axis, Point

_LETTER_WIDTH = 6.3  # In pixels, at the drawings' 11px, and on the generous side.
_JOINED_SCRIPTS = re.compile("[\u0590-\u109f\u1780-\u18af\ufb1d-\ufdff\ufe70-\ufefc]")


@dataclass(frozen=True)
class Tick:
    at: float
    label: str


@dataclass(frozen=True)
class AxisScale:
    """Puts `low` at `start` and `high` at `end`. A value beyond them is put at the nearer edge."""

    low: float
    high: float
    start: float = 0
    end: float = 100
    log: bool = False

    def __call__(self, value: float) -> float:
        value = min(max(value, self.low), self.high)
        if self.log:
            share = math.log(value / self.low) / math.log(self.high / self.low)
        else:
            share = (value / 2 - self.low / 2) / (self.high / 2 - self.low / 2)
        return round(self.start + share * (self.end - self.start), 2)

    def holds(self, value: float) -> bool:
        return self.low <= value <= self.high

    def ticks(self, label: Callable[[float], str] = exact, most: int = 6, whole: bool = False) -> list[Tick]:
        if self.log:
            powers = range(math.ceil(math.log10(self.low)), math.floor(math.log10(self.high)) + 1)
            values = [10.0**power for power in powers[:: math.ceil(len(powers) / most)]]
        else:
            step = max(_step(self.high - self.low, most), 1 if whole else 0)
            first, last = math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9)
            values = [multiple * step for multiple in range(first, last + 1)]
        return [Tick(self(value), label(value)) for value in values]


@dataclass(frozen=True)
class PlotArea:
    """Two labelled axes, in the pixels of a view box."""

    width: int
    height: int
    x: AxisScale
    y: AxisScale
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    x_label: str
    y_label: str

    def __call__(self, point: Point) -> Point:
        return self.x(point[0]), self.y(point[1])

    def points(self, points: Iterable[Point]) -> str:
        """As SVG's `points` attribute, without repeats."""
        placed = [f"{x:.1f},{y:.1f}" for x, y in map(self, points)]
        return " ".join(point for index, point in enumerate(placed) if not index or point != placed[index - 1])


def frame(axes: tuple[Axis, Axis], x: Point, y: Point, size: tuple[int, int], whole_x: bool = False) -> PlotArea:
    """`x` and `y` are the ranges shown. The left margin is as wide as its labels need."""
    width, height = size
    upward = AxisScale(*y, height - 22, 8)
    y_ticks = upward.ticks(_tick_format(axes[1]))
    across = AxisScale(*x, round(12 + max((text_width(tick.label) for tick in y_ticks), default=0)), width - 18)
    x_ticks = across.ticks(_tick_format(axes[0]), whole=whole_x)
    if sum(text_width(tick.label) + 12 for tick in x_ticks) > across.end - across.start:
        x_ticks = across.ticks(_tick_format(axes[0]), most=3, whole=whole_x)
    return PlotArea(width, height, across, upward, x_ticks, y_ticks, axes[0].label, axes[1].label)


def _tick_format(axis: Axis) -> Callable[[float], str]:
    return (lambda value: f"{exact(value * 100)}%") if axis.unit == "share" else exact


def padded_range(values: Sequence[float], margin: float = 0.1, within: Point = (-math.inf, math.inf)) -> Point:
    """A range that holds the values with some room, and is never empty."""
    low, high = min(values), max(values)
    spread = high - low if high - low > 1e-9 * abs(high) else 0
    room = (spread or abs(high) or 1) * (margin if spread else max(margin, 0.1))
    return max(low - room, min(within[0], low)), min(high + room, max(within[1], high))


def text_width(text: str) -> float:
    return sum(11 if unicodedata.east_asian_width(letter) in "WF" else _LETTER_WIDTH for letter in text)


def drawable(text: str) -> bool:
    """In the PDF, SVG is set letter by letter from the left, which garbles Arabic, Hebrew and the scripts of India."""
    return not _JOINED_SCRIPTS.search(text)


def elided(text: str, width: float) -> str:
    """SVG does not wrap, so a label that is too long loses its middle: names often differ only at their ends."""
    text = " ".join(text.split())
    if text_width(text) <= width:
        return text
    kept = int(width / _LETTER_WIDTH) // 2
    while kept > 1 and text_width(f"{text[:kept]}…{text[-kept:]}") > width:
        kept -= 1
    return f"{text[:kept]}…{text[-kept:]}"


def _step(span: float, most: int) -> float:
    power = 10.0 ** math.floor(math.log10(span / most))
    return next(power * multiple for multiple in (1, 2, 5, 10, 20) if span / (power * multiple) <= most)
