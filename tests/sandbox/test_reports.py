import json
from dataclasses import asdict

import pytest

from codefix.errors import InputError
from codefix.sandbox import Answer, Sandbox
from tests.sandbox.support import ADD, TEST_ADD, execute, outcomes, problems, run


def test_a_failure_has_the_values_the_frames_and_the_prints():
    suite = run(
        """
        from solution import divide
        def test_value():
            print("first")
            assert divide(6, 3) == 3
        def test_error():
            print("second")
            divide(1, 0)
        """,
        "def divide(a, b):\n    return a // b\n",
    )
    value, error = suite.tests
    assert value.failure.message.splitlines() == ["assert 2 == 3", " +  where 2 = divide(6, 3)"]
    assert (value.printed, error.printed, suite.log) == ("first\n", "second\n", "first\nsecond\n")
    assert error.failure.error == "ZeroDivisionError"
    assert [(frame.file, frame.line) for frame in error.failure.frames] == [("test_solution.py", 8), ("solution.py", 2)]
    assert (error.failure.frames[1].source, error.failure.frames[1].values) == ("return a // b", {"a": "1", "b": "0"})


def test_fingerprints_agree_only_on_the_same_wrong_value():
    def fingerprint(body):
        tests = "from solution import f\ndef test_f():\n    assert f() == []\n"
        return run(tests, f"def f():\n    return {body}\n").tests[0].failure.fingerprint

    assert fingerprint("list(range(5000))") == fingerprint("[n for n in range(5000)]") != ""
    assert fingerprint("list(range(5000))") != fingerprint("[n + (n == 2500) for n in range(5000)]")
    assert fingerprint("[][0]") == fingerprint("''[3]") != fingerprint("1 / 0")


def test_pytest_features_work():
    suite = run(
        """
        import asyncio, logging, math, unittest, warnings
        from unittest import mock
        import pytest
        from solution import add
        events = []
        @pytest.fixture(scope="module")
        def shared():
            events.append("up")
            yield events
        @pytest.fixture
        def test_data():
            yield 1
            events.append("down")
        def test_fixture(shared, test_data):
            assert add(test_data, 1) == 2
        def test_scopes(shared):
            assert shared == ["up", "down"]
        @pytest.mark.parametrize("a, b", [(1, 2), (2, 3)])
        def test_each(a, b):
            assert add(a, 1) == b
        class TestGroup:
            def setup_method(self):
                self.start = 0.1
            def test_approx(self):
                assert add(self.start, 0.2) == pytest.approx(0.3)
            def test_raises(self):
                with pytest.raises(TypeError, match="unsupported"):
                    add(1, None)
        class Cases(unittest.TestCase):
            @classmethod
            def setUpClass(cls):
                cls.three = 3
            def test_equal(self):
                for number in (1, 2):
                    with self.subTest(number):
                        self.assertEqual(add(number, 3 - number), self.three)
        class Waits(unittest.IsolatedAsyncioTestCase):
            async def test_waits(self):
                self.assertEqual(await asyncio.sleep(0, 1), 1)
        def test_built_in_fixtures(tmp_path, capsys, caplog, monkeypatch):
            (tmp_path / "a").write_text("a")
            monkeypatch.setattr("builtins.input", lambda: "4")
            monkeypatch.setattr(math, "pi", 3)
            print(input())
            logging.warning("careful")
            assert (capsys.readouterr().out, caplog.messages) == ("4\\n", ["careful"])
        def test_descriptors(capfd):
            print("x")
            assert capfd.readouterr().out == "x\\n"
        def test_warns():
            with pytest.warns(UserWarning), mock.patch("os.write"):
                warnings.warn("old")
        async def test_async():
            assert await asyncio.sleep(0, add(1, 2)) == 3
        def test_operands_are_evaluated_once():
            numbers = iter(range(9))
            assert 0 == next(numbers) < (second := next(numbers)) < next(numbers) == second + 1
        """
    )
    assert problems(suite) == {}
    assert len(suite.tests) == 13
    assert {"test_each[1-2]", "TestGroup::test_approx", "Cases::test_equal"} <= outcomes(suite).keys()


def test_failures_outside_a_test_body_count():
    suite = run(
        """
        import unittest, pytest
        @pytest.fixture
        def bad_start():
            raise KeyError
        @pytest.fixture
        def bad_end():
            yield
            raise OSError
        def test_start(bad_start): pass
        def test_end(bad_end): pass
        def test_unknown(nothing): pass
        @pytest.mark.filterwarnings("error")
        def test_warning():
            __import__("warnings").warn("old")
        def test_part(subtests):
            with subtests.test():
                assert 1 == 2
        class Cases(unittest.TestCase):
            def test_sub(self):
                with self.subTest():
                    self.assertEqual(1, 2)
            def test_plain(self):
                self.assertEqual(1, 2)
        """
    )
    assert set(outcomes(suite).values()) == {"failed"}
    errors = [failure.error for failure in problems(suite).values()]
    assert errors == ["KeyError", "OSError", "FixtureLookupError", "UserWarning", *["AssertionError"] * 3]
    assert "fixture 'nothing' not found" in problems(suite)["test_unknown"].message


