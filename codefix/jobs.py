"""What a user asks for, checked once for every front end. A job is stored with its run, so it holds no key."""

import math
from typing import Literal

from codefix.errors import InputError
from codefix.results import Record, Result

DEFAULT_ATTEMPTS = 5
DEFAULT_TIMEOUT = 15.0
DEFAULT_TOKEN_BUDGET = 50_000
MAX_ATTEMPTS = 100
MAX_TIMEOUT = 3600.0
MAX_TASK_CHARACTERS = 12_000
MAX_SOURCE_CHARACTERS = 1_000_000
MAX_ATTACHED_BYTES = 20_000_000
#: How many first lines of an attached file the model sees.
SAMPLE_LINES = 5


class WriteJob(Record):
    job: Literal["write"] = "write"
    task: str
    #: The user's own pytest file.
    tests: str = ""
    model: str
    max_attempts: int = DEFAULT_ATTEMPTS
    timeout: float = DEFAULT_TIMEOUT
    token_budget: int = DEFAULT_TOKEN_BUDGET
    python: str | None = None
    #: File name to the digest under which the store keeps the content.
    attachments: dict[str, str] = {}
    constraints: list[str] = []
    quick: bool = False
    #: The folder that the result is written to.
    out: str | None = None
    #: Wait for the user to approve the generated tests before any code is written.
    review: bool = False
    #: When this run answers an earlier one: that run's id, and the code to go on from.
    follows: str | None = None
    earlier_code: str = ""


#: `review` waits for the user; `interrupted` lost its process. Both can go on.
RunState = Literal["running", "review", "interrupted", "finished"]


class Run(Record):
    """A stored run as it stands now."""

    id: str
    #: Seconds since the epoch.
    created: float
    job: WriteJob
    state: RunState
    result: Result | None = None

    @property
    def status(self) -> str:
        return self.result.status if self.result else self.state

    @property
    def resumable(self) -> bool:
        return self.status in ("interrupted", "cancelled", "error")


def check_text(text: object, what: str, limit: int) -> None:
    if not isinstance(text, str):
        raise InputError(f"The {what} must be text, not {type(text).__name__}.")
    if not text.strip("\ufeff \t\r\n\u00a0\u200b"):
        raise InputError(f"The {what} is empty. Write or paste it, and try again.")
    if len(text) > limit:
        raise InputError(f"The {what} has {len(text):,} characters, and the limit is {limit:,}. Shorten or split it.")
    if "\0" in text:
        raise InputError(f"The {what} holds a NUL character, so it is probably not text. Save it as UTF-8.")


def check_timeout(timeout: float) -> None:
    if not (isinstance(timeout, int | float) and math.isfinite(timeout) and 0 < timeout <= MAX_TIMEOUT):
        raise InputError(f"The timeout is {timeout!r}. Give a number of seconds above 0 and up to {MAX_TIMEOUT:.0f}.")


def check_limits(max_attempts: int, timeout: float, token_budget: int) -> None:
    check_timeout(timeout)
    if not (isinstance(max_attempts, int) and 1 <= max_attempts <= MAX_ATTEMPTS):
        raise InputError(f"The attempt limit is {max_attempts!r}. Give a whole number from 1 to {MAX_ATTEMPTS}.")
    if not (isinstance(token_budget, int) and token_budget >= 1):
        raise InputError(f"The token budget is {token_budget!r}. Give a whole number above 0.")
