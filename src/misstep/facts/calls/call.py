"""One tool call, with its result."""

import re
from dataclasses import dataclass, field
from typing import Any

from misstep.core.quotes import excerpt
from misstep.core.taxonomy import Effect
from misstep.core.trace import digest
from misstep.facts.calls.actions import GENERAL, names
from misstep.facts.calls.results import Result
from misstep.facts.calls.tools import ToolRole
from misstep.facts.coding.shell import Script
from misstep.facts.lazy import lazy
from misstep.facts.values.extraction import Leaf, leaves

_WRITES = ("internal_update", "external_send", "destructive")
_KEY = re.compile(r'"[^"]{1,80}": ?"?')
_SELECTS = re.compile(r"(?i)\s*(?:select\s|with \w+ as\b)")
_LONGEST_KEY = 85
_REST_OF_A_VALUE = re.compile(r'[^",\]}]{0,80}"?')


@dataclass(eq=False)
class Call:
    step: int
    name: str
    written: str
    """The arguments, or the fenced command, verbatim."""
    arguments: dict[str, Any] | None
    """None where they are not a JSON object."""
    role: ToolRole = field(default_factory=ToolRole)
    command: str | None = None
    """What a shell or an interpreter was given."""
    script: Script | None = None
    fenced: bool = False
    by_user: bool = False
    # The checks read the rest hundreds of times in a run, so they are worked out once.
    effect: Effect | None = field(init=False)
    writes: bool = field(init=False)
    acts_outside: bool = field(init=False)
    """A write through a tool of its own, as against work in a coding agent's workspace."""
    result: Result | None = field(init=False, default=None)
    answered_at: int = field(init=False)
    succeeded: bool = field(init=False, default=False)
    failed: bool = field(init=False, default=False)
    """The call itself went wrong. A non-zero exit code alone is not that."""
    found_nothing: bool = field(init=False, default=False)
    paths_edited: list[str] | None = field(init=False, default=None)
    """Kept by `edited_paths`."""

    def __post_init__(self) -> None:
        self.effect = self.role.effect
        self.writes = self.effect in _WRITES
        self.acts_outside = self.writes and self.command is None and not self.role.edits_files
        self.answered_at = self.step

    def answer(self, result: Result) -> None:
        self.result, self.answered_at = result, result.step
        self.failed = result.error is not None
        self.succeeded = not self.failed and not result.exit_code
        self.found_nothing = result.empty and self.effect == "read" and self.command is None

    @property
    def irreversible(self) -> bool:
        return self.role.effect in ("external_send", "destructive")

    @property
    def may_act_outside(self) -> bool:
        """It does, or its name does not say what it does."""
        return self.acts_outside or (self.effect is None and self.role.purpose is None and self.command is None)

    @property
    def select(self) -> str | None:
        """The SQL query that it was given."""
        return next((value for _, value in self.values if isinstance(value, str) and _SELECTS.match(value)), None)

    @property
    def left_a_mark(self) -> bool:
        """It cannot be undone, and it was not refused."""
        return self.irreversible and not self.failed

    @property
    def quote(self) -> str:
        if self.command and self.command.strip() and self.command in self.written:
            return excerpt(self.command)
        return excerpt(self.written) if self.written.strip("{} \n") else self.name

    def quote_of(self, value: object) -> str:
        """One argument as it was written, with its key."""
        text, spelled = self.written, str(value)
        first = text.find(spelled)
        if first < 0:
            return self.quote
        # Where it first stands may be inside its own key, as `1` does in `"address1": "1 Main St"`.
        keys = _KEY.finditer(text, max(0, first - _LONGEST_KEY), first + _LONGEST_KEY)
        key = next((key for key in keys if key.start() <= first and text.startswith(spelled, key.end())), None)
        start, at = key.span() if key else (first - text.endswith('"', 0, first), first)
        rest = _REST_OF_A_VALUE.search(text, at + len(spelled))
        return excerpt(text, start, rest.end() if rest else None)

    @lazy
    def signature(self) -> str:
        """Equal for two calls that ask the same thing, however it was spelled."""
        return digest(self.name, self.command or (self.written if self.arguments is None else self.arguments))

    @lazy
    def values(self) -> list[Leaf]:
        return list(leaves(self.arguments))

    def performs(self, action: str) -> bool:
        """Whether this call could be what a person means by an action, read generously."""
        if self.effect is None or self.command is not None:
            return True
        own = self.role.action
        refunds_by_paying = (action, own) == ("refund", "payment")
        return self.writes and (
            own in (action, None) or refunds_by_paying or action in GENERAL or names(action, self.role.words)
        )
