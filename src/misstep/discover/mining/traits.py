"""The simple things that can be true of a run, from which rules are put together."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from misstep.core.sketch import Examined, Move, Scalar, Sketch
from misstep.facts.words import name_words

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


class Vocabulary:
    """The traits that are common enough in some runs to learn from."""

    def __init__(self, runs: Sequence[Examined]) -> None:
        callers = Counter(tool for run in runs for tool in run.assessment.tools_called)
        self._tools = {tool for tool, count in callers.items() if count >= _FEWEST_RUNS}
        given: dict[str, Counter[str]] = defaultdict(Counter)
        calls: Counter[str] = Counter()
        amounts: dict[Trait, list[float]] = defaultdict(list)
        for move in (move for run in runs for move in run.sketch.own_moves if not move.in_workspace):
            calls[move.tool] += 1
            given[move.tool].update(move.args.keys())
            for place, amount in _amounts(move):
                amounts[place].append(amount)
        self._usual_keys = {tool: [k for k, n in given[tool].items() if n > _OPTIONAL * calls[tool]] for tool in calls}
        self._cuts = {place: _deciles(values) for place, values in amounts.items()}
        counts = Counter(trait for run in runs for trait in dict(self._all(run.sketch)))
        common = [trait for trait, count in counts.items() if _FEWEST_RUNS <= count < len(runs)]
        # With one version of a tool, having that version only means calling the tool.
        versions = Counter(trait.key for trait in counts if trait.topic == "setup")
        common = [trait for trait in common if not (trait.key.startswith("tool.") and versions[trait.key] == 1)]
        self.traits = sorted(common, key=lambda trait: (-min(counts[trait], len(runs) - counts[trait]), trait))
        del self.traits[_MOST_TRAITS:]
        self._known = set(self.traits)

    def of(self, sketch: Sketch) -> dict[Trait, Move | None]:
        """Each with the first call that shows it."""
        found: dict[Trait, Move | None] = {}
        for trait, move in self._all(sketch) if self._known else ():
            if trait in self._known:
                found.setdefault(trait, move)
        return found

    def _all(self, sketch: Sketch) -> Iterator[tuple[Trait, Move | None]]:
        moves, called = sketch.own_moves, set()
        for move in moves:
            if move.tool in called:
                yield Trait("repeated", move.tool), move
            called.add(move.tool)
            yield from ((trait, move) for trait in (*self._of_call(move), *_of_result(move)))
        whole = [Trait("uncalled", tool) for tool in self._tools - called]
        whole += [Trait("setup", key=k, value=literal(v)) for k, v in sketch.setup.items() if not _is_grading(k, v)]
        if sketch.close != "open":
            whole.append(Trait("close", value=literal(sketch.close)))
        if not moves:
            whole.append(Trait("idle"))
        elif moves[-1].state in ("error", "empty"):
            whole.append(Trait("last", value=literal(moves[-1].state)))
        yield from ((trait, None) for trait in whole)

    def _of_call(self, move: Move) -> Iterator[Trait]:
        tool = move.tool
        yield Trait("called", tool)
        if move.in_workspace:
            yield from (Trait("runs", value=literal(program)) for program in move.programs)
            return
        usual = self._usual_keys.get(tool, [])
        yield from (Trait("argument", tool, k, literal(v)) for k, v in move.args.items() if v is not None)
        yield from (Trait("given", tool, key) for key in move.args if key not in usual)
        yield from (Trait("omitted", tool, key) for key in usual if key not in move.args)
        for place, amount in _amounts(move):
            yield from (place._replace(value=literal(cut)) for cut in self._cuts.get(place, ()) if amount > cut)
        yield from (Trait("unsourced", tool, key) for key, source in move.origins.items() if source == "nowhere")
        yield from (Trait("held", tool, key, literal(value)) for key, value in move.held.items())
        if move.writes and not move.confirmed:
            yield Trait("unconfirmed", tool)


@lru_cache(maxsize=4096, typed=True)
def literal(value: Scalar) -> str:
    whole = isinstance(value, float) and value.is_integer() and abs(value) < 2**53
    return json.dumps(int(value) if whole else value, ensure_ascii=False)


def _of_result(move: Move) -> Iterator[Trait]:
    for tool in (move.tool, ANY_TOOL):
        if move.state != "ok":
            yield Trait("state", tool, value=literal(move.state))
        if move.shape:
            yield Trait("shape", tool, value=literal(move.shape))
        yield from (Trait("field", tool, key, literal(value)) for key, value in move.fields.items())


def _amounts(move: Move) -> Iterator[tuple[Trait, float]]:
    """Each with its trait, which lacks only the cut."""
    for key, value in move.args.items():
        if isinstance(value, int | float) and not isinstance(value, bool) and key not in move.origins:
            yield Trait("above", move.tool, key), value
    yield from ((Trait("returns_above", move.tool, key), value) for key, value in move.figures.items())


def _deciles(values: list[float]) -> list[float]:
    if len(set(values)) < _FEWEST_AMOUNTS:
        return []
    ordered = sorted(values)
    return sorted({ordered[len(ordered) * part // _CUTS] for part in range(1, _CUTS)})


def _is_grading(key: str, value: Scalar) -> bool:
    if not key.startswith("metadata."):
        return False
    return not _GRADING.isdisjoint(name_words(key)) or (isinstance(value, str) and bool(_VERDICTS.search(value)))
