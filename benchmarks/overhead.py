"""CodeFix's own time and memory for a run against a model that answers at once, at 5 and at 50 attempts.

python -m benchmarks.overhead
"""

import itertools
import os
import tempfile
import threading
import time
from statistics import median

import psutil

import codefix
from tests.model_server import ModelServer
from tests.scripts import TASK_WITH_EXAMPLE, adder, suite

ROUNDS = 5
SIZES = (5, 50)


class PeakMemory(threading.Thread):
    """The most that this process held, and that it and all its children held together."""

    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.own = self.total = 0

    def run(self) -> None:
        process = psutil.Process()
        while True:
            try:
                own = process.memory_info().rss
                children = sum(child.memory_info().rss for child in process.children(recursive=True))
                self.own, self.total = max(self.own, own), max(self.total, own + children)
            except psutil.Error:
                pass  # a child ended while it was being measured
            time.sleep(0.1)


def timed_run(attempts: int) -> float:
    started = time.perf_counter()
    result = codefix.write(TASK_WITH_EXAMPLE, max_attempts=attempts, token_budget=10**7)
    assert result.attempts == attempts, result.reason
    return time.perf_counter() - started


def main() -> None:
    factors = itertools.count(100)
    script = {
        "generate_tests": [suite("add", *(f"add({n}, 3) == {n + 3}" for n in range(2, 11)))],
        # Every solution differs and fails, so each is executed, tested and diagnosed.
        "generate_code": [lambda request: adder(f"a * {next(factors)} + b")],
        "analyze_error": ["Root cause: it multiplies.\nLines: 2\nFix: only add."],
    }
    with ModelServer(script) as server, tempfile.TemporaryDirectory() as home:
        os.environ.update(server.env(), CODEFIX_HOME=home)
        memory = PeakMemory()
        memory.start()
        print(f"First run of 5 attempts, with imports and the sandbox's start: {timed_run(5):.2f} s\n")
        seconds: dict[int, list[float]] = {size: [] for size in SIZES}
        peaks = {}
        for _ in range(ROUNDS):
            for size in SIZES:
                memory.own = memory.total = 0
                seconds[size].append(timed_run(size))
                peaks[size] = max(peaks.get(size, (0, 0)), (memory.own, memory.total))
                server.requests.clear()
    print("| Attempts | Seconds | ms an attempt | Peak MB | With children |\n|---|---|---|---|---|")
    each = {size: median(seconds[size]) / size for size in SIZES}
    for size in SIZES:
        own, total = (peak / 1e6 for peak in peaks[size])
        print(f"| {size} | {median(seconds[size]):.2f} | {each[size] * 1000:.0f} | {own:.0f} | {total:.0f} |")
    print(f"\nTime for an attempt at 50, over that at 5: {each[50] / each[5]:.2f}")


if __name__ == "__main__":
    main()
