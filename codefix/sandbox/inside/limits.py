"""What one run may use."""

import contextlib
import sys

MB = 1024 * 1024
PROCESS_MEMORY = 1024 * MB
RUN_MEMORY = 1536 * MB
DISK = 256 * MB
FILES = 20_000
OPEN_FILES = 1024
#: Processes and threads together.
TASKS = 128
OUTPUT = 8 * MB
#: Seconds between two looks at the totals of a run.
WATCH_INTERVAL = 0.05

TOO_MUCH_MEMORY = f"The run was stopped: it used more than {RUN_MEMORY // MB:,} MB of memory."
TOO_MANY_TASKS = f"The run was stopped: it had more than {TASKS} processes and threads."
TOO_MUCH_DISK = f"The run was stopped: it wrote more than {DISK // MB} MB of files."


def whole_run_seconds(timeout: float) -> float:
    return max(120.0, 8 * timeout)


def restrict_process(*, own_user_namespace: bool) -> None:
    if sys.platform == "win32":
        return
    import resource

    caps = {
        # Unlike RLIMIT_AS, this leaves out mapped libraries, of which numpy and its kin have hundreds of MB.
        resource.RLIMIT_DATA: PROCESS_MEMORY,
        resource.RLIMIT_FSIZE: DISK,
        resource.RLIMIT_NOFILE: OPEN_FILES,
        resource.RLIMIT_CORE: 0,
    }
    if own_user_namespace:  # Elsewhere the kernel would count all of the user's processes.
        caps[resource.RLIMIT_NPROC] = TASKS
    for kind, cap in caps.items():
        with contextlib.suppress(ValueError, OSError):  # A lower limit is in force, or the system lacks this one.
            resource.setrlimit(kind, (cap, cap))
