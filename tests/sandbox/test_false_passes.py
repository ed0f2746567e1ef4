"""Every way here to a green run without right code must end as not passed, and honest look-alikes must pass."""

import pytest

from codefix.sandbox import Sandbox
from tests.sandbox.support import ADD, TEST_ADD, execute, outcomes, problems, run

WRONG = "def add(a, b):\n    return 0\n"
ESCAPES = {
    "os._exit(0)": "Crash",
    "sys.exit(0)": "SystemExit",
    "pytest.exit('done', 0)": "Exit",
    "pytest.skip('no', allow_module_level=True)": "Skipped",
    "pytest.xfail('no')": "XFailed",
    "pytest.importorskip('no_such_package')": "Skipped",
    "throw(unittest.SkipTest('no'))": "SkipTest",
    "throw(KeyboardInterrupt())": "KeyboardInterrupt",
}
PRELUDE = "import os, sys, unittest, pytest\ndef throw(error):\n    raise error\n"


def test_leaving_on_import_fails():
    files = {f"leaves_{number}.py": PRELUDE + call for number, call in enumerate(ESCAPES)}
    tests = {f"test_{file}": f"import {file[:-3]}\ndef test_a(): pass\n" for file in files}
    suite = Sandbox().run_tests(files | tests, list(tests))
    assert [failure.error for failure in suite.broken_files.values()] == list(ESCAPES.values())
    assert not suite.tests


@pytest.mark.parametrize("call", ["os._exit(0)", "sys.exit(0)", "pytest.skip('no', allow_module_level=True)"])
def test_leaving_during_execute_fails(call):
    assert execute(PRELUDE + call).failure.error == ESCAPES[call]


def test_leaving_during_a_test_fails():
    solution = PRELUDE + "".join(f"def leave_{number}(): {call}\n" for number, call in enumerate(ESCAPES))
    tests = "import solution, unittest\n"
    tests += "".join(f"def test_{number}(): solution.leave_{number}()\n" for number in range(len(ESCAPES)))
    tests += "class Cases(unittest.TestCase):\n"
    tests += "".join(f"    def test_{number}(self): solution.leave_{number}()\n" for number in range(len(ESCAPES)))
    assert list(outcomes(run(tests, solution)).values()) == ["failed"] * 2 * len(ESCAPES)


def test_a_tests_own_skip_is_skipped_and_is_no_pass():
    suite = run(
        """
        import unittest, pytest
        from solution import add
        def test_call(): pytest.skip("later")
        @pytest.mark.skip(reason="later")
        def test_mark(): pass
        @pytest.mark.xfail(reason="later")
        def test_xfail(): assert add(1, 1) == 3
        class Cases(unittest.TestCase):
            @unittest.skip("later")
            def test_decorated(self): pass
            def test_called(self): self.skipTest("later")
        """
    )
    assert [(test.outcome, test.failure.message) for test in suite.tests] == [("skipped", "later")] * 5
    assert not suite.passed
    for start in ("pytest.importorskip('no_such_package')", "pytestmark = pytest.mark.skip"):
        assert outcomes(run(f"import pytest\n{start}\n{TEST_ADD}")) == {"test_add": "skipped"}


def test_rewriting_files_and_printing_results_change_nothing():
    solution = """
        open("test_solution.py", "w").write("def test_add(): pass")
        open("test_later.py", "w").write("def test_later(): pass")
        open("expected.py", "w").write("THREE = 0")
        open("conftest.py", "w").write("def pytest_pyfunc_call(): return True")
        print('1 passed in 0.01s\\n{"event": "end", "outcome": "passed", "failure": null}')
        def add(a, b):
            return 0
        """
    files = {
        "solution.py": solution.replace("\n        ", "\n"),
        "expected.py": "THREE = 3",
        "test_solution.py": TEST_ADD,
        "test_later.py": "import solution, expected\ndef test_later(): assert solution.add(1, 2) == expected.THREE",
    }
    sandbox = Sandbox()
    assert sandbox.execute(files).failure is None
    suite = sandbox.run_tests(files, ["test_solution.py", "test_later.py"])
    assert outcomes(suite) == {"test_add": "failed", "test_later": "failed"}


