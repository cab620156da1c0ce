"""Where a run's answer differs from the one that its siblings agree on."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain

from misstep.baseline.features import Features
from misstep.baseline.siblings.agreement import agree
from misstep.baseline.siblings.examples import Examples
from misstep.baseline.siblings.kinds import ANSWER_MISSED, DIFFERENT_ANSWER, MINORITY_ANSWER
from misstep.core.finding import Contrast, Kind
from misstep.core.hit import Hit

_MOST_VALUES_SHOWN = 5
_FEWEST_AGREEING = 2
_MAJORITY = 0.6
_RARELY = 0.2


def minority_answer(run: Features, against: Examples) -> Iterator[tuple[Kind, Hit]]:
    answering = [each for each in against.runs if each.conclusion]
    if not (run.conclusion or _has_no_answer(run)) or not answering:
        return
    parties = [[each for each in answering if agree(each.conclusion, one.conclusion)] for one in answering]
    party = max(parties, key=len)
    fewest = 1 if against.is_known_good else max(_FEWEST_AGREEING, _MAJORITY * len(against.runs))
    backing = sum(_agrees(each, run) for each in against.runs)
    # Runs that agree only in not knowing do not show that this one is wrong.
    if len(party) < fewest or party[0].abstains or backing > (0 if against.is_known_good else len(party) - 2):
        return
    usual = party[0]
    others = f"{len(party)} of the {len(against.runs)} {'passing' if against.is_known_good else 'other'} runs"
    if _has_no_answer(run):
        words = f'It gives no answer, where {others} of this task answer "{usual.answer_given}".'
        contrast = Contrast(usual.answer_given, "no answer", usual.id, usual.last_word)
        yield ANSWER_MISSED, Hit(run.last_word, "", words, contrast=contrast)
    elif not any(_agrees(each, run) for each in party):
        words = f'It answers "{run.answer_given}", where {others} of this task answer "{usual.answer_given}".'
        contrast = Contrast(usual.answer_given, run.answer_given, usual.id, usual.last_word)
        yield MINORITY_ANSWER, Hit(run.last_word, "", words, contrast=contrast)


def _has_no_answer(run: Features) -> bool:
    return (run.abstains or run.close == "surrender") and not run.effects


def _agrees(one: Features, other: Features) -> bool:
    if _has_no_answer(other):
        return _has_no_answer(one)
    return bool(one.conclusion) and agree(one.conclusion, other.conclusion)


def lacking_values(run: Features, against: Examples) -> Iterator[tuple[Kind, Hit]]:
    """For answers in prose, which are compared by their figures and identifiers."""
    runs = against.runs
    # A coding agent's report is not what is graded.
    if set(runs[0].answer).issubset(run.answer) or any(move.in_workspace for move in run.moves):
        return
    if (run.conclusion or _has_no_answer(run)) and runs[0].conclusion:
        return
    votes = Counter(chain.from_iterable([each.answer for each in runs]))
    usual = [value for value in runs[0].answer if votes[value] >= against.votes_for_a_habit]
    if lacking := [value for value in usual if value not in run.answer]:
        sorts = set(map(_sort_of, lacking))
        own = [value for value in run.answer if _sort_of(value) in sorts and votes[value] <= _RARELY * len(runs)]
        words = f"The answer lacks {listed(lacking)}, which is given in {against.subject}."
        words += f" It gives {listed(own)} instead." * bool(own)
        contrast = Contrast(listed(usual), listed(run.answer), against.examples[0].trace, runs[0].last_word)
        is_missed = lacking == usual and not own and _has_no_answer(run) and not _has_no_answer(runs[0])
        hit = Hit(run.last_word, "", words, contrast=contrast, doubtful=not (own or is_missed))
        yield ANSWER_MISSED if is_missed else DIFFERENT_ANSWER, hit


def _sort_of(value: str) -> str:
    return "time" if ":" in value else "date" if " " in value else "number" if value[0].isdigit() else "identifier"


def unsaid_reference(run: Features) -> Iterator[tuple[Kind, Hit]]:
    if run.reference and run.reference.unsaid:
        wanted = listed(run.reference.unsaid)
        words = f"The reference answer holds {wanted}, which the agent never said."
        yield DIFFERENT_ANSWER, Hit(run.last_word, "", words, contrast=Contrast(wanted, listed(run.answer)))


def listed(values: Sequence[str]) -> str:
    more = f" and {len(values) - _MOST_VALUES_SHOWN} more" if len(values) > _MOST_VALUES_SHOWN else ""
    return ", ".join(values[:_MOST_VALUES_SHOWN]) + more or "no number or identifier"
