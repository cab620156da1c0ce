"""Where a run leaves the way that good runs of its task take."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator

from misstep.baseline.features import Features
from misstep.baseline.siblings.answers import lacking_values, listed, minority_answer, unsaid_reference
from misstep.baseline.siblings.examples import Example, Examples, Panel, expected_writes
from misstep.baseline.siblings.kinds import (
    ANSWER_MISSED,
    DIFFERENT_ANSWER,
    MINORITY_ANSWER,
    MISSING_LOOKUP,
    MISSING_WRITE,
    NEEDLESS_WRITE,
    WRONG_TEXT,
    WRONG_WRITE,
)
from misstep.baseline.siblings.variation import Variation
from misstep.baseline.siblings.writes import NO_CALL, write_departures
from misstep.core.finding import Contrast, Kind
from misstep.core.hit import Hit, Rank, RankedHit

_BY = "compare"
_RANKS = {
    WRONG_WRITE.name: Rank.CAUSE,
    NEEDLESS_WRITE.name: Rank.CAUSE,
    MISSING_LOOKUP.name: Rank.OTHER_PATH,
    WRONG_TEXT.name: Rank.OTHER_ANSWER,
    DIFFERENT_ANSWER.name: Rank.OTHER_ANSWER,
    MINORITY_ANSWER.name: Rank.OTHER_ANSWER,
    ANSWER_MISSED.name: Rank.OTHER_ANSWER,
}
# With no outcome, how many siblings must agree. An extra write is too often the better way to be named.
_AGREEING_TO_STAND = {kind.name: 4 for kind in (WRONG_WRITE, MISSING_WRITE, MISSING_LOOKUP, DIFFERENT_ANSWER)}
_AGREEING_TO_STAND |= {MINORITY_ANSWER.name: 2, ANSWER_MISSED.name: 2}


def departures(run: Features, panel: Panel, variation: Variation) -> list[RankedHit]:
    """They are failures in a run that is known to have failed. In one that nobody graded, most are notes."""
    outcome = run.outcome
    if outcome == "pass":
        return []
    found: list[RankedHit] = []
    own = panel.example_of(run)
    if expected := expected_writes(run):
        found += (_ranked(*each, stands=outcome == "fail") for each in write_departures(run, own, expected, variation))
    found += (_ranked(*each, stands=outcome == "fail") for each in unsaid_reference(run))
    if against := panel.examples_for(run, own):
        hits = [
            *write_departures(run, own, against, variation),
            *_lookups(run, against, variation),
            *_wording(own, against),
            *minority_answer(run, against),
            *lacking_values(run, against),
        ]
        # The same departure from a sibling says more, since it can be shown side by side.
        kinds = {kind for kind, _ in hits}
        found[:0] = (_ranked(kind, hit, stands=_stands(kind, hit, kinds, run, against)) for kind, hit in hits)
    return [each for each in found if run.close != "open" or each.kind in (WRONG_WRITE, NEEDLESS_WRITE)]


def _stands(kind: Kind, hit: Hit, found: Collection[Kind], run: Features, against: Examples) -> bool:
    if run.outcome:
        return against.is_known_good
    # A lookup that was skipped matters only if something then came out otherwise.
    if hit.doubtful or (kind is MISSING_LOOKUP and len(found) == 1):
        return False
    return not run.fault and len(against.examples) >= _AGREEING_TO_STAND.get(kind.name, math.inf)


def _ranked(kind: Kind, hit: Hit, *, stands: bool) -> RankedHit:
    return RankedHit(kind, _BY, hit._replace(doubtful=not stands), _RANKS.get(kind.name, Rank.OMISSION))


def _lookups(run: Features, against: Examples, variation: Variation) -> Iterator[tuple[Kind, Hit]]:
    # Where the user has tools too, either of them may make the call.
    answered = {move.tool for move in run.moves if move.state == "ok"}
    for wanted in against.runs[0].own_moves:
        if wanted.writes or wanted.in_workspace or wanted.state != "ok" or wanted.tool in answered:
            continue
        runs = sum(wanted.tool in example.answered for example in against.examples)
        if runs >= against.votes_for_a_habit and variation.is_binding((wanted.tool, ""), runs):
            tried = next((move for move in run.own_moves if move.tool == wanted.tool), None)
            acted = tried or next((move for move in run.own_moves if move.took_effect), None)
            words = f"It never got an answer from {wanted.tool}, which answers in {against.subject}."
            contrast = Contrast(str(wanted), str(tried or NO_CALL), against.examples[0].trace, wanted.step)
            step = acted.step if acted else run.last_word
            yield MISSING_LOOKUP, Hit(step, "", words, tool=wanted.tool, contrast=contrast)
            return


def _wording(own: Example, against: Examples) -> Iterator[tuple[Kind, Hit]]:
    """Free text is never worded alike, but the addresses and figures in it should be."""
    needed, lacking = against.votes_for_a_habit, defaultdict(list)
    for mention in against.examples[0].mentions:
        if mention not in own.mentions and sum(mention in each.mentions for each in against.examples) >= needed:
            lacking[mention[:2]].append(mention[2])
    for move, key in ((each, key) for each in own.effects if not each.by_user for key in each.mentions):
        if values := lacking.get((move.tool, key)):
            words = f"The {key} given to {move.tool} lacks {listed(values)}, which it has in {against.subject}."
            contrast = Contrast(listed(values), listed(move.mentions[key]), against.examples[0].trace)
            yield WRONG_TEXT, Hit(move.step, "", words, tool=move.tool, detail=key, contrast=contrast)
            return
