"""The simple things that can be true of a run, from which rules are put together."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from misstep.baseline.features import Features
from misstep.facts.calls.move import Move, Scalar
from misstep.facts.text.words import name_words
from misstep.stats import Flags

ANY_TOOL = ""

_FEWEST_RUNS = 5
_MOST_TRAITS = 1500
_FEWEST_AMOUNTS = 10
_CUTS = 10
_OPTIONAL = 0.5
_CONFIGURATION = re.compile(
    r"^(?:prompt$|tool\.|sampler\.)|version|variant|revision|release|build|commit|prompt|template|config|flag|deploy",
    re.IGNORECASE,
)
# Metadata often repeats the outcome, and a rule that reads the answer explains nothing.
_GRADING = frozenset(
    "reward rewards score scores grade graded grading grader outcome verdict result results label labels pass passed "
    "passes fail failed failure success successful succeeded correct resolved solved ok utility expected gold truth "
    "eval evaluation evaluations feedback rating judge layers metric metrics accuracy assertions".split()
)
_VERDICTS = re.compile(r"pass|fail|succe|correct|resolved|solved|wrong|good|bad", re.IGNORECASE)


class Trait(NamedTuple):
    topic: str
    tool: str = ANY_TOOL
    key: str = ""
    value: str = ""
    """As CEL spells it, so that true and 1 stay apart."""

    @property
    def is_configuration(self) -> bool:
        """It was chosen before the run began."""
        return self.topic == "setup" and bool(_CONFIGURATION.search(self.key))


_Plain = tuple[str, str, str, str]
"""Equal to a trait, and several times cheaper to make."""


class Vocabulary(Struct, kw_only=True):
    """The traits that are common enough in some runs to learn from."""

    usual_keys: dict[str, list[str]]
    """The arguments that each tool is nearly always given."""
    cuts: dict[tuple[str, str, str], list[tuple[float, _Plain]]]
    """The thresholds at which each amount is tried."""
    known: dict[_Plain, Trait] = {}
    uncalled: dict[Trait, Move | None] = {}
    tools: set[str] | None = None
    """The only ones worth looking at, once it has been narrowed."""
    shown: dict[str, dict[Trait, Move | None]] = {}
    """By the id of each run that it was learned from, until it is narrowed."""

    @classmethod
    def learn(cls, runs: Sequence[Features]) -> "Vocabulary":
        callers = Counter(tool for run in runs for tool in run.tools_called)
        given: dict[str, list[str]] = defaultdict(list)
        calls: Counter[str] = Counter()
        amounts: dict[tuple[str, str, str], list[float]] = defaultdict(list)
        for move in (move for run in runs for move in run.own_moves if not move.in_workspace):
            calls[move.tool] += 1
            given[move.tool] += move.args
            for place, amount in _amounts(move):
                amounts[place].append(amount)
        whole = cls(
            usual_keys={
                tool: [key for key, count in Counter(given[tool]).items() if count > _OPTIONAL * calls[tool]]
                for tool in calls
            },
            cuts={place: [(cut, (*place, literal(cut))) for cut in _deciles(v)] for place, v in amounts.items()},
            uncalled={Trait("uncalled", tool): None for tool, count in callers.items() if count >= _FEWEST_RUNS},
        )
        shown = list(map(whole._all, runs))
        counts = Counter(chain.from_iterable(shown))
        counts.update({trait: len(runs) for trait in whole.uncalled})
        counts.subtract({("uncalled", t, "", ""): n for (topic, t, _, _), n in counts.items() if topic == "called"})
        common = [Trait(*trait) for trait, count in counts.items() if _FEWEST_RUNS <= count < len(runs)]
        # With one version of a tool, having that version only means calling the tool.
        versions = Counter(key for topic, _, key, _ in counts if topic == "setup")
        common = [trait for trait in common if not (trait.key.startswith("tool.") and versions[trait.key] == 1)]
        common.sort(key=lambda trait: (-min(counts[trait], len(runs) - counts[trait]), trait))
        kept = whole._keeping(common[:_MOST_TRAITS])
        return replace(kept, shown={run.id: kept._known_in(run, each) for run, each in zip(runs, shown, strict=True)})

    @property
    def traits(self) -> list[Trait]:
        return list(self.known.values())

    def was_learned_from(self, runs: Sequence[Features]) -> bool:
        return self.shown.keys() == {run.id for run in runs}

    def narrowed(self, traits: Iterable[Trait]) -> "Vocabulary":
        """One that looks only for these traits, and remembers no run."""
        narrow = self._keeping([trait for trait in traits if trait in self.known])
        return replace(narrow, tools={trait.tool for trait in narrow.traits if trait.topic != "uncalled"}, shown={})

    def of(self, run: Features) -> dict[Trait, Move | None]:
        """Each with the first call that shows it."""
        if run.id in self.shown:
            return self.shown[run.id]
        return self._known_in(run, self._all(run)) if self.known else {}

    def _keeping(self, traits: list[Trait]) -> "Vocabulary":
        known: dict[_Plain, Trait] = {trait: trait for trait in traits}
        return replace(self, known=known, uncalled={trait: None for trait in self.uncalled if trait in known})

    def _known_in(self, run: Features, shown: dict[_Plain, Move | None]) -> dict[Trait, Move | None]:
        found, known = self.uncalled.copy(), self.known
        for tool in {move.tool for move in run.own_moves}:
            found.pop(Trait("uncalled", tool), None)
        found.update({known[trait]: move for trait, move in shown.items() if trait in known})
        return found

    def _all(self, run: Features) -> dict[_Plain, Move | None]:
        """All but the tools that it leaves uncalled, which are many and the same in most runs."""
        moves = run.own_moves
        whole = [("setup", "", k, literal(v)) for k, v in run.setup.items() if not _is_grading(k, v)]
        if run.close != "open":
            whole.append(("close", "", "", literal(run.close)))
        if not moves:
            whole.append(("idle", "", "", ""))
        elif moves[-1].state in ("error", "empty"):
            whole.append(("last", "", "", literal(moves[-1].state)))
        found: dict[_Plain, Move | None] = dict.fromkeys(whole)
        for move in reversed(moves):
            traits = _of_result(move, ANY_TOOL)
            if move.in_workspace:
                traits += [("runs", "", "", literal(program)) for program in move.programs]
            if self.tools is None or move.tool in self.tools:
                called = ("called", move.tool, "", "")
                traits += [called, ("repeated", move.tool, "", "")] if called in found else [called]
                traits += _of_result(move, move.tool)
                traits += () if move.in_workspace else self._of_call(move)
            for trait in traits:
                found[trait] = move
        return found

    def _of_call(self, move: Move) -> list[_Plain]:
        tool, usual = move.tool, self.usual_keys.get(move.tool, ())
        traits = [("omitted", tool, key, "") for key in usual if key not in move.args]
        for key, value in move.args.items():
            if value is not None:
                traits.append(("argument", tool, key, literal(value)))
            if key not in usual:
                traits.append(("given", tool, key, ""))
        for place, amount in _amounts(move):
            traits += [trait for cut, trait in self.cuts.get(place, ()) if amount > cut]
        if move.origins:
            traits += [("unsourced", tool, key, "") for key, source in move.origins.items() if source == "nowhere"]
        if move.held:
            traits += [("held", tool, key, literal(value)) for key, value in move.held.items()]
        if move.writes and not move.confirmed:
            traits.append(("unconfirmed", tool, "", ""))
        return traits


def table_of(shown: Sequence[Collection[Trait]], traits: Sequence[Trait]) -> Flags:
    """A row for each run and a column for each trait."""
    column_of = {trait: column for column, trait in enumerate(traits)}
    columns = np.fromiter(map(column_of.get, chain.from_iterable(shown), repeat(len(traits))), np.intp)
    table = np.zeros((len(traits) + 1, len(shown)), dtype=bool)
    table[columns, np.repeat(np.arange(len(shown)), list(map(len, shown)))] = True
    return table[:-1].T


@lru_cache(maxsize=4096, typed=True)
def literal(value: Scalar) -> str:
    whole = isinstance(value, float) and value.is_integer() and abs(value) < 2**53
    return json.dumps(int(value) if whole else value, ensure_ascii=False)


def _of_result(move: Move, tool: str) -> list[_Plain]:
    traits = [("field", tool, key, literal(value)) for key, value in move.fields.items()] if move.fields else []
    if move.state != "ok":
        traits.append(("state", tool, "", literal(move.state)))
    if move.shape:
        traits.append(("shape", tool, "", literal(move.shape)))
    return traits


def _amounts(move: Move) -> list[tuple[tuple[str, str, str], float]]:
    """Each with its trait, which lacks only the cut."""
    amounts = [(("returns_above", move.tool, key), value) for key, value in move.figures.items()]
    for key, value in move.args.items():
        if isinstance(value, (int, float)) and not isinstance(value, bool) and key not in move.origins:
            amounts.append((("above", move.tool, key), value))
    return amounts


def _deciles(values: list[float]) -> list[float]:
    if len(set(values)) < _FEWEST_AMOUNTS:
        return []
    ordered = sorted(values)
    return sorted({ordered[len(ordered) * part // _CUTS] for part in range(1, _CUTS)})


def _is_grading(key: str, value: Scalar) -> bool:
    if not key.startswith("metadata."):
        return False
    return not _GRADING.isdisjoint(name_words(key)) or (isinstance(value, str) and bool(_VERDICTS.search(value)))
