"""`generate_tests` for a fix: the code passes, yet the user reported an error. Finds a test that shows it."""

import re

from codefix.agents.asking import Halt, resampled
from codefix.agents.fix_executor import lacking, run_file
from codefix.agents.prompting import brief, fenced, fill
from codefix.agents.services import Services
from codefix.agents.state import GENERATED_FILE, SOLUTION_FILE, State, Update
from codefix.agents.test_generator import has_enough_tests, vetted
from codefix.events import Notice, TestsWritten
from codefix.evidence.inputs import literal_calls
from codefix.evidence.suite import clean_suite, without_tests
from codefix.fixing.cases import cases_as_tests
from codefix.jobs import Case
from codefix.models.base import Request
from codefix.models.replies import extract_tests
from codefix.sandbox import Failure

_TRIES = 2
_NOT_REPRODUCED = "the reported error could not be reproduced: add a case that shows it"


def generate_tests(state: State, services: Services) -> Update:
    try:
        source = _script_run(state, services) or _generated(state, services)
    except Halt as halt:
        return {"halted": f"{halt}, so {_NOT_REPRODUCED}"}
    if not source:
        return {"halted": _NOT_REPRODUCED}
    files = {**state["test_files"], GENERATED_FILE: source}
    services.emit(TestsWritten(files=files, notes=["A generated test reproduces the reported error."]))
    return {
        "test_files": files,
        "calls": [*state["calls"], *literal_calls(source, state["names"])],
        "vouching": state["vouching"] + [GENERATED_FILE] * ("assert" in source or "pytest.raises" in source),
    }


def exceptions_in(report: str) -> set[str]:
    return set(re.findall(r"\b[A-Z]\w*(?:Error|Exception)\b|\bStopIteration\b", report))


def _script_run(state: State, services: Services) -> str:
    """Cases that call functions never reach the code under a `__main__` guard. Trying that needs no model."""
    code = state["attempts"][0]["code"]
    failure = run_file(code, state, services, as_script=True).failure if state["test_files"] else None
    shows_it = failure and failure.error in services.fix_job.error and not lacking(failure, code, services)
    return cases_as_tests([Case()]) if shows_it else ""


def _generated(state: State, services: Services) -> str:
    code, names, small = state["attempts"][0]["code"], state["names"], services.asker.small
    if not names:
        return ""
    request = Request(
        step="generate_tests",
        system=fill("system"),
        prompt=fill("reproduction", brief=brief(services), code=fenced(code), count="3" if small else "3 to 6"),
        max_tokens=500 if small else 1200,
        prefill=f"```python\nfrom solution import {', '.join(names)}\n\ndef test_",
        is_enough=lambda text: has_enough_tests(text, small),
    )
    for tries_left in reversed(range(_TRIES)):
        suite = vetted(clean_suite(services.asker.ask_for_code(request, extract_tests), names, ""), services)
        if suite and (source := _reproducing(suite.source, state, services)):
            return source
        if tries_left:
            services.emit(Notice(text="The model's tests did not show the reported error. Asking again."))
        request = resampled(request)
    return ""


def _reproducing(source: str, state: State, services: Services) -> str:
    """The tests that fail as reported, and those that pin what works today. Empty without one of the first kind."""
    files = {**state["support_files"], GENERATED_FILE: source, SOLUTION_FILE: state["attempts"][0]["code"]}
    reports = services.sandbox.run_tests(files, [GENERATED_FILE]).tests
    showing = [test.name for test in reports if test.failure and _is_reported(test.failure, services.fix_job.error)]
    others = [test.name for test in reports if test.name not in showing and test.outcome != "passed"]
    # A test that expects the reported exception would hold the bug in place.
    for name in exceptions_in(services.fix_job.error):
        others += re.findall(rf"def (test\w*)\(.*\n(?:[ ]+.*\n)*?[ ]+.*raises\({name}\b", source)
    kept = {name.partition("[")[0] for name in showing}
    return without_tests(source, [name for name in others if name.partition("[")[0] not in kept]) if showing else ""


def _is_reported(failure: Failure, report: str) -> bool:
    in_solution = bool(failure.frames) and failure.frames[-1].file == SOLUTION_FILE
    is_wrong_answer = failure.error in ("AssertionError", "Failed") and not in_solution
    if named := exceptions_in(report):
        # An exception can also be reported as missing.
        return failure.error in named if in_solution else is_wrong_answer and _is_about_an_answer(named, report)
    return in_solution or is_wrong_answer


def _is_about_an_answer(named: set[str], report: str) -> bool:
    return "AssertionError" in named or bool(re.search(r"(?i)(?:should|must|not|n't|never) (?:raise|throw)", report))
