"""Format the dashboard's tables for a terminal."""

import re
from collections.abc import Iterable

import rich.table
from rich.console import Console

from tachisto.reports import tables
from tachisto.reports.report import Report

CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f]")
MAX_TABLE_WIDTH = 400


def format_report(report: Report, include_tests: bool = False) -> str:
    summary, cells = report.summary, report.trials.cells
    report_tables = [tables.build_observer_table(summary), tables.build_cell_table(summary, cells)]
    notes = [note.text for note in report.notes]
    if summary.cells:
        report_tables += [
            *tables.build_agreement_tables(summary),
            tables.build_ratio_table(summary, cells),
        ]
    else:
        notes.append("No trial can be analysed yet.")
    if include_tests:
        report_tables += [
            tables.build_contrast_table(summary),
            tables.build_rank_sum_table(summary),
            tables.build_anova_table(summary),
        ]
    report_tables.append(tables.build_exclusion_table(report.table_builder.exclusion_counts))
    if report.published:
        report_tables.append(tables.build_published_table())
    heading = f"{report.study}, with 95% intervals in brackets"
    return "\n".join(
        [heading, *map(_replace_control_characters, notes), format_tables(report_tables).rstrip()]
    )


def format_tables(report_tables: Iterable[tables.ReportTable]) -> str:
    console = Console(markup=False, highlight=False, emoji=False, width=MAX_TABLE_WIDTH)
    with console.capture() as capture:
        for table in report_tables:
            if not table.rows:
                continue
            rich_table = rich.table.Table(box=None, pad_edge=False, header_style="dim")
            for index, name in enumerate(table.header):
                rich_table.add_column(
                    _replace_control_characters(name),
                    justify="left" if index < table.text_column_count else "right",
                )
            for row in table.rows:
                rich_table.add_row(*map(_replace_control_characters, row))
            console.print(f"\n{_replace_control_characters(table.title)}", style="bold")
            console.print(rich_table, *map(_replace_control_characters, table.notes), sep="\n")
    return capture.get()


def _replace_control_characters(entry: object) -> str:
    """Replace control characters in `entry`, so that imported names cannot inject escape codes."""
    return CONTROL_CHARACTER.sub("\ufffd", str(entry))
