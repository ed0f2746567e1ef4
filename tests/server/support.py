import json
import re
import socket
import subprocess
from contextlib import contextmanager

import httpx

from tests.scripts import COMMAND, wait_for

PATIENCE = 240
BROKEN = "def add(a, b):\n    return a - b  # private remark\n"
FIXED = BROKEN.replace("-", "+")
FIX = {"code": BROKEN, "test_cases": [{"input": "add(1, 2)", "expected": "3"}], "quick": True}
JSON = {"Content-Type": "application/json"}


def refusal(response, status, code):
    """The message of an error, which must have the contract's shape."""
    assert response.status_code == status, response.text
    body = response.json()
    assert body == {"error": {"code": code, "message": body["error"]["message"]}}
    assert "Traceback" not in response.text and "private remark" not in response.text
    return body["error"]["message"]


def start(client, **body):
    response = client.post("/runs", json=body or {"job": "fix", **FIX})
    assert response.status_code == 202, response.text
    return response.json()["id"]


def status_of(client, run_id):
    return client.get(f"/runs/{run_id}").json()["status"]


def ending(client, run_id):
    wait_for(lambda: status_of(client, run_id) not in ("queued", "running"))
    return client.get(f"/runs/{run_id}").json()


def events_in(text):
    """(id, name, data) of each server-sent event."""
    frames = [dict(line.split(": ", 1) for line in frame.split("\n")) for frame in text.split("\n\n") if frame]
    return [(int(frame["id"]), frame["event"], json.loads(frame["data"])) for frame in frames if "id" in frame]


def raw_post(client, headers, body=b""):
    """An open connection on which this much of a request to /agent/fix was sent."""
    connection = socket.create_connection((client.base_url.host, client.base_url.port), PATIENCE)
    head = f"POST /agent/fix HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n{headers}\r\n\r\n"
    connection.sendall(head.encode() + body)
    return connection


@contextmanager
def serve_command(log=None):
    """`codefix serve` on a free port of loopback, and a client of it."""
    command = [*COMMAND, "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True) as process:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+", process.stdout.readline())
            assert url, "the server did not start"
            with httpx.Client(base_url=url[0], timeout=PATIENCE, trust_env=False) as client:
                yield process, client
        finally:
            process.terminate()
