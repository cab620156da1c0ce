"""What a store holds, and what was removed from it."""

from msgspec import Struct


class Holdings(Struct, kw_only=True):
    store: str
    format: int
    """The number of migrations that it has been through."""
    bytes: int
    runs: int
    first: str | None
    last: str | None
    spared: int
    """Runs that were forgotten but for a label or a case. They enter no rate."""
    labels: int
    decisions: int
    samples: int
    cases: int
    recordings: int
    waiting: int
    """Live traces that have been received and not yet analysed."""


class Forgotten(Struct, kw_only=True):
    forgotten: int
    spared: int
    """Runs in scope that a label or a case rests on."""
    left: int
    readings_ended: int
    """Unfinished work of `judge` or `discover`, which quotes runs. Its verdicts and rules are kept."""
    dry_run: bool
