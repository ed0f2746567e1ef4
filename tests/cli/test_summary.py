"""What the terminal says of a result, and in which order."""

import os
import pty
import subprocess
from pathlib import Path

import pytest

import codefix
from codefix.cli.main import run
from codefix.cli.summary import summarise
from codefix.results import Evidence, Finding, Result, TestResult
from tests.scripts import COMMAND, RIGHT, TASK, TESTS, block, passes_plain_pytest

CODE = "def add(a, b):\n    return a + b\n"
OWN_TESTS = "from solution import add\n\ndef test_add():\n    assert add(1, 2) == 3\n"


def on_a_screen(*arguments):
    screen, terminal = pty.openpty()
    with subprocess.Popen([*COMMAND, *arguments], stdout=terminal, stderr=terminal), open(screen, "rb", 0) as shown:
        os.close(terminal)
        text = b""
        try:
            while piece := shown.read(4096):
                text += piece
        except OSError:  # Linux's way to say that the other end has closed
            pass
    return text.decode()


@pytest.mark.slow
def test_the_verdict_is_last_on_a_screen_and_check_does_not_print_the_file_back(serve):
    serve([TESTS], [RIGHT])
    Path("adder.py").write_text(CODE)
    Path("tests.py").write_text(OWN_TESTS)
    written, checked = on_a_screen("write", TASK, "--quick"), on_a_screen("check", "adder.py", "--tests", "tests.py")
    assert "def add" in written and "def add" not in checked
    for shown in (written, checked):
        assert "PASSED" in shown.strip().splitlines()[-1] and "were wrong" in shown


def test_many_findings_fit_one_screen_and_begin_with_what_to_do():
    weak = [
        Finding(kind="untested_change", file="a.py", line=line, message="No test runs it. " * 40) for line in range(40)
    ]
    broken = Finding(kind="broken_test", file="test_a.py", line=3, message="test_a fails.", is_certain=True)
    tests = [TestResult(name=f"test_{n}", origin="given", outcome="failed", detail="a\n" * 50) for n in range(30)]
    evidence = Evidence(strength="weak", coverage=0.5, mutants=9, weaknesses=[finding.message for finding in weak])
    for result, advice in (
        (Result(id="a", status="failed", reason="It breaks.", findings=[*weak, broken], tests=tests), "Next: Mend"),
        (Result(id="a", status="passed", reason="Weak.", findings=weak, tests=tests, evidence=evidence), "Next: Add"),
    ):
        lines = [line for text, _ in summarise(result, None) for line in text.splitlines()]
        assert lines[0].startswith(advice) and lines[-1].startswith(result.status.upper())
        assert sum(len(line) // 80 + 1 for line in lines) <= 24


def test_a_weak_pass_exits_with_1_and_is_not_applied_when_strong_is_required(serve, capsys):
    serve([], [RIGHT])
    Path("adder.py").write_text(broken := CODE.replace("+", "-"))
    Path("tests.py").write_text(OWN_TESTS)
    fix = ["fix", "adder.py", "--tests", "tests.py", "--quick", "--apply"]
    assert (run([*fix, "--require", "strong"]), Path("adder.py").read_text()) == (1, broken)
    assert "--require asks for strong" in capsys.readouterr().err.splitlines()[-1]
    assert (run(fix), Path("adder.py").read_text()) == (0, CODE)
    check = ["check", "adder.py", "--tests", "tests.py", "--require"]
    assert [run([*check, "strong"]), run([*check, "strong", "--quick"]), run([*check, "weak"])] == [0, 1, 2]


def test_printed_lines_cannot_steer_a_terminal_through_a_pipe(serve, capfd):
    serve([TESTS], [block(f"print('found ' + chr(27) + '[2J' + chr(0x202E) + chr(0x9B))\n{CODE}")])
    result = codefix.write(TASK, quick=True)
    for flags, spelled in (([], r"\x1b[2J\u202e\x9b"), (["--json"], r"\u001b[2J\u202e\u009b")):
        assert run(["show", result.id, "--grep", "found", *flags]) == 0
        assert spelled in (printed := capfd.readouterr().out) and printed.isascii() and "\x1b" not in printed


@pytest.mark.slow
def test_a_named_module_passes_plain_pytest_under_its_name(serve):
    serve([TESTS], [RIGHT])
    first = codefix.write(TASK, name="adder.py", tests=OWN_TESTS.replace("solution", "adder"), quick=True, out="named")
    assert next(iter(first.files)) == "adder.py" and "solution.py" not in first.files and passes_plain_pytest("named")
    codefix.refine(first.id, cases=[{"input": "add(4, 4)", "expected": "8"}])
    codefix.refine(first.id, cases=[{"input": "add(4, 4)", "expected": "9"}])
    assert "8" in Path("named/test_cases.py").read_text()
    assert Path("named/adder.py").read_text() == CODE and passes_plain_pytest("named")
    for name in ("json", "my-adder", "../adder", "test_it", "case_support"):
        with pytest.raises(codefix.InputError, match="cannot be named"):
            codefix.write(TASK, name=name)
