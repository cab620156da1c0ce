import re
from collections.abc import Iterator

from misstep.checks.registry import check
from misstep.checks.silent.support import checkable, shown_to_user, used_its_values
from misstep.core.finding import Kind
from misstep.core.hit import Hit
from misstep.facts.calls.call import Call
from misstep.facts.view import Facts

_DATED = re.compile(r"^((?:19|20)\d\d)-\d\d-\d\d")
_YEAR_OF_A_DATE = re.compile(r"\b((?:19|20)\d\d)-\d\d-\d\d")


@check(
    Kind(
        name="guessed_year",
        pattern="invented_value",
        weight=0.6,
        slug="guessed-the-year",
        title="Guesses the year in dates for {tool}",
        definition="The agent put a year in a date when nothing in the run said what year it is.",
        fix='Put the date in the system prompt ("Today is YYYY-MM-DD."), so that dates given to {tool} start from it.',
        test="Replay the steps before the call with today's date in the prompt, and assert the year in the call.",
        contained=True,
    )
)
def guessed_year(facts: Facts) -> Iterator[Hit]:
    # Where the system prompt was not logged, the date may have been in it.
    for call in checkable(facts) if facts.system_prompt else ():
        if "-" not in call.written:
            continue
        dated = next(filter(None, (_DATED.match(value) for _, value in call.values if isinstance(value, str))), None)
        if dated and used_its_values(call) and not _had_grounds(facts, year := int(dated[1]), call.step):
            missed = call.found_nothing or call.failed
            yield Hit(
                call.step,
                call.quote_of(dated[0]),
                f"{call.name} was given a date in {year}, and nothing earlier in the run gives that year.",
                recovered=_put_right(facts, call, year) if missed else not call.writes,
                tool=call.name,
                related=[call.answered_at],
                # A guess that nothing shows to be wrong may be right.
                doubtful=not missed and not call.irreversible and not _is_belied(facts, year),
            )


def _had_grounds(facts: Facts, year: int, step: int) -> bool:
    """The run took place in, or had named, that year or the one before."""
    ran_in = (facts.trace.started_at or "")[:4]
    known = (ran_in == str(given) or facts.provenance.has_number(given, step) for given in (year, year - 1))
    # In `14.10.2025` the year is no number of its own.
    is_dated = facts.first_shown(f".{year}", "system", "user", "result") < step
    return any(known) or is_dated or shown_to_user(facts, str(year), step)


def _is_belied(facts: Facts, year: int) -> bool:
    """The run took place in another year, or the dates that lookups return are all of other years."""
    years = facts.once(_years_read)
    return bool(years or facts.trace.started_at) and year not in years


def _years_read(facts: Facts) -> set[int]:
    reads = (call.result.text for call in facts.calls if call.result and call.effect == "read")
    return {int(found) for text in reads for found in _YEAR_OF_A_DATE.findall(text)}


def _put_right(facts: Facts, guess: Call, year: int) -> bool:
    return bool(facts.fruitful.where(_does_without, str(year), guess.writes).count(guess.step + 1))


def _does_without(call: Call, year: str, guess_wrote: bool) -> bool:
    return year not in call.written if call.writes else not guess_wrote
