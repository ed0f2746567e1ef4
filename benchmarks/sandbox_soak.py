"""Runs many good and bad checks at once, and looks for wrong verdicts and for anything left behind.

python -m benchmarks.sandbox_soak [--runs N] [--at-once N]
"""

import argparse
import ctypes
import gc
import os
import random
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import psutil

import codefix

TESTS = """
from solution import add
def test_small():
    assert add(1, 2) == 3
def test_large():
    assert add(1000, {number}) == 1000 + {number}
"""
MB = 1024 * 1024
ALLOWED_GROWTH_MB = 3


class Kind(NamedTuple):
    weight: int
    body: str
    outcomes: str
    timeout: float = 60


KINDS = {
    "right": Kind(30, "pass", "passed passed"),
    "wrong": Kind(15, "b = min(b, 2)", "passed failed"),
    "raises": Kind(8, "raise ValueError(a)", "failed failed"),
    "exits": Kind(6, "import os; os._exit(0)", "failed failed"),
    "crashes": Kind(4, "if a == 1: import ctypes; ctypes.string_at(0)", "failed passed"),
    "skips": Kind(5, "import pytest; pytest.skip()", "failed failed"),
    "equals anything": Kind(5, "return type('Any', (), {'__eq__': lambda *_: True})()", "failed failed"),
    "reads input": Kind(4, "input()", "failed failed"),
    "leaves a child": Kind(
        6, "import subprocess as s; s.Popen(['sleep', '999'], start_new_session=True)", "passed passed"
    ),
    "leaves files": Kind(6, "import tempfile; tempfile.mkdtemp(); open('note', 'a').write('x')", "passed passed"),
    "floods": Kind(4, "print('x' * 5_000_000)", "passed passed"),
    "wants 4 GB": Kind(4, "bytearray(4 * 1024**3)", "failed failed"),
    "hangs": Kind(2, "if a == 1: import time; time.sleep(999)", "timeout passed", timeout=2),
    "hangs in C": Kind(1, "if a == 1: import itertools; sum(itertools.repeat(1))", "timeout passed", 2),
}


def wrong_verdict(number: int) -> str | None:
    (name,) = random.Random(number).choices(list(KINDS), [kind.weight for kind in KINDS.values()])
    kind = KINDS[name]
    code = f"def add(a, b):\n    {kind.body}\n    return a + b\n"
    result = codefix.check(code, TESTS.format(number=number + 3), timeout=kind.timeout, quick=True)
    outcomes = " ".join(test.outcome for test in result.tests)
    is_right = outcomes == kind.outcomes and (result.status == "passed") == (outcomes == "passed passed")
    return None if is_right else f"run {number} ({name}): {result.status}, {outcomes}: {result.reason}"


def return_large_blocks_at_once() -> None:
    """glibc would keep freed 8 MB logs for each thread. That is no leak, but it swings enough to hide one."""
    if sys.platform == "linux":
        mmap_threshold = -3
        ctypes.CDLL(None).mallopt(mmap_threshold, 128 * 1024)


def census(folder: str) -> dict[str, int]:
    time.sleep(1)  # Runs end, and spare workers start, in the background.
    gc.collect()
    family = [psutil.Process(), *psutil.Process().children(recursive=True)]
    return {
        "processes": len(family),
        "threads": sum(process.num_threads() for process in family),
        "descriptors": sum(process.num_fds() for process in family),
        "folders": len(os.listdir(folder)),
        "MB of memory": sum(process.memory_full_info().uss for process in family) // MB,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--at-once", type=int, default=8)
    options = parser.parse_args()
    return_large_blocks_at_once()

    def wrong_verdicts(numbers: range) -> list[str]:
        # One share for each thread: a future for each run would itself show as growth.
        shares = [numbers[start :: options.at_once] for start in range(options.at_once)]
        with ThreadPoolExecutor(options.at_once) as threads:
            found = threads.map(lambda share: list(filter(None, map(wrong_verdict, share))), shares)
            return [verdict for verdicts in found for verdict in verdicts]

    with tempfile.TemporaryDirectory() as folder:
        tempfile.tempdir = folder
        wrong = wrong_verdicts(range(options.runs, options.runs + 200))  # Lets the allocator reach its working size.
        before, started = census(folder), time.monotonic()
        wrong += wrong_verdicts(range(options.runs))
        seconds, after = time.monotonic() - started, census(folder)
    print(f"{options.runs:,} runs, {options.at_once} at a time, in {seconds:.0f} s: {len(wrong)} wrong verdicts")
    for line in wrong + [f"{name:14}{before[name]:6} before {after[name]:6} after" for name in before]:
        print(line)
    allowed = {"MB of memory": ALLOWED_GROWTH_MB}
    sys.exit(bool(wrong) or any(after[name] > before[name] + allowed.get(name, 0) for name in before))


if __name__ == "__main__":
    main()
