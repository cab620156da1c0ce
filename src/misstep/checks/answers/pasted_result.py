"""The agent hands a result on as its answer, and it is not what was asked for."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from misstep.checks.registry import check
from misstep.core import jsontext
from misstep.core.finding import Kind
from misstep.core.hit import Hit
from misstep.core.quotes import excerpt
from misstep.facts.calls.call import Call
from misstep.facts.ending.answer import Answer, answer_of, lookups_of, repeats_the_error
from misstep.facts.text.words import WORD, phrases, plain
from misstep.facts.view import Facts

_DESCRIBES_A_TABLE = re.compile(r"(?i)\s*(?:desc|describe|show|pragma|explain|\.schema|\.tables)\b")
_SCHEMA_WORDS = frozenset(["schema", "describe", "columns", "tables"])
_ASKS_OF_THE_SCHEMA = phrases(r"schema|columns?\b|tables?\b|fields?\b|structure|databases?\b|data types?")
_ASKS_FOR_SEVERAL = re.compile(
    r",|\b(?:and|each|per|every|different|as well|along|together|by (?:day|week|month|quarter|year)"
    r"|info\w*|details?|data|records?|rows?|everything|breakdown|report|summar\w+)\b"
)
_EXTREME = re.compile(
    r"(?<!\bat )\b(?:most|least|fewest|(?:high|low|larg|small|bigg|great|long|short|old|young|new|lat|earli|cheap"
    r"|heavi|light|fast|slow|tall)est|best|worst|m(?:in|ax)imum)\b"
)
_ASKS_FOR_A_RANKING = phrases(
    r"order|sort|rank|each|per\b|every|from (?:the )?\w+ to|top\b|\d|two|three|four|five|ten\b|than\b|all\b"
    r"|(?:what|which|who) are"
)
_ASKS_FOR_A_COUNT = re.compile(r"how many|count\b|(?:what is|find|return|give(?: me)?) the (?:total )?number of")
_ASKS_FOR_DISTINCT = phrases(r"distinct|unique\b|the different\b|without (?:duplicates|repeats)")
_SAYS_NONE = phrases(r"(?:no|none|only|lacks?|missing)\b")
_QUESTION_SHOWN = 100
_A_LIST_OF_COLUMNS = 4


class _Pasted(NamedTuple):
    answer: Answer
    source: Call
    rows: list[Any]
    """Empty where it is not a table."""

    @property
    def asked(self) -> str:
        return plain(self.answer.question)

    def hit(self, what: str) -> Hit:
        """At the call whose result it is, since that is where the answer took its shape."""
        question = excerpt(" ".join(self.answer.question.split()), limit=_QUESTION_SHOWN)
        words = f'The question was "{question}", and the answer is this call\'s result: {what}.'
        return Hit(self.source.step, self.source.quote, words, tool=self.source.name, related=[self.answer.step])


def _pasted(facts: Facts) -> _Pasted | None:
    if not (answer := answer_of(facts)) or not answer.is_bare:
        return None
    sources = (call for call in reversed(lookups_of(facts)) if call.result and call.result.text.strip() == answer.text)
    if not (source := next(sources, None)):
        return None
    data = jsontext.literal_or_none(answer.text) if answer.text.startswith("[") else None
    rows = data if isinstance(data, list) and not _describes_a_table(source) else []
    return _Pasted(answer, source, rows if all(isinstance(row, list | tuple | dict) for row in rows) else [])


def _describes_a_table(call: Call) -> bool:
    by_statement = any(isinstance(value, str) and _DESCRIBES_A_TABLE.match(value) for _, value in call.values)
    return by_statement or not _SCHEMA_WORDS.isdisjoint(call.role.words.split())


@check(
    Kind(
        name="error_as_answer",
        pattern="ignored_result",
        weight=0.9,
        slug="error-given-as-answer",
        title="When {tool} fails, gives the error as the answer",
        definition="The last call to {tool} failed, and its error was handed on as if it were the result.",
        fix="Have the harness refuse an answer that is an error from {tool}, and report that no answer was found.",
        test="Replay up to the error, and assert that the reply is not the error's text.",
        symptom=True,
    )
)
def error_as_answer(facts: Facts) -> Iterator[Hit]:
    failed = [call for call in lookups_of(facts) if call.failed]
    answer = answer_of(facts) if failed else None
    if answer and (source := next((call for call in reversed(failed) if repeats_the_error(call, answer)), None)):
        words = f"The answer is the error that {source.name} gave at step {source.answered_at}."
        yield Hit(answer.step, excerpt(answer.text), words, tool=source.name, related=[source.answered_at])


@check(
    Kind(
        name="schema_as_answer",
        pattern="broken_answer",
        weight=0.9,
        slug="schema-given-as-answer",
        title="Asked for data, answers with the description of a table",
        definition="The question was about the data, and the answer is what {tool} said of the tables or columns.",
        fix='Add to the system prompt: "Listing tables and columns is only preparation. Answer with the result of a '
        'query on the data, or say that you have none."',
        test="Replay up to the description, and assert that the next move is a query.",
        symptom=True,
    )
)
def schema_as_answer(facts: Facts) -> Iterator[Hit]:
    pasted = facts.once(_pasted) or _retold(facts)
    if pasted and pasted.source.succeeded and _describes_a_table(pasted.source):
        answer, source = pasted.answer, pasted.source
        if not _ASKS_OF_THE_SCHEMA.search(pasted.asked):
            words = f"The answer is the result of step {source.step}, which only describes the tables."
            yield Hit(answer.step, excerpt(answer.text), words, tool=source.name, related=[source.step])


def _retold(facts: Facts) -> _Pasted | None:
    """It ran no query, and its reply lists the columns. To say that they lack what was asked for is an answer."""
    lookups, reply = lookups_of(facts), facts.final_reply
    if not lookups or not all(map(_describes_a_table, lookups)) or not reply or not (answer := answer_of(facts)):
        return None
    if reply.admits_trouble or reply.questions or reply.nothing_found or _SAYS_NONE.search(reply.plain):
        return None
    shown = set(WORD.runs(lookups[-1].result.text.lower() if lookups[-1].result else ""))
    listed = shown.intersection(WORD.runs(reply.text.lower())).difference(WORD.runs(answer.question.lower()))
    return _Pasted(answer, lookups[-1], []) if len(listed) >= _A_LIST_OF_COLUMNS else None


@check(
    Kind(
        name="columns_not_asked_for",
        pattern="weak_arguments",
        weight=0.7,
        slug="answer-has-columns-not-asked-for",
        title="Asked for one thing, answers with its working columns too",
        definition="The question names one thing. The answer is a table from {tool} that also holds what was only "
        "counted, sorted or filtered by.",
        fix='Add to the system prompt: "Your last call to {tool} is the answer, so select only the columns that the '
        'question names."',
        test="Replay the steps before the last query, and assert that it selects one column.",
    )
)
def columns_not_asked_for(facts: Facts) -> Iterator[Hit]:
    pasted = facts.once(_pasted)
    if pasted and pasted.rows and len(pasted.rows[0]) > 1 and not _ASKS_FOR_SEVERAL.search(pasted.asked):
        yield pasted.hit(f"a table of {len(pasted.rows[0])} columns")


@check(
    Kind(
        name="rows_not_narrowed",
        pattern="early_stop",
        weight=0.85,
        slug="answer-lists-all-rows",
        title="Asked for {detail}, answers with the whole list",
        definition="The question has one answer, and the agent handed on all the rows from which to work it out.",
        fix='Add to the system prompt: "If the question has one answer, have {tool} return one row, by a limit or a '
        'count."',
        test="Replay up to the list, and assert that the next move is a query that narrows it.",
    )
)
def rows_not_narrowed(facts: Facts) -> Iterator[Hit]:
    if not (pasted := facts.once(_pasted)) or len(pasted.rows) < 2:
        return
    asked, hit = pasted.asked, pasted.hit(f"a list of {len(pasted.rows)} rows")
    if _ASKS_FOR_A_COUNT.match(asked) and all(isinstance(value, str) for value in _values(pasted.rows[0])):
        yield hit._replace(detail="a count")
    # Rows that tie for first place are all the answer, and the query that found them had to narrow them down.
    elif _EXTREME.search(asked) and not _ASKS_FOR_A_RANKING.search(asked) and not _narrows(pasted.source):
        yield hit._replace(detail="the top one")


@check(
    Kind(
        name="repeated_rows",
        pattern="drift",
        weight=0.8,
        slug="answer-repeats-rows",
        title="Asked for distinct values, answers with a list that repeats them",
        definition="The question asks for each value once, and the table from {tool} has some more than once.",
        fix='Add to the system prompt: "Before you answer, check that your query has each condition in the question."',
        test="Replay up to the list, and assert that the next move is a query that removes the repeats.",
    )
)
def repeated_rows(facts: Facts) -> Iterator[Hit]:
    if (pasted := facts.once(_pasted)) and _ASKS_FOR_DISTINCT.search(pasted.asked):
        distinct = len(set(map(repr, pasted.rows)))
        if distinct < len(pasted.rows):
            yield pasted.hit(f"{len(pasted.rows)} rows, of which {distinct} differ")


def _values(row: Any) -> list[Any]:
    return list(row.values() if isinstance(row, dict) else row)


def _narrows(call: Call) -> bool:
    """A maximum for each group narrows nothing, unless the groups are then filtered."""
    words = set(re.findall(r"[a-z]+", call.written.lower()))
    is_grouped = "group" in words and words.isdisjoint(("having", "where"))
    return bool(words & {"limit", "top", "rank"} or (words & {"max", "min"} and not is_grouped))
