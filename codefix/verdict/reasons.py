"""Puts a verdict into words. Nothing reads these sentences but people."""

from collections.abc import Sequence
from typing import Literal

from codefix.results import Evidence, TestResult
from codefix.text import counted
from codefix.verdict.facts import Facts

#: What keeps code from passing.
Obstacle = Literal["unverified_steps", "error", "failed_tests", "nothing_vouches", "refused", "not_measured"]

_MOST_NAMES = 5
_FATES = {"failed": "failed", "timeout": "timed out", "skipped": "was skipped, so it shows nothing"}


def explain_pass(facts: Facts, evidence: Evidence) -> str:
    strength, baseline = f"on {evidence.strength} evidence", facts.baseline
    if not baseline:
        opening = f"Built {counted(len(facts.steps), 'module')}, and passed" if facts.steps else "Passed"
        tests = [*facts.step_tests, *facts.tests]
        return f"{opening} {_count_by_origin(tests)}{_count_left_out(tests)}, {strength}."
    if facts.unmet_need:
        return f"The error is gone, but the script was not run to its end: {facts.unmet_need}."
    if not facts.tests:
        unchecked = "with no cases, nothing shows that its answers are right"
        if baseline.is_changed:
            return f"The code now runs cleanly; {unchecked}."
        return (
            f"The code already runs cleanly, so it is unchanged; {unchecked}. "
            "If one is wrong, add it as a case, or give the error."
        )
    passed = counted(len(facts.passed_tests), "test") + _count_left_out(facts.tests)
    if old := sum(test.name in facts.old_failures and test.outcome != "passed" for test in facts.tests):
        passed += f", with {old:,} that failed before too"
    if baseline.is_users_change:
        proof = f"{baseline.gain or 'none'} {'fail' if baseline.gain > 1 else 'fails'} without it"
        return f"The change passes {passed}, {strength}; {proof}."
    if baseline.is_changed:
        return f"The fix passes {passed}, {strength}; the original passed {baseline.passed or 'none'}."
    return f"The code already passes its {passed}, {strength}, so it is unchanged."


def explain_obstacle(facts: Facts, obstacle: Obstacle) -> str:
    match obstacle:
        case "unverified_steps":
            cause = _explain_steps(facts)
        case "error":
            cause = facts.error
        case "failed_tests":
            cause = _explain_failures(facts)
        case "nothing_vouches":
            cause = _explain_no_voucher(facts)
        case "refused":
            subject = "change" if facts.baseline and facts.baseline.is_users_change else "code"
            cause = f"the tests pass, but the {subject} is refused. {facts.refusals[0].message}"
        case "not_measured":
            if facts.stopped:
                return _as_sentence(f"the code is not passed, because {facts.stopped}")
            cause = "the tests pass, but the run ended before their evidence was measured"
    if facts.steps and obstacle != "unverified_steps":
        cause = f"each module passes its own tests. As a whole, {cause}"
    elif facts.attempts and not facts.steps:
        cause = f"after {counted(facts.attempts, 'attempt')}, {cause}"
    sentences = [cause, facts.stopped]
    if facts.last_refusal:
        sentences.append(f"An attempt was refused: {facts.last_refusal.partition('. ')[0]}")
    return " ".join(_as_sentence(text) for text in sentences if text)


def _explain_steps(facts: Facts) -> str:
    verified = sum(step.state == "verified" for step in facts.steps)
    sentences = [f"Verified {verified} of {counted(len(facts.steps), 'step')}."]
    for state, label in (("failed", "Failed"), ("uncertain", "Uncertain"), ("not_started", "Not started")):
        if names := [step.name for step in facts.steps if step.state == state]:
            more = " and others" if len(names) > _MOST_NAMES else ""
            sentences.append(f"{label}: {', '.join(names[:_MOST_NAMES])}{more}.")
    return " ".join(sentences)


def _explain_failures(facts: Facts) -> str:
    passed, failed = len(facts.passed_tests), facts.failed_tests
    tally = f"{passed:,} of {counted(passed + len(failed), 'test')}"
    if facts.baseline and facts.baseline.is_users_change:
        tally = f"the change passes {tally}"
    elif facts.baseline and facts.baseline.gain:
        tally = f"the best fix passes {tally}, and the original {facts.baseline.passed:,}"
    else:
        tally = f"the code passes {tally}"
    first = min(failed, key=lambda test: (test.origin != "given", test.outcome == "skipped"))
    if first.outcome != "failed" or first.name not in facts.suspect_tests:
        return f"{tally}; {first.name} {_FATES[first.outcome]}"
    if first.origin == "given":
        return f"{tally}; every attempt fails the given test {first.name}, which may contradict the task"
    return f"{tally}; it fails only generated tests, such as {first.name}, which may themselves be wrong"


def _explain_no_voucher(facts: Facts) -> str:
    if any(test.origin == "given" for test in facts.passed_tests):
        return (
            "the tests prove nothing, since they also pass on code that does nothing: "
            "import the code in them, and assert its results"
        )
    if facts.tests and all(test.outcome == "skipped" for test in facts.tests):
        return "every test is skipped, so nothing shows that the code works"
    if facts.baseline and facts.baseline.is_users_change:
        return "no test passes, so nothing shows that the change works: mend the tests that fail, or add one"
    return "no test is left that can vouch for the code: add an example to the task, or a test of your own"


def _count_by_origin(tests: Sequence[TestResult]) -> str:
    origins = [test.origin for test in tests if test.outcome == "passed"]
    counts = [f"{origins.count(origin):,} {origin}" for origin in ("given", "generated") if origin in origins]
    return f"{' and '.join(counts)} {'test' if len(origins) == 1 else 'tests'}"


def _count_left_out(tests: Sequence[TestResult]) -> str:
    outcomes: list[str] = [test.outcome for test in tests]
    labels = (("set_aside", "set aside"), ("skipped", "skipped as the tests ask"))
    counts = [f"{outcomes.count(outcome):,} {label}" for outcome, label in labels if outcome in outcomes]
    return f", with {' and '.join(counts)}" if counts else ""


def _as_sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:].rstrip('.')}."
