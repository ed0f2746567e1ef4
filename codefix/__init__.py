"""CodeFix: from a plain-English task to tested code.

The names in `__all__` are the public interface. Every submodule is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from codefix.errors import Cancelled, CodeFixError, InputError, ProviderError, SetupError

if TYPE_CHECKING:
    from codefix.api import build, check, fix, repair, write
    from codefix.results import Result

__all__ = [
    "Cancelled",
    "CodeFixError",
    "InputError",
    "ProviderError",
    "Result",
    "SetupError",
    "build",
    "check",
    "fix",
    "repair",
    "write",
]

_LAZY = {
    "build": "codefix.api",
    "check": "codefix.api",
    "fix": "codefix.api",
    "repair": "codefix.api",
    "write": "codefix.api",
    "Result": "codefix.results",
}


def __getattr__(name: str) -> object:
    # Loaded on first use, so that `codefix --help` and child processes start quickly.
    if name in _LAZY:
        return getattr(import_module(_LAZY[name]), name)
    raise AttributeError(f"module 'codefix' has no attribute {name!r}")
