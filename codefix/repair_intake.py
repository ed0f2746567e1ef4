"""Checks what a user asks of a repair, before any work."""

import os
from collections.abc import Iterable
from urllib.parse import urlsplit

from codefix import workspace
from codefix.errors import InputError
from codefix.intake import PathLike, take_python
from codefix.jobs import DEFAULT_ATTEMPTS, DEFAULT_REPAIR_TIMEOUT, DEFAULT_REPAIR_TOKEN_BUDGET, RepairJob, check_limits
from codefix.models import resolve_model
from codefix.settings import load_settings


def repair_job(
    path: PathLike,
    *,
    test: Iterable[str] | str | None = None,
    apply: bool = False,
    allow_test_edits: bool = False,
    server: str | None = None,
    model: str | None = None,
    max_attempts: int = DEFAULT_ATTEMPTS,
    timeout: float = DEFAULT_REPAIR_TIMEOUT,
    token_budget: int | None = None,
    python: PathLike | None = None,
) -> RepairJob:
    settings = load_settings()
    budget = DEFAULT_REPAIR_TOKEN_BUDGET if token_budget is None else token_budget
    check_limits(max_attempts, timeout, budget)
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"The project must be the path of a folder, not {type(path).__name__}.")
    commands = list(test) if isinstance(test, Iterable) and not isinstance(test, str) else [test] * (test is not None)
    texts = [command for command in commands if isinstance(command, str)]
    if len(texts) < len(commands):
        raise InputError('A test command must be text, such as "npm test".')
    if any(settings.redact(command) != command for command in texts):
        raise InputError("A test command holds one of your keys, which would be stored with the run. Remove it.")
    if server is not None and (model is not None or token_budget is not None):
        raise InputError("With --server, the model and its token budget are the server's. Leave those flags out.")
    address = None if server is None else _server_address(server)
    options = workspace.RepairOptions(project=os.fspath(path), test_commands=texts, python=take_python(python))
    options = workspace.checked(options)
    return RepairJob(
        task=f"Repair {os.path.basename(options.project)}",
        project=options.project,
        test_commands=options.test_commands,
        python=options.python,
        model=address or resolve_model(model, settings),
        server=address,
        max_attempts=max_attempts,
        timeout=timeout,
        token_budget=budget,
        allow_test_edits=allow_test_edits,
        apply=apply,
    )


def _server_address(given: str) -> str:
    """The error does not quote it, since it may hold a password."""
    address = str(given).strip().rstrip("/")
    try:
        parts = urlsplit(address)
        is_valid = parts.scheme in ("http", "https") and (parts.hostname or "").encode("idna") and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or not address.isprintable() or any(mark in address for mark in "@?# "):
        raise InputError("--server takes an address such as http://127.0.0.1:8000. A token goes in CODEFIX_TOKEN.")
    return address
