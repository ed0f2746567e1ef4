"""The pytest process that hosts the experiments: its forks, their time limits, and the project's functions in it."""

from __future__ import annotations

import functools
import gc
import json
import os
import signal
import tempfile
from collections.abc import Callable
from types import FunctionType
from typing import Any

# Tests patch these names in their modules.
_fork, _wait, _exit, _write, _encode = os.fork, os.waitpid, os._exit, os.write, json.dumps
_RUN = json.loads(os.environ["CODEFIX_REPORT"])
_EVENTS = os.open(_RUN["events"], os.O_WRONLY | os.O_APPEND)
ROOT = os.path.realpath(_RUN["folder"]) + os.sep


def send(**fields: Any) -> None:
    _write(_EVENTS, (_encode({"event": "note", **fields}) + "\n").encode())


def in_a_fork(work: Callable[[Callable[[Any], None]], None]) -> list[Any]:
    """All that `work` said before it ended, however it ended."""
    with tempfile.TemporaryFile() as said:

        def say(value: Any) -> None:
            _write(said.fileno(), (_encode(value) + "\n").encode())

        child = _fork()
        if not child:
            try:
                work(say)
            finally:
                _exit(0)
        _wait(child, 0)
        said.seek(0)
        return [json.loads(line) for line in said]


def end_after(seconds: float) -> None:
    """By processor time, which a busy machine does not use up. The clock ends a wait that takes none."""
    for number in (signal.SIGPROF, signal.SIGALRM):
        signal.signal(number, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    signal.setitimer(signal.ITIMER_REAL, 5 * seconds)


@functools.cache
def project_path(file: str) -> str:
    whole = os.path.abspath(file)
    is_own = whole.startswith(ROOT) and not file.startswith("<") and "-packages/" not in whole[len(ROOT) :]
    return whole[len(ROOT) :] if is_own else ""


@functools.cache
def list_functions() -> list[FunctionType]:
    """The project's, as they stand once the tests are collected."""
    return [each for each in gc.get_objects() if type(each) is FunctionType and project_path(each.__code__.co_filename)]
