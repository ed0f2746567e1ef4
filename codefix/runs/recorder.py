"""Writes a live run's events to the store, and watches the store for a request to stop."""

import threading
import time
from types import TracebackType

from codefix.errors import CodeFixError
from codefix.events import Emit, Event, ModelText, Progress
from codefix.jobs import RunState
from codefix.runs.store import Store

_TICK_SECONDS = 0.15


class Recorder:
    """Streamed text and progress are gathered into one row a tick. Any other event is stored before `emit` returns."""

    def __init__(self, store: Store, run_id: str, cancel: threading.Event, listener: Emit | None) -> None:
        self._store = store
        self._run_id = run_id
        self._cancel = cancel
        self._listener = listener
        self._began = time.monotonic() - store.seconds(run_id)
        self._pending: list[Event] = []
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._watcher = threading.Thread(target=self._watch, daemon=True)

    def __enter__(self) -> "Recorder":
        self._watcher.start()
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self._closed.set()
        self._watcher.join()

    @property
    def seconds(self) -> float:
        """Time spent executing, earlier processes included."""
        return time.monotonic() - self._began

    def emit(self, event: Event, state: RunState = "running") -> None:
        with self._lock:
            last = self._pending[-1] if self._pending else None
            if isinstance(event, ModelText) and isinstance(last, ModelText) and not event.first:
                self._pending[-1] = ModelText(text=last.text + event.text, first=last.first)
            elif isinstance(event, Progress) and isinstance(last, Progress) and event.label == last.label:
                self._pending[-1] = event
            else:
                self._pending.append(event)
            if not isinstance(event, ModelText | Progress):
                self._flush(state)
        if self._listener:
            self._listener(event)

    def _flush(self, state: RunState = "running") -> None:
        if self._pending:
            self._store.append(self._run_id, self._pending, self.seconds, state)
            self._pending = []

    def _watch(self) -> None:
        while not self._closed.wait(_TICK_SECONDS):
            try:
                if self._store.cancel_requested(self._run_id):
                    self._cancel.set()
                with self._lock:
                    if all(isinstance(event, ModelText | Progress) for event in self._pending):
                        self._flush()
            except CodeFixError:
                continue  # the run's own next write meets the same fault, and reports it
