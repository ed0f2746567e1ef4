"""Runs experiments on versions of the code: do the tests notice this one, and what does it answer?"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from codefix.guards import nearby
from codefix.guards.nearby import Part
from codefix.guards.special_cases import Reply
from codefix.sandbox.interpreter import INSIDE
from codefix.text import storable
from codefix.workspace.copy.files import Edits
from codefix.workspace.suites.reports import Report
from codefix.workspace.suites.runner import RunOptions
from codefix.workspace.verify.change import ProjectChange

_OWN = [Path(__file__).with_name("inside") / name for name in ("trials.py", "calls.py", "host.py")]
_MODULES = [*_OWN, Path(nearby.__file__), INSIDE / "values.py"]
_PLUGIN = "codefix_trials"
_SECONDS_FOR_A_RUN = 60
_SLOWDOWN_THAT_KILLS = 3

#: For a test and one of its calls: each input, with the part that it varies, and the answer. The tested one is first.
Answers = dict[tuple[str, str], dict[tuple[Part | None, str], Reply]]


@dataclass
class Trial:
    #: With a file, its functions get the bodies that they have in `code`.
    file: str = ""
    code: str = ""
    #: They run in this order, until one fails.
    tests: Sequence[str] = ()
    #: For each test, the calls to explore. With None, they are chosen as it runs.
    calls: Mapping[str, list[str] | None] = field(default_factory=dict)
    #: What came of it. None if the tests could not be run so.
    is_killed: bool | None = None
    answers: Answers = field(default_factory=dict)
    #: With a file, the answers of the code as it is.
    control: Answers = field(default_factory=dict)


class Trials:
    """For one pytest command. `traced` is its run of the change."""

    def __init__(self, change: ProjectChange, traced: Report, functions: list[str], constants: list[Any]) -> None:
        self._change, self._traced = change, traced
        paths = {*change.old.paths(), *change.new.paths()}
        self._plan = {
            "code_files": [path for path in paths if path.endswith(".py") and not change.is_test(path)],
            "functions": functions,
            "constants": constants,
            "seconds": _SECONDS_FOR_A_RUN,
            "test_seconds": _SLOWDOWN_THAT_KILLS * traced.run.seconds + 5,
        }
        for path in _MODULES:
            change.copy.runner.add_module(f"codefix_{path.name}", path.read_text(encoding="utf-8"))

    def run_in_forks(self, state: Edits, trials: Sequence[Trial]) -> None:
        """One start of pytest serves them all."""
        tests = {name for trial in trials for name in (*trial.tests, *trial.calls)}
        if not tests:
            return
        asked = [{"file": each.file, "code": each.code, "tests": each.tests, "calls": each.calls} for each in trials]
        self._change.copy.runner.add_module(f"{_PLUGIN}.json", json.dumps(self._plan | {"trials": asked}))
        seconds = _SECONDS_FOR_A_RUN + 2 * _SLOWDOWN_THAT_KILLS * self._traced.run.seconds + 10
        options = RunOptions(plugins=(_PLUGIN,), environment={"PYTHONHASHSEED": "0"}, seconds=seconds)
        for note in self._change.run(state, self._traced.command, tests, options).notes:
            try:
                self._read_note(note, trials[note["trial"]])
            except (LookupError, TypeError, ValueError, AttributeError):
                continue  # The project's code could have written it.

    def run_afresh(self, trial: Trial) -> None:
        """For a version that differs in what runs on import."""
        seconds = _SLOWDOWN_THAT_KILLS * self._traced.run.seconds
        options = RunOptions(seconds=2 * seconds + 5, test_seconds=seconds, fail_fast=True)
        state = self._change.replace_file(trial.file, trial.code)
        report = self._change.run(state, self._traced.command, set(trial.tests), options)
        # A test's name may change from run to run, so one that is missing shows nothing.
        failures = [name for name, outcome in (report.uncollected | report.tests).items() if outcome.fails]
        trial.is_killed = not report.finished or not self._traced.uncollected.keys() >= set(failures)

    def _read_note(self, note: dict[str, Any], trial: Trial) -> None:
        def clean(text: str) -> str:
            return self._change.copy.scrub(storable(text))

        if "killed" in note:
            trial.is_killed = bool(trial.is_killed or note["killed"])
        else:
            answers = trial.control if note["is_control"] else trial.answers
            answers[note["test"], note["call"]] = {
                (part and Part(*part), clean(spelled)): Reply(kind, *map(clean, texts))
                for part, spelled, kind, *texts in note["answers"]
            }
