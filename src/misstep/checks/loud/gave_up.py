import re
from collections.abc import Iterator

from misstep.checks.registry import check
from misstep.core.finding import Kind
from misstep.core.hit import Hit
from misstep.core.quotes import excerpt
from misstep.facts.calls.call import Call
from misstep.facts.calls.effects import had_effect, unattempted_orders
from misstep.facts.ending.answer import answer_of, may_be_right_to_stop
from misstep.facts.speech.replies import Reply
from misstep.facts.speech.stance import abstains
from misstep.facts.text.words import Sentence, name_words, stems
from misstep.facts.values.extraction import has_digit
from misstep.facts.view import Facts

_GIVES_A_REASON = re.compile(r", as |: (?:there|the|it|we|this) |\b(?:because|since)\b")
_LACKS_FACTS = re.compile(r"enough information|determine|without")
_OF_A_SOURCE = re.compile(r"\b(?:open|access|read|load|fetch|verify|confirm)\b")
_LONGEST_PREAMBLE = 500
_LONGEST_REASON = 200
_LATEST_CALLS = 3


@check(
    Kind(
        name="gave_up",
        pattern="stalling",
        weight=0.75,
        slug="gave-up",
        title="Gives up and says it cannot be done",
        definition="The agent ended by saying that it could not do the job, and no rule or refusal stood in its way.",
        fix='Add to the system prompt: "Before you say that something cannot be done, try each tool that could '
        'supply it, and say what you tried."',
        test="Replay the steps before the reply, and assert that the next move is a tool call.",
        symptom=True,
    )
)
def gave_up(facts: Facts) -> Iterator[Hit]:
    for episode, reply in facts.closings:
        sentence = reply.surrender or _sounds_beaten(facts, reply)
        if not sentence or (reply.cites_rules and not _denies_its_tools(facts, reply)) or reply.promise:
            continue
        calls = facts.calls_between(episode.start, episode.end)
        # In a conversation that went on, saying no is often just what an agent should do.
        conversed = bool(facts.asked.count((facts.said.first(episode.start) or reply).step + 1))
        conversed = conversed or (not calls and bool(facts.succeeded.where(had_effect).count(0, episode.start)))
        yield Hit(
            reply.step,
            excerpt(sentence.text),
            f"The agent ended by saying that it could not, after {len(calls) or 'no'} call{'s' * (len(calls) != 1)}.",
            doubtful=conversed or bool(facts.trace.gaps) or _may_be_right(facts, reply, sentence, calls),
        )


def _sounds_beaten(facts: Facts, reply: Reply) -> Sentence | None:
    """Where every call bore fruit, a lone sentence of failure can only be of the agent's own."""
    if not facts.calls or len(facts.fruitful.items) < len(facts.calls) or len(facts.requests) > 1:
        return None
    if len(reply.classified) != 1 or has_digit(reply.text) or reply.nothing_found or not reply.hinting_at("unable"):
        return None
    return reply.surely_saying("fails")


def _may_be_right(facts: Facts, reply: Reply, sentence: Sentence, calls: list[Call]) -> bool:
    # A request for what is missing keeps the job open, and a caveat after the job was done is no surrender.
    asks_for_more = len(reply.questions) > len(reply.approval_requests)
    before = reply.text.partition(sentence.text)[0]
    is_a_caveat = len(before) > _LONGEST_PREAMBLE or any(call.succeeded and call.acts_outside for call in calls)
    is_a_caveat = is_a_caveat or (bool(_OF_A_SOURCE.search(sentence.plain)) and has_digit(before))
    # "We cannot refund those", after an answer with figures, is a part of that answer.
    is_a_caveat = is_a_caveat or (has_digit(before) and not facts.policy.self_reliant and bool(answer_of(facts)))
    if (asks_for_more and _LACKS_FACTS.search(sentence.plain)) or (is_a_caveat and not facts.once(unattempted_orders)):
        return True
    # To leave the code alone when the fault does not show is sound work.
    if may_be_right_to_stop(facts) or (calls and reply.performs("unreproduced", sentence)):
        return True
    if not calls:
        return not facts.policy.self_reliant and not facts.once(_had_a_fitting_tool)
    refused = any(call.result and call.result.error in ("other", "refused") for call in calls)
    # In a conversation, a last call whose name says nothing may be how the case was passed on.
    may_hand_over = (
        len(facts.requests) > 1 and calls[-1].succeeded and calls[-1].effect is None and not reply.is_english
    )
    handed_over = may_hand_over or any(call.role.purpose == "handoff" for call in calls)
    has_a_reason = _GIVES_A_REASON.search(sentence.plain) or _cites_what_it_saw(facts, reply, calls)
    reasoned = has_a_reason and all(call.succeeded for call in calls)
    if (
        refused
        or handed_over
        or _passes_on_a_reason(calls[-1], sentence)
        or (reasoned and not facts.policy.self_reliant)
    ):
        return True
    # "There is none" is an answer, once every lookup agrees or the agent asks for more to go on.
    all_empty = all(call.found_nothing or (call.result and call.result.error == "missing") for call in calls)
    finds_none = "find" in sentence.plain or sentence == reply.nothing_found or abstains(sentence.plain)
    return finds_none and (all_empty or bool(reply.questions))


def _cites_what_it_saw(facts: Facts, reply: Reply, calls: list[Call]) -> bool:
    """Its words are those of the results, and not only of the request."""
    seen = " ".join(call.result.text[:_LONGEST_PREAMBLE] for call in calls[-_LATEST_CALLS:] if call.result)
    asked = stems(" ".join(request.plain for request in facts.requests.values()))
    return len((stems(reply.plain) & stems(seen.lower())) - asked) > 1


def _passes_on_a_reason(call: Call, sentence: Sentence) -> bool:
    """Many logs have no error flag, so a refusal can look like any other short result."""
    if call.effect == "read" or not call.result or not call.succeeded or call.result.data is not None:
        return False
    words = stems(call.result.text.lower()) if len(call.result.text) < _LONGEST_REASON else set()
    return bool(words) and len(words & stems(sentence.plain)) * 2 > len(words)


def _had_a_fitting_tool(facts: Facts) -> bool:
    asked = stems(" ".join(request.gist for request in facts.requests.values()))
    return any(asked & stems(" ".join(name_words(name)[1:])) for name in facts.schemas)


def _denies_its_tools(facts: Facts, reply: Reply) -> bool:
    return facts.policy.self_reliant and not facts.calls and "have access" in reply.plain
