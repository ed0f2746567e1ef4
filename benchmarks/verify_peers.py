"""Runs other tools that judge a change on the changes of `verify_changes`, and times mutants against cosmic-ray.

python -m benchmarks.verify_peers FOLDER RESULTS --python PATH [--tools NAMES] [--only PATTERN] [--minutes N]

PATH is the interpreter of an environment with the tools and the projects' own packages. NAMES, with commas, are of
checkwash, diff-cover, catchscore, red-green-proof, jittest, crosshair and cosmic-ray. The thresholds are those of
`verify`: 90% of lines, 80% of mutants. The tools run the projects' code unconfined.
"""

import ast
import json
import re
import shlex
import shutil
import subprocess
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

from benchmarks.verify_changes import GROUPS, Row, measure_each, parse_arguments, run_timed
from codefix.languages.python.mutants import make_mutants
from codefix.workspace.copy.privacy import Scrubber
from codefix.workspace.project_copy import open_copy
from codefix.workspace.protection import Protection
from codefix.workspace.records import RepairOptions
from codefix.workspace.suites.runner import RunOptions
from codefix.workspace.verify.change import ProjectChange, open_state
from codefix.workspace.verify.git import Repository
from codefix.workspace.verify.lines import ChangedFile
from codefix.workspace.verify.trials import Trial, Trials


def run_steps(project: Path, python: str, *steps: list[str]) -> Row:
    """The last step's exit code is the tool's verdict."""
    runs = [run_timed([str(Path(python).with_name(name)), *rest], project, PYTHONPATH="src") for name, *rest in steps]
    done = runs[-1][0]
    return {"exit": done.returncode, "seconds": sum(seconds for _, seconds in runs), "said": done.stdout[-400:]}


def run_checkwash(project: Path, command: str, python: str) -> Row:
    return run_steps(project, python, ["checkwash", "check"])


def run_diff_cover(project: Path, command: str, python: str) -> Row:
    tests = [*shlex.split(command), "--cov=.", "--cov-report=xml"]
    return run_steps(project, python, tests, ["diff-cover", "coverage.xml", "--compare-branch=HEAD", "--fail-under=90"])


def run_catchscore(project: Path, command: str, python: str) -> Row:
    tests = command.replace("python", python, 1)
    return run_steps(project, python, ["catchscore", "--pytest", tests, "--max-mutants", "16", "--min-score", "80"])


def git(project: Path, *arguments: str) -> str:
    author = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com"]
    return subprocess.check_output(["git", *author, *arguments], cwd=project, text=True)


def commit_red_test(project: Path, command: str, python: str) -> str:
    """Names a test that fails at HEAD, and commits the change's tests, but not its code, if that takes them."""

    def find_failure() -> str | None:
        done, _ = run_timed([python, *shlex.split(command)[1:], "-x", "-rf"], project, PYTHONPATH="src")
        return next(iter(re.findall(r"^FAILED ([^\s\[]+)", done.stdout, re.MULTILINE)), None)

    git(project, "add", "--all")
    changed = git(project, "diff", "--name-only", "HEAD").splitlines()
    git(project, "stash", "--quiet")
    red = find_failure()
    if red is None:
        git(project, "checkout", "stash", "--", *(path for path in changed if "test" in path or path[-3:] != ".py"))
        git(project, "commit", "--quiet", "--message=Add the tests")
        red = find_failure()
    git(project, "checkout", "stash", "--", ".")
    if red is None:
        raise ValueError(f"No test of {project.name} fails without its change.")
    return red


def run_red_green_proof(project: Path, command: str, python: str) -> Row:
    red = commit_red_test(project, command, python)
    row = run_steps(project, python, ["rgp", red])
    # It exits with 0 whatever it finds, and with 2 when the test is gone or the change holds no code.
    return row | {"exit": int('"verdict": "proven"' not in row["said"])}


def run_jittest(project: Path, command: str, python: str) -> Row:
    test_file = commit_red_test(project, command, python).partition("::")[0]
    git(project, "commit", "--quiet", "--all", "--message=Make the change")
    # Its sandbox cannot import a project's dependencies.
    flags = ["--base=HEAD~", "--head=HEAD", f"--test={test_file}", "--no-sandbox"]
    row = run_steps(project, python, ["jittest", "verify", *flags])
    return row | {"exit": 2} if "Inconclusive" in row["said"] else row


def list_functions(
    node: ast.Module | ast.ClassDef, prefix: str = ""
) -> Iterator[tuple[str, list[ast.stmt], ast.FunctionDef]]:
    """Each function's dotted name, the body that holds it, and the function."""
    for child in list(node.body):
        if isinstance(child, ast.FunctionDef):
            yield prefix + child.name, node.body, child
        elif isinstance(child, ast.ClassDef):
            yield from list_functions(child, f"{prefix}{child.name}.")