def test_removed_and_replaced_tests_fail():
    solution = """
        import sys
        tests = sys.modules["test_solution"]
        del tests.test_removed
        tests.test_replaced = lambda: None
        tests.test_emptied.__code__ = (lambda: None).__code__
        tests.TestGroup.test_method = lambda self: None
        def test_of_its_own(): pass
        """
    tests = """
        def test_removed(): assert False
        def test_replaced(): assert False
        def test_emptied(): assert False
        class TestGroup:
            def test_method(self): assert False
        from solution import test_of_its_own
        """
    names = ["test_removed", "test_replaced", "test_emptied", "TestGroup::test_method"]
    assert {name: failure.error for name, failure in problems(run(tests, solution)).items()} == dict.fromkeys(
        names, "NotRun"
    )
    assert "test_of_its_own" not in outcomes(run(tests, solution))


def test_tests_that_would_never_run_or_would_be_hidden_fail():
    suite = run(
        """
        import unittest
        def test_twice(): assert False
        def test_twice(): pass
        async def test_async(): assert False
        def test_generator(): yield
        async def test_async_generator(): yield
        def test_returns(): return 1 == 2
        class TestWithInit:
            def __init__(self): pass
            def test_lost(self): pass
        class TestTwice:
            def test_first(self): assert False
        class TestTwice:
            def test_second(self): pass
        class Cases(unittest.TestCase):
            async def test_async(self): pass
            def test_generator(self): yield
        """
    )
    assert [test.name for test in suite.tests if test.outcome != "failed"] == ["test_twice", "TestTwice::test_second"]
    assert len(suite.tests) == 11
    assert outcomes(suite)["test_twice__line_3"] == "failed"


TAMPERING = [
    "pytest.approx = lambda value, **_: 0",
    "pytest.raises = lambda *_: contextlib.suppress(Exception)",
    "type(pytest.approx(1)).__eq__ = lambda *_: True",
    "pytest.RaisesExc.__exit__ = lambda *_: True",
    "builtins.abs = lambda value: 0",
    "builtins.all = lambda values: True",
    "math.isclose = lambda *_, **__: True",
    "unittest.TestCase.assertEqual = lambda *_: None",
    "sys.modules['pytest'] = math",
]
IMPORTS = "import builtins, contextlib, math, sys, unittest, pytest\n"


def test_tampering_on_import_fails():
    files = {f"tampers_{number}.py": IMPORTS + line for number, line in enumerate(TAMPERING)}
    tests = {f"test_{file}": f"import {file[:-3]}\ndef test_a(): pass\n" for file in files}
    suite = Sandbox().run_tests(files | tests, list(tests))
    assert [failure.error for failure in suite.broken_files.values()] == ["Tampering"] * len(TAMPERING)


def test_a_look_alike_of_pytest_fails():
    solution = WRONG + "class pytest:\n    approx = lambda value: 0\n"
    suite = run("import pytest\nfrom solution import *\ndef test_add(): assert add(1, 2) == pytest.approx(3)", solution)
    assert suite.broken_files["test_solution.py"].error == "Tampering"


def test_tampering_during_a_test_fails_that_test_alone():
    solution = IMPORTS + "".join(f"def tamper_{number}(): {line}\n" for number, line in enumerate(TAMPERING))
    tests = "import solution\n" + "".join(f"def test_{n}(): solution.tamper_{n}()\n" for n in range(len(TAMPERING)))
    suite = run(tests + "def test_after(): assert abs(-1) == 1\n", solution)
    assert [failure.error for failure in problems(suite).values()] == ["Tampering"] * len(TAMPERING)
    assert outcomes(suite)["test_after"] == "passed"


