"""Judges a change between two states of a project's copy. It gives facts and findings; the verdict is not made here."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from codefix.events import Emit, SuitePurpose, SuiteRan, SuiteStarted
from codefix.evidence.measure import summarize
from codefix.evidence.mutants import Mutant
from codefix.guards.special_cases import NewConstants, Sample, find_new_constants, judge_special_case
from codefix.languages.python.mutants import make_mutants
from codefix.next_steps import rank_findings
from codefix.text import shorten
from codefix.verdict import Baseline, Facts, Finding, Measurement
from codefix.workspace.briefing import listed
from codefix.workspace.copy.files import Edits
from codefix.workspace.suites.baseline import list_outcomes
from codefix.workspace.suites.reports import Report
from codefix.workspace.suites.runner import RunOptions
from codefix.workspace.suites.suites import as_result
from codefix.workspace.verify.change import ProjectChange
from codefix.workspace.verify.experiments import Observations, Version, run_experiments
from codefix.workspace.verify.lines import ChangedFile, Revert
from codefix.workspace.verify.outcomes import SuiteComparison, compare_suite

_FEWEST_MUTANTS, _MUTANTS_PER_FILE, _MUTANTS_IN_ALL = 2, 16, 96
_FAILURES_IN_AN_EVENT = 10


@dataclass(frozen=True)
class Judgement:
    findings: list[Finding]
    #: By changed code file. Only Python under pytest can be traced: any other file gets an empty measurement.
    measurements: dict[str, Measurement]
    facts: Facts
    #: Whether a call was seen to answer otherwise than at the base. If none was, rote could not have been noticed.
    has_compared: bool


def judge_change(change: ProjectChange, before: Sequence[Report], emit: Emit = lambda event: None) -> Judgement:
    """`before` has the runs of the base, one for each command."""
    python = [path for path in change.code_paths if path.endswith(".py") and change.new.exists(path)]
    files = [ChangedFile(path, change.old.text(path), change.new.text(path)) for path in python]
    files = [file for file in files if not file.is_same_code]
    traced = RunOptions(trace=tuple(file.path for file in files))
    suites = [
        compare_suite(change, report, run_suite(change, change.new.edits, report.command, "verification", emit, traced))
        for report in before
    ]
    findings = [finding for suite in suites for finding in suite.findings]
    measurements = {path: Measurement() for path in change.code_paths if path not in python and change.new.exists(path)}
    seen = Observations()
    if not any(finding.is_certain for finding in findings):
        measured, found = _examine_code(
            change, suites, files, seen, has_other_code=len(python) < len(change.code_paths)
        )
        measurements, findings = measurements | measured, findings + found
    findings = merge_findings(findings)
    facts = _gather_facts(change, before, suites, findings, measurements)
    return Judgement(findings, measurements, facts, any(samples[0].has_moved for samples in seen.asked))


def merge_findings(findings: Iterable[Finding]) -> list[Finding]:
    """The gravest first. Several experiments may come upon the same special case, which is then told once."""
    merged: dict[object, Finding] = {}
    for finding in rank_findings(findings):
        merged.setdefault(finding.file if finding.kind in ("rote", "special_case") else finding, finding)
    return list(merged.values())


def run_suite(
    change: ProjectChange,
    state: Edits,
    command: str,
    purpose: SuitePurpose,
    emit: Emit,
    options: RunOptions | None = None,
) -> Report:
    emit(SuiteStarted(command=command, purpose=purpose))
    report = change.run(state, command, None, options or RunOptions())
    outcomes = list_outcomes(report)
    failures = [as_result(name, outcome) for name, outcome in outcomes.items() if outcome.fails]
    passed = sum(outcome.passes for outcome in outcomes.values())
    emit(
        SuiteRan(
            command=command,
            purpose=purpose,
            passed=passed,
            failed=len(failures),
            skipped=len(outcomes) - passed - len(failures),
            failures=failures[:_FAILURES_IN_AN_EVENT],
            seconds=report.run.seconds,
        )
    )
    return report


def _examine_code(
    change: ProjectChange,
    suites: list[SuiteComparison],
    files: list[ChangedFile],
    seen: Observations,
    *,
    has_other_code: bool,
) -> tuple[dict[str, Measurement], list[Finding]]:
    traced = [suite for suite in suites if suite.report.is_pytest and suite.report.finished and files]
    constants = {file.path: find_new_constants(file.old, file.new) for file in files}
    versions = [Version(file, edit) for file in files if traced for edit in _make_edits(file, len(files))]
    for suite in traced:
        run_experiments(change, suite, files, versions, constants, seen)
    measurements = {file.path: _measure(file, traced, versions, seen) if traced else Measurement() for file in files}
    findings = [*_find_special_cases(seen, constants), *_find_side_effects(seen, files)]
    findings += [finding for path, measured in measurements.items() for finding in _find_untested(path, measured)]
    if (files or has_other_code) and not any(suite.mended for suite in suites):
        findings += _find_unproven(change, files, seen, is_measured=not has_other_code and not findings)
    # A file in which only an import changed has nothing to break, and does not weaken the evidence of the others.
    is_moot = {path for path, each in measurements.items() if each.coverage == 1 and not each.mutants and not each.gap}
    if len(is_moot) < len(measurements):
        measurements = {path: each for path, each in measurements.items() if path not in is_moot}
    return measurements, findings


def _make_edits(file: ChangedFile, files: int) -> list[Mutant | Revert]:
    """In a change to many files, each gets fewer."""
    mutants = max(_FEWEST_MUTANTS, min(_MUTANTS_PER_FILE, _MUTANTS_IN_ALL // files))
    return [*make_mutants(file.new, mutants, file.lines), *file.make_reverts(mutants // 2)]


def _measure(
    file: ChangedFile, suites: list[SuiteComparison], versions: list[Version], seen: Observations
) -> Measurement:
    if not (lines := file.changed_statements):
        return Measurement()
    uncovered = lines.difference(*(suite.report.lines_run(file.path) for suite in suites))
    own = [
        (version.edit, seen.is_killed.get(version))
        for version in versions
        if version.file is file and version not in seen.passed_over
    ]
    mutants = [(edit, is_killed) for edit, is_killed in own if isinstance(edit, Mutant)]
    # To take the change back is a break too. It counts only where there is no other, since it is so easily noticed.
    if not mutants:
        reverts = [(Mutant(e.line, e.now, e.was, e.code), killed) for e, killed in own if isinstance(e, Revert)]
        # A piece that only tidies up is not missed by any test.
        mutants = [each for each in reverts if each[1]] or reverts
    return summarize(lines, uncovered, [(edit, killed) for edit, killed in mutants if killed is not None], len(mutants))


def _find_special_cases(seen: Observations, constants: Mapping[str, NewConstants]) -> Iterator[Finding]:
    for path, added in constants.items():
        for samples in (*seen.asked, *seen.keyed):
            if finding := judge_special_case(samples, added):
                yield finding.model_copy(update={"file": path})


def _find_side_effects(seen: Observations, files: list[ChangedFile]) -> Iterator[Finding]:
    told = set()
    for version, samples in seen.needless.items():
        sample = None if seen.is_killed[version] else _find_difference(filter(_is_possible, samples))
        if sample and (sample.input, sample.old) not in told:
            told.add((sample.input, sample.old))
            message = (
                f"No test needs this part of the change, yet with it {shorten(sample.input, 140)} {sample.new}, "
                f"and without it {sample.old}. Test that, or take it out."
            )
            yield Finding(kind="side_effect", message=message, file=version.file.path, line=version.edit.line)
    # Where the tests only ask for an error to go, say, an answer that was there should stay.
    wanted = {_name_move(samples[0]) for samples in seen.asked if samples[0].has_moved}
    moved = (sample for samples in seen.direct for sample in samples if sample.has_moved and sample.old.kind == "value")
    unwanted = [each for each in moved if _name_move(each) not in wanted and (wanted or each.new.kind == "crash")]
    if not told and (sample := _find_difference(filter(_is_possible, unwanted))):
        message = (
            f"{shorten(sample.input, 140)} now {sample.new}, and at the base it {sample.old}. No test asks for that."
        )
        yield Finding(kind="side_effect", message=message, file=files[0].path, line=min(files[0].lines, default=None))


def _is_possible(sample: Sample) -> bool:
    return not (sample.part and sample.part.is_attribute)


def _name_move(sample: Sample) -> tuple[bool, str]:
    return sample.old.kind == "value", sample.new.text if sample.new.kind == "crash" else sample.new.kind


def _find_difference(samples: Iterable[Sample]) -> Sample | None:
    """The plainest one. To turn bad input down with one error or with another is no difference worth a look."""
    moved = [each for each in samples if each.has_moved and "value" in (each.old.kind, each.new.kind)]
    return min(moved, key=lambda each: (each.old.kind != "value", len(each.input)), default=None)


def _find_untested(path: str, measured: Measurement) -> Iterator[Finding]:
    if lines := measured.uncovered_lines:
        message = f"No test runs the changed line{'s' * (len(lines) > 1)} {listed(list(map(str, lines)), 8)}."
        yield Finding(kind="untested_change", message=message, file=path, line=lines[0])
    reached = {each.line: each for each in reversed(measured.survivors) if each.line not in lines}
    for line, survivor in sorted(reached.items())[:3]:
        message = f"No test fails if `{shorten(survivor.original, 100)}` becomes `{shorten(survivor.mutated, 100)}`."
        yield Finding(kind="untested_change", message=message, file=path, line=line)


def _find_unproven(
    change: ProjectChange, files: list[ChangedFile], seen: Observations, *, is_measured: bool
) -> Iterator[Finding]:
    """A refactoring needs no new test, if the old ones hold its lines and no input shows a difference."""
    difference = _find_difference(sample for samples in seen.unasked for sample in samples)
    if is_measured and seen.unasked and not difference:
        return
    message = "No test fails without the change. Add one that does."
    if difference:
        message = (
            f"No test fails without the change, yet {shorten(difference.input, 140)} now {difference.new}, and at the "
            f"base it {difference.old}. Add a test for that."
        )
    path, line = (files[0].path, min(files[0].lines, default=None)) if files else (change.code_paths[0], None)
    yield Finding(kind="unproven", message=message, file=path, line=line)


def _gather_facts(
    change: ProjectChange,
    before: Sequence[Report],
    suites: list[SuiteComparison],
    findings: list[Finding],
    measurements: dict[str, Measurement],
) -> Facts:
    uses = Counter(name for suite in suites for name in suite.outcomes)
    tests, old_failures = [], set()
    for suite in suites:
        for name, outcome in suite.outcomes.items():
            result = as_result(
                change.copy.scrub(name if uses[name] == 1 else f"{name} ({suite.report.command})"), outcome
            )
            if name in suite.old_failures:
                old_failures.add(result.name)
                result = result.model_copy(update={"detail": f"It fails at the base too.\n{result.detail}"})
            tests.append(result)
    return Facts(
        tests=tests,
        # The tests are the project's own. Whether they prove this change is what the findings say.
        is_vouched=True,
        findings=findings,
        expected_skips={test.name for test in tests if test.outcome == "skipped"},
        old_failures=old_failures,
        measurements=measurements,
        is_project=True,
        baseline=Baseline(
            passed=sum(outcome.passes for report in before for outcome in list_outcomes(report).values()),
            gain=sum(len(suite.mended) for suite in suites),
            is_changed=True,
            is_users_change=True,
        ),
    )