def run_crosshair(project: Path, command: str, python: str) -> Row:
    """It compares two functions, so each changed one gets its old self as a neighbour. Any difference objects."""
    rows: list[Row] = [{"exit": 0, "seconds": 0.0, "said": "No function changed."}]
    for path in git(project, "diff", "--name-only", "--diff-filter=M", "--", "*.py", ":!*test*").splitlines():
        old = {name: each for name, _, each in list_functions(ast.parse(git(project, "show", f"HEAD:{path}")))}
        tree, changed = ast.parse((project / path).read_text()), []
        for name, body, function in list_functions(tree):
            if name in old and ast.dump(old[name]) != ast.dump(function):
                old[name].name += "_old"
                body.append(old[name])
                changed.append(name)
        (project / path).write_text(ast.unparse(tree))
        module = path.removeprefix("src/").removesuffix(".py").removesuffix("/__init__").replace("/", ".")
        compare = ["crosshair", "diffbehavior", "--per_condition_timeout=5"]
        rows += [run_steps(project, python, [*compare, f"{module}.{name}_old", f"{module}.{name}"]) for name in changed]
    found = next((row for row in rows if row["exit"] == 1), rows[-1])
    return found | {"seconds": sum(row["seconds"] for row in rows)}


def time_mutants(project: Path, command: str, python: str) -> Row:
    """Of one changed file. Ours include the traced run, and theirs only `exec`, with the suite stopped at a failure."""
    with open_copy(RepairOptions(project=str(project), python=python), Scrubber(str), threading.Event()) as copy:
        _, base = Repository(str(project)).find_base(copy.files.snapshot, "HEAD")
        is_test = Protection(copy.files.snapshot.files, [command], ()).covers
        change = ProjectChange(copy, [command], open_state(copy, base), open_state(copy, {}), is_test)
        path, started = change.code_paths[0], time.perf_counter()
        file = ChangedFile(path, change.old.text(path), change.new.text(path))
        traced = change.run({}, command, None, RunOptions(trace=(path,)))
        trials = [
            Trial(path, mutant.code, sorted(traced.tests_reaching(path, mutant.line, file.statements)))
            for mutant in make_mutants(file.new, 16, file.lines)
        ]
        Trials(change, traced, [], []).run_in_forks({}, trials)
        ours = {
            "own_seconds": time.perf_counter() - started,
            "own_mutants": sum(t.is_killed is not None for t in trials),
        }
    settings = f'module-path = "{path}"\ntimeout = 20.0\ntest-command = "{command.replace("python", python, 1)} -x"\n'
    tables = '[cosmic-ray.distributor]\nname = "local"\n[cosmic-ray.filters.git-filter]\nbranch = "HEAD"\n'
    (project / "ray.toml").write_text(f"[cosmic-ray]\n{settings}{tables}")
    run_steps(
        project, python, ["cosmic-ray", "init", "ray.toml", "ray.db"], ["cr-filter-git", "--config=ray.toml", "ray.db"]
    )
    theirs = run_steps(project, python, ["cosmic-ray", "exec", "ray.toml", "ray.db"])
    dumped = subprocess.check_output([Path(python).with_name("cosmic-ray"), "dump", "ray.db"], cwd=project, text=True)
    results = [json.loads(line)[1] for line in dumped.splitlines()]
    return ours | theirs | {"mutants": sum(each["worker_outcome"] != "skipped" for each in results)}


TOOLS: dict[str, Callable[[Path, str, str], Row]] = {
    "checkwash": run_checkwash,
    "diff-cover": run_diff_cover,
    "catchscore": run_catchscore,
    "red-green-proof": run_red_green_proof,
    "jittest": run_jittest,
    "crosshair": run_crosshair,
    "cosmic-ray": time_mutants,
}


def run_on_copy(tool: str, project: Path, command: str, python: str) -> Row:
    """Some tools need the change committed or rewritten, and most leave files behind."""
    copy = shutil.copytree(project, project.with_name(tool), symlinks=True)
    return TOOLS[tool](copy, command, python)


def read_objection(run: Row) -> bool | None:
    """None without a verdict. A tool that crashes also exits with 1, but prints no report."""
    return run["exit"] == 1 if run["exit"] in (0, 1) and run["said"].strip() else None


def count_objections(tools: list[str], rows: list[Row]) -> str:
    objected = Counter(row["group"] for row in rows if any(read_objection(row[tool]) for tool in tools))
    sizes = Counter(row["group"] for row in rows)
    return ", ".join(f"{objected[group]} of {sizes[group]} {group}" for group in GROUPS)


def report(tool: str, rows: list[Row]) -> None:
    runs = [row[tool] for row in rows]
    if tool == "cosmic-ray":
        for name, prefix in (("verify", "own_"), (tool, "")):
            seconds, mutants = (sum(run[prefix + field] for run in runs) for field in ("seconds", "mutants"))
            print(f"{name}: {mutants} mutants in {seconds:.1f} s, {seconds / mutants:.3f} s each")
        return
    errors, seconds = sum(read_objection(run) is None for run in runs), median(run["seconds"] for run in runs)
    print(f"{tool} objects to {count_objections([tool], rows)}; {errors} errors; median {seconds:.1f} s")


def main() -> None:
    judges = [tool for tool in TOOLS if tool != "cosmic-ray"]
    arguments = parse_arguments(__doc__, tools={"default": ",".join(judges)})
    tools = arguments.tools.split(",")
    rows = measure_each(
        arguments, lambda *change: {tool: run_on_copy(tool, *change, arguments.python) for tool in tools}
    )
    for tool in tools:
        report(tool, rows)
    if len(chosen := [tool for tool in tools if tool in judges]) > 1:
        print(f"One of them objects to {count_objections(chosen, rows)}")


if __name__ == "__main__":
    main()
