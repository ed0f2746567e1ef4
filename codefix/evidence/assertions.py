"""Finds and reshapes the assertions in tests."""

import ast
import copy
import re

from codefix.evidence.names import is_test, is_test_class

_CHECKING_CALL = re.compile(r"assert\w*|raises|warns|fail|deprecated_call")


def asserts_something(node: ast.AST) -> bool:
    """Whether there is an assertion inside that is not plainly always true."""
    for child in ast.walk(node):
        match child:
            case ast.Assert(test=ast.Constant(value=value)) if value:
                continue
            case ast.Assert(test=ast.Tuple()):
                continue
            case ast.Assert(test=ast.Compare(left, [ast.Eq()], [right])) if ast.dump(left) == ast.dump(right):
                continue
            case ast.Assert() | ast.Raise(exc=ast.Call(func=ast.Name(id="AssertionError"))):
                return True
            case ast.Call(func=ast.Attribute(attr=name) | ast.Name(id=name)) if _CHECKING_CALL.fullmatch(name):
                return True
    return False


def split_assertions(node: ast.stmt) -> list[ast.stmt]:
    """One test for each of several independent assertions, so that a wrong one does not take the others with it."""
    if is_test_class(node):
        node.body = [part for member in node.body for part in split_assertions(member)]
    if not is_test(node) or node.args.args != [a for a in node.args.args if a.arg == "self"]:
        return [node]
    statements = node.body[1:] if ast.get_docstring(node) is not None else node.body
    if not all(map(_stands_alone, statements)):
        return [node]
    parts: list[ast.stmt] = []
    for statement in filter(asserts_something, statements):
        part = copy.copy(node)
        part.body = [statement]
        parts.append(part)
    return parts


def _stands_alone(statement: ast.stmt) -> bool:
    """An assertion that shares no object with its neighbours, as `cache.get(1)` would."""
    match statement:
        case ast.Assert(test=subject):
            parts: list[ast.AST] = [subject]
        case ast.Expr(ast.Call(func=ast.Attribute(value=ast.Name(id="self")), args=arguments)):
            parts = [*arguments] if asserts_something(statement) else [statement]
        case ast.With() if asserts_something(statement.items[0]):
            parts = [*statement.body]
        case _:
            return False
    for part in parts:
        for child in ast.walk(part):
            if isinstance(child, ast.NamedExpr):
                return False
            if isinstance(child, ast.Attribute) and getattr(child.value, "id", "pytest") not in ("pytest", "math"):
                return False
    return True


def allow_float_error(node: ast.AST) -> None:
    """Gives each expected float a tolerance. Integers get none."""
    for child in ast.walk(node):
        match child:
            case ast.Assert(test=ast.Compare(ops=[ast.Eq()]) as comparison):
                comparison.left = _approximate(comparison.left)
                comparison.comparators = [_approximate(comparison.comparators[0])]
            case ast.Call(func=ast.Attribute(attr="assertEqual")):
                child.args[:2] = map(_approximate, child.args[:2])


def _approximate(value: ast.expr) -> ast.expr:
    match value:
        case (
            ast.Constant(value=float())
            | ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=float()))
            | ast.BinOp(left=ast.Constant(), op=ast.Div(), right=ast.Constant())
        ):
            # pytest's default of one part in a million would let 1000000.0 equal 1000001.0.
            tolerance = [ast.keyword("rel", ast.Constant(1e-9))] if _is_whole(value) else []
            return ast.Call(ast.Attribute(ast.Name("pytest", ast.Load()), "approx", ast.Load()), [value], tolerance)
        case ast.List() | ast.Tuple():
            value.elts = [_approximate(element) for element in value.elts]
        case ast.Dict():
            value.values = [_approximate(element) for element in value.values]
    return value


def _is_whole(value: ast.expr) -> bool:
    number = getattr(getattr(value, "operand", value), "value", None)
    return isinstance(number, float) and abs(number) >= 1000 and number.is_integer()
