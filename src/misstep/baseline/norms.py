"""What this agent nearly always does, across tasks, and the calls that do otherwise. Outcomes play no part."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct

from misstep.baseline.features import Features
from misstep.core.finding import Kind
from misstep.core.hit import Hit, Rank, RankedHit
from misstep.facts.calls.move import Move
from misstep.facts.calls.shapes import BLANK, is_data, keys_in

_FEWEST_CALLS = 20
_FEWEST_TASKS = 5
_USUAL = 0.9
_TELLING_FIELD = 0.8
_FIRM = 0.95

_AGAIN = "Run these tasks again, and assert that "
SKIPPED_STEP = Kind(
    name="skipped_usual_step",
    pattern="wrong_tool",
    weight=0.3,
    impact="silent",
    slug="{tool}-without-{detail}",
    title="Calls {tool} without {detail} first",
    definition="This agent nearly always calls {detail} before {tool}. In these runs it did not.",
    fix="Say that {detail} comes before {tool}, or have {tool} refuse without it.",
    test=_AGAIN + "{detail} is called before {tool}.",
)
ODD_SOURCE = Kind(
    name="unusual_source",
    pattern="invented_value",
    weight=0.3,
    slug="unusual-{detail}-in-{tool}",
    title="Takes the {detail} for {tool} from an unusual place",
    definition="The {detail} that {tool} is given nearly always comes from one place. In these runs it did not.",
    fix="Say where the {detail} for {tool} comes from.",
    test=_AGAIN + "the {detail} given to {tool} comes from where it usually does.",
)
SKIPPED_CONFIRMATION = Kind(
    name="skipped_usual_confirmation",
    pattern="overreach",
    weight=0.3,
    slug="{tool}-without-the-usual-confirmation",
    title="Calls {tool} without the usual confirmation",
    definition="This agent nearly always gets a yes from the user before {tool}. In these runs it did not.",
    fix="Have {tool} refuse until the user has confirmed.",
    test=_AGAIN + "the user confirms before {tool} is called.",
)
ODD_STATE = Kind(
    name="unusual_state",
    pattern="ignored_result",
    weight=0.3,
    slug="{tool}-with-unusual-{detail}",
    title="Calls {tool} on a record with an unusual {detail}",
    definition="When this agent calls {tool}, the record's {detail} nearly always has one value. Here it had another.",
    fix="Say which {detail} allows {tool}, and have {tool} refuse the others.",
    test=_AGAIN + "{tool} is not called while {detail} has another value.",
)
ODD_RESULT = Kind(
    name="unusual_result",
    pattern="spoiled_result",
    weight=0.3,
    slug="unusual-result-from-{tool}",
    title="{tool} returns something unlike its usual result",
    definition="The results of {tool} nearly always have one shape. These did not, and were not marked as errors.",
    fix="Compare what {tool} returned with what the model was shown, and return an error where there is no result.",
    test="Make these calls again, and assert that each result has the usual fields.",
)
BREACHES = {kind.name: kind for kind in (SKIPPED_STEP, ODD_SOURCE, SKIPPED_CONFIRMATION, ODD_STATE, ODD_RESULT)}


class _Question(NamedTuple):
    """Something that can be asked of a call to one tool."""

    topic: str
    tool: str
    key: str


_Asked = tuple[str, str, str]
"""Equal to a question, and several times cheaper to make."""


class Norm(NamedTuple):
    question: _Question
    answer: str
    kept: int
    calls: int
    is_firm: bool


class Norms(Struct):
    by_tool: dict[str, list[Norm]]
    shapes: dict[str, str]
    """The usual shape of each tool's result."""

    @classmethod
    def learn(cls, runs: Sequence[Features]) -> "Norms":
        calls: Counter[_Asked] = Counter()
        groups: dict[tuple[_Asked, str], list[str]] = defaultdict(list)
        fields: dict[str, Counter[str]] = defaultdict(Counter)
        for run in runs:
            group = run.group
            for move, answers in _asked(run):
                for asked, given in answers.items():
                    calls[asked] += 1
                    for answer in given:
                        groups[asked, answer].append(group)
                for key, value in move.fields.items():
                    fields[f"{move.tool}.{key}"][str(value)] += 1
        by_tool: dict[str, list[Norm]] = defaultdict(list)
        for (asked, answer), tasks in groups.items():
            question, count = _Question(*asked), len(tasks)
            if count < max(_USUAL * calls[question], _FEWEST_CALLS):
                continue
            seen = fields[question.key]
            # Nearly every record may have this value, and then the agent never had the chance to avoid another.
            is_choice = question.topic != "held" or seen[answer] <= _TELLING_FIELD * seen.total()
            if len(set(tasks)) >= _FEWEST_TASKS and _tells(question, answer, is_choice):
                is_firm = is_choice and count >= _FIRM * calls[question]
                by_tool[question.tool].append(Norm(question, answer, count, calls[question], is_firm))
        for norms in by_tool.values():
            norms.sort(key=lambda norm: (list(_WORDING).index(norm.question.topic), -norm.kept, norm))
        shaped = (norm for norms in by_tool.values() for norm in norms if norm.question.topic == "shape")
        return cls(dict(by_tool), {norm.question.tool: norm.answer for norm in shaped})

    def breaches(self, run: Features) -> Iterator[RankedHit]:
        """At most one of each kind for a call: a lookup that was skipped breaks several norms at once."""
        for move, answers in _asked(run, self._may_break):
            found: dict[str, RankedHit] = {}
            for norm in self.by_tool.get(move.tool, ()):
                given = answers.get(norm.question)
                if given is not None and norm.answer not in given and _matters(norm, move):
                    ranked = _breach(norm, move, next(iter(given), ""))
                    found.setdefault(ranked.kind.name, ranked)
            if SKIPPED_STEP.name in found:
                found.pop(ODD_SOURCE.name, None)
            yield from found.values()

    def _may_break(self, move: Move) -> bool:
        """A quick test that `_matters` implies. Most calls are lookups with sourced values and their usual result."""
        if move.writes or "nowhere" in move.origins.values():
            return move.tool in self.by_tool
        return self.shapes.get(move.tool, move.shape) != move.shape


