"""The command reference and the saved help. `python -m tests.compat.reference` writes both again."""

from pathlib import Path

import click

from misstep.cli import main

ROOT = Path(__file__).resolve().parents[2]
PAGE, HELP = ROOT / "docs/commands.md", ROOT / "src/misstep/cli/help.txt"

_INTRODUCTION = """\
# Commands

Each entry is what `--help` prints. `python -m tests.compat.reference` writes this page from the code.
"""


def contexts(command=main, name="misstep", parent=None, width=116):
    """One for every command, each before its subcommands."""
    context = click.Context(command, parent, name, terminal_width=width, **command.context_settings)
    yield context
    for inner in command.list_commands(context) if isinstance(command, click.Group) else ():
        yield from contexts(command.get_command(context, inner), inner, context, width)


def saved_help():
    return next(contexts(width=78)).get_help() + "\n"


def page():
    parts = [_INTRODUCTION]
    for context in contexts():
        words = context.command_path.split()
        heading = f"{'#' * len(words)} {' '.join(words[1:])}\n\n" * bool(context.parent)
        parts.append(f"{heading}```text\n{context.get_help()}\n```\n")
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
    HELP.write_text(saved_help(), encoding="utf-8")
