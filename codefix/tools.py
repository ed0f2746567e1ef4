"""What passes between a repair session, which holds the model, and its caller, which holds the project."""

import threading
from typing import Protocol

from pydantic import JsonValue

from codefix.results import Record, Usage


class ToolCall(Record):
    id: str
    name: str
    arguments: dict[str, JsonValue] = {}


class ToolResult(Record):
    id: str
    output: str


class Turn(Record):
    """The calls that a session wants answered next."""

    session_id: str
    calls: list[ToolCall]


class ServedTurn(Turn):
    """The calls to answer next. A caller cannot see the session's model or its use so far, so it is told."""

    model: str | None = None
    usage: Usage = Usage()


class SessionGone(Exception):
    """The session is unknown, or has expired."""


class SessionsFull(Exception):
    """No more sessions can be held just now."""


class Sessions(Protocol):
    """In this process, or behind `/agent/start` and `/agent/continue`."""

    def start(self, file_tree: list[str], test_output: str, previous_session_id: str | None) -> Turn: ...

    def go_on(self, session_id: str, results: list[ToolResult]) -> Turn:
        """Raises `SessionGone`. The same results again get the same turn."""


class ServedSessions(Protocol):
    """What a server holds for its callers. `cancel` is set when one hangs up."""

    def start(
        self, file_tree: list[str], test_output: str, previous_session_id: str | None, cancel: threading.Event
    ) -> ServedTurn: ...

    def go_on(self, session_id: str, results: list[ToolResult], cancel: threading.Event) -> ServedTurn: ...
