import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from codefix.evidence.inputs import literal_calls, read_call, vary

SUITE = """
import pytest
import solution
from solution import f as g
BASE = [1, 2]
ROWS = [(3, 0), pytest.param(4, 0, id="four")]

def test_plain():
    assert f("a", k=-1) == solution.f( 'a', k=-1 ) == other(9)
    assert g(BASE) and f(len(BASE))

def test_variables():
    x = 1
    f(x)
    x = [x, 5]
    f(*x)
    x.append(2)
    f(x)
    for word, _ in [("p", 1), ("q", 2)]:
        assert f(word)

@pytest.mark.parametrize("n, expected", ROWS)
def test_table(n, expected):
    with pytest.raises(ValueError):
        f(n)

def test_fixture(BASE):
    f(BASE, 0)
"""


def test_literal_calls():
    assert literal_calls(SUITE, ["f"]) == [
        "f('a', k=-1)",
        "f([1, 2])",
        "f(1)",
        "f(1, 5)",
        "f('p')",
        "f('q')",
        "f(3)",
        "f(4)",
    ]


@pytest.mark.parametrize("source", ["def (", "\0", "x = [1]\n" + "x = [x, x]\n" * 40 + "f(x, y)", f"f(0x{'f' * 5000})"])
def test_odd_source_has_no_calls(source):
    assert literal_calls(source, ["f"]) == []


@pytest.mark.parametrize(
    ("calls", "in_domain"),
    [
        (["f(1)", "f(40)", "f(3999)", "f(None)"], lambda n: 1 <= n <= 3999),
        (["f(['+'], [1, 2])", "f(['-', '+'], [4, 2, 7])"], lambda signs, numbers: len(signs) == len(numbers) - 1),
        (["f([1, 4, 9], 4)", "f([2, 3, 5, 8], 8)"], lambda xs, x: xs == sorted(set(xs)) and x in xs),
        (["f([3, 1, 1], 2)", "f([5, 2, 7, 4], 4)", "f([6], 1)"], lambda xs, k: 1 <= k <= len(xs)),
        (["f([1, 2], [4, 3])", "f([5, 0, 5], [1, 1, 2])"], lambda a, b: len(a) == len(b) > 0),
        (["f([[0, 1], [1, 1]])", "f([[1, 0, 0], [0, 0, 1], [0, 0, 0]])"], lambda g: {len(r) for r in g} == {len(g)}),
        (["f([(1, 3), (2, 6)])", "f([(4, 5)])"], lambda spans: all(start <= end for start, end in spans)),
        (["f('12/5')", "f('3/40')", "f('7/2')"], lambda s: re.fullmatch(r"[1-9]\d*/[1-9]\d*", s)),
        (["f('abba')", "f('cab')", "f('b')"], lambda s: re.fullmatch("[abc]+", s)),
        (["f(1, 'asc')", "f(9, 'desc')", "f(5, 'asc')", "f(7, 'asc')"], lambda n, order: order in ("asc", "desc")),
        (["f('(a)(b)')", "f('((a))')", "f('a')"], lambda s: s.count("(") == s.count(")")),
    ],
)
def test_variations_stay_in_the_domain(calls, in_domain):
    varied = vary(calls)
    assert len(varied) >= 5
    assert [call for call in varied if not in_domain(*read_call(call).values)] == []


def test_variations_reach_a_bug_that_the_originals_miss():
    varied = [read_call(call).values[0] for call in vary(["f([1, 2, 3])", "f([5, 1, 4, 2])", "f([2, 2, 7])"])]
    assert any(sorted(xs)[-2:] != sorted(set(xs))[-2:] for xs in varied)


def test_a_small_count_is_taken_a_little_further():
    assert sorted(vary([f"f({n})" for n in range(1, 6)])) == ["f(6)", "f(7)", "f(8)"]


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.tuples(inner, inner)
        | st.sets(st.integers(), max_size=3)
        | st.dictionaries(st.text(max_size=1), inner, max_size=2)
    ),
    max_leaves=6,
)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.lists(st.tuples(VALUES, VALUES), max_size=4))
def test_variations_are_new_distinct_repeatable_literals(arguments):
    calls = [f"f({first!r}, k={second!r})" for first, second in arguments]
    varied = vary(calls, 5)
    assert varied == vary(calls, 5)
    assert len(set(varied) - set(calls)) == len(varied) <= 5
    assert literal_calls("\n".join(varied), ["f"]) == varied
