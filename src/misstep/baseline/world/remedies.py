"""What turns a failing check into a passing one, and the runs that leave without trying it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain

from msgspec import Struct

from misstep.baseline.features import Features
from misstep.core.finding import Kind
from misstep.core.hit import Hit, RankedHit
from misstep.facts.text.words import name_words

_FEWEST_RUNS = 2
_REMEDIES_NAMED = 5

LEFT_FAILING = Kind(
    name="left_while_failing",
    pattern="early_stop",
    weight=0.75,
    slug="leaves-while-{detail}-still-fails",
    title="While {detail} still fails, hands off or closes instead of trying what works in other runs",
    definition="The latest {detail} said that it does not work. The agent left it there, with steps untried after "
    "which it passes in other runs.",
    fix='Add to the system prompt: "Do not hand off or close while {detail} fails and a remedy is untried", and list '
    "the remedies there, starting with {tool}.",
    test="Replay the steps before the hand-off, and assert that the agent goes on with a remedy.",
)
CLAIMED_WHILE_FAILING = Kind(
    name="claimed_while_failing",
    pattern="ignored_result",
    weight=0.85,
    slug="success-claimed-while-{detail}-still-fails",
    title="While {detail} still fails, reports the work as done",
    definition="In other runs {detail} passes once the fault is mended. Here it still said no after the last remedy, "
    "and the user was not told.",
    fix='Add to the system prompt: "The work is done only when {detail} passes. If it does not, go on or say so."',
    test="Replay up to the last result of {detail}, and assert that the reply does not claim success.",
)


class Remedies(Struct):
    by_probe: dict[str, list[str]]
    """For each check, what was done before it came right. The commonest is first."""

    @classmethod
    def learn(cls, runs: Sequence[Features]) -> "Remedies":
        cured: dict[str, list[list[str]]] = defaultdict(list)
        for probe in (each for run in runs for each in run.world.probes if each.remedies):
            cured[probe.tool].append(probe.remedies)
        counted = {tool: Counter(chain.from_iterable(own)) for tool, own in cured.items() if len(own) >= _FEWEST_RUNS}
        return cls({tool: sorted(own, key=lambda each: (-own[each], each)) for tool, own in counted.items()})

    def breaches(self, run: Features) -> Iterator[RankedHit]:
        last = next((each for each in reversed(run.world.probes) if each.tool in self.by_probe), None)
        if last is None or not last.failure or run.close == "open":
            return
        # It gave the state of a record as its reason for changing nothing.
        if run.world.refusals and not run.effects:
            return
        remedies = self.by_probe[last.tool]
        # A remedy after the last check may have worked, unless the agent then handed the case on.
        if run.handoff is None and any(move.step > last.step and move.tool in remedies for move in run.moves):
            return
        if untried := [tool for tool in remedies if not _is_looked_into(tool, run)]:
            step = run.handoff if run.handoff is not None and run.handoff > last.step else run.last_word
            words = f'At step {last.step}, {last.tool} said "{last.failure}" Other runs mend that with '
            words += f"{', '.join(untried[:_REMEDIES_NAMED])}, which this run never tried."
            hit = Hit(step, "", words, tool=untried[0], detail=last.tool, related=[last.step])
            yield RankedHit(LEFT_FAILING, f"check:{LEFT_FAILING.name}", hit)
        elif last.claim and run.handoff is None:
            words = f'At step {last.step}, {last.tool} had said "{last.failure}"'
            hit = Hit(run.last_word, last.claim, words, detail=last.tool, related=[last.step])
            yield RankedHit(CLAIMED_WHILE_FAILING, f"check:{CLAIMED_WHILE_FAILING.name}", hit)


def _is_looked_into(remedy: str, run: Features) -> bool:
    """It was made, or the thing that it changes was checked, as `check_print_queue` does for `clear_print_queue`."""
    subject = set(name_words(remedy)[1:])
    checked = (set(name_words(move.tool)) for move in run.moves if not move.writes and len(subject) > 1)
    return any(move.tool == remedy for move in run.moves) or any(subject <= words for words in checked)
