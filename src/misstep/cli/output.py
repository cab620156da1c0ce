"""Results go to standard output; progress and warnings go to standard error."""

import re
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import click
import msgspec

from misstep.core.masking import mask
from misstep.core.mode import Problem
from misstep.report.wording import printable

ROWS = 20

_WARNINGS_SHOWN = 20
_ALIKE_SHOWN = 3
_SECONDS_BEFORE_PROGRESS = 1
_SECONDS_BETWEEN_LOGGED_UPDATES = 10
# JSON allows these raw, but they act on terminals, and some readers split lines at them.
_UNSAFE_IN_A_LINE = re.compile("[\x7f-\x9f\u2028\u2029]")


def print_json(records: Iterable[object]) -> None:
    for record in records:
        line = msgspec.json.encode(record)
        if not line.isascii():
            line = _UNSAFE_IN_A_LINE.sub(lambda found: f"\\u{ord(found[0]):04x}", line.decode()).encode()
        sys.stdout.buffer.write(line + b"\n")


def complain(level: str, message: str) -> None:
    click.echo(f"{level}: {printable(mask(message))}", err=True)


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
            complain("warning", str(problem))

    yield warn
    if seen > shown:
        complain("warning", f"and {seen - shown:,} more like these")


@contextmanager
def progress() -> Iterator[Callable[[int], None]]:
    """One line that updates in a terminal, and an occasional one in a log. Quick work shows nothing."""
    live, started = sys.stderr.isatty(), time.monotonic()
    due = started + (_SECONDS_BEFORE_PROGRESS if live else _SECONDS_BETWEEN_LOGGED_UPDATES / 2)

    def update(runs: int) -> None:
        nonlocal due
        if (now := time.monotonic()) >= due:
            text = f"Checked {runs:,} runs so far, in {now - started:.0f} s"
            click.echo(f"\r{text}" if live else text, nl=not live, err=True)
            due = now + (0 if live else _SECONDS_BETWEEN_LOGGED_UPDATES)

    try:
        yield update
    finally:
        if live:
            click.echo(f"\r{'':40}\r", nl=False, err=True)
