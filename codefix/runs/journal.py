"""Keeps a run's replies in the store, so that a resumed run asks for none again."""

from codefix.models.base import Reply
from codefix.results import Usage
from codefix.runs.store import Store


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
