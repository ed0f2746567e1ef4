"""Starts a run, shows its progress, and turns its end into an exit code."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

from codefix.cli import output
from codefix.errors import CodeFixError

if TYPE_CHECKING:
    from codefix.api import Workbench


def follow(start: Callable[["Workbench"], str], json: bool) -> int:
    from codefix import api
    from codefix.cli.progress import Progress

    job = None
    try:
        with Progress() as progress:
            workbench = api.Workbench(progress.show)
            run_id = start(workbench)
            output.say(f"Run {run_id}", "dim")
            job = workbench.run(run_id).job
            result = workbench.wait(run_id)
    except CodeFixError as error:
        sys.exit(output.fail(error, json, job))  # a returned 130 would be taken for Typer's own
    return output.finish(result, json, job)
