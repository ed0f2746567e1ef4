"""The SQLite file behind the store: its format, its version, and its errors in plain words."""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from codefix.errors import SetupError

FILE_NAME = "runs.sqlite3"

# One entry for each format version, applied in order. A released entry never changes.
MIGRATIONS = (
    """
    CREATE TABLE runs (
        id TEXT PRIMARY KEY,
        created REAL NOT NULL,
        job TEXT NOT NULL,
        state TEXT NOT NULL,
        result TEXT,
        seconds REAL NOT NULL DEFAULT 0,
        cancel_requested INTEGER NOT NULL DEFAULT 0,
        reviewed_tests TEXT
    );
    CREATE INDEX runs_by_age ON runs (created);
    CREATE TABLE events (number INTEGER PRIMARY KEY, run_id TEXT NOT NULL, event TEXT NOT NULL);
    CREATE INDEX events_by_run ON events (run_id, number);
    CREATE TABLE replies (run_id TEXT NOT NULL, key TEXT NOT NULL, reply TEXT NOT NULL, PRIMARY KEY (run_id, key));
    CREATE TABLE logs (
        number INTEGER PRIMARY KEY,
        run_id TEXT NOT NULL,
        attempt INTEGER NOT NULL,
        zipped BLOB NOT NULL
    );
    CREATE INDEX logs_by_run ON logs (run_id, number);
    CREATE TABLE attachments (digest TEXT PRIMARY KEY, content BLOB NOT NULL);
    CREATE TABLE written_files (path TEXT PRIMARY KEY, digest TEXT NOT NULL);
    """,
    """
    CREATE TABLE kept (run_id TEXT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (run_id, name));
    """,
)


def connect(home: Path) -> sqlite3.Connection:
    """Opens the store, and creates or upgrades it if need be."""
    with explained(home):
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        connection = sqlite3.connect(home / FILE_NAME, timeout=30, check_same_thread=False)
        if _version(connection) < len(MIGRATIONS):
            # Switching to WAL does not wait for other connections, so processes that start together take turns.
            with FileLock(home / "upgrade.lock"):
                connection.execute("PRAGMA journal_mode=WAL")
                for version in range(_version(connection), len(MIGRATIONS)):
                    connection.executescript(f"BEGIN; {MIGRATIONS[version]} PRAGMA user_version={version + 1}; COMMIT;")
        if (version := _version(connection)) > len(MIGRATIONS):
            connection.close()
            raise SetupError(
                f"The run store in {home} has format {version}, from a newer CodeFix. "
                "Upgrade CodeFix, or set CODEFIX_HOME to another folder."
            )
        connection.execute("PRAGMA synchronous=NORMAL")
    return connection


def _version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


@contextmanager
def explained(home: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
        raise
    except (sqlite3.DatabaseError, OSError) as error:
        raise store_error(home, error) from error


def store_error(home: Path, error: sqlite3.DatabaseError | OSError) -> SetupError:
    name = getattr(error, "sqlite_errorname", "")
    # On a full disk SQLite also fails to grow its shared-memory file, and calls that an I/O error.
    if name in ("SQLITE_FULL", "SQLITE_IOERR_SHMSIZE") or getattr(error, "errno", 0) in (errno.ENOSPC, errno.EDQUOT):
        return SetupError(f"The disk that holds {home} is full. Free some space, or set CODEFIX_HOME to another disk.")
    cause = error.strerror if isinstance(error, OSError) else error
    return SetupError(
        f"Cannot use the run store in {home}: {cause}. Set CODEFIX_HOME to a folder that you can write to."
    )
