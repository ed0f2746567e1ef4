"""Writes a build into the user's folder, and never over a file that CodeFix did not leave there."""

import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from codefix.errors import InputError, SetupError
from codefix.evidence.names import required_modules
from codefix.jobs import BuildJob
from codefix.patches import write_atomically
from codefix.planning import layout
from codefix.results import Result, Step
from codefix.runs.store import Store
from codefix.text import counted

_ADVICE = "Move it, or choose another folder with --out."


def check_room(job: BuildJob, steps: Sequence[Step], store: Store) -> None:
    """Fails before any step is begun, if these could not be written afterwards."""
    if job.out is None:
        return
    folder = Path(job.out)
    packages = layout.packages_around(step.file for step in steps)
    known = dict.fromkeys(packages, b"") | store.attachments(job)
    known |= {layout.GIVEN_FILE: job.tests.encode()} if job.tests else {}
    names = [name for step in steps for name in (step.file, layout.tests_of(step.file), layout.examples_of(step.file))]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
        _refuse_users_files(folder, [*names, *known, layout.ACCEPTANCE_FILE], known, store)
        _refuse_hiding_packages(folder, steps)
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}. Choose another folder with --out.") from error


def write_build(result: Result, job: BuildJob, store: Store) -> str:
    if job.out is None or not result.files:
        return ""
    folder = Path(job.out)
    contents = store.attachments(job) | {name: text.encode() for name, text in result.files.items()}
    try:
        _refuse_users_files(folder, contents, contents, store)
        for name, content in contents.items():
            path = folder / name
            if not path.exists() or path.read_bytes() != content:
                path.parent.mkdir(parents=True, exist_ok=True)
                write_atomically(path, content)
                store.note_written(path, content)
        outdated = [
            path for path in _outdated_tests(folder, contents, store) if path.read_bytes() != job.tests.encode()
        ]
        for path in outdated:
            path.unlink()
    except OSError as error:
        raise SetupError(
            f"Cannot write to {folder}: {error.strerror}. Mend that, then run `codefix resume {result.id}`."
        ) from error
    removed = f" Removed {', '.join(path.name for path in outdated)}, which an earlier run wrote." * bool(outdated)
    return f"Wrote {counted(len(contents), 'file')} to {job.out}.{removed}"


def _outdated_tests(folder: Path, contents: Mapping[str, bytes], store: Store) -> list[Path]:
    """Tests that an earlier run wrote, and that lead to a module which this one has replaced."""
    replaced = {name.removesuffix(".py").partition("/")[0] for name in contents}
    others = [path for path in sorted(folder.glob("test_*.py")) if path.name not in contents and path.is_file()]
    ours = [path for path in others if store.wrote(path, path.read_bytes())]
    return [path for path in ours if _modules_reached(path, folder) & replaced]


def _modules_reached(start: Path, folder: Path) -> set[str]:
    reached: set[str] = set()
    pending = [start]
    while pending:
        for module in required_modules(pending.pop().read_text(encoding="utf-8", errors="replace")) - reached:
            reached.add(module)
            pending += filter(Path.is_file, [folder / f"{module}.py", *(folder / module).rglob("*.py")])
    return reached


def _refuse_hiding_packages(folder: Path, steps: Sequence[Step]) -> None:
    """Python prefers a package to a module of its name, and pytest looks for modules outside a folder that is one."""
    for step in steps:
        for marker in (folder / "__init__.py", folder / step.file.removesuffix(".py") / "__init__.py"):
            if marker.exists():
                raise InputError(f"{marker} would keep {step.file} from being imported. {_ADVICE}")


def _refuse_users_files(folder: Path, names: Iterable[str], wanted: Mapping[str, bytes], store: Store) -> None:
    for name in names:
        path = folder / name
        for place in (path, *(folder / parent for parent in Path(name).parents[:-1])):
            if place.is_symlink():
                raise InputError(f"{place} is a link, and a build writes nothing through one. {_ADVICE}")
            if place.exists() and not (place.is_file() if place == path else place.is_dir()):
                raise InputError(f"{place} is in the way of {name}. {_ADVICE}")
        if path.exists() and (content := path.read_bytes()) != wanted.get(name) and not store.wrote(path, content):
            raise InputError(f"{path} is yours, and would be overwritten. {_ADVICE}")
