"""What to tell the user of an input as a whole. The notes on its parts add up to those on the whole."""

from collections.abc import Iterable

from msgspec import Struct

from misstep.core.trace import Trace

FULL_MARKS = 1.0

_SESSIONS_REMEMBERED = 10_000
_NAMES_SHOWN = 6


class SessionNotes(Struct, omit_defaults=True):
    """A turn may repeat the ones before it, and then one failure counts several times."""

    recent: dict[str, None] = {}
    has_later_turns: bool = False

    def see(self, session: str | None) -> None:
        if not session or self.has_later_turns:
            return
        self.has_later_turns = session in self.recent
        self.recent[session] = None
        if len(self.recent) > _SESSIONS_REMEMBERED:
            del self.recent[next(iter(self.recent))]

    def add(self, later: "SessionNotes") -> None:
        self.has_later_turns |= later.has_later_turns
        for session in later.recent:
            self.see(session)

    def notices(self) -> list[str]:
        notice = "Some runs are turns of one session, and each counts as a run. --join-sessions makes them one."
        return [notice] * self.has_later_turns


class ScoreNotes(Struct, omit_defaults=True):
    """The scores that did or did not give the outcomes."""

    pass_at: float = FULL_MARKS
    runs: int = 0
    used: dict[str, int] = {}
    unused: dict[str, None] = {}

    def see(self, trace: Trace, *, has_its_own_outcome: bool = True) -> None:
        """A run for which no score was asked for."""
        self.runs += 1
        if trace.invalid or not trace.scores:
            return
        if trace.outcome is None:
            self.unused |= dict.fromkeys(trace.scores)
        elif has_its_own_outcome and list(trace.scores.values()) == [trace.outcome == "pass"]:
            self.use(next(iter(trace.scores)))

    def use(self, name: str, runs: int = 1) -> None:
        self.used[name] = self.used.get(name, 0) + runs

    def add(self, later: "ScoreNotes") -> None:
        self.runs += later.runs
        self.unused |= later.unused
        for name, runs in later.used.items():
            self.use(name, runs)

    def notices(self) -> list[str]:
        unused = (
            f"Some runs have scores ({some(self.unused)}) and no outcome. Choose one with --score NAME --pass-at X."
        )
        return [
            f"Outcomes of {count:,} of {self.runs:,} runs follow the score {name}: {self.pass_at:g} or more passes."
            for name, count in self.used.items()
        ] + [unused] * bool(self.unused)


def some(names: Iterable[str]) -> str:
    listed = list(names)
    return ", ".join(listed[:_NAMES_SHOWN]) + ", …" * (len(listed) > _NAMES_SHOWN)
