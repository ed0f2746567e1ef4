"""What a step may use. Services travel in LangGraph's runtime context, so none of this reaches a checkpoint."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from codefix.agents.asking import Asker
from codefix.events import Emit
from codefix.jobs import WriteJob
from codefix.sandbox import Sandbox


@dataclass(frozen=True)
class Services:
    job: WriteJob
    asker: Asker
    sandbox: Sandbox
    attachments: Mapping[str, bytes]
    emit: Emit
    #: Keeps all that an attempt printed, which is too much for the state.
    save_log: Callable[[int, str], None]
    #: Removes keys. Code that runs unconfined can read one from a file and print it.
    redact: Callable[[str], str]
