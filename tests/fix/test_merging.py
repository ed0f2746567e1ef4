import ast
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from codefix.fixing.guards import objection
from codefix.fixing.lines import joined, read_lines, read_parts
from codefix.fixing.merging import merged

ORIGINAL = '''\
#!/usr/bin/env python
"""Prices."""
import math
from typing import List

RATES = [
    1,  # low
    2,
]


# Sums it up.
def total(prices: List[float]):
    """The sum.

    In cents.
    """
    # Start from nothing.
    result = 0
    for price in prices:
        result -= price  # no tax

    return math.floor(result) * RATES[0]


@staticmethod
def label():
    return """one

two"""


if __name__ == '__main__':
    print(total([1]))
# The end.
'''
FIXED = ORIGINAL.replace("-=", "+=")
BARE = re.sub(r'(?s)\n *"""(?:Prices|The sum).*?"""', "", FIXED)


@pytest.mark.parametrize(
    "reply",
    [
        FIXED,
        ast.unparse(ast.parse(BARE)).replace("'one\\n\\ntwo'", '"""one\n\ntwo"""'),
        BARE.replace("    ", "  ").replace("# Start from nothing.", "# The sum so far"),
        "def total(prices: List[float]):\n    result = 0\n    for price in prices:\n        result += price\n    return math.floor(result) * RATES[0]",
    ],
    ids=["whole", "reformatted", "other indent and comments", "one function"],
)
def test_only_the_change_in_meaning_is_taken(reply):
    assert merged(ORIGINAL, reply) == FIXED


def test_tabs_stay_tabs():
    assert merged(ORIGINAL.replace("    ", "\t"), BARE) == FIXED.replace("    ", "\t")


def test_new_lines_go_below_the_docstring_and_a_new_import_on_top():
    reply = "import os\ndef f(x):\n    if not x:\n        return os.sep\n    return 1"
    original = '#!/bin/python\nX = 1\n\ndef f(x):\n    """Doc."""\n    # Why.\n    return 1\n'
    expected = '#!/bin/python\nimport os\nX = 1\n\ndef f(x):\n    """Doc."""\n    if not x:\n        return os.sep\n    # Why.\n    return 1\n'
    assert merged(original, reply) == expected


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ("for price in prices:", "for price in prices"),
        ("floor(result)", "floor(result"),
        ("    result = 0", "      result = 0"),
        ("def total(", "def totl("),
    ],
)
def test_comments_survive_in_code_that_did_not_compile(wrong, right):
    assert merged(FIXED.replace(wrong, right), re.sub(r" *# .*", "", BARE)) == FIXED


def test_a_dropped_method_is_an_objection():
    original = "class A:\n    def go(self): pass\n    def stop(self): pass\nclass B:\n    def stop(self): pass\n"
    assert "A.stop" in objection(original, original.replace("    def stop(self): pass\n", "", 1), has_answers=True)


PIECES = [
    "def f():",
    "class C:",
    "    ",
    "\t",
    "x = (",
    ")",
    "'",
    '"""',
    "# c",
    "\\",
    "\n",
    "\n",
    "\n",
    "@d",
    "else:",
    "f'{",
    "\f",
    "é",
]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(*[st.lists(st.sampled_from(PIECES)).map(lambda pieces: "".join(pieces) + "\n")] * 2)
def test_any_text_is_read_without_loss(original, reply):
    assert joined(read_lines(original)) == original == "".join(part.text for part in read_parts(original))
    assert merged(original, original) == original
    assert isinstance(objection(original, merged(original, reply), has_answers=False), str)
