"""A llama.cpp grammar for a plan. Left to itself, a small model seldom writes one that can be read."""

import json
from collections.abc import Mapping, Sequence

from codefix.planning.layout import module_of

_PARTS = r"""
text ::= [^"\\\x00-\x1F]{10,300}
word ::= [a-z] [a-z_]{2,23}
signature ::= "def " [a-z_] [a-z0-9_]{0,40} "(" [^"\\()\x00-\x1F]{0,120} ")" (" -> " type)?
type ::= [A-Za-z]{3,20} ("[" type (", " type){0,3} "]")?
definition ::= signature | "class " [A-Z] [A-Za-z0-9]{0,40} ":" ("\\n    " signature){1,8}
interface ::= definition ("\\n" definition){0,5}
"""


def plan_grammar(files: Mapping[str, Sequence[str]], finished: Sequence[str], most: int) -> str:
    """A step for each of the `files`, or with none up to `most` of any name. `finished` steps may be needed too.

    A file that comes with signatures has just those as its interface.
    """
    if files:
        names = [module_of(file) for file in files]
        steps = f" {_literal(', ')} ".join(
            _step(_literal(name), _literal(file), _interface(files[file]), [*map(_literal, [*finished, *names[:at]])])
            for at, (name, file) in enumerate(zip(names, files, strict=True))
        )
    else:
        first = _step("word", 'word ".py"', "interface", [*map(_literal, finished)])
        later = _step("word", 'word ".py"', "interface", ["word"])
        steps = f"{first} ({_literal(', ')} {later}){{0,{most - 1}}}"
    opening, closing = _literal('{"steps": ['), _literal("]}\n```")
    return f"root ::= {opening} {steps} {closing}{_PARTS}"


def _step(name: str, file: str, interface: str, needs: Sequence[str]) -> str:
    need = rf'"\"" ({" | ".join(needs)}) "\""'
    listed = f'({need} (", " {need}){{0,3}})?' if needs else ""
    texts = ('{"name": "', '", "task": "', '", "files": ["', '"], "interface": "', '", "needs": [')
    values = (name, "text", file, interface, listed)
    return " ".join([*(f"{_literal(text)} {value}" for text, value in zip(texts, values, strict=True)), '"]}"'])


def _interface(signatures: Sequence[str]) -> str:
    text = "\n".join(f"def {signature}" for signature in signatures)
    return _literal(json.dumps(text)[1:-1]) if signatures else "interface"


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
