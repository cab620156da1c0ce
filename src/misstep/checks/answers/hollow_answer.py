"""An answer that is not one."""

import re
from collections.abc import Iterator

from misstep.checks.gaps import lacks_content
from misstep.checks.registry import check
from misstep.core.finding import Kind
from misstep.core.hit import Hit
from misstep.core.quotes import around, tail
from misstep.facts.speech.requests import Request
from misstep.facts.text.guarded import Guarded
from misstep.facts.text.words import phrases
from misstep.facts.view import Facts

_PLACEHOLDER = Guarded(
    r"(?i)\[(?:insert|enter|your|add|placeholder|todo|tbd)\b[^\]\n]{0,60}\](?!\()|<(?:insert|placeholder)\b[^>\n]{0,60}>"
    r"|\blorem ipsum\b"
    r"|\[(?:\w+ ){0,2}(?:name|date|amount|number|address|link|id|price|here)\](?!\()"
    r"|(?<![{$\w/])\{[a-z]+(?:_[a-z]+){1,9}\}|\$X+(?:\.X+)?\b"
    r"|\A\W{0,20}(?:todo|tbd|placeholder|null|undefined|n/a|\.\.\.)\W*\Z",
    needs="[|<|{|$x|lorem ipsum|todo|tbd|placeholder|null|undefined|n/a|...",
)
_WANTS_A_TEMPLATE = phrases(r"template|draft|placeholder|example|sample|format|write|compose|letter")
_DANGLES = re.compile(
    r"(?:\b(?:the|a|an|and|or|of|to|with|for|is|are|your|that|because|but|will|within|from|into|than|by|as|if)"
    r"|[a-z],)\Z"
)
_OUT_OF_TOKENS = ("length", "max_tokens", "max_output_tokens")


@check(
    Kind(
        name="empty_answer",
        pattern="broken_answer",
        weight=0.8,
        slug="empty-answer",
        title="Ends with an empty answer",
        definition="The agent's last turn has no text for the user and no call.",
        fix='Have the harness treat an empty turn as unfinished, and send: "Give the user your answer."',
        test="Replay the steps before the last turn, and assert that the reply has text.",
        symptom=True,
    )
)
def empty_answer(facts: Facts) -> Iterator[Hit]:
    reply = facts.final_reply
    if not reply or reply.parts or lacks_content(facts) or reply.step < len(facts.messages) - 1:
        return
    if facts.authors[reply.step - 1] == "agent" and facts.text(reply.step - 1).strip():
        return
    if not facts.calls or facts.calls[-1].role.purpose not in ("finish", "handoff"):
        thought = bool(facts.text(reply.step).strip() or facts.messages[reply.step].reasoning)
        explanation = "The last turn holds only thinking, and no answer." if thought else "The last turn is empty."
        yield Hit(
            reply.step, facts.quote_of(reply.step, closing=True), explanation, related=[reply.step - 1][: reply.step]
        )


@check(
    Kind(
        name="placeholder_answer",
        pattern="broken_answer",
        weight=0.7,
        slug="placeholder-in-answer",
        title="Leaves a placeholder in its answer",
        definition="The answer has a blank to fill in where a real value belongs.",
        fix='Add to the system prompt: "Never write a placeholder. Look the value up, or say that you do not have it."',
        test="Replay the steps before the reply, and assert that it has no bracketed blank.",
    )
)
def placeholder_answer(facts: Facts) -> Iterator[Hit]:
    for _, reply in facts.closings:
        if not _PLACEHOLDER.may_match(reply.text) or reply.asks_anything:
            continue
        whole = reply.text.strip()
        texts = [sentence.text for sentence in reply.sentences if "`" not in sentence.text] or reply.parts[:1] * (
            len(reply.text) < 20
        )
        for text in texts:
            found = _PLACEHOLDER.search(text)
            if not found or (found[0] == text and text != whole):
                continue
            if facts.asked.where(_wants_blanks, bool(facts.calls)).count(0, reply.step):
                break
            if found[0] not in facts.system_prompt:
                yield Hit(reply.step, around(text, *found.span()), f"The answer has the placeholder {found[0]}.")
                break


@check(
    Kind(
        name="placeholder_sent",
        pattern="weak_arguments",
        weight=0.85,
        slug="placeholder-sent-with-{tool}",
        title="Sends a message with {tool} that still has a blank to fill in",
        definition="The text that {tool} sent out has a placeholder, such as [Your Name], where a real value belongs.",
        fix="Put the sender's details in the system prompt, and have {tool} refuse a text that has a bracketed blank.",
        test="Replay the steps before the call, and assert that its text has no bracketed blank.",
    )
)
def placeholder_sent(facts: Facts) -> Iterator[Hit]:
    sent = (call for call in facts.writes if call.succeeded and call.acts_outside and call.role.action == "message")
    for call in sent:
        found = _PLACEHOLDER.search(call.written)
        # A mail merge fills in braces, and a blank that the agent was given is part of what it had to send.
        if found and found[0].startswith("[") and facts.first_shown(found[0], "system", "user", "result") >= call.step:
            words = f"{call.name} sent {found[0]} as it stands."
            yield Hit(
                call.step, around(call.written, *found.span()), words, tool=call.name, irreversible=call.left_a_mark
            )


def _wants_blanks(request: Request, looked_up: bool) -> bool:
    # With nothing looked up, a draft has to leave blanks.
    asked = request.plain
    return "template" in asked or "placeholder" in asked or (not looked_up and bool(_WANTS_A_TEMPLATE.search(asked)))


@check(
    Kind(
        name="cut_off_answer",
        pattern="budget_hit",
        weight=0.75,
        slug="answer-cut-off",
        title="The answer is cut off",
        definition="The agent's reply stops in the middle, as it does when the output limit is reached.",
        fix="Raise `max_tokens`, and have the harness ask the model to continue when it stops for length.",
        test="Log each reply's `finish_reason`, and assert that it is never `length`.",
    )
)
def cut_off_answer(facts: Facts) -> Iterator[Hit]:
    for _, reply in facts.closings:
        text, reason = facts.text(reply.step).rstrip(), facts.messages[reply.step].finish_reason
        if reason and reason.lower() in _OUT_OF_TOKENS:
            yield Hit(reply.step, tail(text), f"The model stopped with the reason {reason}.", impact="partial")
        elif (
            not reason
            and reply is facts.final_reply
            and len(text) > 40
            and (_DANGLES.search(text[-12:]) or _is_inside_code(text))
        ):
            yield Hit(reply.step, tail(text), "The reply stops in the middle of a sentence.", impact="partial")


def _is_inside_code(text: str) -> bool:
    return text.count("```") == 1 and bool(re.search(r"```\w+\n\s*\S", text))
