"""Cues from what a step says: where its figures came from, and what became of them."""

import re
from collections.abc import Iterator

from misstep.facts.suspects.moves import Run, Sign
from misstep.facts.values import numbers
from misstep.facts.words import phrases

_MAKES_DO = phrases(
    r"assum(?:e|ing|ption)|hypothetical|placeholder|for (?:the sake of )?(?:demonstration|illustration)",
    r"(?:simulated|mock|dummy|fake|sample|example|synthetic|made-up) (?:\w+ )?(?:data|values?|results?|numbers)",
    r"(?:best|educated) guess|from memory|(?:general|common) knowledge",
)
_FIGURE = re.compile(r"(?<![\w.,/=%-])\d[\d,]{0,20}(?:\.\d{1,12})?(?![\w/])")
_LARGEST_ORDINAL = 10
_FEWEST_UNSOURCED = 2
_LONGEST_ANSWER = 600


def assumes(run: Run) -> Iterator[Sign]:
    for move in run.moves:
        if move.part != "steering" and (said := [s for s in move.reply.sentences if _MAKES_DO.search(s.plain)]):
            yield Sign(move.step, said[0].text)
            return


def unsourced(run: Run) -> Iterator[Sign]:
    stated: set[float] = set()
    for move in run.moves:
        figures = _figures(move.reply.plain) - stated
        stated |= figures
        new = [figure for figure in figures if not run.facts.provenance.has_number(figure, move.step)]
        if len(new) >= _FEWEST_UNSOURCED and move.part != "steering":
            yield Sign(move.step)
            return


def answer_origin(run: Run) -> Iterator[Sign]:
    facts = run.facts
    asked = numbers(" ".join([facts.trace.goal or "", *(request.text for request in facts.requests.values())]))
    closing = [move for move in run.moves if not move.calls and len(move.words) > 3][-1:]
    answer = {figure for move in closing for figure in _figures(move.reply.plain[-_LONGEST_ANSWER:])} - asked
    made_at = {call.answered_at: call.step for call in facts.calls}
    first: dict[float, int] = {}
    for step in range(len(facts.messages) if answer else 0):
        for figure in answer & numbers(facts.text(step)):
            first.setdefault(figure, made_at.get(step, step))
    if first:
        yield Sign(max(first.values()))


def _figures(text: str) -> set[float]:
    """Small whole numbers are left out: they number lists and steps."""
    found = numbers(" ".join(_FIGURE.findall(text)))
    return {figure for figure in found if figure > _LARGEST_ORDINAL or not figure.is_integer()}
