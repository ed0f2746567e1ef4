"""Answers a request that was made before from a file, so that policies share replies and a benchmark can resume."""

import hashlib
import json
import threading
import time
from pathlib import Path

from codefix.events import Emit
from codefix.models.base import Model, Reply, Request


class CachedModel:
    def __init__(self, model: Model, path: Path) -> None:
        self._model = model
        self._path = path
        lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
        self._entries = {entry["key"]: entry for entry in map(json.loads, lines)}
        self.name, self.small = model.name, model.small
        #: What the cached replies took when they were live. A policy is charged for it.
        self.seconds_saved = 0.0

    def complete(self, request: Request, emit: Emit, cancel: threading.Event) -> Reply:
        seed = request.seed if request.temperature else 0
        facts = [
            self.name,
            request.system,
            request.prompt,
            request.prefill,
            request.max_tokens,
            request.temperature,
            seed,
        ]
        key = hashlib.sha256(json.dumps(facts).encode()).hexdigest()
        if entry := self._entries.get(key):
            self.seconds_saved += entry["seconds"]
            return Reply.model_validate(entry["reply"])
        started = time.monotonic()
        reply = self._model.complete(request, emit, cancel)
        entry = {
            "key": key,
            "prompt": request.prompt,
            "reply": reply.model_dump(),
            "seconds": time.monotonic() - started,
        }
        self._entries[key] = entry
        with self._path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(entry) + "\n")
        return reply
