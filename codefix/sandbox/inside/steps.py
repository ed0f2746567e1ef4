"""A step is one import, test or expression. It is announced, timed, and reported on its own."""

import signal
import sys
from collections.abc import Callable
from types import FrameType, TracebackType
from typing import Any

from . import failures
from .project import Project

# Without a timer, as on Windows, CodeFix ends the process instead, and cannot say where the code was.
_set_timer = getattr(signal, "setitimer", None)


class OutOfTime(BaseException):
    """Not an Exception, so that `except Exception` lets it through."""


class Steps:
    def __init__(self, send: Callable[..., None], project: Project) -> None:
        self.send = send
        self.project = project
        self.current: Step | None = None

    def begin(self, key: list[Any], seconds: float) -> "Step":
        self.send("begin", key=key, seconds=seconds)
        self.current = Step(self, seconds)
        if _set_timer:
            signal.signal(signal.SIGALRM, self._interrupt)
            _set_timer(signal.ITIMER_REAL, seconds)
        return self.current

    def _interrupt(self, number: int, frame: FrameType | None) -> None:
        step = self.current
        if step is None:
            return
        step.outcome, step.failure = "timeout", failures.timeout(self.project, frame, step.seconds)
        # Sent now, because the code may swallow the exception and never come back.
        self.send("late", failure=step.failure)
        if step.catching:
            raise OutOfTime


class Step:
    """Each `with` block over it catches whatever is raised. The first failure stands."""

    def __init__(self, steps: Steps, seconds: float) -> None:
        self._steps = steps
        self.seconds = seconds
        self.outcome = "passed"
        self.failure: dict[str, Any] | None = None
        self.catching = False
        self._recursion_limit = sys.getrecursionlimit()

    def __enter__(self) -> "Step":
        self.catching = True
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> bool:
        self.catching = False
        if sys.getrecursionlimit() < self._recursion_limit:
            sys.setrecursionlimit(self._recursion_limit)
        if error is not None:
            self.record(error)
        return True

    def record(self, error: BaseException) -> None:
        project = self._steps.project
        if self.outcome in ("passed", "skipped"):
            self.outcome = "skipped" if failures.is_own_skip(project, error) else "failed"
            self.failure = failures.describe(project, error)

    def finish(self, **fields: Any) -> str:
        self._steps.current = None
        if _set_timer:
            _set_timer(signal.ITIMER_REAL, 0)
        self._steps.send("end", outcome=self.outcome, failure=self.failure, **fields)
        return self.outcome
