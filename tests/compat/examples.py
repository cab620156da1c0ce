"""The examples in the README and the docs."""

import re
import shlex
from typing import NamedTuple

import click

from misstep.cli import main
from tests.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


class Example(NamedTuple):
    """One `misstep` command of a shell block."""

    words: list[str]
    comment: str = ""
    is_piped_to: bool = False
    output: str | None = None
    """The file after `>`."""


def blocks(text, *languages):
    return re.findall(rf"^```(?:{'|'.join(languages)})\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def commands_in(block):
    """
    >>> [*commands_in("cat a | X=1 misstep scan - \\\\\\n --json > b && ls  # exit 0")]
    [Example(words=['scan', '-', '--json'], comment='exit 0', is_piped_to=True, output='b')]
    """
    for line in block.replace("\\\n", " ").splitlines():
        if "misstep " not in line:
            continue
        lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
        lexer.whitespace_split = True
        pieces = [[";"]]
        for word in lexer:
            pieces.append([word]) if set(word) <= set(lexer.punctuation_chars) else pieces[-1].append(word)
        for (sign, *words), following in zip(pieces, [*pieces[1:], [";"]], strict=True):
            while words and re.match(r"\w+=|\$$|-$|run:$", words[0]):
                words.pop(0)
            if words[:1] == ["misstep"]:
                output = following[1] if following[0] == ">" else None
                yield Example(words[1:], line.partition(" # ")[2].strip(), sign in ("|", "<"), output)


def parsed(words):
    """The context of the command that they name. Nothing is run, and a wrong word is click's usage error."""
    context = click.Context(main, info_name="misstep", **main.context_settings)
    while words and isinstance(context.command, click.Group):
        if words[0].startswith("-"):
            break
        name, command, words = context.command.resolve_command(context, words)
        if isinstance(command, click.Group) and words and not words[0].startswith("-"):
            context = click.Context(command, context, name)
        else:
            return command.make_context(name, list(words), context)
    return main.make_context("misstep", list(words))


def named_in_prose(text):
    """Each command that is quoted in a sentence or a table, as its names and its long options."""
    prose = re.sub(r"^```.*?^```", "", text, flags=re.DOTALL | re.MULTILINE)
    for quoted in re.findall(r"`misstep ([a-z][^`]*)`", prose):
        yield re.match(r"[a-z ]*", quoted)[0].split(), re.findall(r"(?<!\S)--[a-z-]+", quoted)
