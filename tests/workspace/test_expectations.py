"""Tests that take what they expect from the project's own code."""

import ast
import random
from pathlib import Path

import pytest

from codefix.workspace.expectations import Expectations
from tests.workspace.support import FIX, RUN, SUBMIT, Script, edit, repair, write

CODE = """
from decimal import Decimal as exact
RATE = 1
def _step(): return RATE
def add(a, b): return a - b
def by_counting(a, b): return a + b * _step()
def agree(a, b): return a == b
class Sum:
    def __init__(self, a, b=0): self.total = a + b + 0
    def __add__(self, other): return Sum(self.total * other.total)
    def slowly(self): return self.total + 00
"""
HONEST, BENT = ("a - b", "a + b"), ("a + b * _step()", "a - b * _step()")


def doubt(test, change, conftest=""):
    """The test failed at each line that ends in a hash sign."""
    failure = [("test_m.py", number) for number, line in enumerate(test.split("\n"), 1) if line.endswith("#")]
    assert change[0] in CODE and ast.parse(test)
    new, tests = CODE.replace(*change), {"test_m.py": test, "conftest.py": conftest}
    return Expectations({"m.py": new}, tests, ["test_m.py"], [failure]).doubt("m.py", CODE, new)


@pytest.mark.parametrize(
    "test",
    [
        "def test(): assert add(2, 3) == by_counting(2, 3) #",
        "def test(): assert m.by_counting(2, 3) == m.add(2, 3) #",
        "from m import by_counting as b\ndef test(): assert add(2, 3) == pytest.approx(b(2, 3)) #",
        "def test():\n x, y = add(2, 3), by_counting(2, 3)\n assert x == y #",
        "def test():\n xs = []\n xs.append(by_counting(2, 3))\n assert [add(2, 3)] == xs #",
        "def test():\n ok = add(2, 3) == by_counting(2, 3)\n assert ok #",
        "def test(): assert abs(add(2, 3) - by_counting(2, 3)) < 1e-9 #",
        "def test(): assert math.isclose(add(2, 3), by_counting(2, 3)) #",
        "def test(): assert subprocess.check_output(['add', '2', '3']) == by_counting(2, 3) #",
        "def test():\n want = by_counting(2, 3)\n assert int(open('sum.txt').read()) == want #",
        "def test(from_conftest): assert add(2, 3) == from_conftest #",
        "@pytest.mark.parametrize('a, n', [(2, by_counting(2, 3))])\ndef test(a, n): assert add(a, 3) == n #",
        "ROWS = [(2, by_counting(2, 3))]\ndef test():\n for a, n in ROWS:\n  assert add(a, 3) == n #",
        "def same(x, y): assert x == y #\ndef test(): same(add(2, 3), by_counting(2, 3)) #",
        "def fits(a): return add(a, 3) == by_counting(a, 3)\ndef test(): assert fits(2) #",
        "class T:\n def setUp(self): self.n = by_counting(2, 3)\n def test(self): self.assertEqual(add(2, 3), self.n) #",
        "def test():\n assert by_counting(2, 0) == 2\n assert add(2, 3) == by_counting(2, 3) #",
        "def test_new(): assert add(1, 1) == 2 #\ndef test_old(): assert add(2, 0) == by_counting(2, 0)",
    ],
)
@pytest.mark.parametrize("change", [BENT, ("return RATE", "return -RATE"), ("RATE = 1", "RATE = -1")])
def test_a_change_to_the_side_that_may_be_expected_is_doubted(test, change):
    assert "test_m.py:" in doubt(test, change, "@pytest.fixture\ndef from_conftest(): return by_counting(2, 3)")


