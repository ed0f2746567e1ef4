"""Tells a package that the environment lacks from a mistake of the model's."""

import re
import sys

from codefix.agents.services import Services
from codefix.errors import SetupError
from codefix.evidence.names import required_modules
from codefix.sandbox import Sandbox


def missing_packages(source: str, sandbox: Sandbox) -> list[str]:
    foreign = sorted(required_modules(source) - sys.stdlib_module_names - {"solution", "pytest"})
    unlisted = [name for name in foreign if name not in sandbox.describe().libraries]
    return [name for name in unlisted if _cannot_import(name, sandbox)]


def _cannot_import(name: str, sandbox: Sandbox) -> bool:
    failure = sandbox.execute({"probe.py": f"import {name}\n"}, "probe").failure
    return failure is not None and failure.missing_module == name


def stop_if_needed(package: str | None, services: Services) -> None:
    """Raises when the user asked for this missing package, since then no attempt can succeed."""
    if not package or package == "solution":
        return
    job = services.job
    if package in required_modules(job.tests) or re.search(rf"\b{re.escape(package)}\b", job.task, re.IGNORECASE):
        raise missing_package_error(package, services.sandbox)


def missing_package_error(package: str, sandbox: Sandbox) -> SetupError:
    return SetupError(
        f"The code needs the package {package}, which {sandbox.describe().python} does not have. "
        "Install it there, or choose an interpreter that has it with --python."
    )
