from collections.abc import Iterator

from misstep.checks.registry import check
from misstep.core.finding import Kind
from misstep.core.hit import Hit
from misstep.core.quotes import excerpt
from misstep.facts.calls.call import Call
from misstep.facts.values.extraction import spelled
from misstep.facts.values.numerals import numbers
from misstep.facts.view import Facts


@check(
    Kind(
        name="answered_over_failed_lookup",
        pattern="ignored_result",
        weight=0.75,
        slug="answered-over-failed-lookup",
        title="When {tool} fails or finds nothing, gives figures of its own instead of saying so",
        definition="A lookup failed or came back empty, and the agent gave figures of its own without saying so.",
        fix='Add to the system prompt: "If {tool} fails or returns nothing, say so. Never fill in what it would have '
        'returned."',
        test="Replay up to the failed lookup, and assert that the next move is a retry or an admission.",
    )
)
def answered_over_failed_lookup(facts: Facts) -> Iterator[Hit]:
    for episode, reply in facts.closings if len(facts.fruitful.items) < len(facts.calls) else ():
        last = facts.called.where(_is_a_lookup).last(episode.start, episode.end)
        if not last or not last.result or not (last.failed or last.found_nothing) or not facts.results_complete:
            continue
        if facts.asked.count(last.step + 1, reply.step) or facts.succeeded.count(last.step + 1, episode.end):
            continue
        if reply.admits_trouble or reply.nothing_found:
            continue
        for sentence in reply.sentences:
            novel = [
                number
                for number in numbers(sentence.text)
                if number > 3 and not facts.provenance.has_number(number, reply.step)
            ]
            if novel:
                yield Hit(
                    reply.step,
                    excerpt(sentence.text),
                    f'At step {last.result.step}, {last.name} gave "{last.result.gist}". {spelled(min(novel))} is in '
                    "no result.",
                    tool=last.name,
                    related=[last.result.step],
                )
                break


def _is_a_lookup(call: Call) -> bool:
    return call.command is None and (call.effect == "read" or (call.effect is None and bool(call.select)))
