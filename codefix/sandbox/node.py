"""The sandbox for JavaScript and TypeScript: the user's Node, running the harness in `inside/node`."""

import json
import os
import shutil
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from codefix.errors import InputError, SetupError
from codefix.sandbox.interpreter import INSIDE
from codefix.sandbox.pool import Pool, pool_for
from codefix.sandbox.reports import Environment
from codefix.sandbox.sandbox import Sandbox
from codefix.sandbox.transcript import Transcript

SUFFIXES = (".js", ".mjs", ".cjs", ".ts", ".mts", ".cts")
#: Put after a module's code, this lets others evaluate expressions in its scope.
SCOPE_HOOK = "\n;globalThis.codefixEvaluate = (codefixSource) => eval(codefixSource);\n"
_PROBE = """JSON.stringify({
  path: process.execPath, version: process.versions.node, builtins: require("module").builtinModules,
  mixes_modules: !!process.features.require_module, runs_typescript: !!process.features.typescript,
  libraries: process.report.getReport().sharedObjects })"""
# The harness reports for itself, so node:test's reporter writes to nowhere.
_OPTIONS = (
    *("--no-warnings", "--v8-pool-size=1", "--max-old-space-size=640"),
    *("--test-reporter=dot", f"--test-reporter-destination={os.devnull}"),
)


@dataclass(frozen=True)
class Node:
    path: str
    version: str
    runs_typescript: bool
    builtins: frozenset[str]
    #: The program and its shared libraries. Never its folder, which may be in the user's home.
    needs: tuple[str, ...]


def find_node() -> Node:
    """The Node on PATH. A SetupError says why there is none that will do."""
    command = shutil.which("node")
    if command is None:
        raise SetupError("Node is not on PATH")
    return _inspect(os.path.abspath(command))


@lru_cache(maxsize=8)
def _inspect(command: str) -> Node:
    # A version manager's shim needs the user's environment to find the real program.
    environment = {name: value for name, value in os.environ.items() if name not in ("NODE_OPTIONS", "LD_PRELOAD")}
    try:
        reply = subprocess.run(
            [command, "-p", _PROBE], env=environment, stdin=subprocess.DEVNULL, capture_output=True, timeout=60
        )
        facts = json.loads(reply.stdout.splitlines()[-1])
        needs = (facts["path"], *filter(os.path.isabs, facts["libraries"]))
    except (OSError, subprocess.SubprocessError, ValueError, LookupError, TypeError) as error:
        raise SetupError(f"{command} does not run as Node") from error
    if not facts["mixes_modules"]:
        raise SetupError(f"{command} is Node {facts['version']}, and 20.19, 22.12 or later is needed")
    return Node(facts["path"], facts["version"], facts["runs_typescript"], frozenset(facts["builtins"]), needs)


class NodeSandbox(Sandbox):
    """Tests use node:test. A module is named without its suffix, as in `Sandbox`, or with it."""

    _TEST_NAME = "name.test.js"

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._node = find_node()

    def describe(self) -> Environment:
        return replace(super().describe(), python=self._node.path, version=self._node.version, libraries=())

    def _pool(self) -> Pool:
        return pool_for(self._python, self._node.needs)

    def _can_hold_tests(self, file: str) -> bool:
        return file.endswith(SUFFIXES)

    def _batches(self, test_files: list[str]) -> list[list[str]]:
        # As with `node --test`. Each file is also read before any code could rewrite it.
        return [[file] for file in test_files]

    def _import_job(self, files: Mapping[str, str], module: str) -> dict[str, Any]:
        file = next((module + suffix for suffix in ("", *SUFFIXES) if module + suffix in files), None)
        if file is None:
            raise InputError(f"There is no module {module!r} among the files. Name one of them.")
        return super()._import_job(files, file)

    def _run(self, transcript: Transcript, job: dict[str, Any]) -> bool:
        sources = {name: text.removeprefix("\ufeff") for name, text in job["files"].items()}
        # Without a package.json, Node would look for one above the folder.
        files = dict(sources) if "package.json" in job["attachments"] else {"package.json": "{}", **sources}
        if job.get("expressions"):
            files[job["module"]] += SCOPE_HOOK
        program = {
            "files": files,
            "attachments": job["attachments"],
            "command": [self._node.path, *_OPTIONS, str(INSIDE / "node" / "main.cjs")],
            "environment": {"NO_COLOR": "1", "NODE_NO_WARNINGS": "1"},
            "plan": job | {"files": sources, "attachments": None},
        }
        return super()._run(transcript, program)
