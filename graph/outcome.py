"""The result that a state amounts to."""

from codefix.agents.state import Attempt, Check, State, key_of
from codefix.agents.test_runner import as_result
from codefix.evidence.condense import headline
from codefix.graph.judging import Judgement, is_credible, judge
from codefix.languages import Language
from codefix.results import Evidence, Result, Status, TestResult
from codefix.text import counted


def outcome(run_id: str, state: State, language: Language) -> Result:
    judgement = judge(state)
    best = judgement.best
    evidence = Evidence.model_validate(state["evidence"]) if state["evidence"] else None
    status, reason = _verdict(state, judgement, evidence)
    return Result(
        id=run_id,
        status=status,
        reason=reason,
        code=best["code"] if best else "",
        files=_files(state, judgement, language),
        tests=_tests(best, judgement) if best else [],
        evidence=evidence,
        attempts=len(state["attempts"]),
    )


def _verdict(state: State, judgement: Judgement, evidence: Evidence | None) -> tuple[Status, str]:
    best = judgement.best
    if best is None:
        if state["halted"]:
            return "failed", f"No code was written, because {state['halted']}."
        return "failed", "There is no usable test, so no code could be verified: add an example to the task."
    standing, failing = judgement.standing(best), judgement.failing(best)
    if evidence and judgement.passing:
        origins = [check["origin"] for check in standing]
        counts = [f"{origins.count(origin)} {origin}" for origin in ("given", "generated") if origin in origins]
        tests = f"{' and '.join(counts)} test{'s' if len(standing) > 1 else ''}"
        aside = f", with {len(judgement.set_aside)} set aside as wrong" if judgement.set_aside else ""
        return "passed", f"Passed {tests}{aside}, on {evidence.strength} evidence."

    ending = f"After {counted(len(state['attempts']), 'attempt')}"
    ending = f"{ending} {state['halted']}, and" if state["halted"] else f"{ending},"
    if best["error"]:
        return "failed", f"{ending} no code was fit to test: {headline(best['error'])}"
    if not failing:
        return "failed", f"{ending} no test is left that can vouch for the code: add an example to the task."
    passed = len(standing) - len(failing)
    first = min(failing, key=lambda check: check["origin"] != "given")
    reason = f"{ending} the best code passes {passed} of {counted(len(standing), 'test')}"
    if first["outcome"] == "skipped":
        reason += f"; {first['name']} was skipped, so it shows nothing."
    elif first["origin"] == "given" and _looks_wrong(first, standing, state["attempts"]):
        reason += f"; every attempt fails the given test {first['name']}, which may contradict the task."
    elif not is_credible(best):
        reason += f", and fails the {first['origin']} test {first['name']}."
    else:
        reason += f"; it fails only generated tests, such as {first['name']}, which may themselves be wrong."
    return "partial" if passed else "failed", reason


def _looks_wrong(test: Check, standing: list[Check], attempts: list[Attempt]) -> bool:
    """Whether no attempt passes it, though the best satisfies most of what the model read in the task."""
    generated = [check["outcome"] for check in standing if check["origin"] == "generated"]
    outcomes = {
        check["outcome"] for attempt in attempts for check in attempt["checks"] if key_of(check) == key_of(test)
    }
    return outcomes == {"failed"} and 2 * generated.count("passed") >= len(generated)


def _tests(best: Attempt, judgement: Judgement) -> list[TestResult]:
    return [
        as_result(check).model_copy(update={"outcome": "set_aside", "detail": reason})
        if (reason := judgement.set_aside.get(key_of(check)))
        else as_result(check)
        for check in best["checks"]
    ]


def _files(state: State, judgement: Judgement, language: Language) -> dict[str, str]:
    """A folder that the plain test runner can run."""
    files = dict(state["test_files"])
    if judgement.set_aside:
        reasons = {key.partition("::")[2]: why for key, why in judgement.set_aside.items()}
        files[language.files.generated] = language.with_skips(files[language.files.generated], reasons)
    for name in (language.files.given, language.files.examples):
        if language.files.generated not in files and name in files:
            files[language.files.generated] = files.pop(name)
    return {language.files.solution: judgement.best["code"], **files} if judgement.best else files
