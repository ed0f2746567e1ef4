"""The arguments and flags that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

# An argument is described by its command's help. Listed, it would show its Python type.
RunId = Annotated[str, typer.Argument(metavar="ID", hidden=True)]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON value and nothing else.")]
Model = Annotated[
    str | None, typer.Option(metavar="KIND:NAME", help="groq:NAME, openai:NAME, ollama:NAME or local:REPO_OR_PATH.")
]
Language = Annotated[str | None, typer.Option(metavar="NAME", help="python, javascript or typescript.")]
Attempts = Annotated[int, typer.Option(metavar="N", help="Solutions that the model may write.")]
Budget = Annotated[int, typer.Option(metavar="N", help="For the whole run.")]
Timeout = Annotated[float, typer.Option(metavar="SECONDS", help="For one test or one execution.")]
Python = Annotated[str | None, typer.Option(metavar="PATH", help="Run the code with this interpreter's packages.")]
Attach = Annotated[list[Path] | None, typer.Option(metavar="FILE", help="A read-only file beside the code.")]
Constraint = Annotated[list[str] | None, typer.Option(metavar="RULE", help='A rule for the code, such as "no eval".')]
Quick = Annotated[bool, typer.Option("--quick", help="No second solution and no mutants.")]
