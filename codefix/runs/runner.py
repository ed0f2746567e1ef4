"""Takes one stored run as far as it can go: from its start, or from its last checkpoint."""

import logging
import sqlite3
import threading
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, cast

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.types import Command

from codefix.agents.asking import Asker
from codefix.agents.services import Services
from codefix.agents.state import State, initial_state
from codefix.errors import Cancelled, CodeFixError
from codefix.events import Emit, Finished, ModelReady, Notice, ReviewRequested, SandboxReady
from codefix.graph.outcome import outcome
from codefix.graph.pipeline import build_pipeline
from codefix.jobs import WriteJob
from codefix.models.base import Model
from codefix.results import Isolation, Result
from codefix.runs.database import connect, store_error
from codefix.runs.delivery import deliver
from codefix.runs.recorder import Recorder
from codefix.runs.store import Store, StoredJournal
from codefix.sandbox import Sandbox

_log = logging.getLogger("codefix")


@dataclass(frozen=True)
class Parts:
    """How a run gets its model and its sandbox."""

    open_model: Callable[[str, Emit, threading.Event], Model]
    open_sandbox: Callable[[WriteJob, Mapping[str, bytes], threading.Event], Sandbox]
    redact: Callable[[str], str]


class Runner:
    """The caller holds the store's claim on the run."""

    def __init__(self, store: Store, run_id: str, parts: Parts, cancel: threading.Event, listener: Emit | None) -> None:
        self._store = store
        self._id = run_id
        self._parts = parts
        self._cancel = cancel
        self._job = store.run(run_id).job
        self._journal = StoredJournal(store, run_id)
        self._recorder = Recorder(store, run_id, cancel, listener)
        self._state = initial_state()
        self._model_name = self._job.model
        self._isolation: Isolation = "process"

    def execute(self) -> Result | None:
        """None while the run waits for a review. An error is stored, then raised with the result so far."""
        with self._recorder, closing(connect(self._store.home)) as connection:
            saver = SqliteSaver(connection, serde=JsonPlusSerializer(allowed_msgpack_modules=None))
            try:
                if (to_review := self._advance(saver)) is not None:
                    self._recorder.emit(ReviewRequested(source=to_review), "review")
                    return None
                result = self._result()
                if written := deliver(result, self._job, self._store):
                    self._recorder.emit(Notice(text=f"Wrote {', '.join(written)} to {self._job.out}."))
                self._recorder.emit(Finished(result=result), "finished")
            except Exception as cause:
                error = self._explained(cause)
                status = "cancelled" if isinstance(error, Cancelled) else "error"
                error.result = self._result().model_copy(update={"status": status, "reason": str(error)})
                with suppress(CodeFixError):  # the store itself may be the fault
                    self._recorder.emit(Finished(result=error.result), "finished")
                if error is cause:
                    raise
                raise error from cause
            with suppress(sqlite3.Error):
                saver.delete_thread(self._id)  # only a run that can go on needs its checkpoints
            return result

    def _advance(self, saver: SqliteSaver) -> str | None:
        """Runs the graph until it ends, or until it has tests for the user to review."""
        pipeline = build_pipeline(saver)
        config: RunnableConfig = {"configurable": {"thread_id": self._id}}
        snapshot = pipeline.get_state(config)
        start: State | Command[Any] | None = self._state
        if snapshot.values:
            self._state, start = cast(State, snapshot.values), None
        if snapshot.interrupts:
            if (reviewed := self._store.review(self._id)) is None:
                return str(snapshot.interrupts[0].value)
            start = Command(resume=reviewed)
        for values in pipeline.stream(start, config, context=self._services(), stream_mode="values", durability="sync"):
            if interrupts := values.get("__interrupt__"):
                return str(interrupts[0].value)
            self._state = cast(State, values)
        return None

    def _services(self) -> Services:
        emit, redact = self._recorder.emit, self._parts.redact
        attachments = self._store.attachments(self._job)
        sandbox = self._parts.open_sandbox(self._job, attachments, self._cancel)
        sandbox.warm()
        model = self._parts.open_model(self._job.model, emit, self._cancel)
        self._model_name = model.name
        emit(ModelReady(name=model.name, small=model.small))
        environment = sandbox.describe()
        self._isolation = environment.isolation
        emit(SandboxReady(isolation=environment.isolation, advice=environment.advice))
        if self._journal.usage.calls:
            emit(Notice(text="Going on from the last stored step."))
        save_log = partial(self._store.save_log, self._id)
        return Services(
            job=self._job,
            asker=Asker(model, self._journal, self._job.token_budget, emit, self._cancel),
            sandbox=sandbox,
            attachments=attachments,
            emit=emit,
            save_log=lambda attempt, log: save_log(attempt, redact(log)),
            redact=redact,
        )

    def _result(self) -> Result:
        return outcome(self._id, self._state).model_copy(
            update={
                "usage": self._journal.usage,
                "seconds": round(self._recorder.seconds, 2),
                "isolation": self._isolation,
                "model": self._model_name,
            }
        )

    def _explained(self, error: Exception) -> CodeFixError:
        if isinstance(error, CodeFixError):
            return error
        if isinstance(error, sqlite3.DatabaseError):
            return store_error(self._store.home, error)
        _log.debug("Run %s met an unexpected error", self._id, exc_info=error)
        cause = self._parts.redact(f"{type(error).__name__}: {error}")
        return CodeFixError(
            f"CodeFix met an error of its own ({cause}). The run is kept: try `codefix resume {self._id}`."
        )
