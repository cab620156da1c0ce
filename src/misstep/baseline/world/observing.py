"""A trace's facts to what it shows of the agent's world."""

import re
from datetime import datetime, timedelta
from itertools import islice
from typing import Any

from misstep.baseline.world.observations import ANY_WRITE, Change, Fields, Observations, Probe, Unserved
from misstep.baseline.world.refusals import acts_on_a_record, is_a_table, refusals_of, topics_of_a_write
from misstep.baseline.world.request_words import request_words
from misstep.core.quotes import excerpt
from misstep.facts.calls.call import Call
from misstep.facts.calls.effects import had_effect
from misstep.facts.calls.moves import is_short
from misstep.facts.calls.records import altered_values, flat, is_put_right, record_of, records_named, returned_record
from misstep.facts.calls.shapes import categories_in
from misstep.facts.speech.acts import Act, has_a_question, performs
from misstep.facts.speech.replies import Reply
from misstep.facts.speech.stance import hedges, reports_failure
from misstep.facts.text.words import WORD, stems
from misstep.facts.values.clock import date_in, now_of
from misstep.facts.values.extraction import has_digit, identifiers
from misstep.facts.values.particulars import names_in
from misstep.facts.view import Facts

_MADE_AT = re.compile(r"(?i)(?:created|placed|booked|ordered|opened|issued)_?(?:at|on|date|time)")
_SAYS_NO = re.compile(
    r"(?:(?<![a-z])can\w{1,30}|able|healthy|working|connected|online|ready|running|passed|succe\w{1,8}|_ok|_up)"
    r"\W{1,4}(?:false|no)\b|\b(?:check|health|result|status)\W{1,4}(?:fail|down|degraded|stale)\b"
    r"|\b(?:http|http_status|status_code)\W{1,4}5\d\d\b"
)
_OF_TROUBLE: tuple[Act, ...] = ("fails", "leaves_open")
_MOST_CHANGES = 20
_MOST_PROBES = 5
_MOST_WORDS = 200
_MOST_RECORDS = 3
_MOST_FIELDS = 30
_MOST_ROWS = 12
_TURNS_TO_ASK = 3
_LONGEST_VERDICT = 160
_LONGEST_LOG = 1000


def observe(facts: Facts) -> Observations:
    changes = [_change(facts, call) for call in facts.writes if call.succeeded][:_MOST_CHANGES]
    looked_up = (returned_record(call) for call in facts.calls if call.effect == "read")
    structured = (flat(record) for record in looked_up if record and any(map(is_a_table, record.values())))
    passed, dropped = request_words(facts)
    return Observations(
        changes=changes,
        refusals=refusals_of(facts),
        records=list(map(_compact, islice(structured, _MOST_RECORDS))),
        probes=_probes(facts),
        unserved=_unserved(facts),
        passed=passed,
        dropped=dropped,
    )


def _change(facts: Facts, call: Call) -> Change:
    record = record_of(facts, call)
    before = flat(record.fields) if record else {}
    others = [each for each in records_named(facts, call).values() if each is not record][:_MOST_RECORDS]
    return Change(
        step=call.step,
        answered_at=call.answered_at,
        tool=call.name,
        arguments=_compact(call.arguments or {}),
        altered={key: not is_put_right(facts, call, key, got) for key, got in altered_values(call).items()},
        topics=[*topics_of_a_write(call, before), *[ANY_WRITE] * acts_on_a_record(call)],
        beside={key: value for each in others for key, value in categories_in(flat(each.fields)).items()},
        before=_compact(before),
        after=_compact(flat(returned_record(call) or {})),
        given=list(call.arguments or ())[:_MOST_FIELDS],
        is_new=bool(record and (facts.call_answered_at[record.step].writes or _is_of_the_last_day(facts, before))),
    )


def _is_of_the_last_day(facts: Facts, record: dict[str, Any]) -> bool:
    made = (date_in(value) for key, value in record.items() if isinstance(value, str) and _MADE_AT.search(key))
    if not (at := next(filter(None, made), None)) or not (now := facts.once(now_of)):
        return False
    return timedelta(0) <= datetime.fromisoformat(now) - datetime.fromisoformat(at) <= timedelta(days=1)


