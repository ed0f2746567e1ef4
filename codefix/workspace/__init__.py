"""A project's confined copy, the tools over it, and the judge of a change to it. None of it knows a model.

`checked(options: RepairOptions) -> RepairOptions`
    Raises `InputError` before any work. Returns the options with absolute paths, fit to be stored.

`repair_project(options, sessions, *, emit, cancel, redact, memory, save_log, write_test) -> Repaired`
    `sessions: Callable[[], Sessions]` is called once, and only when a suite is red. The rest are optional:
    `emit: Emit`, `cancel: threading.Event`, `redact: Callable[[str], str]` (applied to all that a session, an event
    or `memory` gets from the project) and `memory: Memory`. With the memory of a killed run it goes on from the last
    answered call, and may send the last results again. Any `CodeFixError` that ends a begun repair, such as
    `Cancelled` or one that a session raises, has the best `Repaired` so far as its `result`.
    `save_log: Callable[[str], None]` gets all that each test run printed, then each of its failures, redacted too.
    `write_test: Callable[[BugBrief], str]` is needed for `options.bug`, and may raise `NotReproduced`.
    A turn with no calls ends the repair like `give_up`. Each call is answered in order, with one result.
    An attempt that ends at its turn limit or by repeats abandons its session: `start` follows, with that id.

`apply(project: str, changes: list[Change]) -> None`
    Writes `Repaired.changes` into the project, all or nothing. `InputError` names files that were edited meanwhile.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from codefix.workspace.applying import apply
    from codefix.workspace.driver import repair_project
    from codefix.workspace.options import checked
    from codefix.workspace.records import Change, Memory, Repaired, RepairOptions

__all__ = ["Change", "Memory", "RepairOptions", "Repaired", "apply", "checked", "repair_project"]
_MODULES = {"apply": "applying", "repair_project": "driver", "checked": "options"}


def __getattr__(name: str) -> Any:
    """Loads each at its first use, since jobs on one file import a corner of this package."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES.get(name, 'records')}"), name)
