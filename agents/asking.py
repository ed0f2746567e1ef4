"""How steps ask the model: within the token budget, never twice for one reply, and again after a bad one."""

from collections.abc import Callable
from dataclasses import replace
from threading import Event as Flag
from typing import Protocol

from codefix.errors import Cancelled
from codefix.events import Emit, Notice
from codefix.models.base import Model, Reply, Request
from codefix.results import Usage
from codefix.text import storable

TRIES = 3
RESAMPLING_TEMPERATURE = 0.7
_CHARACTERS_A_TOKEN = 3
_SMALLEST_USEFUL_REPLY = 48


class Halt(Exception):
    """No more can be asked of the model. The run ends with what it has, and this message says why."""


class Journal(Protocol):
    """The replies of one run, which outlive its process."""

    usage: Usage

    def recall(self, key: str) -> Reply | None: ...

    def record(self, key: str, reply: Reply) -> None: ...


class Asker:
    def __init__(self, model: Model, journal: Journal, token_budget: int, emit: Emit, cancel: Flag) -> None:
        self._model = model
        self._journal = journal
        self._token_budget = token_budget
        self._emit = emit
        self._cancel = cancel
        self._step = 0
        self._calls = 0

    @property
    def name(self) -> str:
        return self._model.name

    @property
    def small(self) -> bool:
        return self._model.small

    def begin_step(self, number: int) -> None:
        self._raise_if_cancelled()
        self._step, self._calls = number, 0

    def ask(self, request: Request) -> Reply:
        self._raise_if_cancelled()
        key = f"{self._step}.{self._calls}.{request.step}"
        reply = self._journal.recall(key) or self._ask_anew(request, key)
        self._calls += 1  # a request that failed holds no place, or a resumed run would make it again
        return reply

    def _ask_anew(self, request: Request, key: str) -> Reply:
        reading = len(request.system + request.prompt + request.conversation) // _CHARACTERS_A_TOKEN
        room = self._token_budget - self._journal.usage.tokens - reading
        if room < _SMALLEST_USEFUL_REPLY:
            raise Halt(f"the token budget of {self._token_budget:,} is spent")
        reply = self._model.complete(
            replace(request, max_tokens=min(request.max_tokens, room)), self._emit, self._cancel
        )
        reply = reply.model_copy(update={"text": storable(reply.text)})
        self._journal.record(key, reply)
        return reply

    def ask_for_code(self, request: Request, extract: Callable[[str], str | None]) -> str:
        """The code in a whole reply. Part of a reply is never used, even when it compiles."""
        for tries_left in reversed(range(TRIES)):
            reply = self.ask(request)
            if reply.finish == "stop" and (code := extract(reply.text)):
                return code
            if reply.finish == "stop" and reply.text.strip():
                problem = "held no code"
            else:
                fate = "was cut short" if reply.text.strip() else "was empty"
                problem = f"{fate}, with an output limit of {request.max_tokens:,} tokens"
            if tries_left:
                self._emit(Notice(text=f"The model's reply {problem}. Asking again."))
            # A small model that reaches the limit is going in circles, and more room would only make that slower.
            needs_room = reply.finish == "length" and not self.small
            request = replace(resampled(request), max_tokens=request.max_tokens * (2 if needs_room else 1))
        raise Halt(f"the model gave no usable reply in {TRIES} tries (the last {problem})")

    def _raise_if_cancelled(self) -> None:
        if self._cancel.is_set():
            raise Cancelled("The run was stopped.")


def resampled(request: Request) -> Request:
    """The same question, put so that the answer can differ."""
    return replace(request, temperature=max(request.temperature, RESAMPLING_TEMPERATURE), seed=request.seed + 1000)
