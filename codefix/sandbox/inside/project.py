"""The job's files. They are imported from memory, so code that rewrites them on disk changes nothing."""

import importlib.machinery
import importlib.util
import os
import sys
from collections.abc import Sequence
from types import CodeType, ModuleType
from typing import Any

from .tampering import Watchlist


def module_name(file: str) -> str:
    return file.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


class Project:
    def __init__(self, folder: str, files: dict[str, str], test_files: Sequence[str], watchlist: Watchlist) -> None:
        self.folder = folder
        self.files = files
        self.test_files = {*test_files, *({"conftest.py"} & files.keys())}
        self.watchlist = watchlist
        self.modules = {module_name(file): file for file in files if file.endswith(".py")}
        self._file_at = {self.path(file): file for file in files}
        #: For each test file, its rewritten code and the names which that code needs.
        self.prepared: dict[str, tuple[CodeType, dict[str, Any]]] = {}
        #: The operands of the last comparison that failed in a test.
        self.compared: tuple[object, ...] = ()

    def path(self, file: str) -> str:
        return os.path.join(self.folder, *file.split("/"))

    def file_of(self, code: CodeType) -> str | None:
        return self._file_at.get(code.co_filename)

    def is_solution(self, code: CodeType) -> bool:
        file = self.file_of(code)
        return file is not None and file not in self.test_files

    def install(self) -> None:
        for name in self.modules:  # A file may share its name with a module that pytest has loaded.
            sys.modules.pop(name, None)
        sys.path.insert(0, self.folder)
        sys.meta_path.insert(0, self)

    def uninstall(self) -> None:
        for name in self.modules:
            sys.modules.pop(name, None)
        sys.path.remove(self.folder)
        sys.meta_path.remove(self)
        sys.path_importer_cache.pop(self.folder, None)

    def find_spec(self, name: str, path: object = None, target: object = None) -> importlib.machinery.ModuleSpec | None:
        file = self.modules.get(name)
        return (
            importlib.util.spec_from_file_location(name, self.path(file), loader=_Loader(self, file)) if file else None
        )


class _Loader(importlib.machinery.SourceFileLoader):
    def __init__(self, project: Project, file: str) -> None:
        super().__init__(module_name(file), project.path(file))
        self._project = project
        self._file = file

    def exec_module(self, module: ModuleType) -> None:
        project = self._project
        if self._file in project.prepared:
            code, names = project.prepared[self._file]
            vars(module).update(names)
            exec(code, vars(module))
            return
        code = compile(project.files[self._file], self.path, "exec", dont_inherit=True)
        with project.watchlist.unchanged():
            exec(code, vars(module))
