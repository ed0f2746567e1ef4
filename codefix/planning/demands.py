"""What the user's words and tests ask of any plan, so that planning again cannot drop the hard part."""

import ast
import re
import sys
from collections.abc import Collection, Iterator, Sequence

from codefix.evidence.examples import Example, read_examples
from codefix.evidence.interface import requested_names
from codefix.evidence.syntax import parse
from codefix.planning import layout
from codefix.planning.passages import share_out
from codefix.planning.plan import Plan, offers
from codefix.results import Step

_FILE = re.compile(r"(?<![\w./\\-])(?:\w+/)*\w+\.py\b")


def files_named(task: str) -> list[str]:
    found = dict.fromkeys(_FILE.findall(task))
    is_module = (not layout.is_test_file(file) and not layout.module_fault(file) for file in found)
    return [file for file, fits in zip(found, is_module, strict=True) if fits and not file.endswith("__init__.py")]


def imports_of(tests: str, libraries: Collection[str]) -> dict[str, list[str]]:
    """The modules that the user's tests expect of the build, each with the names that they import from it."""
    wanted: dict[str, list[str]] = {}
    for node in ast.walk(parse(tests) or ast.Pass()):
        if isinstance(node, ast.Import):
            wanted = {alias.name: [] for alias in node.names} | wanted
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            wanted.setdefault(node.module, []).extend(alias.name for alias in node.names if alias.name != "*")
    foreign = {*sys.stdlib_module_names, *libraries, "pytest"}
    return {module: names for module, names in wanted.items() if module.partition(".")[0] not in foreign}


def examples_in(texts: Sequence[str], steps: Sequence[Step]) -> list[Example]:
    """`texts` are those that the user wrote."""
    functions = [name for names in offers(steps).values() for name in names if not name[0].isupper()]
    examples = []
    for text in texts:
        # That one part prints, or picks at random, casts no doubt on the examples of another.
        parts = share_out(text, Plan(steps)).own.values()
        examples += read_examples(text, functions) or [one for part in parts for one in read_examples(part, functions)]
    return list({example.call: example for example in examples}.values())


def untestable(steps: Sequence[Step], examples: Sequence[Example], wanted: dict[str, list[str]]) -> Iterator[str]:
    """A sentence for each given test that this plan would leave with nothing to run on."""
    offered = offers(steps)
    packages = {layout.module_of(file) for file in layout.packages_around(step.file for step in steps)}
    for module, names in wanted.items():
        if module not in offered and module not in packages:
            yield f"The given tests import {module}, which is neither installed nor a module of the plan."
            continue
        for name in names:
            if name not in offered.get(module, ()) and f"{module}.{name}" not in offered:
                yield f"The given tests import {name} from {module}, whose interface lacks it."
    for function in dict.fromkeys(example.function for example in examples):
        if not any(function in names for names in offered.values()):
            yield f"The task has an example for {function}, which is in no step's interface."


def omissions(steps: Sequence[Step], task: str) -> Iterator[str]:
    """A sentence for each file or name that the task asks for, and that this plan lacks."""
    for file in files_named(task):
        if not any(f"/{step.file}".endswith(f"/{file}") for step in steps):
            yield f"The task names the file {file}, which no step writes."
    for name in requested_names(task):
        if not any(re.search(rf"(?<!\w){name}(?!\w)", step.interface) for step in steps):
            yield f"The task asks for {name}, which is in no step's interface."
