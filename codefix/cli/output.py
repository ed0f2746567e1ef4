"""What commands print: the product on standard output, and everything for a person on standard error."""

import json
import os
import sys
from datetime import datetime

from rich.console import Console
from rich.text import Text

from codefix.cli.summary import summarise
from codefix.errors import Cancelled, CodeFixError, SetupError
from codefix.jobs import Job, Run
from codefix.jobs.records import is_accepted
from codefix.results import Result
from codefix.text import plain, printable, shorten

console = Console(stderr=True, highlight=False, soft_wrap=True)


def say(text: str, style: str = "") -> None:
    console.print(Text(printable(text), style))


def print_text(text: str, encoding: str = "utf-8") -> None:
    """Exact bytes for a file or a pipe. A terminal gets its own encoding, and no control characters."""
    text = text if text.endswith("\n") else f"{text}\n"
    try:
        if sys.stdout.isatty():
            sys.stdout.buffer.write(printable(plain(text)).encode(sys.stdout.encoding, "backslashreplace"))
        else:
            sys.stdout.buffer.write(text.encode(encoding, "backslashreplace"))
        sys.stdout.buffer.flush()
    except OSError as error:
        # Python flushes once more at exit, and would print a traceback.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise SetupError(
                f"Cannot write the output: {error.strerror}. `codefix show` has any stored run."
            ) from error


def print_json(value: object) -> None:
    print_text(json.dumps(value, indent=2))


def finish(result: Result, as_json: bool, job: Job | None = None, require: str | None = None) -> int:
    accepted = is_accepted(result, job.require if job else require)
    _report(result, as_json, job, is_too_weak=result.status == "passed" and not accepted)
    return 0 if accepted else 1


def fail(error: CodeFixError, as_json: bool, job: Job | None = None) -> int:
    stopped = isinstance(error, Cancelled)
    result: Result = error.result or Result(id="", status="cancelled" if stopped else "error", reason=str(error))
    try:
        _print_product(result, as_json, job)
    finally:
        say(str(error) if stopped else f"Error: {error}", "yellow" if stopped else "red")
    if result.model and result.id not in str(error):
        how = "Go on with" if stopped else "To go on with the same input and flags"
        say(f"The run is kept. {how}: codefix resume {result.id}")
    return error.exit_code


def show_run(run: Run, as_json: bool) -> None:
    if run.result:
        (_print_product if as_json else _report)(run.result, as_json, run.job)
        return
    reason = {
        "queued": "The run waits for a worker.",
        "running": "The run is still going.",
        "review": "The run waits for a review on the page.",
    }.get(run.state, f"The run's process ended before it did. Go on with: codefix resume {run.id}")
    if as_json:
        print_json({"id": run.id, "status": run.status, "reason": reason})
    else:
        say(reason)


def list_runs(runs: list[Run], as_json: bool) -> None:
    created = [datetime.fromtimestamp(run.created).astimezone() for run in runs]
    if as_json:
        print_json(
            [
                {
                    "id": run.id,
                    "created": at.isoformat(),
                    "job": run.job.job,
                    "status": run.status,
                    "task": run.job.task,
                    "owner": run.owner,
                }
                for run, at in zip(runs, created, strict=True)
            ]
        )
        return
    if not runs:
        say('No runs yet. Start one with: codefix write "your task"')
    for run, at in zip(runs, created, strict=True):
        print_text(
            f"{run.id}  {at:%Y-%m-%d %H:%M}  {run.status:11}  {printable(shorten(' '.join(run.job.task.split()), 60))}"
        )


def list_matches(matches: list[tuple[int, int, str]], as_json: bool) -> None:
    if as_json:
        print_json([{"attempt": attempt, "line": number, "text": text} for attempt, number, text in matches])
        return
    if not matches:
        say("No printed line holds that text.")
    for attempt, number, text in matches:
        print_text(f"attempt {attempt}, line {number}: {printable(text)}")


def _print_product(result: Result, as_json: bool, job: Job | None) -> None:
    if as_json:
        print_json(result.model_dump(mode="json"))
    elif job:
        if text := job.output(result):
            print_text(text, job.output_encoding)
    elif result.code and not sys.stdout.isatty():  # a checked file would push its verdict off screen
        print_text(result.code)


def _report(result: Result, as_json: bool, job: Job | None, *, is_too_weak: bool = False) -> None:
    """The product comes first, so that a long one does not push the verdict off the screen."""
    try:
        _print_product(result, as_json, job)
    finally:
        *lines, verdict = summarise(result, job)
        if is_too_weak:
            verdict = f"{verdict[0]} But --require asks for strong.", "bold red"
        for line in (*lines, verdict):
            say(*line)
