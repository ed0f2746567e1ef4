"""Writes a result where the user asked for it, and never over work of theirs."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

from pydantic import TypeAdapter

from codefix import workspace
from codefix.errors import InputError, SetupError
from codefix.jobs import BuildJob, FixJob, Job, RepairJob, WriteJob
from codefix.languages import language_of
from codefix.patches import write_atomically
from codefix.results import Result
from codefix.runs.build_folder import write_build
from codefix.runs.store import Store


def check_folder(job: WriteJob, store: Store) -> None:
    """Fails before any work is done, if the result could not be written afterwards."""
    if job.out is None:
        return
    folder = Path(job.out)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        language_of(job).folder_files(folder)
        tempfile.TemporaryFile(dir=folder).close()
        known = {language_of(job).files.given: job.tests.encode(), **store.attachments(job)}
        _refuse_users_files(folder, [*_result_files(job), *job.attachments], known, store)
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}. Choose another folder with --out.") from error


def deliver(result: Result, job: Job, store: Store) -> str:
    """A sentence on what was written, if anything was to be."""
    if isinstance(job, RepairJob):
        return apply_repair(result, job, store) if job.apply and result.diff else ""
    if isinstance(job, BuildJob):
        return write_build(result, job, store)
    return _write_folder(result, job, store) if isinstance(job, WriteJob) else _apply(result, job)


def apply_repair(result: Result, job: RepairJob, store: Store) -> str:
    if result.status != "passed":
        return "The project is left as it was, since only a repair that passes is applied."
    changes = TypeAdapter(list[workspace.Change]).validate_python(store.kept(result.id, "changes"))
    try:
        workspace.apply(job.project, changes)
    except (InputError, SetupError) as error:
        raise type(error)(f"{error} `codefix show {result.id}` prints the patch.") from error
    return f"Applied the repair to {', '.join(change.path for change in changes)}."


def _apply(result: Result, job: FixJob) -> str:
    if job.apply_to is None or not result.diff:
        return ""
    if result.status != "passed":
        return f"{job.filename} is left as it was, since only a fix that passes is applied."
    path, fixed = Path(job.apply_to), result.code.encode(job.encoding)
    kept = f"`codefix show {result.id}` prints the patch."
    try:
        if path.read_bytes() not in (job.code.encode(job.encoding), fixed):
            raise InputError(f"{job.filename} changed while it was being fixed, so your version is kept. {kept}")
        write_atomically(path, fixed)
    except OSError as error:
        raise SetupError(f"Cannot write to {job.filename}: {error.strerror}. {kept}") from error
    return f"Applied the fix to {job.filename}."


def _write_folder(result: Result, job: WriteJob, store: Store) -> str:
    if job.out is None or not result.code:
        return ""
    folder = Path(job.out)
    texts = language_of(job).folder_files(folder) | result.files
    contents = store.attachments(job) | {name: text.encode() for name, text in texts.items()}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        _refuse_users_files(folder, contents, contents, store)
        for name, content in contents.items():
            path = folder / name
            if not path.exists() or path.read_bytes() != content:
                write_atomically(path, content)
                store.note_written(path, content)
        for name in set(_result_files(job)) - contents.keys():
            # An earlier run's tests would fail against this solution.
            if (path := folder / name).is_file() and store.wrote(path, path.read_bytes()):
                path.unlink()
    except OSError as error:
        raise SetupError(
            f"Cannot write to {folder}: {error.strerror}. Mend that, then run `codefix resume {result.id}`."
        ) from error
    return f"Wrote {', '.join(contents)} to {job.out}."


def _result_files(job: WriteJob) -> list[str]:
    files = language_of(job).files
    return [files.solution, files.generated, files.examples, files.given]


def _refuse_users_files(folder: Path, names: Iterable[str], wanted: dict[str, bytes], store: Store) -> None:
    for name in names:
        path = folder / name
        if path.exists() and (content := path.read_bytes()) != wanted.get(name) and not store.wrote(path, content):
            raise InputError(
                f"{path} is yours, and would be overwritten. Move it, or choose another folder with --out."
            )
