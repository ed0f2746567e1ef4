"""`generate_tests`: gathers the given tests, and has the model write more before any code exists."""

import ast
import re

from codefix.agents.asking import Halt, resampled
from codefix.agents.packages import missing_packages, stop_if_needed
from codefix.agents.prompting import brief, fill, listed
from codefix.agents.services import Services
from codefix.agents.state import EXAMPLES_FILE, GENERATED_FILE, GIVEN_FILE, SOLUTION_FILE, State, Update
from codefix.events import Notice, TestsWritten
from codefix.evidence.examples import examples_as_tests, read_examples
from codefix.evidence.inputs import literal_calls, vary
from codefix.evidence.interface import requested_names
from codefix.evidence.names import is_test, is_test_class, names_taken_from
from codefix.evidence.scenarios import scenarios
from codefix.evidence.stub import is_broken, stub_for, vouches, vouching
from codefix.evidence.suite import Suite, clean_suite, without_tests
from codefix.evidence.syntax import parse
from codefix.models.base import Request
from codefix.models.replies import extract_tests
from codefix.sandbox.reports import SuiteRun
from codefix.text import counted

_SMALL_MODEL_ASSERTIONS = 5
_SMALL_MODEL_STORIES = 3
_SMALL_MODEL_CHARACTERS = 900


def generate_tests(state: State, services: Services) -> Update:
    files = given_test_files(services.job.task, services.job.tests)
    for package in missing_packages(services.job.tests, services.sandbox):
        stop_if_needed(package, services)
    names = _merged(requested_names(services.job.task), files)
    halted, notes = "", []
    try:
        # Given tests can carry a run alone, so they make the model's less worth waiting for.
        if suite := _usable_suite(names, services, tries=2 if files else 3):
            files[GENERATED_FILE], notes = suite.source, suite.notes
            # Asked about several functions, a model often tests only the first.
            if (left_out := untested(names, files)) and (more := _usable_suite(left_out, services, tries=1)):
                both = clean_suite(suite.source + more.source, names, services.job.task)
                files[GENERATED_FILE], notes = both.source, notes + more.notes
    except Halt as halt:
        halted = "" if files else str(halt)
    if files and GENERATED_FILE not in files:
        notes = ["The model wrote no usable test, so only the given tests are used."]
    services.emit(TestsWritten(files=files, notes=notes))
    return {**_survey(files, names, services), "halted": halted}


def accept_review(state: State, services: Services, source: str) -> Update:
    """Takes the test file back from the user. What they wrote or changed counts as given."""
    before = _tests_by_name(state["test_files"].get(GENERATED_FILE, ""))
    reviewed = [name for name, text in _tests_by_name(source).items() if before.get(name) != text]
    files = {**state["test_files"], GENERATED_FILE: source}
    notes = [f"{counted(len(reviewed), 'test')} from your review will count as given."] if reviewed else []
    services.emit(TestsWritten(files=files, notes=notes))
    return {**_survey(files, requested_names(services.job.task), services), "reviewed": reviewed, "halted": ""}


def given_test_files(task: str, own_tests: str) -> dict[str, str]:
    examples = read_examples(task)
    files = {GIVEN_FILE: own_tests, EXAMPLES_FILE: examples_as_tests(examples) if examples else ""}
    return {name: source for name, source in files.items() if source}


def untested(names: list[str], files: dict[str, str]) -> list[str]:
    return [name for name in names if not any(re.search(rf"\b{name}\b", source) for source in files.values())]


def _usable_suite(names: list[str], services: Services, tries: int) -> Suite | None:
    request = _request(names, services)
    for tries_left in reversed(range(tries)):
        source = services.asker.ask_for_code(request, extract_tests)
        unavailable = missing_packages(source, services.sandbox)
        for package in unavailable:
            if package not in names:  # `from flatten import flatten` is a guess at the solution's file name
                stop_if_needed(package, services)
        if suite := vetted(clean_suite(source, names, services.job.task, unavailable), services):
            return suite
        if tries_left:
            services.emit(Notice(text="The model's tests did not exercise the solution. Asking again."))
        request = resampled(request)
    return None


def _request(names: list[str], services: Services) -> Request:
    small = services.asker.small
    subject = listed(names) or "the code"
    template = "class_tests" if any(name[0].isupper() for name in names) else "tests"
    prompt = fill(template, brief=brief(services), count="5" if small else "6 to 10", subject=subject)
    # Begun like this, a small model has no place to paste its own solution.
    prefill = f"```python\nfrom solution import {', '.join(names)}\n\ndef test_" if names else "```python\n"
    return Request(
        step="generate_tests",
        system=fill("system"),
        prompt=prompt,
        max_tokens=700 if small else 1500,
        prefill=prefill,
        is_enough=lambda text: has_enough_tests(text, small),
    )


def has_enough_tests(text: str, small: bool) -> bool:
    """A small model goes on writing tests until it is stopped."""
    if text.count("```") == 2 and "assert" in text:
        return True
    tree = parse(text.removeprefix("```python")) if small and text.rstrip(" ").endswith("\n") else None
    assertions = sum(isinstance(node, ast.Assert) for node in ast.walk(tree)) if tree else 0
    if assertions and len(text) > _SMALL_MODEL_CHARACTERS and "assert" in text.rpartition("\ndef ")[2]:
        return True
    if re.search(r"(?m)^\s+\w+\.\w+\(", text):
        # A test that works on an object makes its point in its last lines, so it is not cut short.
        between_tests = text.endswith("\n\n") and "assert" in text.rpartition("\ndef ")[2]
        return bool(assertions) and between_tests and text.count("\ndef test") >= _SMALL_MODEL_STORIES
    return assertions >= _SMALL_MODEL_ASSERTIONS


def vetted(suite: Suite, services: Services) -> Suite | None:
    """The suite without its broken tests, provided that it collects and that it fails against a stub."""
    if not suite.source:
        return None
    run = _against_stub({GENERATED_FILE: suite.source}, suite.names, services)
    broken = [report.name for report in run.tests if is_broken(report)]
    if not any(vouches(report, suite.source) for report in run.tests if report.name not in broken):
        return None
    if not broken:
        return suite
    note = f"Dropped {counted(len(broken), 'test')} that no solution could pass."
    source = without_tests(suite.source, broken)
    return Suite(source, suite.names, [*suite.notes, note]) if source else None


def _survey(files: dict[str, str], names: list[str], services: Services) -> Update:
    """What the later steps need to know about these tests."""
    names = _merged(names, files)
    vouchers = vouching(_against_stub(files, names, services), files) if files else []
    functions = [name for name in names if not name[0].isupper()]
    calls = list(dict.fromkeys(call for source in files.values() for call in literal_calls(source, functions)))
    probes = vary(calls) + scenarios(files.values(), [name for name in names if name not in functions])
    return {"test_files": files, "names": names, "vouching": vouchers, "calls": calls, "probes": probes}


def _against_stub(files: dict[str, str], names: list[str], services: Services) -> SuiteRun:
    return services.sandbox.run_tests({**files, SOLUTION_FILE: stub_for(names)}, list(files))


def _merged(names: list[str], files: dict[str, str]) -> list[str]:
    imported = (name for source in files.values() for name in names_taken_from("solution", source))
    return list(dict.fromkeys([*names, *imported]))


def _tests_by_name(source: str) -> dict[str, str]:
    tests = {}
    for node in (parse(source) or ast.Module([], [])).body:
        if is_test(node):
            tests[node.name] = ast.dump(node)
        elif is_test_class(node):
            tests |= {f"{node.name}::{member.name}": ast.dump(member) for member in node.body if is_test(member)}
    return tests
