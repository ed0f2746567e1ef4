"""Times one attempt (ten tests, one of which fails) under three designs, in turns.

python -m benchmarks.sandbox_speed [--rounds N]
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import codefix

SOLUTION = '''
def collapse(text):
    """Joins the words of a text with single spaces."""
    return " ".join(word for word in text.split(" ") if word)
'''
CASES = [
    ("", ""),
    ("a", "a"),
    ("a b", "a b"),
    ("a  b", "a b"),
    (" a", "a"),
    ("a ", "a"),
    ("   ", ""),
    ("a b  c   d", "a b c d"),
    ("é  ü", "é ü"),
    ("a\tb", "a b"),
]
# Forks from a small warm process, enters new namespaces, and runs the code and the tests with no pytest.
FLOOR = """
import ctypes, json, os, sys
unshare = ctypes.CDLL(None).unshare if sys.platform == "linux" else lambda flags: 0
for line in sys.stdin:
    if os.fork() == 0:
        unshare(0x10000000 | 0x20000 | 0x40000000)
        code, tests = json.loads(line)
        solution = sys.modules["solution"] = type(sys)("solution")
        exec(code, vars(solution))
        names, failed = {}, 0
        exec(tests, names)
        for name in [name for name in names if name.startswith("test")]:
            try:
                names[name]()
            except AssertionError:
                failed += 1
        print(failed, flush=True)
        os._exit(0)
    os.wait()
"""


def attempt(number: int) -> tuple[str, str]:
    """Each attempt has its own text, so that no cache can serve it."""
    tests = "".join(
        f"\n\ndef test_{index}_{number}():\n    assert collapse({text!r}) == {expected!r}\n"
        for index, (text, expected) in enumerate(CASES)
    )
    return f"# Attempt {number}{SOLUTION}", f"from solution import collapse\n{tests}"


def plain(code: str, tests: str) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "solution.py").write_text(code, encoding="utf-8")
        Path(folder, "test_solution.py").write_text(tests, encoding="utf-8")
        environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        for arguments in (["solution.py"], ["-m", "pytest", "-q"]):
            done = subprocess.run([sys.executable, *arguments], cwd=folder, env=environment, capture_output=True)
        return b"1 failed, 9 passed" in done.stdout


def checked(code: str, tests: str) -> bool:
    result = codefix.check(code, tests)
    if result.isolation != "confined":
        sys.exit("Code is not confined here, so the figure would mislead. Run `codefix doctor`.")
    return [test.outcome for test in result.tests] == ["passed"] * 9 + ["failed"]


def timed(design: Callable[[str, str], bool], number: int) -> float:
    code, tests = attempt(number)
    started = time.perf_counter()
    is_right = design(code, tests)
    seconds = time.perf_counter() - started
    if not is_right:
        sys.exit(f"{design.__name__} did not find exactly one failing test.")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=15)
    rounds = range(1, parser.parse_args().rounds + 1)
    with subprocess.Popen([sys.executable, "-I", "-c", FLOOR], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:

        def floor(code: str, tests: str) -> bool:
            assert server.stdin and server.stdout
            os.write(server.stdin.fileno(), json.dumps([code, tests]).encode() + b"\n")
            return server.stdout.readline() == b"1\n"

        designs = {"plain design": plain, "floor": floor, "codefix.check()": checked}
        first = {name: timed(design, 0) for name, design in designs.items()}
        turns = [{name: timed(design, number) for name, design in designs.items()} for number in rounds]
    seconds = {name: statistics.median(turn[name] for turn in turns) for name in designs}
    # With no pause, the next worker is no longer ready and waiting.
    seconds["codefix.check(), back to back"] = statistics.mean(timed(checked, 10**6 + n) for n in range(50))
    seconds["codefix.check(), first call"] = first["codefix.check()"]
    for name, value in seconds.items():
        print(f"{name:32}{value * 1000:8.1f} ms {seconds['plain design'] / value:6.1f} times the plain design's speed")


if __name__ == "__main__":
    main()
