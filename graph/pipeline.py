"""The state machine: tests first, then code, execution, tests and diagnosis in a loop, and the evidence at the end."""

from collections.abc import Callable
from typing import Any, Literal, cast

from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime, get_runtime
from langgraph.types import interrupt

from codefix.agents import code_executor, code_generator, error_analyzer, evidence_weigher, test_generator, test_runner
from codefix.agents.asking import Halt
from codefix.agents.services import Services
from codefix.agents.state import GENERATED_FILE, State, Update
from codefix.errors import ProviderError, SetupError
from codefix.events import Node, NodeStarted, Notice, Purpose
from codefix.graph import policy
from codefix.graph.judging import judge

Pipeline = CompiledStateGraph[State, Services, State, State]
Step = Callable[[State, Services], Update]
Onward = Literal["generate_code", "compare_solutions", "weigh_evidence", "__end__"]


def build_pipeline(checkpointer: BaseCheckpointSaver[Any] | None = None) -> Pipeline:
    graph = StateGraph(State, context_schema=Services)

    def add(name: str, step: Step, shown_as: Node) -> None:
        def node(state: State, runtime: Runtime[Services]) -> Update:
            runtime.context.asker.begin_step(state["steps"])
            runtime.context.emit(NodeStarted(node=shown_as))
            return {**step(state, runtime.context), "steps": state["steps"] + 1}

        graph.add_node(name, node)

    add("generate_tests", test_generator.generate_tests, "generate_tests")
    add("review_tests", _review_tests, "generate_tests")
    add("generate_code", _generate_code, "generate_code")
    add("execute_code", code_executor.execute_code, "execute_code")
    add("run_tests", test_runner.run_tests, "run_tests")
    add("analyze_error", _analyze_error, "analyze_error")
    add("compare_solutions", _compare_solutions, "weigh_evidence")
    add("weigh_evidence", _weigh_evidence, "weigh_evidence")

    graph.add_edge(START, "generate_tests")
    graph.add_conditional_edges("generate_tests", _after_tests_written)
    graph.add_conditional_edges("generate_code", _after_code_written)
    graph.add_conditional_edges("execute_code", _after_execution)
    graph.add_conditional_edges("run_tests", _after_tests_run)
    for name in ("review_tests", "analyze_error", "compare_solutions"):
        graph.add_conditional_edges(name, _onward)
    graph.add_edge("weigh_evidence", END)
    return graph.compile(checkpointer=checkpointer)


def _limits() -> policy.Limits:
    services = get_runtime(Services).context
    return policy.Limits(services.job.max_attempts, services.job.quick, services.asker.small)


def _review_tests(state: State, services: Services) -> Update:
    return test_generator.accept_review(state, services, interrupt(state["test_files"].get(GENERATED_FILE, "")))


def _generate_code(state: State, services: Services) -> Update:
    judgement = judge(state)
    purpose = cast(Purpose, policy.next_move(state, judgement, _limits()))
    shown = policy.failures_to_show(state["attempts"][-1], judgement, _limits()) if state["attempts"] else []
    try:
        return code_generator.generate_code(state, services, purpose, shown)
    except Halt as halt:
        return {"halted": str(halt)}
    except (ProviderError, SetupError) as error:
        if not judgement.passing:
            raise
        services.emit(Notice(text=f"No second solution could be had. {error}", warning=True))
        return {"halted": str(error)}


def _analyze_error(state: State, services: Services) -> Update:
    judgement = judge(state)
    shown = policy.failures_to_show(state["attempts"][-1], judgement, _limits())
    if not judgement.passing and policy.may_repair(state, judgement, _limits()):
        return error_analyzer.analyze_error(state, services, shown)
    return error_analyzer.analyze_error(state, services, shown, instead=policy.next_move(state, judgement, _limits()))


def _compare_solutions(state: State, services: Services) -> Update:
    return evidence_weigher.compare_solutions(state, services, policy.to_compare(judge(state)))


def _weigh_evidence(state: State, services: Services) -> Update:
    judgement = judge(state)
    assert judgement.best is not None
    standing = judgement.standing(judgement.best)
    return evidence_weigher.weigh_evidence(state, services, judgement.best, standing, judgement.agreement)


def _onward(state: State) -> Onward:
    """Every edge into `generate_code` comes through here, so one attempt limit covers them all."""
    match policy.next_move(state, judge(state), _limits()):
        case "stop":
            return "__end__"
        case "compare":
            return "compare_solutions"
        case "weigh":
            return "weigh_evidence"
        case _:
            return "generate_code"


def _after_tests_written(state: State) -> Literal["review_tests", Onward]:
    return "review_tests" if get_runtime(Services).context.job.review else _onward(state)


def _after_code_written(state: State) -> Literal["execute_code", Onward]:
    return _onward(state) if state["halted"] else "execute_code"


def _after_execution(state: State) -> Literal["run_tests", "analyze_error"]:
    return "analyze_error" if state["attempts"][-1]["error"] else "run_tests"


def _after_tests_run(state: State) -> Literal["analyze_error", Onward]:
    return "analyze_error" if judge(state).failing(state["attempts"][-1]) else _onward(state)
