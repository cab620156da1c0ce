"""The simple things that can be true of a run, from which rules are put together."""

import copy
import json
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np

from misstep.baseline.features import Examined, Sketch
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


class Vocabulary:
    """The traits that are common enough in some runs to learn from."""

    def __init__(self, runs: Sequence[Examined]) -> None:
        callers = Counter(tool for run in runs for tool in run.assessment.tools_called)
        self._uncalled: dict[Trait, Move | None] = {
            Trait("uncalled", tool): None for tool, count in callers.items() if count >= _FEWEST_RUNS
        }
        given: dict[str, list[str]] = defaultdict(list)
        calls: Counter[str] = Counter()
        amounts: dict[tuple[str, str, str], list[float]] = defaultdict(list)
        for move in (move for run in runs for move in run.sketch.own_moves if not move.in_workspace):
            calls[move.tool] += 1
            given[move.tool] += move.args
            for place, amount in _amounts(move):
                amounts[place].append(amount)
        self._usual_keys = {
            tool: [key for key, count in Counter(given[tool]).items() if count > _OPTIONAL * calls[tool]]
            for tool in calls
        }
        self._cuts = {place: [(cut, (*place, literal(cut))) for cut in _deciles(v)] for place, v in amounts.items()}
        self._tools: set[str] | None = None
        shown = [self._all(run.sketch) for run in runs]
        counts = Counter(chain.from_iterable(shown))
        counts.update({trait: len(runs) for trait in self._uncalled})
        counts.subtract({("uncalled", t, "", ""): n for (topic, t, _, _), n in counts.items() if topic == "called"})
        common = [Trait(*trait) for trait, count in counts.items() if _FEWEST_RUNS <= count < len(runs)]
        # With one version of a tool, having that version only means calling the tool.
        versions = Counter(key for topic, _, key, _ in counts if topic == "setup")
        common = [trait for trait in common if not (trait.key.startswith("tool.") and versions[trait.key] == 1)]
        common.sort(key=lambda trait: (-min(counts[trait], len(runs) - counts[trait]), trait))
        self._keep(common[:_MOST_TRAITS])
        # Each sketch is held, so that no other object can come to have its id.
        self._shown = {
            id(r.sketch): (r.sketch, self._known_in(r.sketch, each)) for r, each in zip(runs, shown, strict=True)
        }

    def was_learned_from(self, runs: Sequence[Examined]) -> bool:
        return self._shown.keys() == {id(run.sketch) for run in runs}

    def narrowed(self, traits: Iterable[Trait]) -> "Vocabulary":
        """One that looks only for these traits, and remembers no run."""
        narrow = copy.copy(self)
        narrow._keep([trait for trait in traits if trait in self._known])
        narrow._tools, narrow._shown = {trait.tool for trait in narrow.traits if trait.topic != "uncalled"}, {}
        return narrow

    def of(self, run: Examined) -> dict[Trait, Move | None]:
        """Each with the first call that shows it."""
        if remembered := self._shown.get(id(run.sketch)):
            return remembered[1]
        return self._known_in(run.sketch, self._all(run.sketch)) if self._known else {}

    def _keep(self, traits: list[Trait]) -> None:
        self.traits = traits
        self._known: dict[_Plain, Trait] = {trait: trait for trait in traits}
        self._uncalled = {trait: None for trait in self._uncalled if trait in self._known}

    def _known_in(self, sketch: Sketch, shown: dict[_Plain, Move | None]) -> dict[Trait, Move | None]:
        found, known = self._uncalled.copy(), self._known
        for tool in {move.tool for move in sketch.own_moves}:
            found.pop(Trait("uncalled", tool), None)
        found.update({known[trait]: move for trait, move in shown.items() if trait in known})
        return found

    def _all(self, sketch: Sketch) -> dict[_Plain, Move | None]:
        """All but the tools that it leaves uncalled, which are many and the same in most runs."""
        moves = sketch.own_moves
        whole = [("setup", "", k, literal(v)) for k, v in sketch.setup.items() if not _is_grading(k, v)]
        if sketch.close != "open":
            whole.append(("close", "", "", literal(sketch.close)))
        if not moves:
            whole.append(("idle", "", "", ""))
        elif moves[-1].state in ("error", "empty"):
            whole.append(("last", "", "", literal(moves[-1].state)))
        found: dict[_Plain, Move | None] = dict.fromkeys(whole)
        for move in reversed(moves):
            traits = _of_result(move, ANY_TOOL)
            if move.in_workspace:
                traits += [("runs", "", "", literal(program)) for program in move.programs]
            if self._tools is None or move.tool in self._tools:
                called = ("called", move.tool, "", "")
                traits += [called, ("repeated", move.tool, "", "")] if called in found else [called]
                traits += _of_result(move, move.tool)
                traits += () if move.in_workspace else self._of_call(move)
            for trait in traits:
                found[trait] = move
        return found

    def _of_call(self, move: Move) -> list[_Plain]:
        tool, usual = move.tool, self._usual_keys.get(move.tool, ())
        traits = [("omitted", tool, key, "") for key in usual if key not in move.args]
        for key, value in move.args.items():
            if value is not None:
                traits.append(("argument", tool, key, literal(value)))
            if key not in usual:
                traits.append(("given", tool, key, ""))
        for place, amount in _amounts(move):
            traits += [trait for cut, trait in self._cuts.get(place, ()) if amount > cut]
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
