import contextlib
import time
from textwrap import dedent

import psutil

from codefix.sandbox import Sandbox

ADD = "def add(a, b):\n    return a + b\n"
TEST_ADD = "from solution import add\ndef test_add():\n    assert add(1, 2) == 3\n"


def run(tests, solution=ADD, sandbox=None, **options):
    files = {"solution.py": dedent(solution), "test_solution.py": dedent(tests)}
    return (sandbox or Sandbox(timeout=60)).run_tests(files, ["test_solution.py"], **options)


def execute(solution, **options):
    return Sandbox(**{"timeout": 60} | options).execute({"solution.py": dedent(solution)})


def outcomes(suite):
    return {test.name: test.outcome for test in suite.tests}


def problems(suite):
    assert suite.tests or suite.broken_files
    return {test.name: test.failure for test in suite.tests if test.failure} | suite.broken_files


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()) and time.monotonic() < deadline:
        time.sleep(0.02)
    return result


def is_alive(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def descendant_with(word, root=None):
    """The process below `root` that has this word as an argument."""
    for process in (root or psutil.Process()).children(recursive=True):
        with contextlib.suppress(psutil.Error):
            if word in process.cmdline():
                return process
    return None
