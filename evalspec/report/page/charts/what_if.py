"""The what-if panel's charts, with their positions and counts computed for every stop."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from evalspec.report.page.charts.pictures import Cell, cell_of, real_volume
from evalspec.report.page.charts.roc_space import RocChart
from evalspec.report.page.charts.scales import PlotArea, frame, padded_range
from evalspec.report.text import impacts
from evalspec.report.text.impacts import Impact
from evalspec.report.text.stops import all_stops
from evalspec.report.text.summary import Summary
from evalspec.result import Document
from evalspec.tasks.pictures import Axis, Matrix, Point

_SIZE = (440, 260)


@dataclass(frozen=True)
class TradeOffCurve:
    """One kind of mistake against the other, for a task that has no plane."""

    frame: PlotArea
    points: str


@dataclass(frozen=True)
class WhatIfCharts:
    """`dots` are the model's places on the plane or the `path`, and None off the drawing.

    `cells` are those of `matrix`, and `over` says what they count. `bars` has each mistake and any queue,
    with its lengths in percent.
    """

    path: TradeOffCurve | None
    dots: tuple[Point | None, ...]
    matrix: Matrix | None
    over: str
    cells: dict[tuple[int, int], tuple[Cell, ...]]
    bars: tuple[tuple[Impact, tuple[float, ...]], ...]


def what_if_charts(document: Document, summary: Summary, plane: RocChart | None) -> WhatIfCharts:
    sweep, mistakes = all_stops(document.negotiation), impacts.mistakes(document)
    path: TradeOffCurve | None = None
    dots: list[Point | None] = []
    if plane and sweep.plane:
        x, y = plane.frame.x, plane.frame.y
        dots = [plane.frame(point) if x.holds(point[0]) and y.holds(point[1]) else None for point in sweep.plane.curve]
    elif sweep.ordered and len(sweep.stops) > 1 and len(mistakes) == 2:
        points = [(x or 0, y or 0) for x, y in zip(mistakes[0].amounts, mistakes[1].amounts, strict=True)]
        across, upward = (Axis(label=f"{impact.says} {impact.over}") for impact in mistakes)
        ranges = [padded_range([0, *amounts], 0.04, (0, float("inf"))) for amounts in zip(*points, strict=True)]
        drawing = frame((across, upward), ranges[0], ranges[1], _SIZE)
        own = points[: len(document.negotiation.sweep.stops)]
        path, dots = TradeOffCurve(drawing, drawing.points(own)), list(map(drawing, points))
    counts = {tally.cell: tally.rows for tally in sweep.tallies if tally.cell}
    matrix = next((picture for picture in document.pictures if isinstance(picture, Matrix)), None)
    if matrix and len(counts) != len(matrix.labels) * len(matrix.predicted):
        matrix = None
    over = f"In the {document.negotiation.rows} data" + (", weighted" if matrix and matrix.weighted else "")
    if counts and (volume := real_volume(document)):
        scale = volume.items / sum(rows[0] for rows in counts.values())
        counts = {place: tuple(items * scale for items in rows) for place, rows in counts.items()}
        over = f"In a {volume.per}"
    cells = {
        place: tuple(
            cell_of(items, sum(others[stop] for (row, _), others in counts.items() if row == place[0]))
            for stop, items in enumerate(rows)
        )
        for place, rows in counts.items()
    }
    marked = [sweep.current, *(way.stop for way in summary.ways if way.stop is not None)]
    queue = impacts.queue(document)
    bars = tuple((impact, _lengths(impact, marked)) for impact in (*mistakes, *filter(None, [queue])))
    return WhatIfCharts(path, tuple(dots), matrix, over, cells, bars)


def moving_limits(summary: Summary, chart: RocChart | None) -> dict[str, Any] | None:
    """The plane's lines in the chart's pixels, from which the script draws them at changed limits."""
    plane = summary.dial.negotiation.sweep.plane
    if chart is None or plane is None or not plane.lines:
        return None
    x, y = chart.frame.x, chart.frame.y

    def in_pixels(at_corners: Sequence[float]) -> list[float]:
        origin, across, upward = at_corners[0], at_corners[1] - at_corners[0], at_corners[2] - at_corners[0]
        per_x = across * (x.high - x.low) / (x.end - x.start)
        per_y = upward * (y.high - y.low) / (y.end - y.start)
        return [origin + across * x.low + upward * y.low - per_x * x.start - per_y * y.start, per_x, per_y]

    areas = {name: index for index, area in enumerate(chart.areas) for name in area.criteria}
    lines = [
        {"criterion": line.criterion, "side": line.bound, "limit": line.limit, "area": areas.get(line.criterion)}
        | {"slack": in_pixels(line.slack), "perUnit": in_pixels(line.per_unit)}
        for line in plane.lines
    ]
    return {"corners": [(x.start, y.start), (x.end, y.start), (x.end, y.end), (x.start, y.end)], "lines": lines}


def _lengths(impact: Impact, marked: list[int]) -> tuple[float, ...]:
    """A bar has room for the marked stops and half as much again: the dial's far ends would dwarf them."""
    amounts = [amount or 0 for amount in impact.amounts]
    full = 1.5 * max(amounts[stop] for stop in marked) or max(amounts) or 1
    return tuple(round(min(100, 100 * amount / full), 1) for amount in amounts)
