"""The SQL behind an answer does the opposite of what the question says, or leaves part of it out."""

import re
from collections.abc import Iterator

from misstep.checks.registry import check
from misstep.core.finding import Kind
from misstep.core.hit import Hit
from misstep.core.quotes import excerpt
from misstep.facts.ending.answer import answer_of, lookups_of
from misstep.facts.text.words import phrases, plain
from misstep.facts.view import Facts

_TAKES_THE_FIRST = re.compile(r"order by [^,;]{1,80}?( desc)?(?: nulls last)? limit \d{1,2}\W*\Z")
_IN_A_YEAR = re.compile(r"\b(?:in|for|during) ((?:19|20)\d\d)\b")
_OF_A_TIME = re.compile(r"(?i)(?<!\d)(?:19|20)\d\d|\d{10}|year|interval|current_|now\b|fy\d")
_HIGHEST = phrases(r"(?<!at )(?:most|highest|largest|biggest|greatest)\b")
_LOWEST = phrases(r"(?<!at )(?:least|fewest|lowest|smallest|cheapest)\b")
# The best rank has the lowest number, and the highest age the earliest date.
_RUNS_BACKWARDS = phrases(r"rank|place\b|position|priority|age\b|senior|recent|affordable|efficient|economical")
_COUNTS_DISTINCT = phrases(r"(?:how many|number of|count(?: of| the)?) (?:distinct|unique)\b")
_COUNTS_ALL = re.compile(r"\A(?!.*\b(?:distinct|group by|union)\b).*\bcount\((?!\*|1\))")


@check(
    Kind(
        name="query_unlike_question",
        pattern="weak_arguments",
        weight=0.75,
        slug="query-unlike-the-question",
        title="Answers from a query that sorts, counts or filters otherwise than the question asks",
        definition="The last query sorts the other way than the question asks, counts repeats where it asks for "
        "distinct values, or leaves out its year.",
        fix='Add to the system prompt: "Before you answer, check each filter, the direction of ORDER BY and the use '
        'of DISTINCT against the question."',
        test="Replay the steps before the last query, and assert that it sorts and counts as the question says.",
    )
)
def query_unlike_question(facts: Facts) -> Iterator[Hit]:
    if not (call := next(reversed(lookups_of(facts)), None)) or not call.succeeded:
        return
    if not (sql := call.select) or not (answer := answer_of(facts)):
        return
    shown = " ".join([*(each.written for each in facts.calls), call.result.text if call.result else ""])
    # A year is often given as the days before and after it, or counted back from today.
    unused = [] if _OF_A_TIME.search(shown) else _IN_A_YEAR.findall(answer.question)
    fault = f"has no condition on {unused[0]}" if unused else None
    if fault := fault or _fault(plain(answer.question), " ".join(sql.lower().split())):
        words = f'The question was "{excerpt(" ".join(answer.question.split()), limit=140)}", and this query {fault}.'
        yield Hit(call.step, call.quote, words, tool=call.name, related=[answer.step])


def _fault(question: str, sql: str) -> str | None:
    if _COUNTS_DISTINCT.search(question) and _COUNTS_ALL.search(sql):
        return "counts repeats too"
    first, wants_highest = _TAKES_THE_FIRST.search(sql), bool(_HIGHEST.search(question))
    if first and wants_highest != bool(_LOWEST.search(question)) and not _RUNS_BACKWARDS.search(question):
        return None if wants_highest == bool(first[1]) else f"takes the {'lowest' if wants_highest else 'highest'}"
    return None