def test_a_given_conftest_and_packages_are_used():
    files = {
        "conftest.py": "import pytest\n@pytest.fixture\ndef two():\n    return 2\n",
        "shapes/__init__.py": "from .sums import add",
        "shapes/sums.py": ADD,
        "random.py": "ours = True",
        "tests/test_a.py": "import random, shapes\ndef test_a(two):\n    assert shapes.add(two, random.ours) == 3\n",
    }
    assert problems(Sandbox().run_tests(files, ["tests/test_a.py"])) == {}


def test_one_broken_file_does_not_stop_the_others():
    files = {
        "solution.py": ADD,
        "test_syntax.py": "def test_a(:\n",
        "test_crash.py": "import os\nos._exit(0)\n",
        "test_good.py": TEST_ADD,
        "test_missing.py": "import no_such_package.part\n",
    }
    suite = Sandbox().run_tests(files, list(files)[1:])
    assert outcomes(suite) == {"test_add": "passed"}
    assert [failure.error for failure in suite.broken_files.values()] == ["SyntaxError", "Crash", "ModuleNotFoundError"]
    assert suite.broken_files["test_missing.py"].missing_module == "no_such_package"
    assert not suite.passed


def test_only_fail_fast_and_trace():
    solution = "def sign(n):\n    if n < 0:\n        return -1\n    return 1\n"
    tests = "from solution import sign\n" + "".join(
        f"def test_{n}():\n    assert sign({n}) == {n}\n" for n in (1, 2, 3)
    )
    assert outcomes(run(tests, solution, fail_fast=True)) == {"test_1": "passed", "test_2": "failed"}
    chosen = run(tests, solution, only=[("test_solution.py", "test_1"), ("test_solution.py", "test_9")])
    assert outcomes(chosen) == {"test_1": "passed", "test_9": "failed"}
    assert run(tests, solution, trace="solution.py").lines_run == {1, 2, 4}


def test_a_sandbox_reuses_compiled_tests_only_while_their_text_is_the_same():
    sandbox = Sandbox()
    first, again = (run(TEST_ADD, ADD.replace("+", "-"), sandbox) for _ in range(2))
    assert first == again and "where -1 = add(1, 2)" in again.tests[0].failure.message
    assert run(TEST_ADD, ADD, sandbox).passed
    assert not run(TEST_ADD.replace("3", "4"), ADD, sandbox).passed


def test_execute_imports_the_module():
    result = execute("print('é')\nif __name__ == '__main__':\n    raise ValueError")
    assert (result.failure, result.printed) == (None, "é\n")
    failure = execute("x = 1\ndef f(:\n").failure
    assert (failure.error, failure.frames[0].line, failure.frames[0].source) == ("SyntaxError", 2, "def f(:")
    assert len(execute("def f(): f()\nf()").failure.frames) == 10


def test_an_old_coding_line_does_not_garble_the_text():
    source = (
        "#!/bin/python\n# -*- coding: latin-1 -*-\nimport tokenize\nprint('é', 'é' in tokenize.open(__file__).read())"
    )
    assert execute(source).printed == "é True\n"


def test_bytes_that_are_not_text_give_an_ordinary_report():
    suite = run("import os\ndef test_bytes():\n    os.write(1, b'\\xff\\xfe\\x00')\n    raise ValueError('\\udcff')\n")
    assert (suite.tests[0].printed, suite.tests[0].failure.message) == ("\ufffd" * 3, "\\udcff")
    json.dumps(asdict(suite.tests[0]), ensure_ascii=False).encode()


def test_evaluate():
    cases = {
        "add(1, 2)": Answer("value", "3"),
        "{'b': {'y', 'x'}, 'a': (1,)}": Answer("value", "{'a': (1,), 'b': {'x', 'y'}}"),
        "(add(n, 1) for n in range(2))": Answer("value", "[1, 2]"),
        "object()": Answer("value", "<object object>"),
        "(add := None)": Answer("value", "None"),
        "add(1, '')": Answer("raised", "TypeError"),
        "__import__('os')._exit(0)": Answer("raised", "Crash"),
        "add(": Answer("raised", "SyntaxError"),
        "add(2, 2)": Answer("value", "4"),
    }
    assert Sandbox().evaluate({"solution.py": ADD}, list(cases), timeout=30) == list(cases.values())
    assert Sandbox().evaluate({"solution.py": "1 / 0"}, ["1", "2"]) == [Answer("raised", "ZeroDivisionError")] * 2


@pytest.mark.parametrize("name", ["../up.py", "/top.py", "", "a//b.py", "a\\b.py", "C:x.py", "x" * 300])
def test_a_name_cannot_leave_the_folder(name):
    with pytest.raises(InputError, match="relative name"):
        Sandbox().execute({name: ""})
    with pytest.raises(InputError, match="relative name"):
        Sandbox(attachments={name: b""})


@pytest.mark.parametrize("timeout", [0, -1, float("nan"), float("inf")])
def test_a_timeout_must_be_usable(timeout):
    with pytest.raises(InputError, match="timeout"):
        Sandbox(timeout=timeout)