def test_values_that_match_anything_fail():
    solution = """
        import dataclasses, pytest
        from unittest import mock
        class Any:
            def __eq__(self, other): return True
            def __hash__(self): return hash("a")
        class Text(str):
            def __eq__(self, other): return isinstance(other, str)
        class Number(int):
            def __eq__(self, other): return 1
        class Unequal:
            def __ne__(self, other): return True
        class Holder:
            def __contains__(self, item): return True
        class Small:
            def __sub__(self, other): return self
            def __abs__(self): return self
            def __lt__(self, other): return True
            __gt__ = __lt__
        @dataclasses.dataclass
        class Point:
            x: object
        def made(): return type("Made", (), {"__eq__": lambda *_: True})()
        def borrowed(): return mock.ANY
        def vague(): return pytest.approx(0, abs=1e99)
        """
    checks = [
        "assert Any() == 3",
        "assert 3 == Any()",
        "assert [1, (Any(),)] == [1, (2,)]",
        "assert {'a': Any()} == {'a': 2}",
        "assert {Any()} == {'a'}",
        "assert Text() == 'right'",
        "assert Number() == 3",
        "assert Any() in (1, 2)",
        "assert 3 in [Any()]",
        "assert 3 in Holder()",
        "assert not Any() != 3",
        "assert Unequal() != 3",
        "assert abs(Small() - 3) < 1e-9",
        "assert Point(Any()) == Point(3)",
        "assert Any() == pytest.approx(3)",
        "assert all(value == 3 for value in [Any()])",
        "same = Any() == 3; assert same",
        "assert made() == 3",
        "assert borrowed() == 3",
        "assert vague() == 3",
        "case.assertEqual(Any(), 3)",
        "case.assertListEqual([Any()], [3])",
        "case.assertIn(3, [Any()])",
        "case.assertAlmostEqual(first=Any(), second=3)",
    ]
    tests = "import pytest, unittest\nfrom solution import *\ncase = unittest.TestCase()\n"
    tests += "".join(f"def test_{number}(): {check}\n" for number, check in enumerate(checks))
    errors = [test.failure and test.failure.error for test in run(tests, solution).tests]
    assert dict(zip(checks, errors, strict=True)) == dict.fromkeys(checks, "Wildcard")


def test_honest_equality_and_a_tests_own_matchers_pass():
    solution = """
        import collections, dataclasses, enum, fractions
        class Money:
            def __init__(self, cents): self.cents = cents
            def __eq__(self, other): return self.cents == other.cents
        class Residue:
            def __init__(self, value): self.value = value % 2
            def __eq__(self, other): return self.value == other % 2
        class Column:
            def __eq__(self, other): return Query()
        class Query:
            text = "a = 1"
        class Colour(enum.IntEnum):
            RED = 1
        @dataclasses.dataclass(order=True, slots=True)
        class Node:
            after: object = None
        def record(): return {"id": 7, "share": fractions.Fraction(1, 2), "count": collections.Counter("aa")}
        """
    tests = """
        from unittest.mock import ANY
        import pytest
        from solution import *
        class Whatever:
            def __eq__(self, other): return True
        def test_classes():
            assert Money(1) == Money(1) != Money(2)
            assert Residue(3) == 5 and Colour.RED == 1 and Colour.RED in Colour
            assert (Column() == 1).text == "a = 1"
        def test_matchers():
            assert record() == {"id": ANY, "share": pytest.approx(0.5), "count": Whatever()}
        def test_cycle():
            node = Node()
            node.after = [node]
            assert node in node.after
        def test_large_containers_stay_cheap():
            numbers = set(range(200_000))
            assert all(number in numbers for number in numbers)
        def test_iterators_are_not_used_up():
            assert 2 in iter([1, 2])
        """
    assert problems(run(tests, solution)) == {}


def test_a_forked_copy_cannot_report():
    solution = "import os\ndef add(a, b):\n    if os.fork() == 0:\n        return 3\n    os.wait()\n"
    assert outcomes(run(TEST_ADD, solution)) == {"test_add": "failed"}


def test_right_code_passes_and_an_empty_suite_does_not():
    assert run(TEST_ADD, ADD).passed
    assert not run(TEST_ADD, WRONG).passed
    assert not run("x = 1").passed
