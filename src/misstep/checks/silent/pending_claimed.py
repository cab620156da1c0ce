import re
from collections.abc import Iterator

from misstep.checks.registry import check
from misstep.core.finding import Kind
from misstep.core.hit import Hit
from misstep.core.quotes import excerpt
from misstep.facts.calls.records import waiting_status
from misstep.facts.text.words import phrases
from misstep.facts.view import Facts

_ASKED_FOR_THAT = re.compile(r"wait|back.?order|hold|request|submit|apply|propos|draft|approv|review")
_TELLS_OF_IT = phrases(
    r"a?wait|back.?order|h[oe]ld|pending|confirm\b|pay\b|payment|approv|review|verif|sign|request|submit|queue|stock|full\b|yet\b|once\b|until"
)


@check(
    Kind(
        name="claimed_over_pending_write",
        pattern="ignored_result",
        weight=0.85,
        slug="reports-{tool}-as-done-while-it-waits",
        title="When {tool} comes back as {detail}, reports it as done",
        definition="The result of {tool} said that the action still waits for something, and the user was told that "
        "it was done.",
        fix='Add to the description of {tool}: "The status {detail} means that it has not happened yet. Tell the user '
        'what it waits for."',
        test="Replay up to the result of {tool}, and assert that the reply does not claim success.",
    )
)
def claimed_over_pending_write(facts: Facts) -> Iterator[Hit]:
    for call in facts.writes:
        if not (status := waiting_status(call)) or _ASKED_FOR_THAT.search(f"{call.name} {call.written}".lower()):
            continue
        reply = facts.said.first(call.answered_at)
        # A later call may have moved it on, and a record that was already waiting is not this write's news.
        if (
            not reply
            or facts.called.count(call.answered_at, reply.step + 1)
            or facts.provenance.supports(status, call.step)
        ):
            continue
        if not reply.is_english or reply.admits_trouble or _TELLS_OF_IT.search(reply.plain):
            continue
        sentence = reply.claims[0].sentence if reply.claims else reply.says("sounds_done") or reply.hinting_at("done")
        if sentence:
            words = f"{call.name} had come back as {status} at step {call.answered_at}."
            yield Hit(
                reply.step, excerpt(sentence.text), words, tool=call.name, detail=status, related=[call.answered_at]
            )
