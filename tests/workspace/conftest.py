import pytest

from tests.sandbox.conftest import chosen_launcher, confined, use_launchers  # noqa: F401
from tests.workspace.support import make_venv


@pytest.fixture(scope="package")
def bare_environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    make_venv(folder)
    return folder


@pytest.fixture(autouse=True)
def active_environment(monkeypatch, bare_environment):
    """Ours has pytest plugins that take seconds to load."""
    monkeypatch.setenv("VIRTUAL_ENV", str(bare_environment))


@pytest.fixture
def project(tmp_path):
    return tmp_path / "project"
