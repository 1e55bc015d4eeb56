"""A result's lines and tables, for a notebook or as its repr."""

import html
import io
from collections.abc import Sequence
from typing import NamedTuple

import rich.box
import rich.console
import rich.table

from neuro.io.text import printable


class Table(NamedTuple):
    labels: Sequence[str]  # the headings of the columns of words, which come first
    figures: Sequence[str]
    rows: list[list[str]]

    @property
    def columns(self) -> list[str]:
        return [*self.labels, *self.figures]

    def for_terminal(self) -> rich.table.Table:
        """At its natural width, so that a narrow terminal or a pipe never cuts a number short."""
        table = rich.table.Table(
            *self.labels, box=rich.box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1)
        )
        for heading in self.figures:
            table.add_column(heading, justify="right")
        for row in self.rows:
            table.add_row(*map(printable, row))
        table.width = _wide_console(io.StringIO()).measure(table).maximum
        return table


def _wide_console(file: io.StringIO) -> rich.console.Console:
    return rich.console.Console(
        file=file, width=1000, markup=False, emoji=False, color_system=None, force_jupyter=False
    )


def as_plain_text(*parts: str | Table) -> str:
    console = _wide_console(text := io.StringIO())
    for part in parts:
        console.print(part.for_terminal() if isinstance(part, Table) else printable(part))
    return text.getvalue().rstrip()


def as_html(*parts: str | Table) -> str:
    """Users' text stays text."""

    def row(tag: str, cells: Sequence[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    def marked_up(part: str | Table) -> str:
        if isinstance(part, str):
            return f"<p>{html.escape(part)}</p>"
        body = "".join(row("td", cells) for cells in part.rows)
        return f"<table><thead>{row('th', part.columns)}</thead><tbody>{body}</tbody></table>"

    return "\n".join(map(marked_up, parts))
