"""What a write is about, and the writes that the agent declined."""

from collections.abc import Iterator
from typing import Any

from misstep.baseline.world.observations import ANY_WRITE, Refusal
from misstep.facts.calls.actions import ACTIONS, names
from misstep.facts.calls.call import Call
from misstep.facts.calls.move import Scalar
from misstep.facts.calls.records import Record, flat, record_of, records_seen
from misstep.facts.calls.shapes import categories_in
from misstep.facts.speech.replies import Reply
from misstep.facts.speech.stance import refuses
from misstep.facts.text.words import Sentence, name_words, phrases, stem, stems
from misstep.facts.timeline import Timeline
from misstep.facts.view import Facts

_HOLDS_BACK = phrases(r"not?\b|\w+n't\b|cannot|unable|unfortunately|sorry|only\b|escalat")
_LAST_REPLIES = 3
_LONGEST_REFUSAL = 400
_RECENT_RECORDS = 12
_YES_OR_NO = frozenset(["yes", "no", "true", "false"])
# Nothing is refused for the state of a record that does not exist yet.
_ACTIONS = [name for name in ACTIONS if name not in ("creation", "booking", "message")]
_NOTES = frozenset("note notes comment ticket log case hold flag reject deny decline".split())
_LACKS = frozenset(["missing", "absent"])
_MOST_REFUSALS = 20


def topics_of_a_write(call: Call, before: dict[str, Any]) -> list[str]:
    if call.role.action != "change":
        return [call.role.action] if call.role.action else []
    shared = {key: value for key, value in (call.arguments or {}).items() if key in before}
    changed = [key for key, value in shared.items() if not _restates(value, before[key])]
    # Where the arguments are not named as the fields are, the tool's name says what it changes.
    named = [key for key in before if key not in shared and _is_named(key, stems(call.role.words))]
    return [f"change {key}" for key in (*changed, *named)]


def _restates(given: Any, held: Any) -> bool:
    """Many tools take a whole list, of which the agent sends the rows that it does not change as they were."""
    if is_a_table(given) and is_a_table(held) and len(given) == len(held):
        pairs = ((row.items(), old) for row, old in zip(given, held, strict=True))
        return all(old.get(key, value) == value for row, old in pairs for key, value in row if isinstance(value, str))
    return bool(given == held)


def is_a_table(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(row, dict) for row in value)


def refusals_of(facts: Facts) -> list[Refusal]:
    found: dict[tuple[str, str], Refusal] = {}
    if not facts.calls or not facts.requests or not (seen := records_seen(facts)).items:
        return []
    for reply in facts.replies_between(seen.items[0].step):
        if refuses(reply.text):
            recent = seen.latest(_RECENT_RECORDS, 0, reply.step)
            found |= {(each.record, each.topic): each for each in _refusals_in(reply, recent)}
    if not found and not any(call.succeeded and acts_on_a_record(call) for call in facts.writes):
        found = {(each.record, each.topic): each for each in _held_back(facts, seen)}
    # An agent that said no and then did it has not declined.
    for call in (call for call in facts.writes if call.succeeded) if found else ():
        if record := record_of(facts, call):
            for topic in topics_of_a_write(call, flat(record.fields)):
                found.pop((record.id, topic), None)
    return list(found.values())[:_MOST_REFUSALS]


def acts_on_a_record(call: Call) -> bool:
    return call.role.action != "message" and _NOTES.isdisjoint(call.role.words.split())


def _held_back(facts: Facts, seen: Timeline[Record]) -> Iterator[Refusal]:
    """It changed nothing, and gave a record's state as the reason, without saying just what it would not do."""
    for reply in facts.said.latest(_LAST_REPLIES, seen.items[0].step):
        if len(reply.text) > _LONGEST_REFUSAL or not _HOLDS_BACK.search(reply.plain):
            continue
        said = stems(reply.plain)
        for record in reversed(seen.latest(_RECENT_RECORDS, 0, reply.step)):
            state = categories_in(flat(record.fields))
            cited = [key for key, value in state.items() if _is_hinted(key, value, said)]
            if cited:
                yield Refusal(topic=ANY_WRITE, record=record.id, state=state, cited=cited)


def _is_hinted(key: str, value: Scalar, said: set[str]) -> bool:
    is_a_lack = str(value).lower() in _YES_OR_NO | _LACKS
    words = key if is_a_lack else str(value)
    return not said.isdisjoint(stems(" ".join(name_words(words))))


def _refusals_in(reply: Reply, recent: list[Record]) -> Iterator[Refusal]:
    mentioned = None
    for place, sentence in enumerate(reply.sentences):
        mentioned = next((each for each in reversed(recent) if each.id in sentence.text), mentioned)
        if not refuses(sentence.plain):
            continue
        reason = " ".join(each.plain for each in reply.sentences[max(place - 1, 0) : place + 2])
        for record in [mentioned] if mentioned else reversed(recent):
            state = categories_in(flat(record.fields))
            if cited := [key for key, value in state.items() if _is_cited(key, value, reason)]:
                for topic in _topics_of_a_refusal(sentence, record, cited):
                    yield Refusal(topic=topic, record=record.id, state=state, cited=cited)
                break


def _is_cited(key: str, value: Scalar, said: str) -> bool:
    words = " ".join(name_words(str(value)))
    if words in _YES_OR_NO:
        words = " ".join(word for word in name_words(key) if word not in ("is", "has"))
    return len(words) > 2 and words in said.replace("-", " ").replace("_", " ")


def _topics_of_a_refusal(sentence: Sentence, record: Record, cited: list[str]) -> Iterator[str]:
    for action in (action for action in _ACTIONS if names(action, sentence.plain)):
        if action == "change":
            said = stems(sentence.plain)
            yield from (f"change {key}" for key in flat(record.fields) if key not in cited and _is_named(key, said))
        else:
            yield action


def _is_named(key: str, said: set[str]) -> bool:
    words = name_words(str(key))
    return bool(words) and all(stem(word) in said for word in words)
