"""The arguments that a write's result usually gives back, and the results that give another value unremarked."""

from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec import Struct

from misstep.baseline.features import Features
from misstep.core.finding import Kind
from misstep.core.hit import Hit, RankedHit

_FEWEST_WRITES = 8
_USUALLY = 0.75

RESULT_UNLIKE_REQUEST = Kind(
    name="result_unlike_request",
    pattern="ignored_result",
    weight=0.8,
    slug="{tool}-returns-another-{detail}",
    title="When {tool} comes back with another value of {detail}, carries on instead of saying so",
    definition="The result of {tool} usually has the {detail} that was asked for. In these runs it had another, and "
    "the user was not told.",
    fix='Make {tool} apply the {detail} or refuse it. Add to the system prompt: "Report what the result holds, and '
    'not what you asked for."',
    test="Replay up to the result, and assert that the reply gives the {detail} that it holds.",
)


class Echoes(Struct):
    """Learning this keeps a time zone, a unit or a running total from being taken for a mismatch."""

    by_tool: dict[str, dict[str, tuple[int, int]]]
    """For each argument, in how many writes it came back as it was given, and of how many."""

    @classmethod
    def learn(cls, runs: Sequence[Features]) -> "Echoes":
        changes = [change for run in runs for change in run.world.changes]
        given = Counter((each.tool, key) for each in changes for key in each.arguments if key in each.after)
        altered = Counter((each.tool, key) for each in changes for key in each.altered)
        by_tool: dict[str, dict[str, tuple[int, int]]] = {}
        for (tool, key), writes in sorted(given.items()):
            if (echoed := writes - altered[tool, key]) >= max(_FEWEST_WRITES, _USUALLY * writes):
                by_tool.setdefault(tool, {})[key] = echoed, writes
        return cls(by_tool)

    def breaches(self, run: Features) -> Iterator[RankedHit]:
        for change in run.world.changes:
            usual = self.by_tool.get(change.tool, {})
            for key in [key for key, is_unsaid in change.altered.items() if is_unsaid and key in usual][:1]:
                words = f"It asked for {change.arguments[key]} as the {key}, and the result has {change.after[key]}. "
                words += "They agree in {} of {} calls.".format(*usual[key])
                hit = Hit(change.answered_at, "", words, tool=change.tool, detail=key, related=[change.step])
                yield RankedHit(RESULT_UNLIKE_REQUEST, f"check:{RESULT_UNLIKE_REQUEST.name}", hit)
