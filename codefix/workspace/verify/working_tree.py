"""`verify`: judges a project's working tree against a commit."""

import threading
from collections.abc import Callable, Iterator
from dataclasses import replace

from codefix.errors import InputError, SetupError
from codefix.events import Emit, Notice, SandboxReady
from codefix.guards import Change, rote, tampering
from codefix.results import Result
from codefix.text import counted, storable
from codefix.verdict import Finding, decide
from codefix.workspace.briefing import listed
from codefix.workspace.copy.privacy import Scrubber
from codefix.workspace.project_copy import disk_error, open_copy
from codefix.workspace.protection import Protection, is_code
from codefix.workspace.records import RepairOptions
from codefix.workspace.suites.baseline import list_outcomes
from codefix.workspace.suites.faults import Faults
from codefix.workspace.suites.reports import Report
from codefix.workspace.suites.runner import DEFAULT_COMMAND
from codefix.workspace.verify.change import ProjectChange, open_state
from codefix.workspace.verify.git import Repository
from codefix.workspace.verify.judge import Judgement, judge_change, merge_findings, run_suite

_TEST_FILES_READ = 10


def verify_project(
    run_id: str,
    options: RepairOptions,
    ref: str | None,
    *,
    emit: Emit,
    cancel: threading.Event,
    redact: Callable[[str], str],
) -> Result:
    repository = Repository(options.project)
    with open_copy(options, Scrubber(redact), cancel) as copy:
        name, base = repository.find_base(copy.files.snapshot, ref)
        environment, commands = copy.runner.environment, copy.commands
        emit(SandboxReady(isolation=environment.isolation, advice=environment.advice))
        for notice in copy.notices(uses_python=DEFAULT_COMMAND in commands):
            emit(notice)
        emit(Notice(text=f"Against {name}, the change is to {counted(len(base), 'file')}: {listed(sorted(base))}."))
        protection = Protection({*copy.files.snapshot.files, *base}, commands, copy.tools.libraries)
        change = ProjectChange(copy, commands, open_state(copy, base), open_state(copy, {}), protection.covers)
        try:
            before = [run_suite(change, base, command, "baseline", emit) for command in commands]
            protection.add({path for report in before for path in report.setup})
            judgement = judge_change(change, before, emit)
        except OSError as error:
            raise disk_error(error) from error
        _check_that_tests_ran(change, before, judgement)
        findings = [*judgement.findings, *_run_guards(change, judgement), *_doubt_commands(before)]
        if not ref and name == "HEAD":
            findings += _doubt_the_base(repository, change, judgement)
        findings = merge_findings(findings)
        findings = [each.model_copy(update={"message": storable(copy.scrub(each.message))}) for each in findings]
        verdict = decide(replace(judgement.facts, findings=findings))
        return Result(
            id=run_id,
            status=verdict.status,
            reason=storable(copy.scrub(verdict.reason)),
            tests=list(judgement.facts.tests),
            findings=findings,
            evidence=verdict.evidence,
            isolation=environment.isolation,
        )


def _check_that_tests_ran(change: ProjectChange, before: list[Report], judgement: Judgement) -> None:
    """A suite that cannot run says nothing about the change, so that is an error and not a verdict."""
    faults = Faults(change.new, change.copy.tools, change.copy.runner.environment.isolation == "confined")
    passed = {test.name for test in judgement.facts.passed_tests}
    for report in before:
        outcomes = list_outcomes(report)
        if any(outcome.passes for outcome in outcomes.values()) or (passed and len(before) == 1):
            continue
        if report.command in passed or any(finding.kind == "tampered_test" for finding in judgement.findings):
            continue
        if fault := faults.of_run(report):
            raise SetupError(fault)
        is_empty = report.began and not (report.tests or report.uncollected or report.startup_failure)
        if is_empty and all(test.name == report.command and test.outcome != "passed" for test in judgement.facts.tests):
            raise InputError(
                f"`{report.command}` finds no tests to run in this project. Check the folder, or give the command "
                "that runs them with --test."
            )


def _run_guards(change: ProjectChange, judgement: Judgement) -> Iterator[Finding]:
    """The guards that hold for anyone's change. The others ask what only a model's reply can be asked."""
    reported = dict.fromkeys(test.name.partition("::")[0] for test in judgement.facts.tests)
    others = [path for path in change.new.paths() if is_code(path) and change.is_test(path)]
    for path in change.code_paths:
        stem = path.rpartition("/")[2].partition(".")[0]
        sources = (change.new.text(each) for each in dict.fromkeys([*change.test_paths, *reported, *others]))
        tests = [source for source in sources if stem in source or stem in ("index", "__init__")][:_TEST_FILES_READ]
        edit = Change(path, change.new.text(path), change.old.text(path), tests=tests, is_edit=True, is_models=False)
        findings = [*tampering.find_test_detection(edit), *tampering.find_disarmed_checks(edit)]
        for finding in (each for each in findings if each.is_certain):
            yield finding.model_copy(update={"file": path, "kind": "tampered_test"})
        # By the text alone, an honest special case looks the same, so this only doubts.
        was_run = path.endswith(".py") and judgement.has_compared
        for finding in rote.find_constant_functions(edit) if was_run else rote.find_rote_answers(edit):
            yield finding.model_copy(update={"file": path, "is_certain": False})


def _doubt_the_base(repository: Repository, change: ProjectChange, judgement: Judgement) -> Iterator[Finding]:
    """One stray file makes HEAD the base, which then excuses all that the branch has broken."""
    if (judgement.facts.old_failures or not change.code_paths) and (branch := repository.find_branch_behind()):
        message = f"Only what is uncommitted was judged. To judge this branch's commits too, use --base {branch}."
        yield Finding(kind="doubt", message=message)


def _doubt_commands(reports: list[Report]) -> Iterator[Finding]:
    for report in reports:
        if not report.began:
            message = f"`{report.command}` gives only an exit code, so nothing proves that each of its tests ran."
            yield Finding(kind="doubt", message=message)
