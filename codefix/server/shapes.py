"""The bodies of requests and answers. No field names a path, an interpreter or a model."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, WithJsonSchema, model_validator

from codefix.jobs import (
    DEFAULT_ATTEMPTS,
    DEFAULT_FIX_TIMEOUT,
    DEFAULT_TIMEOUT,
    MAX_CASES,
    MAX_FIX_CHARACTERS,
    MAX_TASK_CHARACTERS,
)
from codefix.results import Record, Result, Status
from codefix.server.limits import MAX_ITERATIONS, MAX_TIMEOUT

Seconds = Annotated[float, Field(gt=0, le=MAX_TIMEOUT, description="Seconds for one test or one execution.")]
# Checked with the case, whose error names its row.
Printed = Annotated[Any, WithJsonSchema({"type": ["string", "number", "null"]})]

_FIX_EXAMPLE: dict[str, Any] = {
    "code": "def add(a, b):\n    return a - b\n",
    "test_cases": [{"input": "add(1, 2)", "expected": "3"}],
}
_WRITE_EXAMPLE: dict[str, Any] = {"job": "write", "task": "Write add(a, b). add(1, 2) == 3"}
_BUILD_EXAMPLE: dict[str, Any] = {"job": "build", "task": "An expense tracker with a CSV store and monthly reports."}


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Case(Body):
    """An expression and its value, or a script's input and output."""

    input: str | None = Field(None, description="A call, such as add(1, 2).")
    expected: Any = Field(None, description="Any JSON value, or its source as text. null expects None.")
    stdin: Printed = None
    stdout: Printed = None
    name: str | None = Field(None, description="For your own use.")
    description: str | None = Field(None, description="For your own use.")


class JobRequest(Body):
    language: str | None = Field(
        None,
        max_length=40,
        description="python, javascript or typescript. By default Python, unless the code or task is plainly not.",
    )
    tests: str | None = Field(None, description="The source of your own test file, which imports from solution.")
    max_iterations: int = Field(DEFAULT_ATTEMPTS, ge=1, le=MAX_ITERATIONS, description="Solutions to try.")
    quick: bool = Field(False, description="No second solution and no mutants.")

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, body: object) -> object:
        """Many clients send every field that they know."""
        return {name: value for name, value in body.items() if value is not None} if isinstance(body, dict) else body


class FixRequest(JobRequest):
    model_config = ConfigDict(json_schema_extra={"examples": [_FIX_EXAMPLE]})

    code: str = Field(description=f"The broken code, up to {MAX_FIX_CHARACTERS:,} characters.")
    error: str | None = Field(None, description="The error that you saw.")
    test_cases: list[Case] | None = Field(None, max_length=MAX_CASES)
    timeout: Seconds = DEFAULT_FIX_TIMEOUT


class FixRun(FixRequest):
    model_config = ConfigDict(json_schema_extra={"examples": [{"job": "fix", **_FIX_EXAMPLE}]})

    job: Literal["fix"]


class WriteRun(JobRequest):
    model_config = ConfigDict(json_schema_extra={"examples": [_WRITE_EXAMPLE]})

    job: Literal["write"]
    task: str = Field(description=f"What the code should do, in up to {MAX_TASK_CHARACTERS:,} characters.")
    timeout: Seconds = DEFAULT_TIMEOUT


class BuildRun(JobRequest):
    model_config = ConfigDict(json_schema_extra={"examples": [_BUILD_EXAMPLE]})

    job: Literal["build"]
    task: str = Field(description=f"What the program should do, in up to {MAX_TASK_CHARACTERS:,} characters.")
    language: Literal["python"] | None = None
    plan: dict[str, Any] | None = Field(None, description='Your own plan: {"steps": [...]}.')
    tests: str | None = Field(None, description="The source of your own test file, which imports from the modules.")
    timeout: Seconds = DEFAULT_TIMEOUT


class FixResult(Result):
    status: Literal["fixed", "partial", "failed"]  # type: ignore[assignment]


class RunResult(Result):
    """Until the run ends, only `id`, `status` and `reason` say anything."""

    status: Literal[Status, "queued", "running", "interrupted", "review"]  # type: ignore[assignment]


class Started(Record):
    id: str


class Health(Record):
    status: Literal["ok"]
