"""Benchmark tasks, and their grading. Hidden tests are used here and nowhere else."""

import gzip
import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from benchmarks.example_checks import CHECKS
from codefix.sandbox import Sandbox
from codefix.web.examples import EXAMPLES


@dataclass(frozen=True)
class Task:
    group: str
    name: str
    text: str
    hidden_tests: str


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


@cache
def is_right(code: str, hidden_tests: str) -> bool:
    # A module of its own keeps pytest from rewriting megabytes of test data.
    test = "def test_all():\n    import hidden\n\n    hidden.test_hidden()\n"
    files = {"solution.py": code, "hidden.py": hidden_tests, "test_hidden.py": test}
    return bool(code) and Sandbox(timeout=60).run_tests(files, ["test_hidden.py"]).passed
