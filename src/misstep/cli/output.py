"""Results go to standard output; progress and warnings go to standard error."""

import os
import re
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from functools import partial
from typing import TYPE_CHECKING, Concatenate, ParamSpec, TypeVar

import click
import msgspec

from misstep.core import jsontext
from misstep.core.masking.gate import masked
from misstep.core.problem import Problem
from misstep.core.text import printable

if TYPE_CHECKING:
    from rich.console import Console

T = TypeVar("T")
P = ParamSpec("P")

_ROWS = 20
_WARNINGS_SHOWN = 20
_ALIKE_SHOWN = 3
_SECONDS_BETWEEN_ALIKE = 60
_KINDS_REMEMBERED = 1000
_SECONDS_BEFORE_PROGRESS = 1
_ERASE_LINE = "\r\x1b[K"


def print_view(
    view: Callable[Concatenate["Console", T, P], None], result: T, redact: bool, /, *args: P.args, **kwargs: P.kwargs
) -> None:
    """A result, masked, in one of its feature's terminal views."""
    from misstep.core.terminal import console

    view(console(), masked(result, personal=redact), *args, **kwargs)


@contextmanager
def ending_with(code: int) -> Iterator[None]:
    """Around the printing of a gate's result, whose exit code must outlast a pipe that closes early."""
    click.get_current_context().meta["exit_code"] = code
    yield
    sys.stdout.flush()
    raise click.exceptions.Exit(code)


def rows(limit: int | None) -> int:
    """How many a table for people shows."""
    return _ROWS if limit is None else limit


def print_json(records: Iterable[object], *, personal: bool = False) -> None:
    # A name that one record gives away is followed through the others.
    print_unmasked(masked(list(records), personal=True) if personal else map(masked, records))


def print_unmasked(records: Iterable[object]) -> None:
    """Only for converting the user's own files."""
    for record in records:
        line = msgspec.json.encode(record)
        if not line.isascii():
            line = jsontext.one_line(line.decode()).encode()
        sys.stdout.buffer.write(line + b"\n")


def complain(level: str, message: str) -> None:
    click.echo(f"{level}: {printable(message)}", err=True)


note = partial(complain, "note")
warning = partial(complain, "warning")


def print_problems(problems: Iterable[Problem], notes: Iterable[str] = ()) -> None:
    with warnings() as warn:
        for problem in problems:
            warn(problem)
    for text in notes:
        note(text)


def sparing_warnings() -> Callable[[str], None]:
    """For work that has no end. Those that differ only in their numbers and ids are shown once a minute."""
    shown_at: dict[str, float] = {}

    def warn(text: str) -> None:
        kind, now = re.sub(r"\b\w*\d\w*", "", text), time.monotonic()
        if now >= shown_at.get(kind, 0):
            if len(shown_at) > _KINDS_REMEMBERED:
                shown_at.clear()
            shown_at[kind] = now + _SECONDS_BETWEEN_ALIKE
            warning(text)

    return warn


@contextmanager
def warnings() -> Iterator[Callable[[Problem], None]]:
    """Shows the first problems as they come, and counts the rest. Unrelated files do not crowd out the others."""
    seen = shown = 0
    whole_files: Counter[str] = Counter()

    def warn(problem: Problem) -> None:
        nonlocal seen, shown
        seen += 1
        if shown >= _WARNINGS_SHOWN:
            return
        whole_files[problem.message] += problem.line is None
        if whole_files[problem.message] <= _ALIKE_SHOWN:
            shown += 1
            warning(str(problem))

    yield warn
    if seen > shown:
        warning(f"and {seen - shown:,} more like these")


@contextmanager
def status_line(*, after: float = _SECONDS_BEFORE_PROGRESS) -> Iterator[Callable[[str], None]]:
    """One line that updates in a terminal, once so many seconds have passed. A log or a pipe gets none of it."""
    is_terminal, due = sys.stderr.isatty(), time.monotonic() + after

    def show(text: str) -> None:
        if is_terminal and time.monotonic() >= due:
            click.echo(f"{_ERASE_LINE}{text}", nl=False, err=True)

    try:
        yield show
    finally:
        if is_terminal:
            click.echo(_ERASE_LINE, nl=False, err=True)


@contextmanager
def prints_kept_off_the_result() -> Iterator[None]:
    """Standard output is for the result alone. A `python:` model may print, and so may a program that it starts."""
    kept = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(kept, 1)
        os.close(kept)
