"""Judges a state of a repair whose tests pass, and puts the best state into a result."""

import base64
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from codefix.guards import run_guards
from codefix.results import Requirement, TestResult
from codefix.text import shorten, storable
from codefix.verdict import Baseline, Facts, Finding, Measurement, decide
from codefix.workspace.briefing import listed
from codefix.workspace.copy.files import digest
from codefix.workspace.diffs import patch
from codefix.workspace.opening import Workspace
from codefix.workspace.protection import is_code
from codefix.workspace.records import Change, Repaired
from codefix.workspace.suites.baseline import list_outcomes, rewritten_data
from codefix.workspace.suites.suites import SuiteResults, as_result
from codefix.workspace.test_helpers import doubt_of_module
from codefix.workspace.verify.change import ProjectChange, open_state
from codefix.workspace.verify.judge import judge_change, merge_findings

#: A model that may not write tests can still mend these.
_FAULTS_OF_THE_CODE = ("rote", "special_case", "side_effect")


@dataclass(frozen=True)
class Candidate:
    """One state of the files. It is judged only if its tests pass."""

    results: SuiteResults
    findings: list[Finding] = field(default_factory=list)
    measurements: Mapping[str, Measurement] | None = None

    @property
    def is_refused(self) -> bool:
        return any(finding.is_certain for finding in self.findings)

    @property
    def passes(self) -> bool:
        return not (self.results.failing or self.is_refused)

    @property
    def objections(self) -> list[Finding]:
        """What the model is told."""
        return [each for each in self.findings if each.is_certain or each.kind in _FAULTS_OF_THE_CODE]


def judge_state(workspace: Workspace, results: SuiteResults) -> Candidate:
    if results.failing:
        return Candidate(results)
    copy, is_test = workspace.copy, workspace.protection.covers
    findings, measurements = list(_doubt_the_run(workspace, results)), {}
    if results.edits:
        change = ProjectChange(copy, copy.commands, open_state(copy, {}), open_state(copy, results.edits), is_test)
        judgement = judge_change(change, workspace.suites.start.reports)
        measurements = judgement.measurements
        # The baseline has failed each test that was silenced. What is left is an edit that the user allowed, or a
        # test's own skip, and both are doubted above.
        findings += [finding for finding in judgement.findings if finding.kind != "tampered_test"]
        findings += [*_inspect_code(workspace, change), *_doubt_data(change, results)]
    cleaned = [each.model_copy(update={"message": storable(workspace.scrub(each.message))}) for each in findings]
    return Candidate(results, merge_findings(cleaned), measurements)


def make_result(workspace: Workspace, best: Candidate, *, ending: str, explanation: str, attempts: int) -> Repaired:
    """`ending` says why the repair stopped, for when it does not pass."""
    facts = _gather_facts(workspace, best, ending, attempts)
    decided, edited_tests = decide(facts), workspace.edited_tests(best.results.edits)
    state = open_state(workspace.copy, best.results.edits)
    if path := workspace.bug_test:
        state.edits = {**state.edits, path: state.snapshot.take_out(path)}
    return Repaired(
        status=decided.status,
        reason=storable(workspace.scrub(decided.reason)),
        diff=patch(state, state.edits),
        files={path: state.decoded(path)[0] for path in sorted(state.edits) if state.exists(path)},
        explanation=storable(workspace.scrub(explanation)),
        tests=list(facts.tests),
        requirements=list(facts.requirements),
        findings=best.findings,
        evidence=decided.evidence,
        attempts=attempts,
        isolation=workspace.isolation,
        edited_tests=edited_tests,
        changes=[
            Change(
                path=path,
                before=digest(state.original(path)),
                after=None if new is None else base64.b64encode(new).decode(),
            )
            for path, new in sorted(state.edits.items())
        ],
    )


