"""Watches the calls that a test makes, and repeats them: with their own arguments, and with others near those."""

from __future__ import annotations

import contextlib
import copy
import dis
import functools
import inspect
import io
import os
import random
import signal
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from importlib import import_module
from types import CellType, CodeType, FrameType, FunctionType
from typing import Any

_host, _values = import_module("codefix_host"), import_module("codefix_values")
_vary_arguments = import_module("codefix_nearby").vary_arguments
_NEIGHBOURS, _SECONDS_FOR_NEIGHBOURS, _SECONDS_FOR_A_CALL = 48, 0.5, 0.5


class _Timeout(BaseException):
    """Not an Exception, so that `except Exception` lets it through."""


class Watcher:
    """Names the calls that a test makes of the project, and those of the changed functions. Explores some."""

    def __init__(self, plan: dict[str, Any], wanted: list[str], send: Callable[..., None]) -> None:
        self.direct: list[str] = []
        self.changed: list[str] = []
        self._plan, self._wanted, self._send = plan, set(wanted), send
        self._counts: Counter[str] = Counter()
        self._code, self._functions = set(plan["code_files"]), set(plan["functions"])
        self._outermost: FrameType | None = None
        self._generators: set[FrameType] = set()

    def watch(self, run: Callable[[], None]) -> None:
        sys.setprofile(self._note)
        try:
            run()
        finally:
            sys.setprofile(None)

    def _note(self, frame: FrameType, event: str, argument: object) -> None:
        if event == "return" and frame is self._outermost:
            self._outermost = None
        code = frame.f_code
        if event != "call" or (file := _host.project_path(code.co_filename)) not in self._code:
            return
        is_direct = self._outermost is None
        self._outermost = self._outermost or frame
        name = f"{file}:{code.co_name}"
        if not (is_direct or name in self._functions) or not self._is_beginning(frame):
            return
        is_changed, name = name in self._functions, name if is_direct else f"within {name}"
        self._counts[name] += 1
        call = f"{name} {self._counts[name]}"
        self.direct += [call] if is_direct else []
        self.changed += [call] if is_changed else []
        if call in self._wanted:
            self._send(call=call, answers=_host.in_a_fork(functools.partial(_explore, frame, self._plan)))

    def _is_beginning(self, frame: FrameType) -> bool:
        """Of a function that can be called again: not a module, a coroutine, or a generator that goes on."""
        flags = frame.f_code.co_flags
        is_async = flags & (inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR)
        if is_async or not flags & inspect.CO_NEWLOCALS or frame.f_code.co_name[0] == "<" or frame in self._generators:
            return False
        if flags & inspect.CO_GENERATOR:
            self._generators.add(frame)
        return True


def _explore(frame: FrameType, plan: dict[str, Any], say: Callable[[Any], None]) -> None:
    """Answers for the call's own arguments, and for others near them."""
    code, variables = frame.f_code, dict(frame.f_locals)
    cells = tuple(CellType(variables.get(name)) for name in code.co_freevars)
    function = FunctionType(code, frame.f_globals, closure=cells)
    arguments = {name: variables[name] for name in inspect.signature(function).parameters}
    _host.end_after(plan["test_seconds"])
    signal.signal(signal.SIGALRM, _interrupt)

    def ask_a_copy(given: dict[str, Any]) -> list[str] | None:
        return _ask(function, {name: _copy(value) for name, value in given.items()})

    def ask_a_fork(given: dict[str, Any]) -> list[str] | None:
        return next(iter(_host.in_a_fork(lambda tell: tell(_ask(function, given)))), None)

    # A copy is far quicker than a fork, but some objects do not survive being copied.
    first = ask_a_fork(arguments)
    is_copied = first == ask_a_copy(arguments) == ask_a_copy(arguments)
    if first is None or not (is_copied or first == ask_a_fork(arguments)):
        return  # It depends on chance or on the time.
    say([None, *first])
    deadline = sum(os.times()[:4]) + _SECONDS_FOR_NEIGHBOURS
    for part, varied in _vary_arguments(arguments, plan["constants"], _NEIGHBOURS):
        if sum(os.times()[:4]) < deadline and (answer := (ask_a_copy if is_copied else ask_a_fork)(varied)):
            say([part, *answer])


