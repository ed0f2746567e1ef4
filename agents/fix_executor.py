"""`execute_code` for a fix. The first run is that of the user's own code, and is the baseline."""

import difflib
import re
import sys
from dataclasses import replace

from codefix.agents.packages import WELL_KNOWN, missing_package_error
from codefix.agents.services import Services
from codefix.agents.state import (
    CASES_FILE,
    GIVEN_FILE,
    SOLUTION_FILE,
    Attempt,
    State,
    Update,
    initial_state,
    with_latest,
)
from codefix.events import AttemptExecuted, AttemptWritten, TestsWritten
from codefix.evidence.checking import aliases_of
from codefix.evidence.condense import condense, lines_in, without_output
from codefix.evidence.constraints import violations
from codefix.evidence.inputs import literal_calls
from codefix.evidence.names import shape_of
from codefix.evidence.special_cases import special_cased
from codefix.evidence.stub import stub_for, vouching
from codefix.fixing import guards
from codefix.fixing.cases import LOADS_FILE, RUNS_SCRIPT, SUPPORT_FILE, cases_as_tests, support_source
from codefix.fixing.lines import read_parts
from codefix.jobs import FixJob
from codefix.models.replies import find_elision
from codefix.sandbox import Execution, Failure
from codefix.text import plain

_DRIVER = "run_solution"
_NETWORK_ERRORS = ("URLError", "gaierror", "ConnectError", "ConnectionError", "ConnectionRefusedError")


def starting_state(job: FixJob) -> State:
    code = plain(job.code)
    original = Attempt(
        number=0,
        purpose="original",
        code=code,
        shape=shape_of(code),
        lineage=0,
        saw_generated=False,
        repeat_of=None,
        error="",
        error_lines=[],
        checks=[],
        diagnosis=None,
        answers=None,
    )
    tests = {CASES_FILE: cases_as_tests(job.cases) if job.cases else "", GIVEN_FILE: job.tests}
    names = list(dict.fromkeys(part.name for part in read_parts(code) if part.name))
    sources = [job.tests, *(case.input or "" for case in job.cases)]
    return {
        **initial_state(),
        "attempts": [original],
        "names": names,
        "test_files": {name: source for name, source in tests.items() if source},
        "support_files": {SUPPORT_FILE: support_source(), **aliases_of(job.filename, job.tests)},
        "calls": [call for source in sources for call in literal_calls(source, names)],
    }


def execute_code(state: State, services: Services) -> Update:
    attempt = state["attempts"][-1].copy()
    update = _survey(state, services) if attempt["number"] == 0 else Update()
    printed = ""
    if attempt["repeat_of"] is None:
        attempt["error"] = objection(attempt["code"], state, services)
        if not attempt["error"]:
            execution = run_file(attempt["code"], state, services, as_script=not state["test_files"])
            services.save_log(attempt["number"], execution.log)
            printed = services.redact(execution.printed)
            if failure := execution.failure:
                _stop_if_package_is_missing(failure, state["attempts"][0]["code"], services)
                attempt["error"] = services.redact(condense(failure, printed))
                attempt["error_lines"] = lines_in(SOLUTION_FILE, failure)
                update["halted"] = services.redact(lacking(failure, state["attempts"][0]["code"], services))
        services.save_log(attempt["number"], without_output(attempt["error"]))
    services.emit(AttemptExecuted(attempt=attempt["number"], printed=printed, error=attempt["error"]))
    return {**update, **with_latest(state, attempt)}


def run_file(code: str, state: State, services: Services, *, as_script: bool) -> Execution:
    driver = {f"{_DRIVER}.py": RUNS_SCRIPT if as_script else LOADS_FILE}
    execution = services.sandbox.execute({**state["support_files"], **driver, SOLUTION_FILE: code}, _DRIVER)
    if failure := execution.failure:
        frames = tuple(frame for frame in failure.frames if frame.file not in (*driver, SUPPORT_FILE))
        return replace(execution, failure=replace(failure, frames=frames))
    return execution


def lacking(failure: Failure, original: str, services: Services) -> str:
    """What the user's code needs from outside the sandbox. A model could only remove that need, which is no fix."""
    job = services.fix_job
    hangs_at_input = failure.error in ("Timeout", "Crash") and "input(" in original
    if (failure.error == "NeedsInput" or hangs_at_input) and re.search("input|stdin", original):
        return "the code reads its input, so sample input is needed: add a case with stdin and the expected stdout"
    if failure.error in job.error:
        return ""
    last_line = failure.frames[-1].source if failure.frames else ""
    if "argv" in last_line if failure.error != "SystemExit" else re.search("argv|argparse|click|typer", original):
        return "the code needs command-line arguments: add a case that calls one of its functions"
    if failure.error == "FileNotFoundError" and not job.attachments:
        return f"the code needs a file ({failure.message}): add it with --attach"
    if failure.error in _NETWORK_ERRORS or "Network is unreachable" in failure.message:
        return "the code needs the network, which the sandbox lacks: add a case that calls a function without it"
    return ""


def _survey(state: State, services: Services) -> Update:
    files = state["test_files"]
    if files:
        services.emit(TestsWritten(files=files))
    services.emit(AttemptWritten(attempt=0, purpose="original", code=state["attempts"][0]["code"]))
    answered = any(case.expected is not None or case.stdout for case in services.fix_job.cases)
    if answered or GIVEN_FILE not in files:
        return {"vouching": [CASES_FILE] * answered}
    stubbed = {**state["support_files"], **files, SOLUTION_FILE: stub_for(state["names"])}
    return {"vouching": vouching(services.sandbox.run_tests(stubbed, [GIVEN_FILE]), files)}


def objection(code: str, state: State, services: Services) -> str:
    job, original = services.fix_job, state["attempts"][0]["code"]
    if broken := violations(code, job.constraints):
        return f"The code breaks a rule: {' '.join(broken[:3])}"
    if code == original:
        return ""
    if (elision := find_elision(code)) and elision != find_elision(original):
        return f"The code is incomplete: it says {elision.strip()!r} in place of code. The whole file is needed."
    if unfit := next((letter for letter in code if not letter.encode(job.encoding, "ignore")), None):
        return f"The fix holds {unfit!r}, which the file's encoding ({job.encoding}) cannot. Write it as an escape."
    by_rote = special_cased(code, state["calls"], original)
    if by_rote and not special_cased(original, state["calls"], original):
        return by_rote
    return guards.objection(original, code, has_answers=bool(state["vouching"]))


def _stop_if_package_is_missing(failure: Failure, original: str, services: Services) -> None:
    """A misspelt import is a bug like any other."""
    package = failure.missing_module
    if not package or not re.search(rf"\b(?:import|from)\b.*\b{re.escape(package)}\b", original):
        return
    known = {*sys.stdlib_module_names, *services.sandbox.describe().libraries} - {package}
    if package in WELL_KNOWN or not difflib.get_close_matches(package, known, cutoff=0.82):
        raise missing_package_error(package, services.sandbox, may_be_own=True)
