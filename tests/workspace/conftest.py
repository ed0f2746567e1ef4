import shutil

import pytest

from tests.sandbox.conftest import chosen_launcher, confined, use_launchers  # noqa: F401
from tests.workspace.support import add_pytest, make_venv


@pytest.fixture(scope="package")
def bare_environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    add_pytest(make_venv(folder))
    return folder


@pytest.fixture(autouse=True)
def active_environment(monkeypatch, bare_environment):
    """Ours has pytest plugins that take seconds to load."""
    monkeypatch.setenv("VIRTUAL_ENV", str(bare_environment))


@pytest.fixture
def venv_with_pytest(bare_environment):
    """Makes one, and returns its site-packages."""
    return lambda folder: next(shutil.copytree(bare_environment, folder, symlinks=True).glob("lib/*/site-packages"))


@pytest.fixture
def project(tmp_path):
    return tmp_path / "project"
