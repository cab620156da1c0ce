"""One call and what came of it, without its text."""

from typing import Literal

from msgspec import Struct

Scalar = str | int | float | bool
State = Literal["ok", "empty", "error", "unanswered"]


class Move(Struct, kw_only=True, omit_defaults=True):
    """One call and what came of it."""

    step: int
    tool: str
    signature: str = ""
    """Equal for two calls that ask the same thing."""
    writes: bool = False
    """It changes something outside the agent's workspace."""
    in_workspace: bool = False
    """A command or a file edit. Its name and arguments say little about what it does."""
    programs: list[str] = []
    by_user: bool = False
    args: dict[str, Scalar | None] = {}
    """Each argument, with None for a value that is long or nested."""
    terms: dict[str, str] = {}
    """The short values under each key at any depth, with numbers spelled one way."""
    mentions: dict[str, list[str]] = {}
    """For a write, the values within each argument that is free text."""
    origins: dict[str, str] = {}
    """Where each identifier first appeared: `user`, `prompt`, `nowhere` or a tool's name."""
    after: list[str] = []
    """The tools that had already answered for one of its identifiers."""
    held: dict[str, Scalar] = {}
    """For a write, the fields of those answers, as `tool.field`."""
    confirmed: bool = False
    state: State = "ok"
    result_step: int = -1
    shape: str = ""
    fields: dict[str, Scalar] = {}
    figures: dict[str, float] = {}
    """The numbers at the top of its result."""

    @property
    def took_effect(self) -> bool:
        return self.writes and self.state != "error"

    @property
    def gist(self) -> tuple[str, ...]:
        """Equal for two calls that differ only in free text, case or order."""
        return self.tool, *sorted(f"{key}={value.lower()}" for key, value in self.terms.items())

    def __str__(self) -> str:
        return f"{self.tool}({', '.join(f'{key}={value}' for key, value in self.terms.items())})"
