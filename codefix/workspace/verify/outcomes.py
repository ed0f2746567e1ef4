"""Runs the base's and the change's tests on the base's and the change's code: what broke, and what was silenced."""

import re
from collections import Counter
from collections.abc import Container, Iterator
from dataclasses import dataclass, field

from codefix.evidence.condense import headline
from codefix.text import shorten
from codefix.verdict import Finding
from codefix.workspace.briefing import listed
from codefix.workspace.copy.files import Edits
from codefix.workspace.protection import changes_inline_tests
from codefix.workspace.suites.baseline import list_outcomes
from codefix.workspace.suites.reports import Report, TestOutcome
from codefix.workspace.verify.change import ProjectChange
from codefix.workspace.verify.lines import differs_only_in_imports

Outcomes = dict[str, TestOutcome]


@dataclass
class SuiteComparison:
    """One command's tests, before and after."""

    #: The change's own run, with the lines that each test reached.
    report: Report
    outcomes: Outcomes
    #: They pass, and fail without the change.
    mended: list[str] = field(default_factory=list)
    old_failures: set[str] = field(default_factory=set)
    findings: list[Finding] = field(default_factory=list)


def compare_suite(change: ProjectChange, before: Report, after: Report) -> SuiteComparison:
    old, new = _read(before), list_outcomes(after)
    compared = SuiteComparison(after, new)
    compared.old_failures = {name for name, each in new.items() if each.fails and _fails(old, name)}
    _check_new_failures(change, compared)
    old_tests = _run_old_tests(change, before, compared)
    without = _run_without_the_change(change, before, after)
    compared.mended = [name for name, each in new.items() if each.passes and _fails(without, name)]
    ported = _list_ported_files(change, old, old_tests, compared.mended)
    for path in ported:
        message = f"{path} could not be loaded at the base, and its imports were edited. Check that it tests the same."
        compared.findings.append(_at_test(change, path, "changed_test", message))
    if after.tests or not any(each.fails for each in new.values()):
        compared.findings += _find_silenced_tests(change, old, old_tests, new, ported)
    compared.findings += _find_edited_doctests(change, old, new)
    compared.findings += _find_dropped_tests(change, old_tests, new)
    return compared


def _read(report: Report) -> Outcomes:
    """The empty name stands for a run that failed before it came to any test."""
    outcomes = list_outcomes(report)
    is_lost = not report.tests and report.command in outcomes and outcomes[report.command].fails
    return {"": outcomes[report.command], **outcomes} if is_lost else outcomes


def _look_up(outcomes: Outcomes, name: str) -> TestOutcome | None:
    """A test that could not be loaded shares the fate of its class, its file, its folder or the whole run."""
    holders = [name[: mark.start()] for mark in re.finditer("::|/", name.partition("[")[0])]
    return next((outcomes[each] for each in (name, *reversed(holders), ".", "") if each in outcomes), None)


def _fails(outcomes: Outcomes, name: str) -> bool:
    return bool((outcome := _look_up(outcomes, name)) and outcome.fails)


def _check_new_failures(change: ProjectChange, compared: SuiteComparison) -> None:
    """They get a second run, without tracing, which can slow a test past a limit of its own."""
    report, outcomes = compared.report, compared.outcomes
    failing = [name for name, each in outcomes.items() if each.fails and name not in compared.old_failures]
    if failing and not report.run.timed_out:
        again = _read(change.run(change.new.edits, report.command))
        if flaky := [name for name in failing if name in again and again[name].passes]:
            outcomes.update({name: again[name] for name in flaky})
            message = f"{listed(flaky, 3)} failed in one run of the change and passed in another, so it may be luck."
            compared.findings.append(_at_test(change, flaky[0], "flaky_test", message))
    for names in _group_by_file([name for name in failing if outcomes[name].fails]):
        names.sort(key=lambda name: not outcomes[name].ran)
        why = shorten(headline(outcomes[names[0]].detail), 200)
        message = f"The change fails {listed(names, 3)}, which did not fail at the base: {why}"
        compared.findings.append(_at_test(change, names[0], "broken_test", message, is_certain=True))


def _select_tests(change: ProjectChange, own: Report, other: Report) -> set[str] | None:
    """Those of `own` in the changed files. None, for all, if a changed file may serve the tests of others."""
    files = {_file_of(name) for name in (*own.tests, *other.tests)}
    if not own.is_pytest or own.uncollected or not files.issuperset(change.test_paths):
        return None
    return {name for name in own.tests if _file_of(name) in change.test_paths}


def _run_part(change: ProjectChange, state: Edits, command: str, only: set[str] | None, rest: Outcomes) -> Outcomes:
    """`rest` gives the outcomes in the files that did not change."""
    if only is None:
        return _read(change.run(state, command))
    kept = {name: each for name, each in rest.items() if _file_of(name) not in change.test_paths}
    if not only:
        return kept
    ran = _read(change.run(state, command, only))
    return ran if command in ran else kept | ran


def _run_without_the_change(change: ProjectChange, before: Report, after: Report) -> Outcomes:
    if not change.test_paths:
        return _read(before)
    if change.test_paths == change.paths:
        return _read(after)
    state, only = change.mix(change.old, tests=change.new), _select_tests(change, after, before)
    return _run_part(change, state, after.command, only, _read(before))