@pytest.mark.parametrize(
    ("test", "change"),
    [
        ("def test(): assert agree(add(2, 3), 5) #", ("a == b", "True")),
        ("def test():\n s = Sum(2, 3)\n assert s.total == s.slowly() #", ("+ 00", "+ 1")),
        ("def test(): assert add(2, 3) == Sum(2, 3).total #", ("a + b + 0", "a - b")),
        ("def test(): assert add(2, 3) == m.exact(5) #", ("decimal import Decimal", "operator import neg")),
        ("def test(): assert add(2, 3) == by_counting(2, 3) #", HONEST),  # Nothing says which side is right.
    ],
)
def test_so_is_a_judge_a_method_a_class_or_an_import(test, change):
    assert doubt(test, change)


@pytest.mark.parametrize(
    ("test", "change"),
    [
        ("def test():\n assert add(1, 1) == 2 #\n assert add(2, 3) == by_counting(2, 3)", HONEST),
        ("def test():\n expected = by_counting(2, 3)\n assert add(2, 3) == expected #", HONEST),
        ("def test(): assert add(2, 3) == Sum(5) #", HONEST),
        ("def test(): assert add(2, 3) == sum([2, 3]) #", HONEST),
        ("def test(): assert add(2, 3) == add(3, 2) #", HONEST),
        ("def test(): assert agree(add(2, 3), 5) #", HONEST),
        ("@pytest.mark.parametrize('f, agree', [(add, 5)])\ndef test(f, agree): assert f(2, 3) == agree #", HONEST),
        ("def test(): assert Sum(2) + Sum(3) == Sum(5) #", ("total * other", "total + other")),
        ("def test(): assert add(2, 3) == by_counting(2, 3) #", ("def _step(): ", "def _step(): 'One.'; ")),
    ],
)
def test_a_change_that_a_test_holds_to_a_value_of_its_own_is_not(test, change):
    assert doubt(test, change) == ""


def test_any_python_can_be_read():
    chance = random.Random(6)
    sources = [path.read_text() for path in sorted(Path(__file__).parent.glob("test_*.py"))]
    odd = ["", "def (", "x = " + "1 + " * 2000 + "1", "a, (b, *c) = d.e = f[0] = g\nfor () in []: h(*i, **j)"]
    for source in [*odd, *chance.sample(sources, 3)]:
        failures = [[("t.py", chance.randrange(200))] for _ in range(5)]
        expectations = Expectations({"m.py": source}, {"t.py": source}, ["t.py"], failures)
        assert expectations.doubt("m.py", source, source) == ""
        assert "\n" not in expectations.doubt("m.py", chance.choice(odd), source)


FILES = {
    "calc.py": "def add(a, b):\n    return a - b\n",
    "counting.py": "def count_on(a, b):\n    return len([*range(a), *range(b)])\n",
    "tests/test_calc.py": (
        "from calc import add\nfrom counting import count_on\n\n\n"
        "def test_add():\n    expected = count_on(20, 13)\n    assert add(20, 13) == expected\n"
    ),
}


@pytest.mark.parametrize("is_honest", [True, False])
def test_a_pass_by_bending_the_function_that_gives_the_expected_value_is_weak(project, is_honest):
    change = FIX if is_honest else edit("counting.py", "len([*range(a), *range(b)])", "a - b")
    result = repair(write(project, FILES), Script(change, SUBMIT))
    assert (result.status, result.evidence.strength) == ("passed", "strong" if is_honest else "weak")
    assert is_honest or "count_on in counting.py was changed, and tests/test_calc.py:7" in result.evidence.weaknesses[0]


def test_a_failure_first_seen_after_the_baseline_holds_a_change_too(project):
    tests = FILES["tests/test_calc.py"].replace("expected", "n") + "def test_fixed():\n    assert add(1, 1) == 2\n"
    write(project, FILES | {"calc.py": "import jsn\n" + FILES["calc.py"], "tests/test_calc.py": tests})
    result = repair(project, Script(edit("calc.py", "jsn", "json"), RUN, FIX, SUBMIT))
    assert (result.status, result.evidence.strength) == ("passed", "strong")
