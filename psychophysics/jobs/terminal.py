"""Run a job synchronously, with a progress bar."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from django.db import connection
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from psychophysics.jobs.definition import JobDefinition


def run_in_terminal(definition: JobDefinition) -> None:
    console = Console(stderr=True)
    progress_bar = Progress(
        TextColumn(definition.title.replace("{", "{{").replace("}", "}}"), markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.description}", markup=False),
        console=console,
        transient=True,
        disable=not console.is_terminal,
    )
    task_id = progress_bar.add_task("")
    progress_by_step: dict[str, float] = {}

    def report_progress(step_id: str, fraction: float, note: str) -> None:
        progress_bar.update(task_id, advance=fraction - progress_by_step[step_id], description=note)
        progress_by_step[step_id] = fraction

    def run_step(step_id: str) -> None:
        definition.run_step(step_id, partial(report_progress, step_id))
        report_progress(step_id, 1, "")

    def run_step_in_thread(step_id: str) -> None:
        try:
            run_step(step_id)
        finally:
            connection.close()

    with progress_bar:
        while step_ids := definition.list_pending_steps():
            if set(step_ids) == set(progress_by_step):
                raise RuntimeError(
                    f"{definition.title}: {step_ids[0]} is still pending after it was run"
                )
            progress_by_step = dict.fromkeys(step_ids, 0.0)
            progress_bar.update(task_id, total=len(step_ids), completed=0)
            if definition.is_threaded:
                with ThreadPoolExecutor(os.cpu_count()) as pool:
                    list(pool.map(run_step_in_thread, step_ids))
            else:
                for step_id in step_ids:
                    run_step(step_id)
