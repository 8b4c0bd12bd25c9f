"""The dashboard's charts, as plain data that static/dashboard/charts.js draws."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from models_app.models import TrainedModel
from psychophysics.analysis.accuracy import compute_sem
from psychophysics.analysis.jackknife import to_finite_float
from psychophysics.analysis.trials import Cell
from psychophysics.csv_io import iter_csv_chunks
from tachisto.reports.formatting import (
    format_cell,
    format_interval,
    format_percent,
    format_probability,
)
from tachisto.reports.layouts import ChartLayout, list_layouts
from tachisto.reports.report import Report
from tachisto.reports.serializers import serialize_row, serialize_rows
from tachisto.reports.styles import (
    HUMAN_STYLE,
    PUBLISHED_LABEL,
    ObserverStyle,
    get_observer_label,
    get_observer_styles,
)

if TYPE_CHECKING:
    from tachisto.simulation.power import PowerCurve

DASH_STYLES = ("solid", "dash", "dot", "dashdot")
LINE_SYMBOLS = ("circle", "circle-open", "triangle-up", "triangle-down-open")
DODGE_STEP = 0.07
MAX_DODGE_WIDTH = 0.4
NEUTRAL_STYLE = ObserverStyle("#6b7280", "#a3abb8", "circle")
INTERVAL, SEM, QUARTILES = "95% interval", "SEM", "quartiles"
LinkBuilder = Callable[..., str]
"""Returns the URL of the stimulus gallery, filtered by size, condition or category."""


class ChartPoint(NamedTuple):
    x: float
    y: float
    low: float | None
    high: float | None
    text: Sequence[str]
    href: str = ""
    x_range: tuple[float, float] | None = None


@dataclass(frozen=True)
class Series:
    label: str
    light: str
    dark: str
    symbol: str
    dash: str | None  # None leaves the points unjoined
    points: list[ChartPoint] = field(default_factory=list)


@dataclass(frozen=True)
class ChartView:
    """One layout of a chart: panels that share their axes."""

    name: str
    x_title: str
    y_title: str
    ticks: Sequence[str] | None  # None for an axis of percent correct, with its diagonal
    panels: list[tuple[str, list[Series]]]
    legend: list[Series]
    height: int
    columns: int | None = None
    percent: bool = True
    rule: float | None = None


@dataclass(frozen=True)
class Chart:
    name: str
    views: list[ChartView]
    csv: str
    stamp: str
    error_bars: str = ""  # The name of the error statistic, drawn inside the figure.
    initial_view: int = 0


class CellPoint(NamedTuple):
    observer: str
    cell: Cell
    point: ChartPoint


def serialize_chart(chart: Chart) -> Any:
    """Convert `chart` to JSON types. Faster than `asdict`, which deep-copies every number."""

    def convert_value(value: Any) -> Any:
        if isinstance(value, ChartPoint):
            return value._asdict()
        if isinstance(value, list | tuple):
            return [convert_value(item) for item in value]
        if isinstance(value, Chart | ChartView | Series):
            return {key: convert_value(item) for key, item in vars(value).items()}
        return value

    return convert_value(chart)


class ChartBuilder:
    def __init__(self, report: Report, build_link: LinkBuilder, sem: bool = False) -> None:
        self.report, self.build_link, self.sem = report, build_link, sem
        self.summary = report.summary
        self.styles = get_observer_styles(report.models, report.trials.groups)
        self.layouts = list_layouts(report.trials.cells, report.trials.conditions)

    def build_accuracy_chart(self, layout_name: str = "") -> Chart | None:
        """Chart accuracy by cell. The view named `layout_name`, if there is one, is shown first."""
        cell_points, rows = [], serialize_rows(self.summary.cells)
        for row in self.summary.cells:
            cell, sem = Cell(row.size, row.condition), row.sem or 0
            bounds = (row.accuracy - sem, row.accuracy + sem) if self.sem else (row.low, row.high)
            tooltip_lines = [row.observer, format_cell(*cell), *_format_accuracy_tooltip(row)]
            point = ChartPoint(0, row.accuracy, *bounds, tooltip_lines, self._build_cell_link(cell))
            cell_points.append(CellPoint(row.observer, cell, point))
        for published_cell in self.report.published:
            cell = Cell(published_cell["size"], published_cell["condition"])
            if cell in self.report.trials.cells:
                tooltip_lines = [
                    PUBLISHED_LABEL,
                    format_cell(*cell),
                    f"{format_percent(published_cell['accuracy'])}, other photos",
                ]
                cell_points.append(
                    CellPoint(
                        PUBLISHED_LABEL,
                        cell,
                        ChartPoint(0, published_cell["accuracy"], None, None, tooltip_lines),
                    )
                )
                rows.append({"observer": PUBLISHED_LABEL, **published_cell})
        views = [
            self._build_cell_view(layout, cell_points, "Correct", 300) for layout in self.layouts
        ]
        if len(self.report.trials.cells) == 1:
            views = [self._build_observer_view(cell_points)]
        initial_view = next(
            (index for index, view in enumerate(views) if view.name == layout_name), 0
        )
        return self._build_chart(
            "accuracy", views, rows, SEM if self.sem else INTERVAL, initial_view
        )

    def build_model_human_chart(self) -> Chart | None:
        panels: dict[str, dict[str, Series]] = defaultdict(dict)
        rows = []
        for row in self.summary.shared_cells:
            cell = Cell(row.size, row.condition)
            tooltip_lines = [
                format_cell(*cell),
                f"{row.reference} {format_percent(row.reference_accuracy)}",
            ]
            tooltip_lines.append(f"{row.observer} {format_percent(row.accuracy)}")
            point = ChartPoint(
                row.reference_accuracy, row.accuracy, row.low, row.high, tooltip_lines,
                self._build_cell_link(cell), (row.reference_low, row.reference_high),
            )  # fmt: skip
            series = panels[row.reference].setdefault(
                row.observer, self._create_series(row.observer)
            )
            series.points.append(point)
            columns = {
                key.replace("reference_", "people_"): value
                for key, value in serialize_row(row).items()
            }
            rows.append(columns | {"sem": to_finite_float(compute_sem(row.accuracy, row.trials))})
        legend = list(map(self._create_series, dict.fromkeys(str(row["observer"]) for row in rows)))
        has_panel_titles = self.report.trials.group_count > 1
        panel_series = [
            (name * has_panel_titles, list(panel.values())) for name, panel in panels.items()
        ]
        view = ChartView("", "People", "Model", None, panel_series, legend, 300)
        return self._build_chart("model-against-people", [view], rows)

    def build_category_chart(self) -> Chart | None:
        rows = self.summary.categories
        sort_accuracies = {
            row.category: row.accuracy for row in rows if row.observer == rows[0].observer
        }
        ticks = sorted(
            {row.category for row in rows},
            key=lambda category: (-sort_accuracies.get(category, -1), category),
        )
        tick_indices = {category: index for index, category in enumerate(ticks)}
        series = {
            name: self._create_series(name) for name in dict.fromkeys(row.observer for row in rows)
        }
        offsets = _compute_dodge_offsets(series, 3 * DODGE_STEP)
        for row in rows:
            tooltip_lines = [row.observer, row.category, *_format_accuracy_tooltip(row)]
            x, href = (
                tick_indices[row.category] + offsets[row.observer],
                self.build_link(category=row.category),
            )
            series[row.observer].points.append(
                ChartPoint(x, row.accuracy, row.low, row.high, tooltip_lines, href)
            )
        legend = list(map(self._create_series, series))
        view = ChartView("", "", "Correct", ticks, [("", list(series.values()))], legend, 220)
        return self._build_chart("categories", [view], rows)

    def build_response_time_chart(self) -> Chart | None:
        cell_points = []
        for row in self.summary.response_times:
            cell = Cell(row.size, row.condition)
            medians = {"all": row.median_ms, "right": row.median_correct_ms}
            medians["wrong"] = row.median_incorrect_ms
            tooltip_lines = [
                f"{name} answers: {median_ms:,.0f} ms"
                for name, median_ms in medians.items()
                if median_ms
            ]
            quartiles = row.median_ms, row.lower_quartile_ms, row.upper_quartile_ms
            tooltip_lines = [row.observer, format_cell(*cell), *tooltip_lines]
            point = ChartPoint(0, *quartiles, tooltip_lines, self._build_cell_link(cell))
            cell_points.append(CellPoint(row.observer, cell, point))
        view = self._build_cell_view(
            self.layouts[0], cell_points, "Response time, ms", 190, is_percent=False
        )
        return self._build_chart("response-times", [view], self.summary.response_times, QUARTILES)

    def _build_cell_view(
        self,
        layout: ChartLayout,
        cell_points: Sequence[CellPoint],
        title: str,
        height: int,
        is_percent: bool = True,
    ) -> ChartView:
        positioned_points = [
            (cell_point, position)
            for cell_point in cell_points
            for position in layout.get_positions(cell_point.observer, cell_point.cell)
        ]
        lines = list(
            dict.fromkeys(position.line for _, position in positioned_points if position.line)
        )
        observers = list(dict.fromkeys(cell_point.observer for cell_point in cell_points))
        has_observer_panels = any(
            position.panel == cell_point.observer for cell_point, position in positioned_points
        )
        offsets = _compute_dodge_offsets(lines if has_observer_panels else observers, DODGE_STEP)
        tick_indices = {name: index for index, name in enumerate(layout.ticks)}

        def create_styled_series(style: ObserverStyle, name: str, line: str | None) -> Series:
            style_index = lines.index(line) % len(DASH_STYLES) if line else 0
            symbol = (
                LINE_SYMBOLS[style_index]
                if has_observer_panels
                else style.symbol + "-open" * (style_index > 0)
            )
            dash = (
                None
                if line is None
                else "dot"
                if name == PUBLISHED_LABEL and not line
                else DASH_STYLES[style_index]
            )
            return Series(name, style.light, style.dark, symbol, dash)

        panels: dict[str, dict[tuple[str, str | None], Series]] = defaultdict(dict)
        for (observer, _, point), position in positioned_points:
            series = create_styled_series(self.styles[observer], observer, position.line)
            x = tick_indices[position.tick] + offsets.get(
                (position.line or "") if has_observer_panels else observer, 0
            )
            panels[position.panel].setdefault((observer, position.line), series).points.append(
                point._replace(x=x)
            )
        for panel in panels.values():
            for series in panel.values():
                series.points.sort(key=lambda point: point.x)
        legend_observers = [] if has_observer_panels else observers
        legend = [
            create_styled_series(self.styles[name], self._get_label(name), "")
            for name in legend_observers
        ]
        legend += [create_styled_series(NEUTRAL_STYLE, line, line) for line in lines]
        panel_series = [
            (self._get_label(name), list(panel.values())) for name, panel in panels.items()
        ]
        return ChartView(
            layout.name, layout.axis_title, title, layout.ticks, panel_series, legend, height,
            layout.columns, is_percent,
        )  # fmt: skip

    def _build_observer_view(self, cell_points: Sequence[CellPoint]) -> ChartView:
        """Build the view for a design with one cell, with the observers on the x-axis."""
        series = [self._create_series(cell_point.observer) for cell_point in cell_points]
        for index, cell_point in enumerate(cell_points):
            series[index].points.append(cell_point.point._replace(x=index))
        return ChartView(
            "",
            "",
            "Correct",
            [observer_series.label for observer_series in series],
            [("", series)],
            [],
            220,
        )

    def _create_series(self, observer: str) -> Series:
        style = self.styles[observer]
        return Series(self._get_label(observer), style.light, style.dark, style.symbol, None)

    def _get_label(self, observer: str) -> str:
        return get_observer_label(observer, self.report.simulated)

    def _build_cell_link(self, cell: Cell) -> str:
        return self.build_link(size=cell.size, condition=cell.condition)

    def _build_chart(
        self,
        name: str,
        views: list[ChartView],
        rows: Sequence[Any],
        error_bars: str = INTERVAL,
        initial_view: int = 0,
    ) -> Chart | None:
        if not rows:
            return None
        report = self.report
        flags = {"simulated_people": report.simulated, "strict": report.strict}
        flags["excluded_people_counted"] = report.include_excluded
        flags["groups_pooled"] = report.pool_groups
        caption = " · ".join(key.replace("_", " ") for key, is_set in flags.items() if is_set)
        csv = _format_csv(rows, flags | {"error_bars": error_bars})
        return Chart(f"{report.study}-{name}", views, csv, caption, error_bars, initial_view)


def build_power_chart(name: str, curve: PowerCurve, target_power: float) -> Chart | None:
    if not curve.points:
        return None
    points = [
        ChartPoint(
            index,
            point.power,
            None,
            None,
            [f"{point.participants} people", f"{format_probability(point.power)} power"],
        )
        for index, point in enumerate(curve.points)
    ]
    series = Series("", HUMAN_STYLE.light, HUMAN_STYLE.dark, "circle", "solid", points)
    ticks = [str(point.participants) for point in curve.points]
    view = ChartView(
        "", "Participants", "Power", ticks, [("", [series])], [], 280, rule=target_power
    )
    metadata = {"contrast": curve.contrast_label, "difference": curve.difference, "simulated": True}
    return Chart(name, [view], _format_csv(curve.points, metadata), "simulated")


def build_learning_curve_chart(model: TrainedModel, metric: str, title: str) -> Chart | None:
    """Chart `metric`, a key of `model.curves`, by epoch. Return None if no epoch has a value."""
    values = {row["number"]: row[metric] for row in model.curves if row[metric] is not None}
    if not values:
        return None
    points = [
        ChartPoint(index, value, None, None, [f"Epoch {epoch}", f"{value:.3f}"])
        for index, (epoch, value) in enumerate(values.items())
    ]
    series = Series("", HUMAN_STYLE.light, HUMAN_STYLE.dark, "circle", "solid", points)
    ticks = list(map(str, values))
    view = ChartView("", "Epoch", title, ticks, [("", [series])], [], 180, percent=False)
    rows = [{"epoch": epoch, metric: value} for epoch, value in values.items()]
    return Chart(f"{model.name}-{metric}", [view], _format_csv(rows, {}), "")


def _format_accuracy_tooltip(row: Any) -> list[str]:
    interval_text = format_interval(format_percent(row.low), format_percent(row.high))
    return [
        f"{format_percent(row.accuracy)} of {row.trials:,} trials",
        f"95% interval {interval_text}",
    ]


def _compute_dodge_offsets(names: Iterable[str], step: float) -> dict[str, float]:
    """Return x offsets, at most `step` apart, that keep the series' error bars from overlapping."""
    names = list(names)
    step = min(step, MAX_DODGE_WIDTH / max(len(names) - 1, 1))
    return {name: (index - (len(names) - 1) / 2) * step for index, name in enumerate(names)}


def _format_csv(rows: Sequence[Any], constants: Mapping[str, Any]) -> str:
    records = [row if isinstance(row, dict) else serialize_row(row) for row in rows]
    return "".join(iter_csv_chunks(pd.DataFrame(records, dtype=object).assign(**constants)))
