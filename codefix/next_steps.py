"""What a user should do about a result's findings."""

from collections.abc import Iterable

from codefix.results import Finding

#: By kind, the most urgent first.
_STEPS = {
    "broken_test": "Mend the code until the broken tests pass.",
    "tampered_test": "Put the tests back as they were, and make the code pass them.",
    "rote": "Solve the general case: the change answers only the inputs that the tests use.",
    "side_effect": "Check the answers that changed: undo them, or add a test that asks for them.",
    "special_case": "Check that the value which the change singles out is really special, or mend the general rule.",
    "changed_test": "Check that the edited tests were meant to change.",
    "unproven": "Add a test that fails without the change.",
    "untested_change": "Add tests for the changed lines.",
    "objection": "Look at the doubted answers, and confirm or correct them.",
    "flaky_test": "Make the tests that pass only sometimes steady.",
}
_RANKS = {kind: rank for rank, kind in enumerate(_STEPS)}


def rank_findings(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: (not finding.is_certain, _RANKS.get(finding.kind, len(_RANKS))))


def choose_next_step(findings: list[Finding]) -> str:
    return _STEPS.get(rank_findings(findings)[0].kind, "Look into the first finding.")


def locate_finding(finding: Finding) -> str:
    return f"{finding.file}:{finding.line}" if finding.file and finding.line else finding.file
