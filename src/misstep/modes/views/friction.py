"""Friction, and what a mode cost, in words."""

from collections.abc import Sequence

from rich.console import Console
from rich.text import Text

from misstep.core.terminal import clipped
from misstep.core.text import count, one_line
from misstep.modes.mode import Mode
from misstep.modes.views.wording import FRICTION, cost_of

_INDENT = 3


def friction_lines(screen: Console, modes: Sequence[Mode], room: int) -> list[Text]:
    """As many as fit, and at least one."""
    lines = [Text(FRICTION, "yellow")]
    for shown, mode in enumerate(modes):
        about = " · ".join(filter(None, (count(mode.runs, "run"), cost_of(mode), mode.slug)))
        back = ("Back since its fix: " * (mode.status == "regressed"), "bold red")
        card = [
            *clipped(screen, Text.assemble(f"{shown + 1:<{_INDENT}}", back, (one_line(mode.title), "bold")), lines=2),
            *clipped(screen, Text(about, "dim"), lines=2, indent=_INDENT),
            *clipped(screen, Text.assemble(("Fix: ", "green"), one_line(mode.fix)), lines=3, indent=_INDENT),
        ]
        if shown and len(lines) + len(card) + 2 > room:
            lines.append(Text(f"{'':{_INDENT}}and {len(modes) - shown} more, which `misstep modes` lists", "dim"))
            break
        lines += card
    return [*lines, Text()]
