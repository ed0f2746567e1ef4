"""The script that starts a warm parent, or a worker for one run. Its argument is a JSON plan."""

import importlib
import importlib.machinery
import importlib.util
import json
import os
import sys

PACKAGE = "_codefix"


class Lender:
    """Finds the named packages, and none of their neighbours, in CodeFix's own environment."""

    def __init__(self, paths: dict[str, str]) -> None:
        self.paths = paths

    def find_spec(self, name: str, path: object = None, target: object = None) -> importlib.machinery.ModuleSpec | None:
        location = self.paths.get(name)
        if location and os.path.isdir(location):
            location = os.path.join(location, "__init__.py")
        return importlib.util.spec_from_file_location(name, location) if location else None


def main() -> None:
    plan = json.loads(sys.argv[1])
    del sys.argv[1:]
    # Otherwise multiprocessing's "spawn" would run this file again in each child.
    del sys.modules["__main__"].__file__
    sys.meta_path.insert(0, Lender({PACKAGE: plan["package"], **plan["lent_first"]}))
    sys.meta_path.append(Lender(plan["lent_last"]))
    importlib.import_module(f"{PACKAGE}.{plan['role']}").main(plan)


if __name__ == "__main__":
    main()
