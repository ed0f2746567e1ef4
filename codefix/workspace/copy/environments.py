"""Finds a project's Python environment. It reads the files of Poetry, uv and conda, and runs none of them.

An interpreter is probed outside the sandbox, so the project's files may choose among the user's environments, and
never supply one.
"""

import base64
import contextlib
import hashlib
import os
import re
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import platformdirs
import yaml

from codefix.errors import SetupError
from codefix.text import shorten
from codefix.workspace.copy.snapshot import Snapshot, is_environment

_USUAL_NAMES = (".venv", "venv", "env", ".env")
_INTERPRETERS = ("bin/python", "Scripts/python.exe", "python.exe")
_CONDA_FILES = ("environment.yml", "environment.yaml")


def find_python(snapshot: Snapshot) -> tuple[str, str]:
    """The interpreter, and for a person where it was found."""
    project = Path(snapshot.project)
    for folder, origin in _list_candidates(project, snapshot.borrowed):
        if not is_environment(str(folder)) or _is_committed(folder, project):
            continue
        for name in _INTERPRETERS:
            if (folder / name).exists():
                return str(folder / name), origin
        if (folder / "bin/python").is_symlink():
            raise SetupError(
                f"The environment {folder} has lost its Python. Make it anew, or name another with --python."
            )
    if (location := os.getenv("pythonLocation")) and (python := shutil.which("python", path=f"{location}/bin")):  # noqa: SIM112
        return python, "the one that the GitHub workflow set up"
    return sys.executable, "CodeFix's own, since the project has no environment"


def _list_candidates(project: Path, borrowed: list[str]) -> Iterator[tuple[Path, str]]:
    tops = _folders_up_to_repository(project)
    workspaces = [top for top in (project, *project.parents) if (top / "uv.lock").is_file()][:1]
    if chosen := os.getenv("UV_PROJECT_ENVIRONMENT"):
        yield from ((top / chosen, "uv's") for top in workspaces)
    inside = sorted((path for path in borrowed if "/" not in path), key=lambda path: (path not in _USUAL_NAMES, path))
    yield from ((project / path, "the project's own") for path in (".", *inside))
    yield from ((top / ".venv", "uv's") for top in workspaces)
    yield from ((folder, "Poetry's") for top in tops for folder in _find_poetry_environments(top))
    yield from ((folder, "conda's") for top in tops for folder in _find_conda_environments(top))
    yield from ((tops[-1] / name, "the repository's own") for name in _USUAL_NAMES)
    yield from ((Path(path), "the active one") for name in ("VIRTUAL_ENV", "CONDA_PREFIX") if (path := os.getenv(name)))


def _folders_up_to_repository(project: Path) -> list[Path]:
    folders = [project, *project.parents]
    return next((folders[: at + 1] for at, folder in enumerate(folders) if (folder / ".git").exists()), [project])


def _is_committed(environment: Path, project: Path) -> bool:
    """Then its Python is whatever program the author of a commit put there."""
    top, real = _folders_up_to_repository(project)[-1], environment.resolve()
    if not ((top / ".git").exists() and real.is_relative_to(top) and shutil.which("git")):
        return False
    parts = [str(real / part) for part in ("pyvenv.cfg", "conda-meta", *_INTERPRETERS)]
    # In a container, the project often belongs to another user. Listing its files runs nothing that they configured.
    settings = ["-c", "core.fsmonitor=false", "-c", f"safe.directory={top}", "--literal-pathspecs"]
    listing = subprocess.run(
        ["git", *settings, "ls-files", "--recurse-submodules", "--", *parts],
        cwd=top,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    if listing.returncode:
        raise SetupError(
            f"git cannot tell whether the environment {environment} came with a commit: "
            f"{shorten(listing.stderr.strip(), 200)}\nIf you made it yourself, name its interpreter with --python."
        )
    return bool(listing.stdout)


def _find_poetry_environments(project: Path) -> list[Path]:
    """Poetry names one by the project's name, a hash of its path, and the version of Python."""
    settings = _read_toml(project / "pyproject.toml")
    name = _look_up(settings, "project", "name") or _look_up(settings, "tool", "poetry", "name") or "non-package-mode"
    digest = base64.urlsafe_b64encode(hashlib.sha256(os.fsencode(os.path.normcase(project))).digest()).decode()[:8]
    stem = f"{re.sub(r'[-_.]+', '-', name).lower()[:42]}-{digest}"
    home = _find_poetry_home()
    found = [home / each for each in (os.listdir(home) if home.is_dir() else ()) if each.startswith(f"{stem}-py")]
    chosen = _look_up(_read_toml(home / "envs.toml"), stem, "minor")
    return sorted(found, key=lambda folder: (folder.name != f"{stem}-py{chosen}", -folder.lstat().st_mtime))


def _find_poetry_home() -> Path:
    folder = os.getenv("POETRY_CONFIG_DIR") or platformdirs.user_config_dir("pypoetry", appauthor=False, roaming=True)
    settings = _read_toml(Path(folder, "config.toml"))
    cache = os.getenv("POETRY_CACHE_DIR") or _look_up(settings, "cache-dir")
    cache = cache or platformdirs.user_cache_dir("pypoetry", appauthor=False)
    home = os.getenv("POETRY_VIRTUALENVS_PATH") or _look_up(settings, "virtualenvs", "path")
    return Path((home or "{cache-dir}/virtualenvs").replace("{cache-dir}", cache)).expanduser()


def _find_conda_environments(project: Path) -> Iterator[Path]:
    """Those of the user's that have the name, or the prefix, which the project's environment file gives."""
    for file in filter(Path.is_file, (project / name for name in _CONDA_FILES)):
        with contextlib.suppress(OSError, yaml.YAMLError, ValueError, RecursionError):
            settings = yaml.safe_load(file.read_bytes())
            name, prefix = _look_up(settings, "name"), _look_up(settings, "prefix")
            yield from (each for each in _list_conda_environments() if each.name == name or str(each) == prefix)


def _list_conda_environments() -> Iterator[Path]:
    """Conda, mamba and micromamba all keep this list."""
    with contextlib.suppress(OSError):
        listing = os.fsdecode((Path.home() / ".conda/environments.txt").read_bytes())
        yield from map(Path, filter(None, listing.splitlines()))
    if root := os.getenv("MAMBA_ROOT_PREFIX"):
        yield from Path(root).glob("envs/*")


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8")) if path.is_file() else {}
    except (OSError, ValueError, RecursionError):
        return {}


def _look_up(settings: object, *keys: str) -> str:
    """Empty unless the keys lead to text."""
    for key in keys:
        settings = settings.get(key) if isinstance(settings, dict) else None
    return settings if isinstance(settings, str) else ""
