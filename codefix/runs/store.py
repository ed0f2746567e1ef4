"""Runs, their events and the model's replies. Any number of threads and processes may use one store."""

import hashlib
import json
import threading
import time
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from sqlite3 import Connection
from typing import Any

from filelock import FileLock, Timeout
from pydantic import JsonValue, TypeAdapter

from codefix.errors import InputError
from codefix.events import Event, Finished
from codefix.jobs import Job, Run, RunState
from codefix.models.base import Reply
from codefix.results import Result, Usage
from codefix.runs.database import connect, explained
from codefix.text import shorten, storable

_RUN_COLUMNS = "id, created, job, state, result"


@cache
def _event_reader() -> TypeAdapter[Event]:
    return TypeAdapter(Event)


@cache
def _job_reader() -> TypeAdapter[Job]:
    return TypeAdapter(Job)


class Store:
    def __init__(self, home: Path) -> None:
        self.home = home
        self._connection = connect(home)
        self._lock = threading.Lock()

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    @contextmanager
    def _transaction(self) -> Iterator[Connection]:
        with self._lock, explained(self.home), self._connection:
            yield self._connection

    def _query(self, sql: str, *values: object) -> list[Any]:
        with self._transaction() as connection:
            return connection.execute(sql, values).fetchall()

    def claim(self, run_id: str, wait: float = 1.0) -> FileLock | None:
        """The right to execute a run, or None when another has it. The system frees it when its process dies."""
        with explained(self.home):
            (self.home / "locks").mkdir(exist_ok=True)
            lock = FileLock(self.home / "locks" / run_id, thread_local=False)
            try:
                lock.acquire(timeout=wait)
            except Timeout:
                return None
        return lock

    def exists(self, run_id: str) -> bool:
        return bool(self._query("SELECT 1 FROM runs WHERE id = ?", run_id))

    def create(self, run_id: str, job: Job) -> None:
        sql = "INSERT INTO runs (id, created, job, state) VALUES (?, ?, ?, 'running')"
        self._query(sql, run_id, time.time(), job.model_dump_json())

    def run(self, run_id: str) -> Run:
        rows = self._query(f"SELECT {_RUN_COLUMNS} FROM runs WHERE id = ?", storable(run_id))
        if not rows:
            raise InputError(f"There is no run {shorten(run_id, 40)!r} in {self.home}. `codefix runs` lists the ids.")
        return self._read(rows[0])

    def runs(self, limit: int) -> list[Run]:
        rows = self._query(f"SELECT {_RUN_COLUMNS} FROM runs ORDER BY created DESC LIMIT ?", limit)
        return [self._read(row) for row in rows]

    def _read(self, row: Sequence[Any]) -> Run:
        run_id, created, job, state, result = row
        if state == "running" and (lock := self.claim(run_id, wait=0)):
            # Read again under the lock: the run may have ended just now.
            try:
                job, state, result = self._query("SELECT job, state, result FROM runs WHERE id = ?", run_id)[0]
            finally:
                lock.release()
            state = "interrupted" if state == "running" else state
        return Run(
            id=run_id,
            created=created,
            job=_job_reader().validate_json(job),
            state=state,
            result=Result.model_validate_json(result) if result else None,
        )

    def reopen(self, run_id: str, job: Job) -> None:
        sql = "UPDATE runs SET job = ?, state = 'running', result = NULL, cancel_requested = 0 WHERE id = ?"
        self._query(sql, job.model_dump_json(), run_id)

    def append(self, run_id: str, events: Sequence[Event], seconds: float, state: RunState = "running") -> None:
        """Adds events and moves the run on, all or nothing."""
        result = next((event.result.model_dump_json() for event in events if isinstance(event, Finished)), None)
        with self._transaction() as connection:
            rows = [(run_id, event.model_dump_json()) for event in events]
            connection.executemany("INSERT INTO events (run_id, event) VALUES (?, ?)", rows)
            sql = "UPDATE runs SET seconds = ?, state = ?, result = ? WHERE id = ?"
            connection.execute(sql, (seconds, state, result, run_id))

    def events(self, run_id: str, after: int = 0) -> list[tuple[int, Event]]:
        rows = self._query("SELECT number, event FROM events WHERE run_id = ? AND number > ? ORDER BY 1", run_id, after)
        return [(number, _event_reader().validate_json(event)) for number, event in rows]

    def seconds(self, run_id: str) -> float:
        return float(self._query("SELECT seconds FROM runs WHERE id = ?", run_id)[0][0])

    def request_cancel(self, run_id: str) -> None:
        self._query("UPDATE runs SET cancel_requested = 1 WHERE id = ?", run_id)

    def cancel_requested(self, run_id: str) -> bool:
        return bool(self._query("SELECT cancel_requested FROM runs WHERE id = ?", run_id)[0][0])

    def save_review(self, run_id: str, tests: str) -> None:
        self._query("UPDATE runs SET reviewed_tests = ? WHERE id = ?", tests, run_id)

    def review(self, run_id: str) -> str | None:
        tests: str | None = self._query("SELECT reviewed_tests FROM runs WHERE id = ?", run_id)[0][0]
        return tests

    def save_reply(self, run_id: str, key: str, reply: Reply) -> None:
        self._query("INSERT INTO replies VALUES (?, ?, ?)", run_id, key, reply.model_dump_json())

    def replies(self, run_id: str) -> dict[str, Reply]:
        rows = self._query("SELECT key, reply FROM replies WHERE run_id = ?", run_id)
        return {key: Reply.model_validate_json(reply) for key, reply in rows}

    def keep(self, run_id: str, name: str, value: JsonValue) -> None:
        sql = "INSERT INTO kept VALUES (?, ?, ?) ON CONFLICT (run_id, name) DO UPDATE SET value = excluded.value"
        self._query(sql, run_id, name, json.dumps(value))

    def kept(self, run_id: str, name: str) -> JsonValue:
        rows = self._query("SELECT value FROM kept WHERE run_id = ? AND name = ?", run_id, name)
        value: JsonValue = json.loads(rows[0][0]) if rows else None
        return value

    def save_log(self, run_id: str, attempt: int, log: str) -> None:
        if log:
            zipped = zlib.compress(log.encode(), 1)
            self._query("INSERT INTO logs (run_id, attempt, zipped) VALUES (?, ?, ?)", run_id, attempt, zipped)

    def search_log(self, run_id: str, text: str, limit: int) -> list[tuple[int, int, str]]:
        """(attempt, line number, line) of the printed lines that hold the text, in any case."""
        found: list[tuple[int, int, str]] = []
        line_numbers: dict[int, int] = {}
        wanted = text.casefold()
        for attempt, zipped in self._query("SELECT attempt, zipped FROM logs WHERE run_id = ? ORDER BY number", run_id):
            for line in zlib.decompress(zipped).decode().splitlines():
                line_numbers[attempt] = line_numbers.get(attempt, 0) + 1
                if wanted in line.casefold():
                    found.append((attempt, line_numbers[attempt], shorten(line, 500)))
                    if len(found) == limit:
                        return found
        return found

    def save_attachment(self, content: bytes) -> str:
        digest = digest_of(content)
        self._query("INSERT INTO attachments VALUES (?, ?) ON CONFLICT DO NOTHING", digest, content)
        return digest

    def attachments(self, job: Job) -> dict[str, bytes]:
        sql = "SELECT content FROM attachments WHERE digest = ?"
        return {name: self._query(sql, digest)[0][0] for name, digest in job.attachments.items()}

    def note_written(self, path: Path, content: bytes) -> None:
        sql = "INSERT INTO written_files VALUES (?, ?) ON CONFLICT (path) DO UPDATE SET digest = excluded.digest"
        self._query(sql, storable(str(path)), digest_of(content))

    def wrote(self, path: Path, content: bytes) -> bool:
        """Whether CodeFix itself left this content at this path."""
        sql = "SELECT 1 FROM written_files WHERE path = ? AND digest = ?"
        return bool(self._query(sql, storable(str(path)), digest_of(content)))


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


class StoredJournal:
    """One run's replies, for `Asker`."""

    def __init__(self, store: Store, run_id: str) -> None:
        self._store = store
        self._run_id = run_id
        self._earlier = store.replies(run_id)
        self.usage = sum((reply.usage for reply in self._earlier.values()), Usage())

    def recall(self, key: str) -> Reply | None:
        return self._earlier.get(key)

    def record(self, key: str, reply: Reply) -> None:
        self._store.save_reply(self._run_id, key, reply)
        self.usage += reply.usage
