"""The verdict on anyone's code and tests, with no model."""

import ast
import keyword
import re
import sys
from dataclasses import dataclass, field, replace
from pathlib import PurePath

from codefix.evidence.condense import condense, detail_of, headline
from codefix.evidence.constraints import violations
from codefix.evidence.inputs import literal_calls
from codefix.evidence.names import Definition, names_bound
from codefix.evidence.set_aside import reason_set_aside
from codefix.evidence.special_cases import special_cased
from codefix.evidence.strength import Subject, measure
from codefix.evidence.stub import stub_for, vouching
from codefix.evidence.syntax import parse
from codefix.results import Evidence, Status, TestResult
from codefix.sandbox import Sandbox
from codefix.sandbox.reports import SuiteRun, TestReport
from codefix.text import counted

TESTS_FILE = "test_solution.py"
# The two names are one module, so that a test may use either.
_ALIAS = "import sys\n\nimport {module}\n\nsys.modules[__name__] = {module}\n"


@dataclass(frozen=True)
class Verdict:
    status: Status
    reason: str
    tests: list[TestResult]
    evidence: Evidence | None = None
    missing_package: str | None = None
    #: A folder that plain pytest can run.
    files: dict[str, str] = field(default_factory=dict)


def check_code(code: str, tests: str, module: str, sandbox: Sandbox, *, constraints: list[str], quick: bool) -> Verdict:
    module = _as_imported(module, tests)
    file, files = _placed(module)
    files |= {"solution.py": _ALIAS.format(module=module), file: code, TESTS_FILE: tests}
    return replace(_verdict(files, file, sandbox, constraints, quick), files=files)


def module_name(filename: str) -> str:
    """A name that cannot be imported, or that would hide another module, leaves only `solution`."""
    stem = PurePath(filename).stem
    taken = stem in sys.stdlib_module_names or stem in ("pytest", "conftest", "test_solution") or stem.startswith("__")
    return stem if stem.isidentifier() and not keyword.iskeyword(stem) and not taken else "solution"


def aliases_of(filename: str, tests: str) -> dict[str, str]:
    """The files that let these tests import `solution.py` by the user's name for it."""
    module = module_name(filename)
    if module == "solution" or not re.search(rf"\b{module}\b", tests):
        return {}
    file, packages = _placed(_as_imported(module, tests))
    return {**packages, file: _ALIAS.format(module="solution")}


def _placed(module: str) -> tuple[str, dict[str, str]]:
    """The module's file, and those that make the packages around it."""
    parts = module.split(".")
    return f"{'/'.join(parts)}.py", {f"{'/'.join(parts[:depth])}/__init__.py": "" for depth in range(1, len(parts))}


def _as_imported(module: str, tests: str) -> str:
    """`shop.cart` for cart.py, when the tests import it from a package."""
    pattern = rf"(?m)^\s*(?:(?:from|import) ([\w.]+)\.{module}\b(?!\.)|from ([\w.]+) import {module}\s*$)"
    for match in re.finditer(pattern, tests) if module != "solution" else ():
        package = match[1] or match[2]
        if package.partition(".")[0] not in {*sys.stdlib_module_names, "", "solution", module}:
            return f"{package}.{module}"
    return module


def _verdict(files: dict[str, str], file: str, sandbox: Sandbox, constraints: list[str], quick: bool) -> Verdict:
    code, tests = files[file], files[TESTS_FILE]
    whole_run = sandbox.run_tests(files, [TESTS_FILE])
    results = list(map(_result, whole_run.tests))
    run = replace(whole_run, tests=tuple(test for test in whole_run.tests if not reason_set_aside(test)))
    if not run.passed:
        return _not_passed(run, results)

    tree = parse(code)
    functions = [node.name for node in tree.body if isinstance(node, Definition)] if tree else []
    stubbed = sandbox.run_tests({**files, file: stub_for(names_bound(tree) if tree else ())}, [TESTS_FILE])
    if not vouching(stubbed, files):
        reason = (
            "The tests prove nothing, since they do not notice when the code only returns None: "
            "import the code in them, and assert its results."
        )
        return Verdict("failed", reason, results)
    if broken := violations(code, constraints):
        return Verdict("failed", f"The tests pass, but the code breaks a rule: {broken[0]}", results)
    # With no task to go by, only the code's names, its words and the tests' inputs tell a table from a cheat.
    calls, names = literal_calls(tests, functions), " ".join(names_bound(tree or ast.Pass())).replace("_", " ")
    if (
        not _has_words(tree)
        and not _counts_through(calls)
        and (cheat := special_cased(code, calls, names, wholly=True))
    ):
        return Verdict("failed", f"The tests pass, but prove nothing: {cheat}", results)
    doubt = special_cased(code, calls, names)
    doubts = [f"{doubt} That is fine only if a table is what was wanted."] if doubt else []
    only = [(test.file, test.name) for test in run.tests] if run != whole_run else None
    evidence = measure(Subject(file, files, [TESTS_FILE], only), sandbox, quick=quick, weaknesses=doubts)
    aside = f", with {len(results) - len(run.tests)} set aside as wrong" if only else ""
    reason = f"Passed {counted(len(run.tests), 'test')}{aside}, on {evidence.strength} evidence."
    return Verdict("passed", reason, results, evidence.model_copy(update={"constraints": constraints}))


def _result(report: TestReport) -> TestResult:
    if reason := reason_set_aside(report):
        return TestResult(name=report.name, origin="generated", outcome="set_aside", detail=reason)
    return TestResult(name=report.name, origin="given", outcome=report.outcome, detail=detail_of(report))


def _counts_through(calls: list[str]) -> bool:
    """Whether the inputs are whole numbers without a gap, as when each of a few levels is tested."""
    numbers = {int(match[1]) if (match := re.fullmatch(r"\w+\((\d{1,9})\)", call)) else -9 for call in calls}
    return len(numbers) > 1 and max(numbers) - min(numbers) + 1 == len(numbers)


def _has_words(tree: ast.Module | None) -> bool:
    nodes = list(ast.walk(tree or ast.Pass()))
    docstrings = [node.value for node in nodes if isinstance(node, ast.Expr)]
    texts = (node.value for node in nodes if isinstance(node, ast.Constant) and node not in docstrings)
    return any(isinstance(text, str) and re.search("[a-z]{2}", text) for text in texts)


def _not_passed(run: SuiteRun, results: list[TestResult]) -> Verdict:
    failures = [*run.broken_files.values(), *(test.failure for test in run.tests if test.failure)]
    missing = next((failure.missing_module for failure in failures if failure.missing_module), None)
    if run.broken_files:
        detail = condense(failures[0], run.printed)
        row = TestResult(name=TESTS_FILE, origin="given", outcome="failed", detail=detail)
        return Verdict("failed", f"The tests could not be loaded: {headline(detail)}", results or [row], None, missing)
    if not run.tests:
        reason = "The test file holds no test: check that it is the right file, and that each test is named test_*."
        return Verdict("failed", reason, results)
    passed = sum(result.outcome == "passed" for result in results)
    first = next(result for result in results if result.outcome not in ("passed", "set_aside"))
    fate = {"timeout": "timed out", "skipped": "was skipped, so it shows nothing"}.get(first.outcome, "failed")
    reason = f"Passed {passed} of {counted(len(results), 'test')}; {first.name} {fate}."
    return Verdict("partial" if passed else "failed", reason, results, None, missing)
