"""Options that several commands take."""

from typing import Annotated

import typer

RigOption = Annotated[
    str | None,
    typer.Option(metavar="NAME|FILE", help="qube-servo-2, qube-servo-3, srv02, or a rig's TOML file."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON in place of the table.")]
