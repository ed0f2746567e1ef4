"""What the pipeline needs from a model."""

from collections.abc import Callable
from dataclasses import dataclass
from threading import Event as Flag
from typing import Literal, Protocol

from codefix.events import Emit
from codefix.results import Record, Usage


@dataclass(frozen=True)
class Request:
    #: The node that asks. It is sent as the header `X-CodeFix-Step`.
    step: str
    system: str
    prompt: str
    #: Room for the visible reply. A model that reasons first is given more on top.
    max_tokens: int
    temperature: float = 0.0
    seed: int = 0
    #: The same prompt with less in it, for when the provider says that `prompt` is too large.
    shorter_prompt: str | None = None
    #: How the reply should begin. Only the embedded model is made to; `Reply.text` then includes it.
    prefill: str = ""
    #: Given the text so far, whether it holds all that is needed. The embedded model stops there, with `stop`.
    is_enough: Callable[[str], bool] | None = None


class Reply(Record):
    text: str
    #: `length`: the output cap was reached. `cut`: the stream ended without saying why.
    finish: Literal["stop", "length", "cut"]
    usage: Usage


class Model(Protocol):
    @property
    def name(self) -> str:
        """In the form of `--model`, such as `groq:openai/gpt-oss-120b`."""

    @property
    def small(self) -> bool:
        """Whether it is a small embedded model, for trying things out."""

    def complete(self, request: Request, emit: Emit, cancel: Flag) -> Reply:
        """Streams `ModelText` and `Waiting` events. Raises `ProviderError` or `Cancelled`."""
