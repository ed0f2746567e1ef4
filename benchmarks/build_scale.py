"""What a build costs as its plan grows, with a scripted model that answers at once on loopback.

    python -m benchmarks.build_scale [--rounds 5]

In a chain each step needs the one before, so its tests run all the code beneath it. In a fan none needs another.
"""

import argparse
import os
import re
import statistics
import tempfile
import time

import codefix
from tests.builds.support import checks, plan_reply, step, subject
from tests.model_server import ModelServer
from tests.scripts import block

SIZES = (3, 30)
SHAPES = ("chain", "fan")


def script(shape: str, size: int) -> dict:
    def needs(number: int) -> list[str]:
        return [f"part{number - 1:02}"] * (shape == "chain" and number > 0)

    def number_of(request) -> int:
        return size - 1 if (file := subject(request)) == "whole" else int(re.sub(r"\D", "", file))

    def tests(request) -> str:
        number = number_of(request)
        added = 2 * (number + 1 if shape == "chain" else 1)
        claims = (f"grow{number:02}({start}) == {start + added}" for start in (0, 5, -7))
        return checks(f"from part{number:02} import grow{number:02}", *claims)

    def code(request) -> str:
        number = number_of(request)
        inner = f"grow{number - 1:02}(x)" if needs(number) else "x"
        imports = f"from part{number - 1:02} import grow{number - 1:02}\n\n" * bool(needs(number))
        value = f"2 + {inner}" if request.body["temperature"] else f"{inner} + 2"
        return block(f"{imports}def grow{number:02}(x):\n    return {value}")

    plan = [step(f"part{n:02}", "Add two more.", f"def grow{n:02}(x: int) -> int", needs(n)) for n in range(size)]
    return {"plan": [plan_reply(plan)], "generate_tests": [tests], "generate_code": [code]}


def measure(shape: str, size: int) -> tuple[float, int]:
    """Seconds and prompt tokens."""
    with ModelServer(script(shape, size)) as server, tempfile.TemporaryDirectory() as scratch:
        settings = server.env("openai") | {"CODEFIX_HOME": f"{scratch}/home"}
        before = dict(os.environ)
        os.environ.update(settings)
        try:
            began = time.monotonic()
            result = codefix.build("Numbers that grow in stages.", f"{scratch}/out")
            seconds = time.monotonic() - began
        finally:
            os.environ.clear()
            os.environ.update(before)
    if result.status != "passed" or len(result.steps) != size or result.backtracks:
        raise SystemExit(f"The {shape} of {size} was no straight build: {result.reason}")
    return seconds, result.usage.input_tokens


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=5)
    rounds = parser.parse_args().rounds
    measure("chain", SIZES[0])  # imports and the sandbox's start would flatter the larger build
    print("| Plan | Seconds for 3 | For 30 | Ratio | Prompt tokens for 3 | For 30 | Ratio |\n" + "|---" * 7 + "|")
    for shape in SHAPES:
        pairs = [[measure(shape, size) for size in SIZES] for _ in range(rounds)]
        small, large = (statistics.median(pair[at][0] for pair in pairs) for at in (0, 1))
        few, many = (tokens for _, tokens in pairs[0])
        print(f"| {shape} | {small:.2f} | {large:.2f} | {large / small:.1f} | {few:,} | {many:,} | {many / few:.1f} |")


if __name__ == "__main__":
    main()
