"""Where a build's modules and tests go in its folder."""

import keyword
import re
import sys
from collections.abc import Iterable

ACCEPTANCE_FILE = "test_acceptance.py"
GIVEN_FILE = "test_given.py"
_LONGEST_PATH = 120
# Python would import a module of such a name in place of what pytest needs, or would run it unasked.
_TAKEN = {"pytest", "_pytest", "pluggy", "py", "iniconfig", "packaging", "pygments", "sitecustomize", "usercustomize"}
_WINDOWS_DEVICE = re.compile(r"(?i)con|prn|aux|nul|(com|lpt)\d")


def module_of(file: str) -> str:
    return file.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def tests_of(file: str) -> str:
    return f"test_{module_of(file).replace('.', '_')}.py"


def examples_of(file: str) -> str:
    return f"{tests_of(file).removesuffix('.py')}_examples.py"


def packages_around(files: Iterable[str]) -> dict[str, str]:
    """An empty `__init__.py` for each folder."""
    paths = [file.split("/") for file in files]
    return {f"{'/'.join(parts[:depth])}/__init__.py": "" for parts in paths for depth in range(1, len(parts))}


def leads_outside(path: str) -> bool:
    return path.startswith(("/", "~")) or bool(re.match(r"\w:", path)) or ".." in path.split("/")


def is_test_file(path: str) -> bool:
    return bool(re.search(r"(?:^|/)(?:test_[^/]*|[^/]*_test|conftest)\.py$", path))


def module_fault(file: str) -> str:
    """Why a Python file cannot be a module of the folder. Empty when it can."""
    parts = file.removesuffix(".py").split("/")
    if len(file) > _LONGEST_PATH:
        return f"is over {_LONGEST_PATH} characters long"
    if not all(part.isascii() and part.isidentifier() and not keyword.iskeyword(part) for part in parts):
        return "cannot be imported: use only letters, digits and underscores, and no keyword"
    if parts[0].startswith("__") or "__pycache__" in parts or any(map(_WINDOWS_DEVICE.fullmatch, parts)):
        return "has a name that Python or the system keeps for itself"
    if parts[0] in sys.stdlib_module_names or parts[0] in _TAKEN:
        return f"would hide the module {parts[0]}, which Python or pytest needs"
    return ""
