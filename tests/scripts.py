"""Pieces for scripted models, and ways to call CodeFix as a user does."""

import os
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).parent.parent
COMMAND = [sys.executable, "-m", "codefix"]


def block(code):
    return f"```python\n{code.strip()}\n```"


def suite(name, *assertions):
    tests = (f"def test_{number}():\n    assert {text}\n" for number, text in enumerate(assertions, 1))
    return block("\n".join([f"from solution import {name}\n", *tests]))


def adder(expression):
    return block(f"def add(a, b):\n    return {expression}")


TASK = "Write add(a, b), which adds two numbers."
TASK_WITH_EXAMPLE = f"{TASK} add(1, 2) == 3"
TESTS = suite("add", "add(2, 3) == 5", "add(-4, 1) == -3", "add(7, 0) == 7")
RIGHT, ALSO_RIGHT, WRONG = adder("a + b"), adder("b + a"), adder("a - b")


def outcomes(result):
    return {test.name: test.outcome for test in result.tests}


def cli(*arguments, **environment):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, env=os.environ | environment, timeout=240
    )


def passes_plain_pytest(folder):
    """For folders whose code a test scripted itself."""
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    return subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=folder, env=environment).returncode == 0


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return value
