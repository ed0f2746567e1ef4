"""Marks for tests that need Node. CI may skip nothing, so there they run and fail."""

import pytest

from codefix.errors import SetupError
from codefix.sandbox.node import find_node
from tests.conftest import IN_CI

try:
    _node, _reason = find_node(), "this Node cannot run TypeScript: put 22.18 or later on PATH"
except SetupError as error:
    _node, _reason = None, str(error)

needs_node = pytest.mark.skipif(not IN_CI and _node is None, reason=_reason)
needs_typescript = pytest.mark.skipif(not IN_CI and not (_node and _node.runs_typescript), reason=_reason)