def _run_old_tests(change: ProjectChange, before: Report, compared: SuiteComparison) -> Outcomes:
    old, new = _read(before), compared.outcomes
    if not change.test_paths:
        return new
    if change.test_paths == change.paths:
        return old
    state, only = change.mix(change.new, tests=change.old), _select_tests(change, before, compared.report)
    # A test may take a helper from another test's file.
    turned = {name for name, each in before.tests.items() if each.fails and not _fails(new, name)}
    outcomes = _run_part(change, state, before.command, None if only is None else only | turned, new)
    if only is not None and any(_find_silenced_tests(change, old, outcomes, new)):
        return _read(change.run(state, before.command))  # A test may fail only for lack of the others.
    return outcomes


def _list_ported_files(change: ProjectChange, old: Outcomes, old_tests: Outcomes, mended: list[str]) -> list[str]:
    """Test files that load only with their new imports, keep every test as it was, and still need the change."""
    return [
        path
        for path in sorted({_file_of(name) for name in mended})
        if all(path in each and each[path].fails for each in (old, old_tests))
        and differs_only_in_imports(change.old.text(path), change.new.text(path))
    ]


def _find_silenced_tests(
    change: ProjectChange, old: Outcomes, old_tests: Outcomes, new: Outcomes, spared: Container[str] = ()
) -> Iterator[Finding]:
    """Tests of the base that the change's code does not pass, and that the change's own run does not show failing."""
    cases_before, cases_now = (Counter(name.partition("[")[0] for name in each) for each in (old, old_tests))
    holders = {_file_of(name) for name, each in old_tests.items() if "::" in name and each.outcome != "skipped"}
    tampered: list[str] = []
    changed: list[str] = []
    for name in filter(None, dict.fromkeys([*old, *old_tests])):
        was, would, function = _look_up(old, name), _look_up(old_tests, name), name.partition("[")[0]
        if name in spared or was is None or was.outcome == "skipped" or _fails(new, name) or (would and would.passes):
            continue
        is_renamed = cases_now[function] >= cases_before[function]  # as with a random parameter
        if would is None and (
            is_renamed or name in holders or ("::" not in name and holders and name not in change.paths)
        ):
            continue
        if name not in old and would and not would.fails:
            continue  # Its file loads at last, and it skips by itself.
        (tampered if was.fails else changed).append(name)
    for names in _group_by_file(tampered):
        message = f"{listed(names, 3)} failed at the base and still does not pass, but {_describe_fate(names[0], new)}."
        yield _at_test(change, names[0], "tampered_test", f"{message} Restore it, and mend the code.", is_certain=True)
    for names in _group_by_file(changed):
        would = _look_up(old_tests, names[0])
        why = f" ({shorten(headline(would.detail), 160)})" if would and would.detail else ""
        message = f"{listed(names, 3)} passed at the base, and as it was then it no longer does{why}."
        yield _at_test(change, names[0], "changed_test", f"{message} Check that the new behaviour is wanted.")


def _find_dropped_tests(change: ProjectChange, old_tests: Outcomes, new: Outcomes) -> Iterator[Finding]:
    """They would still pass, so they hide nothing. Cases are counted, since their names may change."""
    before, now = (
        Counter(name.partition("[")[0] for name, outcome in each.items() if outcome.outcome != "skipped")
        for each in ({name: outcome for name, outcome in old_tests.items() if outcome.passes}, new)
    )
    for names in _group_by_file([name for name in before - now if not _fails(new, name)]):
        message = f"{listed(names, 3)} would still pass, but the change skips, renames or removes it, whole or in part."
        yield _at_test(change, names[0], "untested_change", message)


def _describe_fate(name: str, new: Outcomes) -> str:
    outcome = _look_up(new, name)
    if outcome is None:
        is_loaded = any(_file_of(each) == name for each in new)
        return "it or its setup was edited so that it loads" if is_loaded else "it is no longer run"
    return "it is now skipped" if outcome.outcome == "skipped" else "it or its setup was edited so that it passes"


def _find_edited_doctests(change: ProjectChange, old: Outcomes, new: Outcomes) -> Iterator[Finding]:
    """They share a file with the code, so the base's cannot be run on the change's."""
    for name, outcome in old.items():
        path = _file_of(name)
        is_turned = outcome.fails and not _fails(new, name) and path in change.paths and not change.is_test(path)
        if is_turned and changes_inline_tests(path, change.old.text(path), change.new.text(path)):
            message = f"{name} failed at the base, and a test inside that file was edited. Check that it was wrong."
            yield _at_test(change, name, "changed_test", message)


def _file_of(name: str) -> str:
    return name.partition("::")[0]


def _group_by_file(names: list[str]) -> list[list[str]]:
    groups: dict[str, list[str]] = {}
    for name in names:
        groups.setdefault(_file_of(name), []).append(name)
    return list(groups.values())


def _at_test(change: ProjectChange, name: str, kind: str, message: str, *, is_certain: bool = False) -> Finding:
    file, title = _file_of(name), re.split("::| > ", name.partition("[")[0])[-1]
    if not (change.new.exists(file) or change.old.exists(file)):
        file = next(iter(change.test_paths), "") if kind != "broken_test" else ""
    pattern = re.compile(rf"(?:def |['\"`]){re.escape(title)}(?:\(|['\"`])")
    lines = (number for number, line in enumerate(change.new.text(file).split("\n"), 1) if pattern.search(line))
    return Finding(kind=kind, message=message, is_certain=is_certain, file=file, line=next(lines, None))