def _interrupt(number: int, frame: object) -> None:
    raise _Timeout


def _ask(function: FunctionType, arguments: dict[str, Any]) -> list[str] | None:
    """The input, the kind of answer, the answer, and what a refusal says."""
    signal.setitimer(signal.ITIMER_REAL, _SECONDS_FOR_A_CALL)
    try:
        bound = inspect.BoundArguments(inspect.signature(function), arguments)
        spelled, printed = _spell(function, bound), io.StringIO()
        first = _show(bound.args[:1])
        random.seed(0)
        try:
            with contextlib.redirect_stdout(printed):
                value = function(*bound.args, **bound.kwargs)
                # A function that returns nothing answers by what it does to its first argument, such as `self`.
                has_acted = value is None and _show(bound.args[:1]) != first
                text = _show(bound.args[0]) if has_acted else _show(value, consume=True)
        except (Exception, SystemExit) as error:
            if _is_deliberate(error):
                return [spelled, "refusal", type(error).__name__, ", ".join(map(_show, error.args))]
            return [spelled, "crash", type(error).__name__]
        return [spelled, "value", text + (f" and prints {printed.getvalue()[:2000]!r}" if printed.getvalue() else "")]
    except _Timeout:
        return None
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def _copy(value: Any) -> Any:
    if type(value) is object:  # a sentinel
        return value
    try:
        return copy.deepcopy(value)
    except Exception:
        return value


def _show(value: Any, *, consume: bool = False) -> str:
    try:
        return str(_values.canonical(value, consume=consume))
    except Exception:
        if consume and isinstance(value, Iterator):
            raise
        return f"{type(value).__name__}()"  # Its own `__repr__` fails, as before `__init__` has run.


def _spell(function: FunctionType, bound: inspect.BoundArguments) -> str:
    """As a test would write it, without the arguments that are the function's defaults."""
    code = function.__code__
    name, defaults = code.co_name, _find_defaults(code)
    if code.co_flags & inspect.CO_VARARGS:  # A decorator's wrapper goes by the name of what it wraps.
        held = (cell.cell_contents for cell in function.__closure__ or ())
        name = next((each.__name__ for each in held if type(each) is FunctionType), name)
    shown: list[str] = []
    for parameter in bound.signature.parameters.values():
        value = bound.arguments[parameter.name]
        if parameter.kind == parameter.VAR_POSITIONAL:
            shown += map(_show, value)
        elif parameter.kind == parameter.VAR_KEYWORD:
            shown += [f"{key}={_show(each)}" for key, each in value.items()]
        elif parameter.name not in defaults:
            shown.append(_show(value))
        elif (text := _show(value)) != defaults[parameter.name]:
            shown.append(f"{parameter.name}={text}")
    if code.co_argcount and code.co_varnames[0] in ("self", "cls"):
        owner = bound.args[0]
        shown[0] = owner.__name__ if isinstance(owner, type) else shown[0]
        name = type(owner).__name__ if name == "__init__" else f"{_values.clip(shown[0], 80)}.{name}"
        del shown[0]
    return f"{name}({', '.join(shown)})"


@functools.cache
def _find_defaults(code: CodeType) -> dict[str, str]:
    """A frame does not know them, so its function is looked for."""
    owner = next((each for each in _host.list_functions() if each.__code__ is code), None)
    parameters = inspect.signature(owner, follow_wrapped=False).parameters.values() if owner else ()
    return {each.name: _show(each.default) for each in parameters if each.default is not each.empty}


def _is_deliberate(error: BaseException) -> bool:
    """Whether a `raise` in the project's own code made it."""
    link = error.__traceback__
    while link and link.tb_next:
        link = link.tb_next
    code = link.tb_frame.f_code if link else None
    if not link or not code or not _host.project_path(code.co_filename):
        return False
    return dis.opname[code.co_code[link.tb_lasti]] in ("RAISE_VARARGS", "RERAISE")
