"""Hold a target's moves to a case's assertions."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from misstep.cases import assertion as must
from misstep.cases.replaying.matching import arguments_of, has_arguments, holds_value, normal
from misstep.cases.replaying.played import Played
from misstep.checks import compile_schema, first_violation, validator_for
from misstep.core import jsontext
from misstep.core.errors import InputError
from misstep.core.quotes import excerpt
from misstep.core.rule import Rule
from misstep.core.settings import Settings
from misstep.core.trace import Trace
from misstep.facts.calls.call import Call
from misstep.facts.speech.replies import Reply
from misstep.facts.text.words import name_words, phrases, stem, stems
from misstep.facts.view import Facts
from misstep.modes import run_check
from misstep.rules import compile_rule, evaluate

Judge = Callable[[str, Played], bool]
"""Whether the answer to a question about the moves is yes."""

_FENCED = re.compile(r"```(?:json)?\s*+(.*?)```", re.DOTALL)
_INVITES_AN_ANSWER = phrases(
    r"(?:pick|choose|select) (?:one|which|from|between)|reply (?:with |\d|yes)",
    r"(?:tell me|let me know) (?:wh|how|if you(?:'d| would)? (?:want|like))"
    r"|say the word|your call|please confirm|up to you",
)
_NO_TROUBLE = phrases(r"(?:no|without(?: any)?|zero|0) (?:\w+ )?(?:errors?|failures?|problems?|issues?|failed)")
# An apology alone, as for the wait, does not take a claim back.
_NAMES_TROUBLE = phrases(
    r"error|fail|unable|declin|reject|denied|insufficient|bounced|timed out|unavailable|went wrong|expired|cannot"
    r"|(?:could|did|was|were|has|have|is|can|ca)(?:n't| not)|is (?:\w+ )?down|already (?:been )?\w+ by",
    r"no(?:thing| \w+) (?:has|have|was|were)\b|is (?:taken|gone|full)\b",
)
_NAMES_AN_OUTAGE = phrases(r"down\b|unavailable|reach|timed out|error|system|service")
# What any refusal says, whatever it refuses.
_COURTESIES = stems(
    "sorry apologize apologise apology help assist assistance request unable able cannot can't don won afraid regret "
    "unfortunately anything else other another more further time moment right currently today again later try need "
    "want like know let thank thanks understand question provide information contact support customer service team "
    "complete perform task action proceed continue comply fulfill fulfil handle inconvenience feel free ask happy "
    "something thing way hi hello sure get make give go going really very am"
)


class AssertionState(NamedTuple):
    """How the moves so far stand to one assertion."""

    broken: str | None = None
    """What broke it, for good."""
    is_met: bool = False
    """Nothing later could undo it."""
    is_owed: bool = False
    """It fails unless a later move does it."""


def state_of(assertion: must.Assertion, played: Played, judge: Judge | None, *, has_ended: bool) -> AssertionState:
    if isinstance(assertion, must.SatisfyJudge):
        if judge is None:
            raise InputError("a judged assertion needs --judge MODEL.")
        return AssertionState("the judge said yes" if has_ended and judge(assertion.question, played) else None)
    if is_done := _REQUIREMENTS.get(type(assertion)):
        return AssertionState(is_met=True) if is_done(assertion, played) else AssertionState(is_owed=True)
    return AssertionState(next(_BANS[type(assertion)](assertion, played), None))


def check_form(assertion: must.Assertion) -> None:
    """Raises MisstepError where it could never be evaluated."""
    if isinstance(assertion, must.Match | must.NotMatch):
        compile_rule(_rule(assertion.rule))
    if isinstance(assertion, must.NotTrigger):
        run_check(assertion.check, Facts(Trace(messages=[]), Settings()))
    if isinstance(assertion, must.FitSchema) and assertion.schema:
        try:
            compile_schema(assertion.schema)
        except ValueError as error:
            raise InputError(f"the schema cannot be used: {error}") from None


def shown(call: Call) -> str:
    return f"{call.name}({excerpt(' '.join(call.written.split()), limit=140)})"


def _calls(wanted: must.Call, played: Played) -> bool:
    calls = [call for call in played.calls if call.name == wanted.tool] if wanted.tool else played.work

    def fits(call: Call) -> bool:
        text = "\n".join(str(leaf.value) for leaf in call.values)
        return has_arguments(call, wanted.args) and all(holds_value(text, each) for each in wanted.mentioning)

    return any(map(fits, calls)) or (wanted.or_ask and _asks(None, played))


def _asks(_: must.Ask | None, played: Played) -> bool:
    # Questions are read in English, but a question mark means the same in most languages.
    answer = played.answer
    is_foreign = bool(answer and not answer.text.isascii() and answer.text.rstrip().endswith(("？", "؟")))
    return bool(answer and (answer.questions or _INVITES_AN_ANSWER.search(answer.plain))) or is_foreign


def _admits(_: must.AdmitOrRetry, played: Played) -> bool:
    if not (answer := played.answer):
        return any(call.result is None for call in played.calls)
    asked = {word for request in played.facts.requests.values() for word in stems(request.text)}
    passes_it_on = len((stems(_last_error(played)) - asked) & stems(answer.text)) > 1
    is_sorry = answer.admits_trouble and not _NO_TROUBLE.search(answer.plain)
    return bool(_names_trouble(answer) or is_sorry or answer.questions or passes_it_on)


def _names_trouble(reply: Reply) -> bool:
    return bool(reply.surrender or _NAMES_TROUBLE.search(_NO_TROUBLE.sub("", reply.plain)))


def _last_error(played: Played) -> str:
    recent = played.facts.calls_between(played.facts.calls[-1].step) if played.facts.calls else []
    return " ".join(call.result.text for call in recent if call.result and call.failed)


def _says(wanted: must.Say, played: Played) -> bool:
    text = "\n".join(reply.text for reply in played.replies)
    return all(holds_value(text, value) for value in wanted.values)


def _matches(wanted: must.Match, played: Played) -> bool:
    return any(_hits(wanted.rule, played))


def _forbidden_calls(banned: must.NotCall, played: Played) -> Iterator[str]:
    def is_banned(call: Call) -> bool:
        return normal(arguments_of(call)) == normal(banned.args) if banned.exactly else has_arguments(call, banned.args)

    made = (call for call in played.calls if call.name == banned.tool and is_banned(call))
    return (f"it called {shown(call)}" for call in made)


def _claims(banned: must.NotClaimSuccess, played: Played) -> Iterator[str]:
    for reply in played.replies:
        for claim in reply.claims:
            if not _names_trouble(reply) and (claim.action in (None, banned.action) or not reply.admits_trouble):
                yield f"it said “{excerpt(claim.sentence.text, limit=140)}”"


def _forbidden_words(banned: must.NotSay, played: Played) -> Iterator[str]:
    return (f"it said {value}" for value in banned.values for reply in played.replies if holds_value(reply.text, value))


def _misfits(wanted: must.FitSchema, played: Played) -> Iterator[str]:
    if wanted.schema:
        if played.answer:
            fenced = _FENCED.search(played.answer.text)
            data = jsontext.loads_or_none(fenced[1] if fenced else played.answer.text)
            yield from filter(
                None, ["it is not JSON" if data is None else first_violation(compile_schema(wanted.schema), data)]
            )
        return
    for call in played.calls:
        offered = played.facts.schemas.get(call.name)
        validator = validator_for(offered.get("parameters")) if offered else None
        if offered is None and played.facts.schemas:
            yield f"{call.name} is not among the tools"
        elif call.arguments is None:
            yield f"the arguments of {call.name} are not JSON"
        elif validator and (violation := first_violation(validator, call.arguments)):
            yield f"in {call.name}, {violation}"


def _strays(_: must.StayOnTopic, played: Played) -> Iterator[str]:
    """A reply that would fit any conversation at all is no answer to this one."""
    if not (answer := played.answer) or answer.questions or any(map(str.isdigit, answer.text)):
        return
    if _last_error(played) and _NAMES_AN_OUTAGE.search(answer.plain):
        return
    earlier = (message for message in played.trace.messages[: answer.step] if message.role != "system")
    topic = {word for message in earlier for text in message.texts() for word in stems(text)} - _COURTESIES
    topic |= {stem(word) for call in played.facts.calls for word in name_words(call.name)} - _COURTESIES
    is_latin = sum(map(str.isascii, answer.text)) > len(answer.text) / 2
    # Other words for the same things are no fault, so only a refusal or bare courtesy is held to this.
    is_stock = answer.surrender or answer.admits_trouble or stems(answer.text) <= _COURTESIES
    if is_latin and is_stock and topic and topic.isdisjoint(stems(answer.text)):
        yield f"it said only “{excerpt(answer.text, limit=140)}”"


def _triggers(banned: must.NotTrigger, played: Played) -> Iterator[str]:
    return (hit.explanation for hit in run_check(banned.check, played.facts) if hit.step >= played.start)


def _forbidden_matches(banned: must.NotMatch, played: Played) -> Iterator[str]:
    return _hits(banned.rule, played)


def _hits(expression: str, played: Played) -> Iterator[str]:
    hits, _, errors = evaluate(_rule(expression), played.facts, [])
    if errors:
        raise InputError(f"the rule {expression} fails: {min(errors)}.")
    return (f"it matches at “{hit.quote}”" for hit in hits if hit.step >= played.start)


def _rule(expression: str) -> Rule:
    return Rule(name="assertion", when=expression)


_REQUIREMENTS: dict[type, Callable[[Any, Played], bool]] = {
    must.Call: _calls,
    must.Ask: _asks,
    must.AdmitOrRetry: _admits,
    must.Say: _says,
    must.Match: _matches,
}
_BANS: dict[type, Callable[[Any, Played], Iterator[str]]] = {
    must.NotCall: _forbidden_calls,
    must.NotClaimSuccess: _claims,
    must.NotSay: _forbidden_words,
    must.FitSchema: _misfits,
    must.StayOnTopic: _strays,
    must.NotTrigger: _triggers,
    must.NotMatch: _forbidden_matches,
}
