"""The jobs, as programs and front ends call them."""

import keyword
import os
import sys
import time
from collections.abc import Iterable
from contextlib import closing
from pathlib import PurePath

from codefix import intake
from codefix.errors import Cancelled, InputError, SetupError
from codefix.evidence.checking import check_code
from codefix.intake import PathLike, read_attachments
from codefix.jobs import DEFAULT_ATTEMPTS, DEFAULT_TIMEOUT, DEFAULT_TOKEN_BUDGET, SAMPLE_LINES, check_timeout
from codefix.results import Result
from codefix.sandbox import Sandbox
from codefix.settings import load_settings
from codefix.text import read_text
from codefix.workbench import Workbench, new_run_id

__all__ = ["SAMPLE_LINES", "Workbench", "check", "new_run_id", "read_attachments", "task_from", "write"]


def write(
    task: str | None = None,
    *,
    task_file: PathLike | None = None,
    tests: str | None = None,
    out: PathLike | None = None,
    model: str | None = None,
    max_attempts: int = DEFAULT_ATTEMPTS,
    timeout: float = DEFAULT_TIMEOUT,
    token_budget: int = DEFAULT_TOKEN_BUDGET,
    python: PathLike | None = None,
    attach: Iterable[PathLike] | PathLike | None = None,
    constraint: Iterable[str] | str | None = None,
    quick: bool = False,
) -> Result:
    """Writes tests and code for a task, and repairs the code until it passes or a limit is met.

    `tests` is the source of a pytest file that imports from `solution`. Failing to solve the task is a result.
    Bad input, or a fault of the provider or the machine, raises a `CodeFixError` with the `result` so far.
    """
    with closing(Workbench()) as workbench:
        run_id = workbench.start(
            task_from(task, task_file),
            tests=tests,
            out=out,
            model=model,
            max_attempts=max_attempts,
            timeout=timeout,
            token_budget=token_budget,
            python=python,
            attachments=read_attachments(attach),
            constraints=constraint,
            quick=quick,
        )
        try:
            return workbench.wait(run_id)
        except Cancelled as stop:
            # A loop that catches errors must still end on Ctrl-C.
            if isinstance(stop.__context__, KeyboardInterrupt):
                raise stop.__context__ from None
            raise


def task_from(task: str | None, task_file: PathLike | None) -> str:
    if task is not None and task_file is not None:
        raise InputError("There is both a task and a task file. Give only one.")
    if task_file is not None:
        return read_text(task_file, "the task file")
    if task is None:
        raise InputError("There is no task. Give it as text, or name a file with --task-file.")
    if isinstance(task, str) and " " not in task and os.path.isfile(task):
        raise InputError(f"The task is only the name of the file {task}. To use its text, give it with --task-file.")
    return task


def check(
    code: str,
    tests: str,
    *,
    filename: str = "solution.py",
    timeout: float = DEFAULT_TIMEOUT,
    python: PathLike | None = None,
    attach: Iterable[PathLike] | PathLike | None = None,
    constraint: Iterable[str] | str | None = None,
    quick: bool = False,
) -> Result:
    """Runs a pytest file against code in the sandbox, and weighs the evidence. It uses no model and stores nothing.

    The tests may import the code as `solution`, or by `filename`.
    """
    started = time.monotonic()
    settings = load_settings()
    code, tests = intake.take_source(code, "code"), intake.take_tests(tests)
    check_timeout(timeout)
    attachments = read_attachments(attach)
    intake.check_attachments(attachments, settings)
    sandbox = Sandbox(
        timeout=timeout,
        python=intake.take_python(python),
        attachments=attachments,
        require_confinement=settings.require_confinement,
    )
    rules = intake.take_constraints("", constraint)
    verdict = check_code(code, tests, _module_name(filename), sandbox, constraints=rules, quick=quick)
    environment = sandbox.describe()
    result = Result(
        id=new_run_id(),
        status=verdict.status,
        reason=settings.redact(verdict.reason),
        code=code,
        files=verdict.files,
        tests=[test.model_copy(update={"detail": settings.redact(test.detail)}) for test in verdict.tests],
        evidence=verdict.evidence,
        seconds=round(time.monotonic() - started, 3),
        isolation=environment.isolation,
    )
    if package := verdict.missing_package:
        error = SetupError(
            f"{environment.python} cannot import {package}. If it is a package, install it there or choose another "
            "interpreter with --python. If it is a file of your own, add it with --attach."
        )
        error.result = result.model_copy(update={"status": "error", "reason": str(error)})
        raise error
    return result


def _module_name(filename: str) -> str:
    """A name that cannot be imported, or that would hide another module, leaves only `solution`."""
    stem = PurePath(filename).stem
    taken = stem in sys.stdlib_module_names or stem in ("pytest", "conftest", "test_solution") or stem.startswith("__")
    return stem if stem.isidentifier() and not keyword.iskeyword(stem) and not taken else "solution"
