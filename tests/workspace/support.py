"""Small projects, and a session that makes the calls it is given."""

import shutil
import subprocess
import sys
import sysconfig
from importlib.metadata import version
from pathlib import Path

from codefix.sandbox.interpreter import lent_packages
from codefix.tools import SessionGone, ToolCall, Turn
from codefix.workspace import RepairOptions, checked, repair_project

CALC = {
    "calc.py": "def add(a, b):\n    return a - b\n\n\ndef double(a):\n    return a * 2\n",
    "tests/test_calc.py": (
        "from calc import add, double\n\n\n"
        "def test_add():\n    assert add(20, 13) == 33\n\n\n"
        "def test_double():\n    assert double(4) == 8\n"
    ),
}


def call(name, **arguments):
    return name, arguments


def edit(path, old, new):
    return call("edit_file", path=path, old=old, new=new)


FIX = edit("calc.py", "a - b", "a + b")
SUBMIT = call("submit_fix", summary="Add, as the name says.")
RUN = call("run_tests")
GIVE_UP = call("give_up", reason="This test looks stale")


class Script:
    """One call a turn. A function among them is run on the way, and an exception is raised."""

    def __init__(self, *steps):
        self.steps, self.starts, self.outputs = list(steps), [], []

    def start(self, file_tree, test_output, previous_session_id):
        self.starts.append((file_tree, test_output, previous_session_id))
        return self._turn()

    def go_on(self, session_id, results):
        if session_id != f"s{len(self.starts)}":
            raise SessionGone
        self.outputs += [result.output for result in results]
        return self._turn()

    def _turn(self):
        while self.steps and not isinstance(self.steps[0], tuple):
            step = self.steps.pop(0)
            if isinstance(step, Exception):
                raise step
            step()
        name, arguments = self.steps.pop(0) if self.steps else GIVE_UP
        made = ToolCall(id=f"c{len(self.outputs)}", name=name, arguments=arguments)
        return Turn(session_id=f"s{len(self.starts)}", calls=[made])


def write(folder, files):
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return Path(folder)


def make_venv(folder):
    """An empty environment, to which CodeFix lends its pytest. Returns its site-packages."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    return Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))


def add_pytest(site):
    """Compiled, which ours may not be: that is most of the time of a small run."""
    for path in map(Path, lent_packages().values()):
        shutil.copytree(path, site / path.name) if path.is_dir() else shutil.copy(path, site)
    write(
        site,
        {f"{name}-0.dist-info/METADATA": f"Name: {name}\nVersion: {version(name)}\n" for name in ("pytest", "pluggy")},
    )
    failing = write(site.parent / "warm_up", {"test_it.py": "def test_it():\n    assert [1] == [2]\n"})
    subprocess.run([site.parents[2] / "bin/python", "-E", "-m", "pytest"], cwd=failing, capture_output=True)


def repair(project, script, *, events=None, memory=None, cancel=None, **options):
    emit = (events if events is not None else []).append
    options = checked(RepairOptions(project=str(project), **options))
    return repair_project(options, lambda: script, emit=emit, memory=memory, cancel=cancel)


def contents(folder):
    paths = (path for path in Path(folder).rglob("*") if path.is_file() and not path.is_symlink())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def patched(project, diff):
    """A copy of the project after `git apply`."""
    copy = shutil.copytree(project, f"{project}-patched", symlinks=True)
    subprocess.run(["git", "apply"], input=diff.encode(), cwd=copy, check=True)
    return Path(copy)


def runs(events):
    return [event.purpose for event in events if event.kind == "suite_ran"]
