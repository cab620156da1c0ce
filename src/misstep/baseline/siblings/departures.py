"""Where a run leaves the way that good runs of its task take."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from misstep.baseline.features import Features
from misstep.baseline.siblings.examples import NEARLY_ALL, Example, Examples, Panel, expected_writes
from misstep.baseline.siblings.kinds import DIFFERENT_ANSWER, MISSING_LOOKUP, NEEDLESS_WRITE, WRONG_TEXT, WRONG_WRITE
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
}
_FEWEST_TO_SHOW_A_HABIT = 2
_MOST_VALUES_SHOWN = 5


def departures(run: Features, panel: Panel, variation: Variation) -> list[RankedHit]:
    """They are failures in a run that is known to have failed, and notes in one that nobody graded."""
    outcome = run.outcome
    if outcome == "pass":
        return []
    found: list[RankedHit] = []
    own = panel.example_of(run)
    if expected := expected_writes(run):
        found += _ranked_hits(write_departures(run, own, expected, variation), stands=outcome == "fail")
    found += _ranked_hits(_unsaid(run), stands=outcome == "fail")
    if against := panel.examples_for(run, own):
        hits = [
            *write_departures(run, own, against, variation),
            *_lookups(run, against, variation),
            *_wording(own, against),
            *_answer(run, against),
        ]
        # The same departure from a sibling says more, since it can be shown side by side.
        found[:0] = _ranked_hits(hits, stands=outcome == "fail" and against.is_known_good)
    return [each for each in found if run.close != "open" or each.kind in (WRONG_WRITE, NEEDLESS_WRITE)]


def _ranked_hits(hits: Iterable[tuple[Kind, Hit]], *, stands: bool) -> list[RankedHit]:
    return [
        RankedHit(kind, _BY, hit._replace(doubtful=not stands), _RANKS.get(kind.name, Rank.OMISSION))
        for kind, hit in hits
    ]


def _unsaid(run: Features) -> Iterator[tuple[Kind, Hit]]:
    if run.reference and run.reference.unsaid:
        wanted = _listed(run.reference.unsaid)
        words = f"The reference answer holds {wanted}, which the agent never said."
        yield DIFFERENT_ANSWER, Hit(run.last_word, "", words, contrast=Contrast(wanted, _listed(run.answer)))


def _lookups(run: Features, against: Examples, variation: Variation) -> Iterator[tuple[Kind, Hit]]:
    # Where the user has tools too, either of them may make the call.
    answered = {move.tool for move in run.moves if move.state == "ok"}
    for wanted in against.runs[0].own_moves:
        if wanted.writes or wanted.in_workspace or wanted.state != "ok" or wanted.tool in answered:
            continue
        runs = sum(wanted.tool in example.answered for example in against.examples)
        if runs >= _votes_for_a_habit(against) and variation.is_binding((wanted.tool, ""), runs):
            tried = next((move for move in run.own_moves if move.tool == wanted.tool), None)
            acted = tried or next((move for move in run.own_moves if move.took_effect), None)
            words = f"It never got an answer from {wanted.tool}, which answers in {against.subject}."
            contrast = Contrast(str(wanted), str(tried or NO_CALL), against.examples[0].trace, wanted.step)
            step = acted.step if acted else run.last_word
            yield MISSING_LOOKUP, Hit(step, "", words, tool=wanted.tool, contrast=contrast)
            return


def _wording(own: Example, against: Examples) -> Iterator[tuple[Kind, Hit]]:
    """Free text is never worded alike, but the addresses and figures in it should be."""
    needed, lacking = _votes_for_a_habit(against), defaultdict(list)
    for mention in against.examples[0].mentions:
        if mention not in own.mentions and sum(mention in each.mentions for each in against.examples) >= needed:
            lacking[mention[:2]].append(mention[2])
    for move, key in ((each, key) for each in own.effects if not each.by_user for key in each.mentions):
        if values := lacking.get((move.tool, key)):
            words = f"The {key} given to {move.tool} lacks {_listed(values)}, which it has in {against.subject}."
            contrast = Contrast(_listed(values), _listed(move.mentions[key]), against.examples[0].trace)
            yield WRONG_TEXT, Hit(move.step, "", words, tool=move.tool, detail=key, contrast=contrast)
            return


def _answer(run: Features, against: Examples) -> Iterator[tuple[Kind, Hit]]:
    runs = against.runs
    # A coding agent's report is not what is graded.
    if set(runs[0].answer).issubset(run.answer) or any(move.in_workspace for move in run.moves):
        return
    votes, needed = Counter(chain.from_iterable([each.answer for each in runs])), _votes_for_a_habit(against)
    usual = [value for value in runs[0].answer if votes[value] >= needed]
    if lacking := [value for value in usual if value not in run.answer]:
        words = f"The answer lacks {_listed(lacking)}, which is given in {against.subject}."
        contrast = Contrast(_listed(usual), _listed(run.answer), against.examples[0].trace, runs[0].last_word)
        yield DIFFERENT_ANSWER, Hit(run.last_word, "", words, contrast=contrast)


def _votes_for_a_habit(against: Examples) -> float:
    return max(_FEWEST_TO_SHOW_A_HABIT, NEARLY_ALL * len(against.examples))


def _listed(values: Sequence[str]) -> str:
    more = f" and {len(values) - _MOST_VALUES_SHOWN} more" if len(values) > _MOST_VALUES_SHOWN else ""
    return ", ".join(values[:_MOST_VALUES_SHOWN]) + more or "no number or identifier"
