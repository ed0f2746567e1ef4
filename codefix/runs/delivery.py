"""Writes a result where the user asked for it, and never over work of theirs."""

from pathlib import Path

from pydantic import TypeAdapter

from codefix import workspace
from codefix.errors import InputError, SetupError
from codefix.jobs import BuildJob, FixJob, Job, RepairJob, WriteJob
from codefix.languages import language_of
from codefix.patches import write_atomically
from codefix.results import Result
from codefix.runs.build_folder import write_build
from codefix.runs.folder import checking, delivering, refuse_users_files, write_files
from codefix.runs.store import Store


def check_folder(job: WriteJob, store: Store) -> None:
    """Fails before any work is done, if the result could not be written afterwards."""
    if job.out is None:
        return
    folder = Path(job.out)
    with checking(folder):
        language_of(job).folder_files(folder)
        known = {language_of(job).files.given: job.tests.encode(), **store.attachments(job)}
        refuse_users_files(folder, [*_result_files(job), *job.attachments], known, store)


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
    with delivering(folder, result.id):
        write_files(folder, contents, store)
        for name in set(_result_files(job)) - contents.keys():
            # An earlier run's tests would fail against this solution.
            if (path := folder / name).is_file() and store.wrote(path, path.read_bytes()):
                path.unlink()
    return f"Wrote {', '.join(contents)} to {job.out}."


def _result_files(job: WriteJob) -> list[str]:
    files = language_of(job).files
    return [files.solution, files.generated, files.examples, files.given]
