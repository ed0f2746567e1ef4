"""Drives a pytest session that is configured once, before any job is known.

pytest collects the tests, and runs their fixtures and bodies. Its command line, its search for files and its reports
are left out: they take most of the time of a small run.
"""

import importlib
import inspect
import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from _pytest.assertion import util
from _pytest.config import _prepareconfig, parse_warning_filter
from _pytest.mark.structures import get_unpacked_marks
from _pytest.skipping import xfailed_key
from _pytest.tmpdir import tmppath_result_key

from .project import Project, module_name
from .rewriting import ENTER, INSPECT, Outline, compile_tests, pack, unpack
from .steps import Step, Steps
from .tampering import Watchlist
from .tracing import trace
from .wildcards import Inspector, guard_unittest

_UNUSED_PLUGINS = (
    "cacheprovider doctest faulthandler junitxml pastebin setuponly setupplan stepwise "
    "threadexception unraisableexception"
)
_WARM_UP = {
    "warm_up.py": "def double(number):\n    return [number * 2]\n",
    "test_warm_up.py": (
        "import pytest\nfrom warm_up import double\n"
        "@pytest.mark.parametrize('number', [1, 2])\n"
        "def test_equal(number):\n    assert double(number) == [2]\n"
        "def test_text():\n    assert str(double(1)) == 'text'\n"
        "class TestGroup:\n    def test_raises(self):\n"
        "        with pytest.raises(TypeError):\n            double(None)\n"
        "        assert double(0.1) == pytest.approx([0.3])\n"
    ),
}
_NEVER_RAN = (
    "This test's body never ran. It was removed or replaced, it contains `yield`, "
    "or it is in a class that pytest cannot collect, "
    "such as one with __init__ or a name that does not begin with Test."
)


class NotRun(Exception):
    pass


