from contextlib import ExitStack, closing
from itertools import takewhile

import httpx
import pytest

from codefix import api
from codefix.server.guard import Access
from tests.server.conftest import connect  # noqa: F401
from tests.team.support import OPERATOR_TOKEN, Worker


@pytest.fixture
def model(serve):
    return serve()


@pytest.fixture
def team(database_url, model, monkeypatch):
    monkeypatch.setenv("CODEFIX_TOKEN", OPERATOR_TOKEN)
    with closing(api.open_team()) as opened:
        yield opened


@pytest.fixture
def start_worker(team, tmp_path):
    """No worker may log a task, code or a secret."""
    workers = []

    def start(*options):
        workers.append(Worker(tmp_path / f"worker-{len(workers)}.log", *options))
        return workers[-1]

    yield start
    for worker in workers:
        worker.kill()
    for worker in workers:
        lines = takewhile(lambda line: line["event"] != "worker_draining", worker.lines())
        assert [line for line in lines if line["level"] == "error"] == []
        assert not any(text in worker.log.read_text() for text in ("plus_", "add(", "gsk_", "password", "own-long"))


@pytest.fixture
def clients(team, connect):  # noqa: F811
    """Starts a server, and gives a client of it for each name."""
    tokens = {"operator": OPERATOR_TOKEN}
    with ExitStack() as stack:

        def start(*names, **room):
            url = connect(Access(OPERATOR_TOKEN, any_host=True, team=team), **room).base_url
            tokens.update({name: team.people.add(name) for name in names if name not in tokens})
            headers = [{"Authorization": f"Bearer {tokens[name]}"} for name in names]
            return [
                stack.enter_context(httpx.Client(base_url=url, headers=own, timeout=240, trust_env=False))
                for own in headers
            ]

        yield start
