"""What a user can say about how input is to be read."""

from msgspec import Struct


class ReadOptions(Struct, frozen=True, kw_only=True):
    """Everything is optional: formats and columns are recognised by their content."""

    format: str | None = None
    """Read every record as this format."""
    columns: dict[str, str] = {}
    """For tables: which column holds which field, such as `{"content": "Utterance"}`."""
    join_sessions: bool = False
    """Join the traces of one session into one."""
    outcomes: str | None = None
    """A table of trace ids with pass or fail."""
    score: str | None = None
    """The score that decides the outcome."""
    pass_at: float | None = None
    """The lowest value of that score that passes."""
    sample: int | None = None
    """Keep only this many runs, chosen by `seed`."""
    seed: int = 0
    strict: bool = False
    """Anything that cannot be read is an error."""

    @property
    def are_per_run(self) -> bool:
        """None of them needs the whole input to say what becomes of one run."""
        return not (self.outcomes or self.join_sessions) and (self.sample, self.score, self.pass_at) == (None,) * 3