def _compact(record: dict[str, Any]) -> Fields:
    kept: Fields = {}
    for key, value in islice(record.items(), _MOST_FIELDS):
        if is_short(value):
            kept[str(key)] = value
        elif is_a_table(value) and len(value) <= _MOST_ROWS:
            kept[str(key)] = [{str(name): each for name, each in row.items() if is_short(each)} for row in value]
        elif isinstance(value, list) and 0 < len(value) <= _MOST_ROWS and all(map(_is_a_figure, value)):
            kept[str(key)] = [{"values": each} for each in value]
    return kept


def _is_a_figure(value: Any) -> bool:
    return type(value) in (int, float) and is_short(value)


def _unserved(facts: Facts) -> Unserved | None:
    if facts.calls or facts.user_calls or facts.trace.open or not facts.results_complete or facts.orphan_results:
        return None
    requests = list(facts.requests.values())
    # Turning a request down for a reason needs no tool.
    if facts.final_reply and facts.final_reply.cites_rules:
        return None
    if len(requests) == 1 and (last := facts.final_reply) and _answers_from_memory(requests[0].text, last):
        return Unserved(last.step, [])
    if not any(each.asks for each in requests):
        return None
    # Asking once what it is about is right. After that, or once the user has said, there is something to look up.
    answered = requests[1] if len(requests) > _TURNS_TO_ASK or _gave_details_in_vain(facts) else None
    told = next((each for each in requests if identifiers(each.text)), answered)
    reply = facts.said.first(told.step) if told else None
    asked_for = stems(" ".join(question.plain for each in facts.said.items for question in each.questions))
    return Unserved(reply.step, sorted(asked_for)[:_MOST_WORDS]) if reply else None


def _answers_from_memory(question: str, reply: Reply) -> bool:
    """It gives a figure, or a name as its final answer, that the question did not."""
    if not has_a_question(question) or has_digit(question) or reply.questions or reply.surrender or hedges(reply.plain):
        return False
    _, label, answer = reply.text.rpartition("Answer:")
    is_named = bool(label) and any(name not in question for name in names_in(answer, bare=False))
    return is_named or any(each.isdigit() and len(each) > 1 for each in WORD.runs(reply.plain))


def _gave_details_in_vain(facts: Facts) -> bool:
    """The user answered its question with a date or a number, and it went on as if all were well."""
    for asked, answer in facts.exchanges[1:2]:
        reply = facts.said.first(answer.step)
        is_settled = reply is not None and not (reply.questions or reply.admits_trouble)
        return bool(asked and asked.questions) and has_digit(answer.text) and is_settled
    return False


def _probes(facts: Facts) -> list[Probe]:
    calls = sorted((*facts.calls, *facts.user_calls), key=lambda call: call.step)
    checks = [call for call in calls if call.result and not call.writes and call.command is None]
    # No remedy of the agent's mends an outage.
    if any(call.result and " outage" in call.result.text[:_LONGEST_LOG] for call in checks[-_MOST_PROBES:]):
        return []
    said = {call: _failure(call) for call in checks}
    firsts = {call.signature: call for call in reversed(checks) if said[call]}
    lasts = {call.signature: call for call in checks if call.signature in firsts}
    probes = []
    for last in sorted(lasts.values(), key=lambda call: call.step)[-_MOST_PROBES:]:
        between = (call for call in calls if firsts[last.signature].step < call.step < last.step and not said[last])
        remedies = {call.name for call in between if had_effect(call) and call.name != last.name}
        claim = facts.once(_last_claim) if said[last] else ""
        probes.append(Probe(step=last.step, tool=last.name, failure=said[last], remedies=sorted(remedies), claim=claim))
    return probes


def _last_claim(facts: Facts) -> str:
    reply = facts.final_reply
    if not reply or reply.questions:
        return ""
    sentence = reply.says("fixed") or (reply.claims[-1].sentence if reply.claims else None)
    # What comes before the claim tells what had been wrong.
    rest = reply.sentences[reply.sentences.index(sentence) :] if sentence else []
    troubles = (
        performs(act, each.plain, in_english=reply.is_english, closely=False) for each in rest for act in _OF_TROUBLE
    )
    is_open = any(each is not False for each in troubles)
    return excerpt(sentence.text) if sentence and not is_open else ""


def _failure(call: Call) -> str:
    assert call.result
    text = call.result.text
    is_a_verdict = len(text) <= _LONGEST_VERDICT and call.result.error in (None, "other", "transient")
    return call.result.gist if is_a_verdict and (reports_failure(text.lower()) or _SAYS_NO.search(text.lower())) else ""
