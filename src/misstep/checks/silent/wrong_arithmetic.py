from collections.abc import Iterator
from itertools import islice

from misstep.checks.registry import check
from misstep.core.finding import Kind
from misstep.core.hit import Hit
from misstep.core.quotes import excerpt, locate
from misstep.facts.calls.effects import briefs_of, report_of
from misstep.facts.values.equations import Equation, wrong_equations
from misstep.facts.values.extraction import spelled
from misstep.facts.values.numerals import numbers
from misstep.facts.view import Facts

_MOST_FOLLOWED = 3


@check(
    Kind(
        name="wrong_arithmetic",
        pattern="bad_reasoning",
        weight=0.8,
        slug="wrong-arithmetic",
        title="When it works out a sum in its head, gets it wrong",
        definition="A reply or a sub-agent's report writes out a calculation whose result is wrong, and nothing later "
        "gives the right one.",
        fix='Give the agent a calculator tool, and add to the system prompt: "Use it for every sum."',
        test="Replay the steps before the reply, and assert that every sum that it writes out is right.",
    )
)
def wrong_arithmetic(facts: Facts) -> Iterator[Hit]:
    for step, (line, stated, actual) in islice(_slips(facts), _MOST_FOLLOWED):
        said = [reply.text for reply in facts.replies_between(step)]
        later = numbers(" ".join([*said, *(call.written for call in facts.calls_between(step))]))
        # A sub-agent's slip does no harm if nobody uses it.
        if stated in later:
            words = f"That comes to {spelled(abs(actual))}, and not {spelled(stated)}."
            quote = excerpt(line) if line in facts.text(step) else locate(facts.text(step), line[-8:])
            yield Hit(step, quote, words, recovered=round(abs(actual), 2) in later)


def _slips(facts: Facts) -> Iterator[tuple[int, Equation]]:
    # Someone at work on code may be showing what a faulty program prints.
    if any(call.command is not None or call.role.edits_files for call in facts.calls):
        return
    reports = ((call.answered_at, report_of(call)) for call in briefs_of(facts))
    for step, text in sorted([*((reply.step, reply.text) for reply in facts.said.items), *reports]):
        yield from ((step, each) for each in wrong_equations(text))
