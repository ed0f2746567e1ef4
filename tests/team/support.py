"""Workers as an operator starts them, and a model that answers many different runs."""

import itertools
import json
import re
import subprocess
import threading
import time

from tests.scripts import COMMAND, block, wait_for

OPERATOR_TOKEN = "the-operators-own-long-token"


class Worker:
    def __init__(self, log, *options):
        self.log = log
        with log.open("w") as output:
            self.process = subprocess.Popen([*COMMAND, "worker", *map(str, options)], stdout=output, stderr=output)

    def lines(self, event=None):
        """Every line of a log must be JSON."""
        whole = self.log.read_text().rpartition("\n")[0]
        assert all(line.startswith("{") for line in whole.splitlines()), whole
        return [line for line in map(json.loads, whole.splitlines()) if event in (None, line["event"])]

    def ready(self):
        wait_for(lambda: self.lines("worker_started"))
        return self

    def holds(self):
        """The runs that it has begun and not ended."""
        lines = self.lines()
        latest = {
            line["run"]: line["event"] for line in lines if line["event"] in ("run_started", "run_ended", "run_left")
        }
        return {run for run, event in latest.items() if event == "run_started"}

    def kill(self):
        self.process.kill()
        self.process.wait()


def ended(bench, run_id):
    return wait_for(lambda: bench.run(run_id).result)


def kinds(bench, run_id):
    return [event.kind for _, event in bench.events(run_id)]


def task(number):
    return f"Write plus_{number}(x), which adds {number} to x. plus_{number}(1) == {number + 1}"


def number_in(request):
    return int(re.search(r"plus_(\d+)", request.prompt)[1])


class Adders:
    """Answers `task(n)`. Each reply holds a serial number, by which a stored one is traced to its request."""

    def __init__(self, seconds=0.0, wrong_at_first=lambda number: False, before=lambda request: None):
        self._seconds, self._wrong_at_first, self._before = seconds, wrong_at_first, before
        self._serials, self._lock = itertools.count(1), threading.Lock()
        #: The serial numbers that each question was answered with.
        self.answers = {}

    @property
    def script(self):
        return {step: [self] for step in ("generate_tests", "generate_code", "analyze_error")}

    def __call__(self, request):
        number = number_in(request)
        is_repair = f"x - {number}" in request.prompt
        with self._lock:
            serial = next(self._serials)
            self.answers.setdefault((number, request.step, is_repair), []).append(serial)
        self._before(request)
        time.sleep(self._seconds)
        name, mark = f"plus_{number}", f"Reply {serial}.\n"
        if request.step == "generate_tests":
            return mark + block(
                f"from solution import {name}\n\ndef test_adds():\n    assert {name}(5) == {number + 5}"
            )
        if request.step == "analyze_error":
            return f"{mark}It subtracts."
        sign = "-" if self._wrong_at_first(number) and not is_repair else "+"
        return mark + block(f"def {name}(x):\n    return x {sign} {number}")