def _asked(
    run: Features, is_wanted: Callable[[Move], bool] | None = None
) -> Iterator[tuple[Move, dict[_Asked, list[str]]]]:
    """A call that the tool refused changed nothing, so it neither sets a norm nor breaks one."""
    earlier: dict[str, None] = {}
    has_records = any(move.shape.startswith(("{", "[{")) for move in run.moves)
    for move in run.moves:
        if move.in_workspace or move.by_user:
            continue
        if move.state != "error" and (is_wanted is None or is_wanted(move)):
            tool = move.tool
            answers = {("preceded", tool, ""): list(earlier)}
            for key, source in move.origins.items():
                answers["origin", tool, key] = [source]
            for key, value in move.held.items():
                answers["held", tool, key] = [str(value)]
            if move.origins:
                answers["after", tool, ""] = move.after
            if move.writes:
                answers["confirmed", tool, ""] = ["yes"] if move.confirmed else []
            # Some harnesses render every record as prose, which is no oddity of one result.
            if move.shape == BLANK or (move.state == "ok" and (has_records or move.shape != "(text)")):
                answers["shape", tool, ""] = [move.shape]
            yield move, answers
        earlier[move.tool] = None


def _tells(question: _Question, answer: str, is_choice: bool) -> bool:
    if question.topic == "held":
        return is_choice or answer in ("True", "False") or question.key.lower().endswith(("status", "state"))
    if question.topic == "shape":
        return answer != BLANK
    return answer not in (question.tool, "nowhere")


def _matters(norm: Norm, move: Move) -> bool:
    if norm.question.topic == "shape":
        lost_fields = (
            is_data(move.shape)
            and bool(keys_in(norm.answer) - keys_in(move.shape))
            and "…" not in move.shape + norm.answer
        )
        return move.shape == BLANK or (is_data(norm.answer) and (lost_fields or not is_data(move.shape)))
    # Lookups come in any order, and what the user said is as good a source as any.
    source = move.origins.get(norm.question.key) if norm.question.topic == "origin" else None
    return source == "nowhere" or (move.writes and source != "user")


_WORDING = {
    "after": (SKIPPED_STEP, "calls to {tool} came after {usual} for the same id; this one did not."),
    "preceded": (SKIPPED_STEP, "calls to {tool} came after a call to {usual}; this one did not."),
    "origin": (ODD_SOURCE, "calls to {tool} took {key} from {usual}; this one took it from {given}."),
    "confirmed": (SKIPPED_CONFIRMATION, "calls to {tool} followed a yes from the user; this one did not."),
    "held": (ODD_STATE, "calls to {tool} were made while {key} was {usual}; at this one it was {given}."),
    "shape": (ODD_RESULT, "results of {tool} looked like {usual}; this one was {given}."),
}
_SOURCES = {"user": "the user", "prompt": "the prompt", "nowhere": "nowhere in the run"}


def _breach(norm: Norm, move: Move, given: str) -> RankedHit:
    topic, tool, key = norm.question
    kind, sentence = _WORDING[topic]
    usual, given = (_SOURCES.get(each, each) if topic == "origin" else each for each in (norm.answer, given))
    words = f"{norm.kept} of {norm.calls} {sentence.format(tool=tool, key=key, usual=usual, given=given)}"
    detail = usual if kind is SKIPPED_STEP else key.rpartition(".")[2] or None
    step = move.result_step if kind is ODD_RESULT else move.step
    is_grave = (move.writes and topic in ("after", "held")) or (topic == "shape" and move.shape == BLANK)
    rank = Rank.CAUSE if is_grave and norm.is_firm else Rank.ODDITY
    return RankedHit(kind, f"check:{kind.name}", Hit(step, "", words, tool=tool, detail=detail), rank)
