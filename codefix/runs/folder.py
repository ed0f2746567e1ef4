"""Files in the user's folder. CodeFix replaces only what it left there itself."""

import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from codefix.errors import InputError, SetupError
from codefix.patches import write_atomically
from codefix.runs.store import Store

ADVICE = "Move it, or choose another folder with --out."


@contextmanager
def checking(folder: Path) -> Iterator[None]:
    """Before a run: makes the folder, and refuses one that cannot be written to."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
        yield
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}. Choose another folder with --out.") from error


@contextmanager
def delivering(folder: Path, run_id: str) -> Iterator[None]:
    """After a run, whose result is stored and can be written later."""
    try:
        yield
    except OSError as error:
        raise SetupError(
            f"Cannot write to {folder}: {error.strerror}. Mend that, then run `codefix resume {run_id}`."
        ) from error


def refuse_users_files(folder: Path, names: Iterable[str], wanted: Mapping[str, bytes], store: Store) -> None:
    for name in names:
        path = folder / name
        if path.exists() and (content := path.read_bytes()) != wanted.get(name) and not store.wrote(path, content):
            raise InputError(f"{path} is yours, and would be overwritten. {ADVICE}")


def write_files(folder: Path, contents: Mapping[str, bytes], store: Store) -> None:
    """Writes none if one is the user's."""
    refuse_users_files(folder, contents, contents, store)
    for name, content in contents.items():
        path = folder / name
        if not path.exists() or path.read_bytes() != content:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, content)
            store.note_written(path, content)
