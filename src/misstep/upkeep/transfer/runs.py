"""Name a run so that another store can find it."""

import re
from collections.abc import Collection
from itertools import chain, islice

import msgspec

from misstep.core.jsontext import dumps, loads
from misstep.core.masking.gate import mask, masked
from misstep.modes import Store
from misstep.upkeep.transfer.lines import Line, Run, conversations_of


class RunNames:
    def __init__(self, held: Store) -> None:
        self._held, self.stored = held, held.review.names()
        self._by_key = {each.key: name for name, each in self.stored.items()}

    def named(self, key: int, steps: int | None = None) -> Run:
        """By its first so many steps, or by all."""
        name, trace = self._by_key[key], self._held.trace(key)
        steps = len(trace.messages) if steps is None else min(steps, len(trace.messages))
        return Run(name, self.stored[name].source_id, steps, next(islice(conversations_of(trace), steps, None)))

    def namesakes(self) -> set[str]:
        """The ids that another order of scans would have given to other runs, or to none."""
        renamed = {name: each.source_id for name, each in self.stored.items() if name != each.source_id}
        return {*renamed, *renamed.values()} & self.stored.keys()

    def find(self, runs: Collection[Run]) -> dict[Run, str]:
        """The id here of each that a stored run is, or has grown from.

        Which of two runs keeps the id that they share depends on the order of their scans, so the conversation decides.
        """
        starting = self._starting_as(runs)
        ids: dict[str, str] = {}
        taken: set[str] = set()
        for run in sorted(runs, key=lambda run: (-run.steps, run.id not in starting[run.conversation], run.id)):
            alike = starting[run.conversation]
            names = chain([run.id] * (run.id in alike), (name for name in alike if self._is_called(name, run)))
            if run.id not in ids and (name := next((name for name in names if name not in taken), None)):
                ids[run.id] = name
                taken.add(name)
        return {run: ids[run.id] for run in runs if ids.get(run.id) in starting[run.conversation]}

    def unmasked(self, lines: list[tuple[int, Line]]) -> list[tuple[int, Line]]:
        """With the real id of each run whose id is a card's number or the like, and so was masked in an export."""
        names = {name for own, each in self.stored.items() for name in (own, each.source_id) if mask(name) != name}
        real = {masked(Run(name, name, 0, "")).id: name for name in names}
        if not real:
            return lines
        pattern = re.compile("|".join(re.escape(dumps(name)) for name in real))
        text = pattern.sub(lambda found: dumps(real[loads(found[0])]), msgspec.json.encode(lines).decode())
        return msgspec.json.decode(text, type=list[tuple[int, Line]])

    def why_not_found(self, run: Run) -> str:
        if run.id in self.stored or run.source_id in self.stored:
            return f"the store's run {run.id} has another conversation than the one that was labelled"
        return f"the store has no run {run.id}"

    def _is_called(self, name: str, run: Run) -> bool:
        return run.source_id in (name, self.stored[name].source_id)

    def _starting_as(self, runs: Collection[Run]) -> dict[str, dict[str, None]]:
        """For each conversation, the ids of the runs that start with it, in the order of their scans."""
        names = {name for run in runs for name in (run.id, run.source_id)}
        found: dict[str, dict[str, None]] = {run.conversation: {} for run in runs}
        for name, each in self.stored.items():
            if name in names or each.source_id in names:
                for conversation in found.keys() & conversations_of(self._held.trace(each.key)):
                    found[conversation][name] = None
        return found
