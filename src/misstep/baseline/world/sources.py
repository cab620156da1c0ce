"""Where the agent usually gets its information, and the runs that end without having gone there."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain

from msgspec import Struct

from misstep.baseline.features import Features
from misstep.baseline.world.observations import Unserved
from misstep.core.finding import Kind
from misstep.core.hit import Hit, RankedHit
from misstep.facts.calls.move import Move
from misstep.facts.text.words import name_words, stems

_FEWEST_RUNS = 20
_NEARLY_ALWAYS = 0.85
_STARTS_KEPT = 3

NO_TOOL = Kind(
    name="no_tool_used",
    pattern="stalling",
    weight=0.65,
    slug="talks-without-using-a-tool",
    title="Answers without calling {tool}, or any other tool",
    definition="This agent nearly always uses a tool. In these runs the user asked for something, and it used none.",
    fix='Add to the system prompt: "Call {tool} before you answer, and before you say that you cannot see or do '
    'something. Ask for what it needs."',
    test="Replay the steps before the reply, and assert that the next move is a tool call.",
)
SOURCE_UNTRIED = Kind(
    name="usual_source_untried",
    pattern="wrong_tool",
    weight=0.65,
    slug="never-tries-{detail}",
    title="When it finds nothing with {tool}, stops instead of trying {detail}",
    definition="This agent nearly always gets its information from {detail}. These runs called only {tool}, which "
    "found nothing.",
    fix='Add to the description of {tool}: "If this finds nothing, call {detail}", or have its empty result say so.',
    test="Replay up to the empty result, and assert that the next move is a call to {detail}.",
)


class Sources(Struct):
    asked: int
    """The finished runs that were asked for something."""
    calling: int
    """Those of them that used a tool."""
    usual: tuple[str, int] | None
    """The lookup that gives nearly all of them a result, and how many it does."""
    starts: list[tuple[str, str, int]]
    """The lookups that it makes with something that the user gave: the tool, its argument and a count of runs."""

    @classmethod
    def learn(cls, runs: Sequence[Features]) -> "Sources":
        asked = [run for run in runs if run.request and run.close != "open"]
        lookups = ({m.tool for m in run.own_moves if m.state == "ok" and not m.writes} for run in asked)
        counts = Counter(tool for tools in lookups for tool in tools)
        usual = min(counts.items(), key=lambda each: (-each[1], each[0]), default=None)
        given = ({(m.tool, key) for m in run.own_moves if not m.writes for key in _from_the_user(m)} for run in asked)
        starts = sorted(Counter(chain.from_iterable(given)).items(), key=lambda each: (-each[1], each[0]))
        calling = sum(bool(run.moves) for run in asked)
        return cls(len(asked), calling, usual, [(*start, count) for start, count in starts[:_STARTS_KEPT]])

    def breaches(self, run: Features) -> Iterator[RankedHit]:
        # A check that faults such a run knows more about why.
        if self.asked < _FEWEST_RUNS or run.fault or run.close == "open":
            return
        if run.world.unserved and self.calling >= _NEARLY_ALWAYS * self.asked:
            yield RankedHit(NO_TOOL, f"check:{NO_TOOL.name}", self._idle(run.world.unserved))
        tool, served = self.usual or ("", 0)
        found_nothing = run.moves and all(move.state == "empty" and move.tool != tool for move in run.moves)
        # One that looked in two places has made a search of it, and the usual lookup may be a later step.
        if found_nothing and len({move.tool for move in run.moves}) == 1 and served >= _NEARLY_ALWAYS * self.asked:
            first = run.moves[0]
            words = f"Nothing that it called found anything. {tool} gives a result in {served} of {self.asked} runs."
            hit = Hit(first.step, "", words, tool=first.tool, detail=tool)
            yield RankedHit(SOURCE_UNTRIED, f"check:{SOURCE_UNTRIED.name}", hit)

    def _idle(self, unserved: Unserved) -> Hit:
        words = f"It called no tool, where {self.calling} of {self.asked} runs call one."
        # What it never asked for is the likelier way in.
        starts = sorted(self.starts, key=lambda start: stems(" ".join(name_words(start[1]))) <= {*unserved.asked_for})
        for tool, key, runs in starts[:1] if unserved.asked_for or not self.usual else ():
            words += f" In {runs} of them it gets the {key} from the user and calls {tool}."
            return Hit(unserved.step, "", words, tool=tool, detail=key)
        return Hit(unserved.step, "", words, tool=self.usual[0] if self.usual else None, impact="silent")


def _from_the_user(move: Move) -> list[str]:
    return [key for key, source in move.origins.items() if source == "user"]
