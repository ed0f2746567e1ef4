"""A pytest plugin that runs trials in place of the suite. Each is a fork of the process that collected the tests."""

from __future__ import annotations

import functools
import gc
import json
import os
import time
from collections import Counter
from collections.abc import Callable, Generator, Iterator
from importlib import import_module
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

import pytest

_host, _calls = import_module("codefix_host"), import_module("codefix_calls")
_clock = time.monotonic  # Tests patch that name in its module.
_PLAN = json.loads(Path(__file__).with_suffix(".json").read_text(encoding="utf-8"))
_CALLS_OF_EACH_KIND = 3
_SLOWDOWN_THAT_KILLS = 4

_Swaps = list[tuple[FunctionType, CodeType]]


@pytest.hookimpl(hookwrapper=True)
def pytest_cmdline_main(config: Any) -> Generator[None, Any, None]:
    config.option.numprocesses, config.option.dist = 0, "no"  # With pytest-xdist, this process would collect nothing.
    yield


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop(session: Any) -> bool:
    experiments = _Experiments(session)
    _host.list_functions()
    gc.freeze()  # Otherwise a collection in each fork would copy every page.
    for number, trial in enumerate(_PLAN["trials"]):
        if _clock() - experiments.started < _PLAN["seconds"]:
            experiments.run(number, trial)
    return True


class _Experiments:
    def __init__(self, session: Any) -> None:
        self._session, self.started = session, _clock()
        top = str(session.config.rootpath)
        self._items = {}
        for item in session.items:
            file, mark, rest = item.nodeid.partition("::")
            self._items[_host.project_path(os.path.join(top, file)) + mark + rest] = item
        #: How long each test takes alone on the code as it is. None if it then fails.
        self._controls: dict[str, float | None] = {}
        self._seconds = 1.0

    def run(self, number: int, trial: dict[str, Any]) -> None:
        swaps = _plan_swaps(trial["file"], trial["code"]) if trial["file"] else []
        if swaps is None:
            return
        if tests := [name for name in trial["tests"] if name in self._items]:
            _host.send(trial=number, killed=self._is_killed(tests, swaps))
        for test, calls in trial["calls"].items():
            if test in self._items and _clock() - self.started < _PLAN["seconds"]:
                wanted = self._choose_calls(test, swaps) if calls is None else calls
                # A trial with other code is compared with the code as it is, on the same calls.
                for own in ([swaps, []] if swaps else [swaps]) if wanted else ():
                    send = functools.partial(_host.send, trial=number, test=test, is_control=own is not swaps)
                    self._run_tests([test], own, _PLAN["test_seconds"], _calls.Watcher(_PLAN, wanted, send))

    def _is_killed(self, tests: list[str], swaps: _Swaps) -> bool:
        """Only by a test that passes, in the same setting, on the code as it is."""
        while tests:
            passed = len(self._run_tests(tests, swaps, self._seconds))
            if passed == len(tests):
                break
            test = tests[passed]
            if test not in self._controls:
                self._controls[test] = next(iter(self._run_tests([test], [], _PLAN["test_seconds"])), None)
            usual = self._controls[test]
            if usual is None:
                tests = tests[passed + 1 :]
            elif usual * _SLOWDOWN_THAT_KILLS > self._seconds:
                tests, self._seconds = tests[passed:], 2 * usual * _SLOWDOWN_THAT_KILLS
            else:
                return True
        return False

    def _choose_calls(self, test: str, swaps: _Swaps) -> list[str]:
        """The last ones, since a test that fails ends with the call that it objects to."""

        def count(say: Callable[[Any], None]) -> None:
            _apply_swaps(swaps)
            _host.end_after(_PLAN["test_seconds"])
            watcher = _calls.Watcher(_PLAN, [], _host.send)
            self._run_test(test, None, watcher)
            # That call may be followed by many that only read its result.
            latest = {call.rpartition(" ")[0]: call for call in watcher.direct}
            for calls in (watcher.direct, watcher.changed, sorted(latest.values(), key=watcher.direct.index)):
                say(calls[-_CALLS_OF_EACH_KIND:])

        return sorted({call for calls in _host.in_a_fork(count) for call in calls})

    def _run_tests(self, tests: list[str], swaps: _Swaps, seconds: float, watcher: Any = None) -> list[float]:
        """How long each took, up to the first that did not pass."""

        def run(say: Callable[[Any], None]) -> None:
            _apply_swaps(swaps)
            for test, following in zip(tests, [*tests[1:], ""]):  # noqa: B905
                _host.end_after(seconds)
                started = _clock()
                if not self._run_test(test, self._items.get(following), watcher):
                    return
                say(_clock() - started)

        return list(_host.in_a_fork(run))

    def _run_test(self, test: str, following: Any, watcher: Any) -> bool:
        item, failures = self._items[test], self._session.testsfailed
        item.config.option.tbstyle = "native"  # pytest's own tracebacks parse every file on the way.
        if watcher:
            item.runtest = functools.partial(watcher.watch, item.runtest)
        item.ihook.pytest_runtest_protocol(item=item, nextitem=following)
        return bool(self._session.testsfailed == failures)


def _walk_code(code: CodeType, path: str = "") -> Iterator[tuple[str, CodeType]]:
    seen: Counter[str] = Counter()
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            seen[inner.co_name] += 1
            yield (name := f"{path}/{inner.co_name}#{seen[inner.co_name]}"), inner
            yield from _walk_code(inner, name)


@functools.cache
def _find_live_functions(file: str) -> list[tuple[FunctionType, str | None]]:
    """Each with the name of its code within the file. None if something rewrote that code as it was imported."""
    compiled = compile(Path(_host.ROOT + file).read_bytes(), _host.ROOT + file, "exec", dont_inherit=True)
    names = {code: name for name, code in _walk_code(compiled)}
    own = [each for each in _host.list_functions() if _host.project_path(each.__code__.co_filename) == file]
    return [(each, names.get(each.__code__)) for each in own]


def _plan_swaps(file: str, source: str) -> _Swaps | None:
    """Gives the file's functions other bodies. None where only a fresh import can."""
    live = _find_live_functions(file)
    codes = dict(_walk_code(compile(source, _host.ROOT + file, "exec", dont_inherit=True)))
    swaps = [(function, codes[name]) for function, name in live if name in codes]
    fits = all(function.__code__.co_freevars == code.co_freevars for function, code in swaps)
    return swaps if swaps and fits and len(swaps) == len(live) else None


def _apply_swaps(swaps: _Swaps) -> None:
    for function, code in swaps:
        function.__code__ = code