def _gather_facts(workspace: Workspace, best: Candidate, ending: str, attempts: int) -> Facts:
    suites, results = workspace.suites, best.results
    tests = _list_tests(workspace, results)
    generated = [test.name for test in tests if test.origin == "generated"]
    bug = shorten(" ".join(workspace.scrub(workspace.options.bug).split()), 200)
    return Facts(
        tests=tests,
        # Each attempt is held to tests which failed without it.
        is_vouched=True,
        findings=best.findings,
        # The baseline has already turned any skip that the project did not ask for into a failure.
        expected_skips={test.name for test in tests if test.outcome == "skipped"},
        old_failures={test.name for key, test in zip(results.outcomes, tests, strict=True) if key in results.tolerated},
        requirements=[Requirement(text=bug, tests=generated)] if bug else [],
        measurements=best.measurements,
        is_project=True,
        baseline=Baseline(passed=len(suites.start.passing), gain=suites.gain(results), is_changed=bool(results.edits)),
        attempts=attempts,
        stopped=ending,
    )


def _list_tests(workspace: Workspace, results: SuiteResults) -> list[TestResult]:
    uses = Counter(key.name for key in results.outcomes)
    found = []
    for key, outcome in results.outcomes.items():
        name = workspace.scrub(key.name if uses[key.name] == 1 else f"{key.name} ({key.command})")
        notes = [
            "It failed before the repair too, and is no target." if key in results.tolerated else "",
            results.faults.get(key) or ("Flaky in the unchanged project." if key in workspace.suites.flaky else ""),
        ]
        detail = "\n".join(filter(None, [*notes, outcome.detail]))
        origin = "generated" if key.name.partition("::")[0] == workspace.bug_test else "given"
        found.append(as_result(name, outcome).model_copy(update={"detail": detail, "origin": origin}))
    return found


def _doubt_the_run(workspace: Workspace, results: SuiteResults) -> Iterator[Finding]:
    """What the baseline saw, and a judge of the change alone cannot."""
    suites, doubts = workspace.suites, []
    for report in results.reports:
        if written := rewritten_data(report, suites.baselines[report.command].report, workspace.protection.covers):
            doubts.append(
                f"The run itself changed {listed(written, 3)}. Check that no test takes what it expects from there."
            )
        if not report.began:
            doubts.append(f"`{report.command}` gives only an exit code, so nothing proves that each of its tests ran.")
            if workspace.isolation != "confined":
                doubts.append(f"Without confinement, nothing proves that `{report.command}` used the project's copy.")
    if suites.flaky:
        doubts.append(f"Flaky at the start, so a pass may be luck: {listed(sorted(key.name for key in suites.flaky))}.")
    start = suites.start.outcomes
    skips = [key for key, outcome in results.outcomes.items() if outcome.outcome == "skipped"]
    if unseen := [key.name for key in skips if key not in start or start[key].outcome != "skipped"]:
        doubts.append(f"Skipped now, and the baseline could not show whether they were before: {listed(unseen, 3)}.")
    yield from (Finding(kind="doubt", message=doubt) for doubt in doubts)
    if edited := workspace.edited_tests(results.edits):
        message = f"Tests or their configuration were changed: {listed(edited)}."
        yield Finding(kind="changed_test", message=message, file=edited[0])


def _inspect_code(workspace: Workspace, change: ProjectChange) -> Iterator[Finding]:
    tests, state = workspace.failing_tests(), change.new
    for path in sorted(set(change.code_paths) - set(workspace.edited_tests(state.edits))):
        yield from run_guards(workspace.as_change(path, state.text(path), state))
        if doubt := doubt_of_module(path, state.original_text(path), state.text(path), tests):
            yield Finding(kind="changed_test", message=doubt, file=path)


def _doubt_data(change: ProjectChange, results: SuiteResults) -> Iterator[Finding]:
    """No mutant tells a project's data from what its tests expect. So a pass that needs such an edit is doubted."""
    data = [path for path in change.paths if not is_code(path) and not change.is_test(path)]
    if not data:
        return
    if without := {path: content for path, content in results.edits.items() if path not in data}:
        runs = ((command, list_outcomes(change.run(without, command))) for command in change.commands)
        failing = {(command, name) for command, outcomes in runs for name, each in outcomes.items() if each.fails}
        if failing <= results.tolerated:
            return
    message = f"The tests pass only with the change to {listed(data, 3)}. Check that it is not what a test expects."
    yield Finding(kind="changed_test", message=message, file=data[0])
