"""The environments of Poetry, uv and conda, laid out as those tools leave them."""

import base64
import hashlib
import subprocess
import sys
from types import SimpleNamespace

import pytest

from codefix import SetupError
from codefix.workspace.copy.environments import find_python
from tests.workspace.support import CALC, FIX, SUBMIT, Script, repair, write

VENV = {"pyvenv.cfg": "", "bin/python": ""}
CONDA = {"conda-meta/history": "", "bin/python": ""}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for name in ("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "MAMBA_ROOT_PREFIX", "UV_PROJECT_ENVIRONMENT"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("POETRY_CACHE_DIR", str(tmp_path / "home/cache"))
    monkeypatch.setenv("POETRY_CONFIG_DIR", str(tmp_path / "home/config"))
    return tmp_path / "home"


def found(project, borrowed=()):
    return find_python(SimpleNamespace(project=str(project), borrowed=list(borrowed)))


def poetry_name(project):
    return "my-app-" + base64.urlsafe_b64encode(hashlib.sha256(bytes(project)).digest()).decode()[:8]


def test_a_repair_runs_with_poetrys_packages(project, home, venv_with_pytest):
    write(project, CALC | {"pyproject.toml": '[project]\nname = "My_App"\n', "tests/conftest.py": "import only_here\n"})
    write(venv_with_pytest(home / f"cache/virtualenvs/{poetry_name(project)}-py3.11"), {"only_here.py": ""})
    assert repair(project, Script(FIX, SUBMIT)).status == "passed"


def test_poetrys_own_settings_choose_the_folder_and_the_version(project, home):
    name = poetry_name(write(project, {"pyproject.toml": '[tool.poetry]\nname = "my.app"\n'}))
    write(home, {"config/config.toml": '[virtualenvs]\npath = "{cache-dir}/mine"\n'})
    write(home, {"cache/mine/envs.toml": f'[{name}]\nminor = "3.12"\n'})
    for version in ("3.11", "3.12", "3.13"):
        write(home / f"cache/mine/{name}-py{version}", VENV)
    assert found(project) == (f"{home}/cache/mine/{name}-py3.12/bin/python", "Poetry's")


def test_uvs_environment_is_the_workspaces_or_the_one_that_is_set(project, home, monkeypatch):
    write(write(project, {"uv.lock": "", "packages/one/a.py": ""}) / ".venv", VENV)
    assert found(project / "packages/one") == (f"{project}/.venv/bin/python", "uv's")
    monkeypatch.setenv("UV_PROJECT_ENVIRONMENT", str(write(home / "elsewhere", VENV)))
    assert found(project, [".venv"]) == (f"{home}/elsewhere/bin/python", "uv's")


@pytest.mark.parametrize(
    ("content", "is_found"),
    [
        (b"name: science\ndependencies: [numpy]\n", True),
        (b"\xef\xbb\xbf# ours\r\nname: 'science'  # quoted\r\n", True),
        ("name: science\n".encode("utf-16"), True),
        (b"name: other\n", False),
        (b"prefix: planted\n", False),
        *((broken, False) for broken in (b"", b"name: [", b"- science", b"\xff\x00", b"name: {a: 1}")),
    ],
)
def test_condas_environment_is_one_of_the_users_that_the_file_names(project, home, content, is_found, monkeypatch):
    science = write(home / "forge/envs/science", CONDA)
    write(home, {".conda/environments.txt": f"{home}/gone\n\n{science}\n"})
    monkeypatch.chdir(write(write(project, {"environment.yml": content}) / "planted", CONDA).parent)
    assert (found(project) == (f"{science}/bin/python", "conda's")) == is_found
    assert "planted" not in found(project)[0]


def test_an_environment_that_came_with_a_commit_is_never_run(project, monkeypatch):
    monkeypatch.delenv("VIRTUAL_ENV")
    monkeypatch.delenv("CONDA_PREFIX", raising=False)
    write(project / ".venv", VENV)
    subprocess.run(["git", "init", "-q"], cwd=project, check=True)
    assert found(project, [".venv"])[1] == "the project's own"
    subprocess.run(["git", "add", "."], cwd=project, check=True)
    subprocess.run(["git", "config", "core.fsmonitor", f"touch {project}/canary"], cwd=project, check=True)
    assert found(project, [".venv"])[0] == sys.executable and not (project / "canary").exists()

    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    assert found(project, [".venv"])[0] == sys.executable
    (project / ".git/index").write_text("damaged")
    with pytest.raises(SetupError, match=r"(?s)git cannot tell.*--python"):
        found(project, [".venv"])
