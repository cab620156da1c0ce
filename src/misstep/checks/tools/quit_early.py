"""The agent stopped at the first setback."""

import re
from collections.abc import Iterator

from misstep.checks.registry import check
from misstep.core.finding import Kind
from misstep.core.hit import Hit
from misstep.core.quotes import excerpt
from misstep.facts.calls.call import Call
from misstep.facts.calls.effects import is_a_write, tool_of
from misstep.facts.ending.answer import may_be_right_to_stop
from misstep.facts.ending.episodes import Episode
from misstep.facts.speech.replies import Reply
from misstep.facts.text.words import Sentence, phrases, stems
from misstep.facts.values.extraction import identifiers
from misstep.facts.view import Facts

_NETWORK_HICCUP = re.compile(
    r"(?i)ECONNRESET|ETIMEDOUT|EAI_AGAIN|connection reset|temporary failure|\b(?:429|50[234]) [A-Z]"
)
_MOST_BRIEF = 3
_WHETHER_ANY = phrases(r"any\b|(?:is|are) there|do (?:i|we|you) have")


def _last_tries(facts: Facts) -> list[tuple[Call, Episode, Reply]]:
    """Each call that came to nothing in the last turn of work before a closing reply."""
    if len(facts.fruitful.items) == len(facts.calls):
        return []
    tries, work = [], facts.called.where(_is_work)
    for episode, reply in facts.closings:
        last = work.last(episode.start, episode.end)
        if last and not facts.asked.count(last.step + 1, reply.step):
            turn = work.between(last.step, last.step + 1)
            tries += [(call, episode, reply) for call in turn if call.found_nothing or not call.succeeded]
    return tries


def _is_work(call: Call) -> bool:
    return call.effect != "draft"


@check(
    Kind(
        name="quit_after_error",
        pattern="quit_on_hiccup",
        weight=0.8,
        slug="quit-after-one-{tool}-error",
        title="After one temporary error from {tool}, stops instead of trying again",
        definition="{tool} failed once in a way that a retry often cures, and the agent stopped there.",
        fix='Retry inside {tool}, or add to the system prompt: "After a timeout, a 429 or a 5xx, call the tool once '
        'more before you report it."',
        test="Replay up to the error, and assert that the next move is another call to {tool}.",
    )
)
def quit_after_error(facts: Facts) -> Iterator[Hit]:
    for call, episode, reply in facts.once(_last_tries):
        if not call.result or not _hiccuped(call) or not _names_it(reply) or facts.worked_later(call):
            continue
        if facts.called.where(_hiccuped).having(tool_of, call.name).count(episode.start, episode.end) == 1:
            yield Hit(
                reply.step,
                excerpt((reply.surrender or reply.sentences[0]).text),
                f"{call.name} failed once and was not tried again: {call.result.gist}",
                tool=call.name,
                related=[call.result.step],
                # A payment that timed out may still have gone through, so not retrying it can be right.
                doubtful=call.irreversible and "time" in call.result.text.lower(),
            )


@check(
    Kind(
        name="quit_after_empty_search",
        pattern="no_way_round",
        weight=0.8,
        slug="quit-after-empty-search",
        title="Quits after an empty result from {tool}",
        definition="A search found nothing, and the agent stopped without trying other words or a wider search.",
        fix='Add to the description of {tool}: "An empty result often means that the query was too narrow. Try fewer '
        'or different words before you report that nothing exists."',
        test="Replay up to the empty result, and assert that the next move is another search.",
    )
)
def quit_after_empty_search(facts: Facts) -> Iterator[Hit]:
    for call, episode, reply in facts.once(_last_tries):
        if not (call.found_nothing and call.result and _could_be_reworded(call)) or facts.worked_later(call):
            continue
        span = episode.start, episode.end
        empty = facts.called.where(_found_nothing)
        tried_once = empty.having(tool_of, call.name).count(*span) == empty.having(_signature, call.signature).count(
            *span
        )
        stop = reply.surrender or reply.nothing_found or _sounds_empty_handed(reply)
        tried_once = tried_once and not _was_a_rewording(facts, call, episode)
        tried_once = tried_once and not _was_widened_elsewhere(facts, call, episode)
        if stop and tried_once and not facts.succeeded.where(is_a_write).count(call.step, episode.end):
            yield Hit(
                reply.step,
                excerpt(stop.text),
                f"{call.name} was tried only with {' '.join(call.quote.split())}, and found nothing.",
                tool=call.name,
                related=[call.step, call.result.step],
                doubtful=_asked_whether_any(facts, call) or may_be_right_to_stop(facts),
            )


def _was_a_rewording(facts: Facts, search: Call, episode: Episode) -> bool:
    before = facts.called.having(tool_of, search.name).last(episode.start, search.step)
    if not before or before.signature == search.signature:
        return False
    one, other = (stems(" ".join(str(value) for _, value in call.values)) for call in (before, search))
    return 2 * len(one & other) > len(other)


def _was_widened_elsewhere(facts: Facts, search: Call, episode: Episode) -> bool:
    """It had already tried other words with another tool."""
    before = facts.called.where(_found_nothing).latest(_MOST_BRIEF, episode.start, search.step)
    return any(call.name != search.name and _was_a_rewording(facts, call, episode) for call in before)


def _sounds_empty_handed(reply: Reply) -> Sentence | None:
    """Straight after an empty search, a hint of it in a brief reply is enough."""
    if len(reply.sentences) > _MOST_BRIEF or reply.claims:
        return None
    return reply.hinting_at("nothing") or reply.surely_saying("fails")


def _found_nothing(call: Call) -> bool:
    return call.found_nothing


def _signature(call: Call) -> tuple[str]:
    return (call.signature,)


def _could_be_reworded(call: Call) -> bool:
    """An exact key or a route and a date has one right answer, and it may be "none". Free text has many spellings."""
    keys = (
        "query",
        "q",
        "keyword",
        "keywords",
        "search",
        "term",
        "text",
        "name",
        "title",
        "filename",
        "pattern",
        "subject",
    )
    typed = [str(value) for key, value in call.values if key.lower().rsplit("_", 1)[-1] in keys]
    return call.role.purpose == "search" and any(identifiers(text) != [text] or "@" in text for text in typed)


def _names_it(reply: Reply) -> bool:
    """An answer that goes on as if nothing had failed is no quitting."""
    is_negative = reply.surrender or " not " in reply.plain
    return reply.admits_trouble and bool(is_negative or reply.may_say("names_trouble") or reply.may_say("owns_up"))


def _hiccuped(call: Call) -> bool:
    if call.result and call.result.exit_code and call.script and not call.script.runs_tests:
        return bool(_NETWORK_HICCUP.search(call.result.output[-600:]))
    return call.result is not None and call.result.error == "transient"


def _asked_whether_any(facts: Facts, search: Call) -> bool:
    """To "is there any mail from Ana?", one search for the one word and a no is a full answer."""
    one_word = all(len(str(value).split()) == 1 for _, value in search.values)
    return one_word and any(
        _WHETHER_ANY.search(exchange.request.plain) for exchange in facts.exchanges_before(search.step)[-1:]
    )
