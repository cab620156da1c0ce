"""Building blocks for the terminal. All text goes through `Text`, so none is read as markup."""

import shlex

from rich.console import Console
from rich.table import Table
from rich.text import Text

from misstep.core.taxonomy import Severity
from misstep.core.text import one_line

SEVERITY_STYLES: dict[Severity, str] = {"critical": "bold red", "high": "red", "medium": "yellow", "low": "default"}

_WIDEST = 120
_SIZE_OFF_SCREEN = (100, 40)


class _Screen(Console):
    def on_broken_pipe(self) -> None:
        """Rich would exit with 1, which here means that a gate did not hold."""
        raise BrokenPipeError


def console(*, stderr: bool = False) -> Console:
    screen = _Screen(highlight=False, markup=False, emoji=False, stderr=stderr)
    width, height = screen.size if screen.is_terminal else _SIZE_OFF_SCREEN
    screen.size = (min(width, _WIDEST), height)
    return screen


def clipped(screen: Console, text: Text, *, lines: int = 1, indent: int = 0) -> list[Text]:
    """Text wrapped to at most so many lines."""
    width = screen.width - indent
    wrapped = list(text.wrap(screen, width, overflow="fold")) if lines > 1 else [text.copy()]
    if len(wrapped) > lines:
        wrapped[lines - 1 :] = [Text(" ").join(_stripped(line) for line in wrapped[lines - 1 : lines + 1])]
    wrapped[-1].truncate(width, overflow="ellipsis")
    return [Text(" " * indent) + _stripped(line) for line in wrapped]


def _stripped(line: Text) -> Text:
    line.rstrip()
    return line


def print_fields(screen: Console, *fields: tuple[str, str | Text | None]) -> None:
    """Labelled values, leaving out the empty ones."""
    shown = [(label, value) for label, value in fields if value]
    width = max((len(label) for label, _ in shown), default=0) + 2
    for label, value in shown:
        text = value if isinstance(value, Text) else Text(one_line(value))
        for position, line in enumerate(text.wrap(screen, screen.width - width, overflow="fold")):
            screen.print(Text.assemble(((label if position == 0 else "").ljust(width), "dim"), _stripped(line)))


def table(*headings: str) -> Table:
    """A plain table. Cells fold and are never cut, since ids and slugs are there to be copied."""
    grid = Table(box=None, pad_edge=False, header_style="dim")
    for heading in headings:
        grid.add_column(heading, overflow="fold", justify="right" if heading in ("runs", "risk", "step") else "left")
    return grid


def without_empty_columns(grid: Table) -> Table:
    kept = [column for column in grid.columns if any(column.cells)] or grid.columns
    narrow = table(*(str(column.header) for column in kept))
    for cells in zip(*(column.cells for column in kept), strict=True):
        narrow.add_row(*cells)
    return narrow


def print_next(screen: Console, command: list[str], options: list[str]) -> None:
    *verb, last = command
    words = [*verb, *options, "--", last] if last.startswith("-") else [*command, *options]
    line = Text.assemble(("Next: ", "bold"), (one_line(shlex.join(["misstep", *words])), "cyan"))
    screen.print(line, soft_wrap=True)


def print_indented(screen: Console, text: Text, lines: int = 2) -> None:
    for line in clipped(screen, text, lines=lines, indent=3):
        screen.print(line, soft_wrap=True)
