"""Repair, restart, ask for another opinion, or stop. Pure functions of the state."""

from dataclasses import dataclass
from typing import Literal

from codefix.agents.state import Attempt, Check, State, key_of
from codefix.events import Purpose
from codefix.graph.judging import Judgement, is_credible, score, witnesses

REPAIRS_WITHOUT_PROGRESS = 2
SECOND_OPINIONS = 2
#: Solutions that pass the tests, beyond which a disagreement is taken for a gap in the task.
VOTERS = 3
SHOWN_FAILURES = 3

Move = Purpose | Literal["reproduce", "compare", "weigh", "stop"]


@dataclass(frozen=True)
class Limits:
    max_attempts: int
    quick: bool
    small_model: bool


def next_move(state: State, judgement: Judgement, limits: Limits) -> Move:
    attempts = state["attempts"]
    if judgement.passing:
        return _after_a_pass(state, judgement, limits)
    if not state["vouching"] or not _may_write(state, limits):
        return "stop"
    if not attempts:
        return "first_draft"
    latest = attempts[-1]
    blames_code = latest["diagnosis"] is not None and latest["diagnosis"]["blames_code"]
    if may_repair(state, judgement, limits) and (blames_code or not _tests_in_doubt(attempts, judgement)):
        return "after_crash" if latest["error"] else "after_failure"
    return "second_opinion" if _tests_in_doubt(attempts, judgement) else "restart"


def may_repair(state: State, judgement: Judgement, limits: Limits) -> bool:
    attempts = state["attempts"]
    latest = attempts[-1]
    if not _may_write(state, limits) or latest["repeat_of"] or not (latest["error"] or judgement.failing(latest)):
        return False
    if limits.small_model:
        # Its fresh drafts succeed more often than its repairs, at a third of the time. So it repairs only its
        # best code: when that raises, until repairs prove futile, and as a last resort.
        raises = bool(latest["error"]) or all(check["error"] != "AssertionError" for check in judgement.failing(latest))
        futile = any(_stalled_repairs(attempts[:end], judgement) for end in range(2, len(attempts) + 1))
        last_resort = len(attempts) == limits.max_attempts - 1
        is_best = judgement.best is not None and score(latest, judgement.set_aside) >= score(
            judgement.best, judgement.set_aside
        )
        return is_best and (raises or last_resort) and not futile and not _tests_in_doubt(attempts, judgement)
    return _stalled_repairs(attempts, judgement) < REPAIRS_WITHOUT_PROGRESS


def failures_to_show(attempt: Attempt, judgement: Judgement, limits: Limits) -> list[Check]:
    """Given tests come first and alone: they are certain, and code that saw only them can still judge the others."""
    failing = judgement.failing(attempt)
    given = [check for check in failing if check["origin"] == "given"]
    return (given or failing)[: 1 if limits.small_model else SHOWN_FAILURES]


def to_compare(judgement: Judgement) -> list[int]:
    if len({attempt["lineage"] for attempt in judgement.passing}) < 2:
        return []
    return [attempt["number"] for attempt in judgement.passing if attempt["answers"] is None]


def _after_a_pass(state: State, judgement: Judgement, limits: Limits) -> Move:
    if limits.quick:
        return "weigh"
    if to_compare(judgement):
        return "compare"
    if judgement.agreement is None:
        asked = len(state["attempts"]) - judgement.passing[0]["number"]
        wants_another = asked < SECOND_OPINIONS
    else:
        voters = len({attempt["lineage"] for attempt in judgement.passing})
        wants_another = judgement.agreement.unsettled > 0 and voters < VOTERS
    return "second_opinion" if wants_another and _may_write(state, limits) else "weigh"


def _may_write(state: State, limits: Limits) -> bool:
    return not state["halted"] and len(state["attempts"]) < limits.max_attempts


def _tests_in_doubt(attempts: list[Attempt], judgement: Judgement) -> bool:
    """Whether the latest attempt fails only generated tests that no independent solution has passed."""
    latest = attempts[-1]
    failing = judgement.failing(latest)
    if not failing or not is_credible(latest) or any(check["outcome"] != "failed" for check in failing):
        return False
    backed = {key_of(c) for witness in witnesses(attempts) for c in witness["checks"] if c["outcome"] == "passed"}
    return not any(key_of(check) in backed for check in failing)


def _stalled_repairs(attempts: list[Attempt], judgement: Judgement) -> int:
    """Repairs since the current draft last got better."""
    scores = [score(a, judgement.set_aside) for a in attempts if a["lineage"] == attempts[-1]["lineage"]]
    return len(scores) - 1 - scores.index(max(scores))
