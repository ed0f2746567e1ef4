"""Tells a package that the environment lacks from a mistake of the model's."""

import re

from codefix.agents.services import Services
from codefix.errors import SetupError
from codefix.evidence.constraints import violations

WELL_KNOWN = {
    "aiohttp", "django", "fastapi", "flask", "httpx", "lxml", "matplotlib", "networkx", "nltk", "numpy", "openpyxl",
    "pandas", "polars", "pydantic", "scipy", "seaborn", "sklearn", "sqlalchemy", "sympy", "tensorflow", "torch",
}  # fmt: skip


def stop_if_needed(package: str | None, services: Services) -> None:
    """Raises when the user asked for this missing package, since then no attempt can succeed."""
    if not package or package == "solution":
        return
    job = services.job
    allowed = not violations(f"import {package}", job.constraints)
    if package in services.language.packages(job.tests) or (allowed and _asks_for(package, job.task)):
        raise missing_package_error(package, services)


def _asks_for(package: str, task: str) -> bool:
    """A word of the task can be a package's name by chance, as with `roman` in "Roman numerals"."""
    name = re.escape(package)
    plainly = rf"\b(?:use|using|import|from|needs?) `?{name}`?(?:[.,;]|$| (?:to|and|for|import)\b)"
    as_package = rf"\b{name}(?:`? (?:library|package|module)\b|\.\w+)"
    pattern = rf"\b{name}\b" if package in WELL_KNOWN or "_" in package else f"{plainly}|{as_package}"
    return bool(re.search(pattern, task, re.IGNORECASE | re.MULTILINE))


def missing_package_error(package: str, services: Services, may_be_own: bool = False) -> SetupError:
    own = "If it is a file of your own, start again and add it with --attach. Otherwise: " * may_be_own
    return SetupError(
        f"The code needs the package {package}, which {services.sandbox.describe().python} does not have. "
        f"{own}{services.language.package_advice}"
    )
