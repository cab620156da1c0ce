"""Each call with what led up to it: where its identifiers came from, and what was known about them."""

from collections import defaultdict
from collections.abc import Iterable
from heapq import heappop, heappush
from typing import Any

from misstep.core.masking.gate import is_masked
from misstep.facts.calls.call import Call
from misstep.facts.calls.move import Move, Scalar
from misstep.facts.calls.shapes import fields_and_figures, shape_of, state_of
from misstep.facts.text.words import name_words
from misstep.facts.values.extraction import Leaf, identifiers, spelled
from misstep.facts.values.stated import stated_values
from misstep.facts.view import Facts

SHORTEST_TRACEABLE = 3

_LONGEST_TERM = 60
_MOST_WORDS_IN_A_TERM = 4
_MOST_IDENTIFIERS = 20
_ID_WORDS = frozenset({"id", "ids", "uuid", "sku", "iban", "key", "code", "number", "ref", "host", "hostname"})


def read_moves(facts: Facts) -> dict[Call, Move]:
    """In the order of their steps, the user's calls included."""
    # For each identifier, the latest good answer of each tool that was asked about it.
    known: dict[str, dict[str, Move]] = defaultdict(dict)
    # A heap, by the step of the result and then the call's place.
    awaited: list[tuple[int, int, Move, list[Leaf]]] = []
    moves = bare_moves(facts)
    for place, (call, move) in enumerate(moves.items()):
        arrived = []
        while awaited and awaited[0][0] < call.step:
            arrived.append(heappop(awaited)[1:])
        for _, answered, named in sorted(arrived):
            for leaf in named:
                known[str(leaf.value)][answered.tool] = answered
        named = [] if move.in_workspace else identifiers_of(call)
        if not named:
            continue
        earlier = {tool: answer for leaf in reversed(named) for tool, answer in known[str(leaf.value)].items()}
        move.after = sorted(earlier)
        move.origins = _origins(facts, call, named)
        if move.writes:
            move.held = {f"{tool}.{key}": value for tool in move.after for key, value in earlier[tool].fields.items()}
        if move.state == "ok":
            heappush(awaited, (move.result_step, place, move, named))
    return moves


def bare_moves(facts: Facts) -> dict[Call, Move]:
    """Without what led up to each, which is the slow part in a long run."""
    return {call: _move(facts, call) for call in sorted((*facts.calls, *facts.user_calls), key=lambda call: call.step)}


def identifiers_of(call: Call) -> list[Leaf]:
    return [leaf for leaf in call.values if identifies(leaf)][:_MOST_IDENTIFIERS]


def terms_of(values: Iterable[Leaf]) -> dict[str, str]:
    """Free text is left out, since no two runs word it alike."""
    found = defaultdict(list)
    for key, value in values:
        if is_short(value):
            found[key].append(_spelling(value))
    return {key: " | ".join(sorted(spellings, key=str.lower)) for key, spellings in found.items()}


def is_short(value: Any) -> bool:
    if isinstance(value, str):
        return len(value) <= _LONGEST_TERM and len(value.split()) <= _MOST_WORDS_IN_A_TERM
    return isinstance(value, (int, float)) and abs(value) < 2**63


def _move(facts: Facts, call: Call) -> Move:
    move = Move(
        step=call.step,
        tool=call.name,
        signature=call.signature[:10],
        writes=call.acts_outside,
        in_workspace=call.command is not None or call.role.edits_files,
        programs=call.script.programs if call.script else [],
        by_user=call.by_user,
        state=state_of(call),
        result_step=call.answered_at,
        shape=shape_of(call),
    )
    if not move.in_workspace:
        given = (call.arguments or {}).items()
        move.args = {key: value if is_short(value) and not is_masked(value) else None for key, value in given}
        move.terms = terms_of(call.values)
        prose = (leaf for leaf in call.values if move.writes and not is_short(leaf.value))
        move.mentions = {key: stated_values(value) for key, value in prose if isinstance(value, str)}
        move.fields, move.figures = fields_and_figures(call)
        move.confirmed = move.writes and not call.by_user and facts.approval(call).confirmation is not None
    return move


def identifies(leaf: Leaf) -> bool:
    if isinstance(leaf.value, bool | float) or not is_short(leaf.value) or leaf.value == "":
        return False
    if not _ID_WORDS.isdisjoint(name_words(leaf.key)[-1:]):
        return True
    return isinstance(leaf.value, str) and identifiers(leaf.value) == [leaf.value]


def _origins(facts: Facts, call: Call, named: list[Leaf]) -> dict[str, str]:
    origins: dict[str, str] = {}
    for key, value in named if facts.results_complete else ():
        if len(str(value)) < SHORTEST_TRACEABLE:
            continue
        seen = facts.provenance.first_seen(str(value))
        if seen is None or seen >= call.step:
            origins[key] = "nowhere"
        else:
            source = facts.call_answered_at.get(seen)
            origins.setdefault(key, "user" if seen in facts.requests else source.name if source else "prompt")
    return origins


def _spelling(value: Scalar) -> str:
    return spelled(value) if isinstance(value, float) else " ".join(str(value).split())
