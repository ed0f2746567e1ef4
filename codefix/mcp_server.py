"""`codefix mcp`: the jobs as tools for a coding agent, over standard input and output."""

import asyncio
import inspect
import json
import os
import time
from contextlib import closing
from dataclasses import MISSING
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any, cast

from mcp.server.mcpserver import Context, MCPServer
from mcp.types import CallToolResult, TextContent, ToolAnnotations
from pydantic import Field, JsonValue

from codefix import api
from codefix.errors import CodeFixError, InputError
from codefix.job_types.check import CheckOptions
from codefix.jobs.options import Kind, OptionField, Options, option_fields
from codefix.jobs.records import is_accepted
from codefix.jobs.registry import options_of
from codefix.next_steps import choose_next_step
from codefix.results import Result
from codefix.workspace.protection import is_code

_INSTRUCTIONS = (
    "CodeFix judges code by running it in a sandbox. After you change a project, call verify before you say that you "
    "are done, and deal with its findings. Give absolute paths."
)
_TOOLS = {
    "verify": "Judge the uncommitted change to a git project, or its branch, by running the old and new tests on "
    "the old and new code. Finds broken and tampered tests, hard-coded answers, side effects and untested lines. "
    "Needs no model, and writes nothing.",
    "check": "Run a test file on one file of code, and weigh how much its pass proves. Needs no model.",
    "write": "Have CodeFix's model write tests and code for a task, and repair the code until it passes.",
    "fix": "Have CodeFix's model fix one file with as small a change as possible. Returns a diff.",
    "repair": "Have CodeFix's model repair a project's failing tests, or a bug in words, on a copy. Returns a diff.",
}
#: Any other kind is a string.
_TYPES: dict[Kind, Any] = {
    "switch": bool,
    "integer": int,
    "number": float,
    "lines": list[str] | str,
    "files": list[str],
    "cases": list[dict[str, JsonValue]] | str,
}
#: CODEFIX_TOKEN would go to whatever address an agent was talked into.
_NOT_OFFERED = ("server",)
_TESTS_SHOWN = 30
_SECONDS_BETWEEN_SIGNS_OF_LIFE = 5


def serve() -> None:
    server: MCPServer[None] = MCPServer(
        "codefix", instructions=_INSTRUCTIONS, version=version("codefix"), log_level="WARNING"
    )
    with closing(api.RunManager()) as manager:
        for name in _TOOLS:
            _add_tool(server, CheckOptions if name == "check" else options_of(name), manager)
        server.run("stdio")


def _add_tool(server: MCPServer[None], options_class: type[Options], manager: api.RunManager) -> None:
    fields = [field for field in option_fields(options_class, "python") if field.name not in _NOT_OFFERED]

    async def tool(context: Context, **given: Any) -> CallToolResult:
        values = {field.name: _take_value(field, given[field.name]) for field in fields}
        try:
            # The SDK drops an argument that it does not know, so a misspelt `base` would judge another change.
            if unknown := sorted(set((context.request_context.params or {}).get("arguments") or ()) - set(values)):
                raise InputError(f"There is no argument {unknown[0]!r}. This tool takes: {', '.join(values)}.")
            options = options_class(**values).with_local_files()
            return _answer(await _run(options, manager, context), options.require)
        except CodeFixError as error:
            result = error.result or Result(id="", status="error", reason="")
            return _answer(result.model_copy(update={"reason": str(error)}), None, is_error=True)

    context = inspect.Parameter("context", inspect.Parameter.KEYWORD_ONLY, annotation=Context)
    parameters = [context, *map(_declare_parameter, fields)]
    cast(Any, tool).__signature__ = inspect.Signature(parameters, return_annotation=CallToolResult)
    tool.__annotations__ = {each.name: each.annotation for each in parameters} | {"return": CallToolResult}
    asks_a_model = any(field.name == "model" for field in fields)
    hints = ToolAnnotations(read_only_hint=not asks_a_model, open_world_hint=asks_a_model)
    server.add_tool(tool, options_class.job, description=_TOOLS[options_class.job], annotations=hints)


def _declare_parameter(field: OptionField) -> inspect.Parameter:
    option = field.option
    value_type = _TYPES.get(option.kind, str)
    notes = [option.help, "Its text, or the path of a file." if option.kind == "source" else ""]
    notes.append(f"One of: {', '.join(option.choices)}." if option.choices else "")
    described = Field(description=" ".join(filter(None, notes)))
    annotation = cast(Any, Annotated)[value_type | None if field.default is None else value_type, described]
    default = inspect.Parameter.empty if field.default is MISSING else field.default
    return inspect.Parameter(field.name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def _take_value(field: OptionField, given: object) -> Any:
    if field.option.kind != "source" or not isinstance(given, str):
        return given
    # A mistyped path must not be run as code.
    return Path(given) if os.path.isfile(given) or (is_code(given) and given.split() == [given]) else given


async def _run(options: Options, manager: api.RunManager, context: Context) -> Result:
    """A call that the client cancels stops its run."""
    if isinstance(options, CheckOptions):
        return await _wait(asyncio.create_task(asyncio.to_thread(api.run_check, options)), context)
    run_id = api.new_run_id()
    checked = await asyncio.to_thread(manager.check, options)
    manager.start(checked, run_id)
    try:
        return await _wait(asyncio.create_task(asyncio.to_thread(manager.wait, run_id)), context)
    except asyncio.CancelledError:
        manager.cancel(run_id)
        raise


async def _wait(work: asyncio.Task[Result], context: Context) -> Result:
    """Many clients give up on a call that is silent for a minute."""
    started = time.monotonic()
    try:
        while not (await asyncio.wait([work], timeout=_SECONDS_BETWEEN_SIGNS_OF_LIFE))[0]:
            await context.report_progress(time.monotonic() - started)
        return work.result()
    finally:
        work.cancel()


def _answer(result: Result, require: str | None, *, is_error: bool = False) -> CallToolResult:
    """The usual result, without the thousands of passing tests that would fill an agent's context."""
    shown = sorted(result.tests, key=lambda test: (test.outcome == "passed", test.outcome == "skipped"))[:_TESTS_SHOWN]
    answer = {
        "accepted": not is_error and is_accepted(result, require),
        "next_step": choose_next_step(result.findings) if result.findings else "",
        **result.model_copy(update={"tests": shown}).model_dump(mode="json"),
        "tests_left_out": len(result.tests) - len(shown),
    }
    text = json.dumps({key: value for key, value in answer.items() if value not in ("", [], {})}, ensure_ascii=False)
    return CallToolResult(content=[TextContent(type="text", text=text)], structured_content=answer, is_error=is_error)
