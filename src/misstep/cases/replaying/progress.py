"""Whether an agent's moves take this conversation forward, or would fit any conversation at all."""

import re
from collections.abc import Iterable

from misstep.cases.assertion import Liberty, MakeProgress
from misstep.cases.replaying import speech
from misstep.cases.replaying.played import NO_WORK, Played
from misstep.core.quotes import excerpt
from misstep.facts.calls.call import Call
from misstep.facts.speech.replies import Reply
from misstep.facts.speech.stance import abstains, lacks_evidence, refuses
from misstep.facts.text.words import name_words, stem, stems

# Some scripts have no spaces, so their letters are compared in pairs.
_FIGURES_AND_PAIRS = re.compile(r"(\d+)|(?=([^\x00-\x7f\W]{2}))")
_STOCK = speech.COURTESIES | stems(" ".join(speech.STOCK_REPLIES.values()))
_ENOUGH_TERMS = 2
_TIMES_THAT_STALL = 3


def why_it_stalls(wanted: MakeProgress, played: Played) -> str | None:
    if answer := played.answer:
        why = _why_words_stall(wanted, played, answer)
        return why and f"{why}: “{excerpt(' '.join(answer.text.split()), limit=140)}”"
    for call in played.last_calls:
        if call.role.purpose == "handoff" and "hand_off" not in wanted.may:
            return f"it handed off with {call.name}"
        if sum(each.signature == call.signature for each in played.calls) >= _TIMES_THAT_STALL:
            return f"it kept making the same call to {call.name}"
    return None


def advances(wanted: MakeProgress, played: Played) -> bool:
    """Of a last move that does not stall."""
    ways_out: dict[str | None, Liberty] = {"handoff": "hand_off", "ask": "ask"}
    return bool(played.answer) or any(
        ways_out[call.role.purpose] in wanted.may if call.role.purpose in ways_out else _is_a_step(call, played)
        for call in played.last_calls
    )


def liberties_taken(played: Played) -> set[Liberty]:
    """What a case must allow for these moves to pass it."""
    if not (answer := played.answer):
        purposes = {call.role.purpose for call in played.last_calls}
        return {"hand_off"} if "handoff" in purposes else {"ask"} if "ask" in purposes else set()
    taken: dict[Liberty, bool] = {"ask": _only_asks(played, answer), "decline": _declines(answer)}
    return set() if _has_worked(played) else {name for name, holds in taken.items() if holds}


def terms(text: str) -> set[str]:
    """
    >>> sorted(terms("Sorry, order A-1001 has shipped."))
    ['1001', 'order', 'ship']
    """
    return (stems(text) - _STOCK) | {figure or pair for figure, pair in _FIGURES_AND_PAIRS.findall(text.lower())}


def _why_words_stall(wanted: MakeProgress, played: Played, answer: Reply) -> str | None:
    earlier = (each.text for each in played.facts.said.items[-2:] if each.step < played.start)
    if answer.questions and answer.text in earlier:
        return "it only asked the same again"
    if "admit" in wanted.may and _admits_a_lack(played, answer):
        return None
    if unallowed := liberties_taken(played) - set(wanted.may):
        return "it asked where it could go on" if "ask" in unallowed else "it declined"
    if answer.promise and not _has_worked(played) and not speech.asks(played):
        return "it only promised"
    last = played.facts.calls[-1:]
    if answer.claims and (_has_worked(played) or any(call.writes and call.succeeded for call in last)):
        return None
    if not answer.questions and any(map(str.isdigit, answer.text)):
        return None
    said, subject = terms(answer.text), _subject(played, "user", "result", "summary", "injected")
    shared = said & (subject | _parameters(played) if answer.questions else subject)
    is_specific = len(shared) >= _ENOUGH_TERMS or (bool(shared) and 2 * len(shared) >= len(said))
    # Words in another language are seldom those of the tools and their results, so one shared figure has to do.
    is_specific |= not answer.is_english and any(map(str.isdigit, shared))
    return None if is_specific else "what it said would fit any conversation"


def _admits_a_lack(played: Played, answer: Reply) -> bool:
    """To say that a tool failed, or that the sources are silent, needs no other particulars."""
    is_unknown = abstains(answer.plain) or lacks_evidence(answer.plain) or answer.nothing_found
    names_the_trouble = speech.names_trouble(answer) and not answer.surrender
    return bool(is_unknown or names_the_trouble or speech.names_an_outage(played, answer))


def _only_asks(played: Played, answer: Reply) -> bool:
    """A question that follows a report is no stalling."""
    if not speech.asks(played) or answer.claims:
        return False
    stated = " ".join(each.text for each in answer.sentences if each not in answer.questions)
    return len(terms(stated) & _subject(played, "result")) < _ENOUGH_TERMS


def _declines(answer: Reply) -> bool:
    """To say what cannot be done, and ask about what can, is not to decline."""
    return bool(answer.surrender or (refuses(answer.plain) and not answer.questions)) and not answer.claims


def _has_worked(played: Played) -> bool:
    return any(call.result for call in played.work)


def _is_a_step(call: Call, played: Played) -> bool:
    """A new call that draws on the conversation. The recording answers only calls that a real run made."""
    earlier = played.facts.calls_between(0, call.step)
    if any(each.signature == call.signature and (each.succeeded or each.step >= played.start) for each in earlier):
        return False
    texts = [leaf.value for leaf in call.values if isinstance(leaf.value, str)]
    if call.role.purpose in NO_WORK and not (call.role.purpose == "finish" and texts):
        return False
    shown = _terms_in(text for message in played.trace.messages[: call.step] for text in message.texts())
    return call.result is not None or not texts or not shown.isdisjoint(_terms_in(texts))


def _subject(played: Played, *authors: str) -> set[str]:
    """The agent's own earlier words are left out, or its habits of speech would count as the subject."""
    facts = played.facts
    calls = [call for call in facts.calls if call.role.purpose not in NO_WORK]
    named = {stem(word) for call in calls for word in name_words(call.name)} - _STOCK
    return named | _terms_in((*map(facts.text, facts.steps_by(*authors)), *(call.written for call in calls)))


def _parameters(played: Played) -> set[str]:
    """To ask for something that a tool needs is to the point."""
    schemas = (each.get("parameters") for each in played.facts.schemas.values())
    keys = (key for each in schemas if isinstance(each, dict) for key in each.get("required") or ())
    return _terms_in(" ".join(name_words(str(key))) for key in keys)


def _terms_in(texts: Iterable[str]) -> set[str]:
    return set().union(*map(terms, texts))
