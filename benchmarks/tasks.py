"""Benchmark tasks, and their grading. Hidden tests are used here and nowhere else."""

import gzip
import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from benchmarks.example_checks import CHECKS
from codefix.sandbox import Sandbox
from codefix.web.examples import EXAMPLES

#: Several of the bugs are endless loops, and no right answer takes a second.
FIX_TIMEOUT = 5


@dataclass(frozen=True)
class Task:
    group: str
    name: str
    text: str
    hidden_tests: str
    #: For a fix, whose `text` is the broken code.
    visible_tests: str = ""


def read_records(path: Path) -> list[dict[str, Any]]:
    with gzip.open(path, "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def example_tasks() -> list[Task]:
    return [
        Task("examples", example.name, example.task, checks) for example, checks in zip(EXAMPLES, CHECKS, strict=True)
    ]


def humaneval_tasks(path: Path) -> list[Task]:
    call = "\n\ndef test_hidden():\n    import solution\n\n    check(solution.{})\n"
    return [
        Task("humaneval-plus", record["task_id"], record["prompt"], record["test"] + call.format(record["entry_point"]))
        for record in read_records(path)
    ]


def fix_tasks(path: Path) -> Iterator[Task]:
    """Grouped by whether the visible tests catch the bug."""
    for record in read_records(path):
        code, call = record["prompt"] + record["buggy_solution"], f"check({record['entry_point']})"
        hidden, visible = (
            f"from solution import *\n{record[key].rstrip().removesuffix(call)}\n\ndef {name}():\n    {call}\n"
            for key, name in (("test", "test_hidden"), ("example_test", "test_examples"))
        )
        visible = visible if "assert" in record["example_test"] else ""
        files = {"solution.py": code, "test_visible.py": visible}
        caught = visible and not Sandbox(timeout=FIX_TIMEOUT).run_tests(files, ["test_visible.py"]).passed
        yield Task(f"{'caught' if caught else 'missed'} by the visible tests", record["task_id"], code, hidden, visible)


@cache
def is_right(code: str, hidden_tests: str, timeout: float = 60) -> bool:
    # A module of its own keeps pytest from rewriting megabytes of test data.
    test = "def test_all():\n    import hidden\n\n    hidden.test_hidden()\n"
    files = {"solution.py": code, "hidden.py": hidden_tests, "test_hidden.py": test}
    return bool(code) and Sandbox(timeout=timeout).run_tests(files, ["test_hidden.py"]).passed
