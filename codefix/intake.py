"""Checks what a user hands in, before any work is done."""

import ast
import os
import re
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path

from codefix.errors import InputError
from codefix.evidence.constraints import parse_constraint, read_constraints
from codefix.evidence.interface import requested_names
from codefix.evidence.names import Definition, is_test, is_test_class, names_taken_from
from codefix.evidence.syntax import parse_any_depth
from codefix.jobs import MAX_ATTACHED_BYTES, MAX_SOURCE_CHARACTERS, MAX_TASK_CHARACTERS, check_text
from codefix.settings import Settings
from codefix.text import plain, storable

PathLike = str | os.PathLike[str]

# These would be run, or would steer pytest, and not be read as data.
_NOT_SAMPLES = re.compile(r"(?i)(solution|conftest|sitecustomize|__init__|test_\w*)\.py|\.?pytest\.(ini|toml)")


def take_task(task: str, settings: Settings) -> str:
    check_text(task, "task", MAX_TASK_CHARACTERS)
    return settings.redact(_tidy(task))


def take_source(source: str, what: str) -> str:
    check_text(source, what, MAX_SOURCE_CHARACTERS)
    return _tidy(source)


def take_tests(tests: str) -> str:
    tests = take_source(tests, "test file")
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(tests)
    except SyntaxError as error:
        raise InputError(f"The test file is not valid Python: {error.msg} on line {error.lineno}. Mend it.") from None
    except (RecursionError, MemoryError):
        raise InputError("The test file is nested too deeply for Python to read. Simplify it.") from None
    return tests


def take_given_tests(tests: str, task: str, settings: Settings, also: str = "solution") -> str:
    """A file that cannot test the solution would pass in silence. `also` is a second name for the solution."""
    tests = take_tests(tests)
    tree = parse_any_depth(tests) or ast.Module([], [])
    if not any(is_test(node) or is_test_class(node) for node in tree.body):
        raise InputError("The test file holds no test. Put its assertions in functions named test_something.")
    if "solution" not in tests and also not in tests:
        raise InputError("The test file does not use the solution. Begin it with: from solution import your_function")
    imported = {*names_taken_from("solution", tests), *names_taken_from(also, tests), *requested_names(task)}
    if copies := [node.name for node in tree.body if isinstance(node, Definition) and node.name in imported]:
        raise InputError(f"The test file defines its own {copies[0]}, which hides the solution's. Remove it.")
    return settings.redact(tests)


def take_language(language: str | None, filename: str = "") -> str:
    if (language or "python").strip().lower() not in ("python", "py"):
        raise InputError(f"CodeFix does not know the language {language!r}. It works with: python.")
    return "python"


def take_constraints(task: str, added: Iterable[str] | str | None) -> list[str]:
    added = [added] if isinstance(added, str) else added or ()
    return list(dict.fromkeys([*read_constraints(task), *(rule for text in added for rule in parse_constraint(text))]))


def take_python(python: PathLike | None) -> str | None:
    """A path is made absolute, since a run may be resumed from another folder. A link is kept: it marks a venv."""
    if python is None or not os.fspath(python).strip():
        return None
    text = os.path.expanduser(python)
    return os.path.abspath(text) if os.path.dirname(text) or os.path.isdir(text) else text


def read_attachments(paths: Iterable[PathLike] | PathLike | None) -> dict[str, bytes]:
    attachments: dict[str, bytes] = {}
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths or ()):
        try:
            with open(os.path.expanduser(path), "rb") as file:
                content = file.read(MAX_ATTACHED_BYTES + 1)
        except OSError as error:
            raise InputError(f"Cannot read the attachment {path}: {error.strerror}. Name one file for each.") from error
        if attachments.setdefault(path.name, content) != content:
            raise InputError(f"Two attachments are named {path.name}, and they share one folder. Rename one.")
    return attachments


def check_attachments(attachments: Mapping[str, bytes], settings: Settings) -> None:
    if sum(map(len, attachments.values())) > MAX_ATTACHED_BYTES:
        raise InputError(
            f"The attachments are over {MAX_ATTACHED_BYTES // 10**6} MB together. Attach a smaller sample."
        )
    if "conftest.py" in attachments:
        raise InputError("CodeFix does not read conftest.py. Put the fixtures that you need in the test file.")
    for name, content in attachments.items():
        if name in ("", ".", "..") or not name.isprintable() or {"/", "\\"} & set(name) or _NOT_SAMPLES.fullmatch(name):
            raise InputError(f"An attachment cannot be named {name!r}. Rename it.")
        if settings.redact(text := content.decode("latin-1")) != text:
            raise InputError(f"The attachment {name} holds your API key, which the model would see. Leave it out.")


def _tidy(text: str) -> str:
    return storable(plain(text))
