"""Run a compiled expression over one trace."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from misstep.core.finding import Assessment, Finding
from misstep.core.hit import Hit
from misstep.core.rule import Rule
from misstep.facts.ending.closing import last_word
from misstep.facts.view import Facts
from misstep.rules.helpers import Moment, now
from misstep.rules.language import Program, compile_rule
from misstep.rules.view import View, view_of

_MISSING = re.compile(
    r'Key not found in map : "(.*)"|Applying SELECT to non-message type|index (?:out of bounds|error)', re.I
)
_NO_FIELD, _NOTHING_THERE = "no field", "nothing there to read a field of"
_STATUS = re.compile(r"^[A-Z_]+: | \[[A-Z_]+\]$")


class Evaluation(NamedTuple):
    hits: list[Hit]
    skipped: set[str]
    """What it read that the run does not have. A rule does not apply there."""
    errors: set[str]


def evaluate(rule: Rule, facts: Facts, findings: Sequence[Finding]) -> Evaluation:
    program = compile_rule(rule)
    evaluation = Evaluation([], set(), set())
    for position, answer in enumerate(_answers(program, view_of(facts, findings))):
        if answer is True and facts.messages:
            evaluation.hits.append(_hit(rule, facts, program, position))
        elif isinstance(answer, str) and (missing := _MISSING.search(answer)):
            evaluation.skipped.add(f"{_NO_FIELD} {missing[1]}" if missing[1] else _NOTHING_THERE)
        elif isinstance(answer, str):
            evaluation.errors.add(_in_plain_words(answer))
    return evaluation


def is_a_skip(reason: str) -> bool:
    """A trial counts these among its errors, though they only mean that the rule does not apply."""
    return reason.startswith((_NO_FIELD, _NOTHING_THERE))


def matches(program: Program, facts: Facts, concluded: Assessment) -> bool | str:
    """Whether it holds of the run, or of any call or reply. A text says why it could not be evaluated."""
    answers = list(_answers(program, view_of(facts, concluded.findings, concluded)))
    errors = (_in_plain_words(each) for each in answers if isinstance(each, str) and not _MISSING.search(each))
    return True in answers or next(errors, False)


def _answers(program: Program, view: View) -> Iterator[bool | str]:
    whole = [{"step": len(view["messages"])}]
    for subject in {"call": view["calls"], "reply": view["replies"], "run": whole}[program.subject]:
        token = now.set(Moment(view, subject["step"]))
        try:
            value = program.expression.eval(data={program.subject: subject} | view)
            known = value.type().name() in ("BOOL", "ERROR")
            answer = value.value() if known else f"it gave {value.type().name().lower()}, and not true or false"
        except RuntimeError as error:
            answer = str(error)
        finally:
            now.reset(token)
        yield answer


def _hit(rule: Rule, facts: Facts, program: Program, position: int) -> Hit:
    explanation = f"{rule.heading.rstrip('.')}."
    if program.subject == "call":
        call = facts.calls[position]
        if rule.blames_result and call.result:
            return Hit(call.result.step, facts.quote_of(call.result.step), explanation, tool=call.name)
        # A write that the tool refused broke nothing. A rule about errors says so itself, and mining counts attempts.
        refused = call.failed and call.writes and not rule.reads_result and rule.author != "mining"
        return Hit(call.step, call.quote, explanation, recovered=refused, tool=call.name, irreversible=call.left_a_mark)
    step = list(facts.replies_between(0))[position].step if program.subject == "reply" else last_word(facts)
    return Hit(step, facts.quote_of(step), explanation)


def _in_plain_words(error: str) -> str:
    reason = _STATUS.sub("", error.partition("\n")[0])[:200]
    mixes_numbers = "int64" in reason and "double" in reason
    return f"{reason}. Arithmetic does not mix whole and decimal numbers: use double()" if mixes_numbers else reason
