"""Failing to solve a task is a result. These are for everything else; each message names a cause and a next step."""

from typing import Any


class CodeFixError(Exception):
    """Base of every error that CodeFix raises on purpose."""

    exit_code = 3
    #: The `Result` so far, with the best code, when the error ended a run that had begun.
    result: Any = None


class InputError(CodeFixError):
    """The task, a file, a flag or a setting cannot be used."""

    exit_code = 2


class UnknownRun(InputError):
    """There is no such run, or it is another person's."""


class RunGoing(InputError):
    """This cannot be done while the run goes on."""


class QueueFull(CodeFixError):
    """This person has as many queued runs as they may."""


class TokensSpent(CodeFixError):
    """This person has used their tokens for the day."""


class ProviderError(CodeFixError):
    """The model cannot be reached, or refuses."""


class SetupError(CodeFixError):
    """This machine is at fault: a missing package, a full disk, no confinement where it is required."""


class MissingPackage(SetupError):
    """The code cannot do without a package that the interpreter lacks."""

    package = ""


class Cancelled(CodeFixError):
    """The user stopped the run."""

    exit_code = 130
