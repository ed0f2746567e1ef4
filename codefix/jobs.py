"""What a user asks for, checked once for every front end. A job is stored with its run, so it holds no key."""

import math
from typing import Annotated, Literal

from pydantic import Field

from codefix.errors import InputError
from codefix.results import Record, Result, Step

DEFAULT_ATTEMPTS = 5
DEFAULT_TIMEOUT = 15.0
DEFAULT_FIX_TIMEOUT = 30.0
DEFAULT_REPAIR_TIMEOUT = 600.0
DEFAULT_TOKEN_BUDGET = 50_000
#: Every turn of a conversation is paid for again with each later one.
DEFAULT_REPAIR_TOKEN_BUDGET = 200_000
DEFAULT_BUILD_TOKEN_BUDGET = 200_000
DEFAULT_TIME_BUDGET = 3600.0
MAX_TIME_BUDGET = 86_400.0
MAX_STEPS = 40
MAX_ATTEMPTS = 100
MAX_TIMEOUT = 3600.0
MAX_TASK_CHARACTERS = 12_000
MAX_SOURCE_CHARACTERS = 1_000_000
#: A model reads the whole file and may write it out again.
MAX_FIX_CHARACTERS = 60_000
MAX_CASES = 200
MAX_CASE_CHARACTERS = 20_000
MAX_ATTACHED_BYTES = 20_000_000
#: How many first lines of an attached file the model sees.
SAMPLE_LINES = 5
#: Owns the runs of one machine, and on a team those started with CODEFIX_TOKEN or from the command line.
OPERATOR = "operator"


class BaseJob(Record):
    #: For a fix or a repair, a line that names the run.
    task: str
    language: str = "python"
    #: The user's own test file.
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
    #: When this run answers an earlier one: that run's id.
    follows: str | None = None


class WriteJob(BaseJob):
    job: Literal["write"] = "write"
    #: The folder that the result is written to.
    out: str | None = None
    #: Wait for the user to approve the generated tests before any code is written.
    review: bool = False
    #: The code of the run that this one follows.
    earlier_code: str = ""


class Case(Record):
    """An expression and its value, or a script's input and output."""

    input: str | None = None
    expected: str | None = None
    stdin: str | None = None
    stdout: str | None = None


class FixJob(BaseJob):
    job: Literal["fix"] = "fix"
    #: Exactly as the user has it, with any byte order mark and its own line ends.
    code: str
    encoding: str = "utf-8"
    #: The file's path in the diff.
    filename: str
    cases: list[Case] = []
    #: What the user says went wrong.
    error: str = ""
    #: The file that a fix which passes is written to.
    apply_to: str | None = None


class RepairJob(BaseJob):
    job: Literal["repair"] = "repair"
    project: str
    test_commands: list[str] = []
    allow_test_edits: bool = False
    #: Write a repair that passes into the project.
    apply: bool = False
    #: The address of the CodeFix server that holds the model. `model` is then that address too.
    server: str | None = None


class BuildJob(BaseJob):
    job: Literal["build"] = "build"
    out: str | None = None
    #: The user's own plan. Without one, the model plans.
    plan: list[Step] = []
    #: Wait for the user to approve the model's first plan.
    review: bool = False
    #: Seconds after which nothing more is asked of the model.
    time_budget: float = DEFAULT_TIME_BUDGET


#: The jobs of the pipeline, which are about one file.
FileJob = WriteJob | FixJob
Job = Annotated[WriteJob | FixJob | RepairJob | BuildJob, Field(discriminator="job")]

#: `queued` waits for a worker and `review` for the user; `interrupted` lost its process.
RunState = Literal["queued", "running", "review", "interrupted", "finished"]


class Run(Record):
    """A stored run as it stands now."""

    id: str
    #: Seconds since the epoch.
    created: float
    job: Job
    state: RunState
    result: Result | None = None
    owner: str = OPERATOR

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
