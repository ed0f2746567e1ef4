"""A program of three modules in a chain, and a scripted model that answers each by the module that it is asked about."""

import json
import re
from collections import Counter

from tests.scripts import block

TASK = "A word counter that names the commonest word of a text, whatever its case."


def step(name, task, interface, needs=(), file=None):
    return {"name": name, "task": task, "files": [file or f"{name}.py"], "interface": interface, "needs": list(needs)}


WORDS = step("words", "Split a text into lower-case words.", "def split_words(text: str) -> list[str]")
COUNTS = step("counts", "Count each word of a text.", "def count_words(text: str) -> dict[str, int]", ["words"])
REPORT = step("report", "Name the commonest word and its count.", "def headline(text: str) -> str", ["counts"])
PLAN = [WORDS, COUNTS, REPORT]


def plan_reply(steps):
    return f"Here is the plan.\n```json\n{json.dumps({'steps': steps})}\n```"


def checks(imports, *assertions):
    tests = (f"def test_{number}():\n    assert {text}\n" for number, text in enumerate(assertions, 1))
    return block("\n".join([f"{imports}\n", *tests]))


TESTS = {
    "words.py": checks("from words import split_words", "split_words('a b') == ['a', 'b']", "split_words('') == []"),
    "counts.py": checks("from counts import count_words", "count_words('a b a') == {'a': 2, 'b': 1}", "count_words('') == {}"),
    "report.py": checks("from report import headline", "headline('a b a') == 'a: 2'", "headline('x') == 'x: 1'"),
    "whole": checks("from report import headline\nfrom counts import count_words", "headline('to be to') == 'to: 2'", "len(count_words('p q')) == 2"),
}  # fmt: skip
CASE_MATTERS = checks(
    "from report import headline",
    "headline('a b a') == 'a: 2'",
    "headline('x') == 'x: 1'",
    "headline('b A a') == 'a: 2'",
)

SPLIT = block("def split_words(text):\n    return text.lower().split()")
SPLIT_TOO = block("def split_words(text):\n    return [word.lower() for word in text.split()]")
KEEPS_CASE = block("def split_words(text):\n    return text.split()")
KEEPS_CASE_TOO = block("def split_words(text):\n    return list(text.split())")
COUNT = block("from collections import Counter\nfrom words import split_words\n\ndef count_words(text):\n    return dict(Counter(split_words(text)))")  # fmt: skip
COUNT_TOO = block("from words import split_words\n\ndef count_words(text):\n    found = split_words(text)\n    return {word: found.count(word) for word in found}")  # fmt: skip


def reporter(line):
    return block(f"from counts import count_words\n\ndef headline(text):\n    counts = count_words(text)\n    {line}")


HEADLINE = reporter("word = max(counts, key=counts.get)\n    return f'{word}: {counts[word]}'")
HEADLINE_TOO = reporter("return '%s: %d' % max(counts.items(), key=lambda pair: pair[1])")
WRONG_HEADLINE = reporter("return str(len(counts))")
CODE = {"words.py": [SPLIT, SPLIT_TOO], "counts.py": [COUNT, COUNT_TOO], "report.py": [HEADLINE, HEADLINE_TOO]}


def subject(request):
    match = re.search(r"The module `(\S+)` defines", request.prompt)
    return match[1] if match else "whole"


def by_module(replies):
    """As in a `ModelServer`'s script, the nth request about a module gets its nth reply, and the last repeats."""
    served = Counter()

    def answer(request):
        items = replies[name := subject(request)]
        items = items if isinstance(items, list) else [items]
        served[name] += 1
        return items[min(served[name], len(items)) - 1]

    return [answer]


def builder(serve, plans=(PLAN,), tests={}, code={}, **more):  # noqa: B006
    plans = [plan_reply(plan) if isinstance(plan, list) else plan for plan in plans]
    return serve(plan=plans, tests=by_module(TESTS | tests), code=by_module(CODE | code), **more)


def asked_about(server, module, kind="generate_code"):
    return [request for request in server.asked(kind) if subject(request) == module]


def states(result):
    return {step.name: step.state for step in result.steps}


def moves(result):
    return [(backtrack.move, backtrack.step, backtrack.to) for backtrack in result.backtracks]
