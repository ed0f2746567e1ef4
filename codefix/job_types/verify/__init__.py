"""`verify`: judges anyone's change to a project, with no model."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Literal

from codefix.jobs.limits import DEFAULT_REPAIR_TIMEOUT
from codefix.jobs.options import Option, Options, PathLike, SuiteCommands
from codefix.jobs.records import BaseJob
from codefix.results import Result


class VerifyJob(BaseJob):
    job: Literal["verify"] = "verify"
    project: str
    base: str | None = None
    test_commands: list[str] = []

    def output(self, result: Result) -> str:
        return ""


@dataclass(frozen=True)
class VerifyOptions(Options):
    """Judge the change in the working tree of DIR, by running it. No model is asked.

    The base is HEAD if the tree has changes, and otherwise the merge base with the default branch. `test` is a shell
    command, or several, in place of the project's pytest suite. Nothing is written to the project.
    """

    job = "verify"
    record = VerifyJob

    path: Annotated[
        PathLike,
        Option(
            "path",
            "A folder in a git repository. Its tests run on a copy.",
            "DIR",
            stored_as="project",
            label="Project folder",
            placeholder="~/code/my-project",
        ),
    ] = "."
    base: Annotated[
        str | None,
        Option(
            "line",
            "The commit to compare with, or the branch that this one left. By default HEAD, or in a clean tree the "
            "merge base with the default branch.",
            "REF",
            placeholder="HEAD, or in a clean tree the merge base with the default branch",
            is_flag=True,
        ),
    ] = None
    _: KW_ONLY
    test: SuiteCommands = None
    timeout: Annotated[float, Option("number", "Seconds for one run of a suite.", "SECONDS")] = DEFAULT_REPAIR_TIMEOUT


OPTIONS = VerifyOptions
