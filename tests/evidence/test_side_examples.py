import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from codefix.evidence.side_examples import examples_left_out, examples_to_test
from codefix.languages.js import examples as js

UP = "Write up(n, step). "


def sorted_out(task):
    return [[example.call for example in read(task)] for read in (examples_to_test, examples_left_out)]


@pytest.mark.parametrize(
    "text",
    [
        "Going back is wanted too, so down(2) == 1.",
        "It goes both ways, like down(2) → 1.",
        "Then\n>>> down(2)\n1",
        "The way back must fail, as in down(2) raises ValueError.",
        "On the way back it's down(2) == 1.",
    ],
)
def test_an_example_asks_for_its_function(text):
    assert sorted_out(UP + text) == [["down(2)"], []]


def test_examples_alone_ask_for_several_functions():
    assert sorted_out("Roman numerals, so that to_roman(4) == 'IV' and from_roman('V') == 5") == [
        ["to_roman(4)", "from_roman('V')"],
        [],
    ]


def test_bare_examples_stay_with_the_requested_function():
    assert sorted_out("Write up(n). Example: 1 → 2. Going back, down(2) == 1.") == [["up(1)", "down(2)"], []]


@pytest.mark.parametrize(
    "task", [UP + "By definition down(2) = 1.", "Write class Stairs. At first, down(2) returns 1."]
)
def test_a_formula_or_a_method_is_left_out_in_plain_sight(task):
    assert sorted_out(task) == [[], ["down(2)"]]


@pytest.mark.parametrize(
    "task",
    [
        UP + "Remember that abs(-2) == 2 and sqrt(4) == 2.",
        UP + "It differs from numpy's clip(5, 0, 3) == 3.",
        UP + "The existing helper down(2) returns 1.",
        UP + "Say that step(1) == 2.",
        UP + "It can use this, where down(2) == 1:\n```python\ndef down(n):\n    return n - 1\n```",
        'def up(n):\n    """\n    >>> down(2)\n    1\n    """\n',
    ],
)
def test_a_function_from_elsewhere_is_none_of_the_solution(task):
    assert sorted_out(task) == [[], []]


def test_javascript_has_other_built_ins_and_names_what_it_cannot_write():
    task = "Write up(n). Mind that parseInt('2a') === 2. Going back, down(2) === 1, and up(0) throws KeyError."
    tests = js.examples_as_tests(task, "solution.js")
    assert "down(2)" in tests and "parseInt" not in tests
    assert [example.call for example in js.left_out(task)] == ["up(0)"]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.lists(st.sampled_from([UP, "class ", "down(2)", "up(1, 1)", "if(1)", " == 1", " = 1", ". ", "\n", "old ", "("]))
)
def test_no_example_is_read_twice(pieces):
    tested, left_out = sorted_out("".join(pieces))
    assert len({*tested, *left_out}) == len(tested) + len(left_out)