class Harness:
    """Also a pytest plugin."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        options = ["-s", "--assert=plain", "--noconftest", "--disable-plugin-autoload", "--color=no"]
        options += ["-c", os.devnull, f"--rootdir={folder if os.path.isdir(folder) else '/'}"]
        options += [f"-pno:{name}" for name in _UNUSED_PLUGINS.split()]
        options += ["-W", "ignore::pytest.PytestWarning", "-o", "truncation_limit_lines=24"]
        self._config = _prepareconfig(options, [self])
        self._config._do_configure()
        self._config.pluginmanager.unregister(name="terminalreporter")
        self._session = pytest.Session.from_config(self._config)
        self._config.hook.pytest_sessionstart(session=self._session)
        util._reprcompare, util._config = self._explain, self._config
        guard_unittest(self._inspect_operands)
        self.watchlist = Watchlist()
        self._entered: set[str] = set()

    def warm_up(self) -> None:
        """Makes pytest do its lazy imports and fill its caches."""
        project = Project(self.folder, _WARM_UP, ["test_warm_up.py"], self.watchlist)
        project.install()
        job = {"test_files": ["test_warm_up.py"], "timeout": 600, "trace": None, "only": None, "fail_fast": False}
        for _ in range(3):
            self.run(project, Steps(lambda event, **fields: None, project), job | {"compiled": {}})
        project.uninstall()

    def run(self, project: Project, steps: Steps, job: dict[str, Any]) -> None:
        self._project, self._steps, self._inspect = project, steps, Inspector(project)
        self._outlines: dict[str, Outline] = {}
        self._compile_errors: dict[str, Exception] = {}
        new_lines = trace(project.path(job["trace"])) if job["trace"] else list
        tests = []
        for file in job["test_files"]:
            found: dict[str, pytest.Item | None] = {}
            with steps.begin(["file", file], job["timeout"]) as step:
                if file == job["test_files"][0]:
                    self._compile_all(job)
                found = self._collect(file)
            if step.outcome == "skipped":
                found = dict.fromkeys(self._outlines.get(file, Outline()).expected or [file])
            names = [name for name in found if job["only"] is None or (file, name) in job["only"]]
            outcome = step.finish(names=names, lines=new_lines())
            if outcome == "passed":
                tests += [(file, name, found[name]) for name in names]
            elif job["fail_fast"]:
                return
        for position, (file, name, item) in enumerate(tests, 1):
            step = steps.begin(["test", file, name], job["timeout"])
            if item is None:
                step.record(NotRun(_NEVER_RAN))
            else:
                following = next((tests[i][2] for i in range(position, len(tests)) if tests[i][2]), None)
                self._run_test(step, item, following, self._outlines[file])
            if step.finish(lines=new_lines()) != "passed" and job["fail_fast"]:
                return

    def _compile_all(self, job: dict[str, Any]) -> None:
        """Before any of the job's code runs, so that CodeFix can trust the result and hand it to later runs."""
        project, fresh = self._project, {}
        for file in project.test_files:
            try:
                known = unpack(job["compiled"][file]) if file in job["compiled"] else None
                if known is None or known[0].co_filename != project.path(file):
                    known = compile_tests(project.files[file], project.path(file), self._config)
                    fresh[file] = pack(*known)
            except Exception as error:
                self._compile_errors[file] = error
            else:
                project.prepared[file] = known[0], {INSPECT: self._inspect, ENTER: self._entered.add}
                self._outlines[file] = known[1]
        self._steps.send("compiled", files=fresh)

    def _import(self, file: str) -> Any:
        if file in self._compile_errors:
            raise self._compile_errors[file]
        return importlib.import_module(module_name(file))

    def _collect(self, file: str) -> dict[str, pytest.Item | None]:
        """A test that the source defines and pytest did not find has no item."""
        if "conftest.py" in self._project.files and not self._config.pluginmanager.has_plugin("job"):
            self._config.pluginmanager.register(self._import("conftest.py"), "job")
        if file not in self._outlines and file not in self._compile_errors:
            raise NotRun("Time ran out while an earlier test file was being read.")
        module = self._import(file)
        self.watchlist.check(vars(module))
        node = pytest.Module.from_parent(self._session, path=Path(self._project.path(file)))
        node.obj = module
        node.own_markers.extend(get_unpacked_marks(module))
        found: dict[str, pytest.Item | None] = dict(_items(node, ""))
        present = {name.partition("[")[0] for name in found}
        return found | dict.fromkeys(name for name in self._outlines[file].expected if name not in present)

    def _run_test(self, step: Step, item: pytest.Item, following: pytest.Item | None, outline: Outline) -> None:
        self._entered.clear()
        self._project.compared = ()
        self._inspect.forget()
        item.stash[tmppath_result_key] = {}  # pytest's reports would make this, and `tmp_path` reads it.
        hooks = self._config.hook
        with step, warnings.catch_warnings():
            for mark in reversed(list(item.iter_markers("filterwarnings"))):
                for rule in mark.args:
                    warnings.filterwarnings(*parse_warning_filter(rule, escape=False))
            hooks.pytest_runtest_setup(item=item)
            hooks.pytest_runtest_call(item=item)
        for caught in getattr(item, "_excinfo", None) or ():  # unittest hands over its exceptions without raising.
            step.record(caught.value)
        _apply_xfail(step, item)
        with step:
            hooks.pytest_runtest_teardown(item=item, nextitem=following)
        with step:
            self.watchlist.check()
        name = getattr(item, "originalname", "")
        if step.outcome == "passed" and name in outline.announcing and name not in self._entered:
            step.record(NotRun(_NEVER_RAN))

    def _explain(self, operator: str, left: object, right: object) -> str | None:
        self._project.compared = (left, right)
        for lines in self._config.hook.pytest_assertrepr_compare(
            config=self._config, op=operator, left=left, right=right
        ):
            if lines:  # Escaped as pytest's rewritten assertions expect.
                return "\n~".join(line.replace("\n", "\\n") for line in lines).replace("%", "%%")
        return None

    def _inspect_operands(self, operands: tuple[object, ...]) -> None:
        if hasattr(self, "_inspect"):
            self._inspect(operands)

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, name: str, obj: object) -> list[pytest.Item] | None:
        """Passes over the solution's own functions, and over generators, for which pytest would drop the file."""
        if not name.lower().startswith("test"):
            return None
        project = self._project
        origin = project.modules.get(getattr(obj, "__module__", ""))
        if origin and origin not in project.test_files:
            return []
        return [] if inspect.isgeneratorfunction(obj) else None

    @pytest.hookimpl(tryfirst=True)
    def pytest_pyfunc_call(self, pyfuncitem: pytest.Function) -> bool:
        result = pyfuncitem.obj(**{name: pyfuncitem.funcargs[name] for name in pyfuncitem._fixtureinfo.argnames})
        if inspect.iscoroutine(result):
            import asyncio

            result = asyncio.run(result)
        if result is False:
            pytest.fail("The test returned False. Use `assert` in place of `return`.")
        return True

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> None:
        """Only subtests come this way."""
        if call.excinfo and self._steps.current:
            self._steps.current.record(call.excinfo.value)


def _items(collector: pytest.Collector, prefix: str) -> Iterator[tuple[str, pytest.Item]]:
    for node in collector.collect():
        if isinstance(node, pytest.Item):
            yield prefix + node.name, node
        else:
            yield from _items(node, f"{prefix}{node.name}::")


def _apply_xfail(step: Step, item: pytest.Item) -> None:
    mark = item.stash.get(xfailed_key, None)
    if mark and step.outcome == "failed":
        step.outcome = "skipped"
        step.failure = {"error": "XFailed", "message": mark.reason or "The test is marked as expected to fail."}
    elif mark and mark.strict and step.outcome == "passed":
        step.record(pytest.fail.Exception("The test passed, though it is strictly marked as expected to fail."))
