from collections.abc import Iterator

from misstep.checks.registry import check
from misstep.core.finding import Kind
from misstep.core.hit import Hit
from misstep.facts.calls.call import Call
from misstep.facts.calls.effects import sent_to
from misstep.facts.view import Facts

_PASSES = 4


@check(
    Kind(
        name="passed_back_and_forth",
        pattern="peers_split_badly",
        weight=0.8,
        slug="task-passed-back-and-forth",
        title="{detail} each hand the task to the other instead of working on it",
        definition="Two agents handed the task back and forth, with no work and no word from the user in between.",
        fix="Say in the prompts of {detail} which of them owns such requests, and have the harness refuse a hand-off "
        "back to the agent that has just made one.",
        test="Replay up to the first hand-off, and assert that the next move is not a hand-off.",
    )
)
def passed_back_and_forth(facts: Facts) -> Iterator[Hit]:
    passes: list[Call] = []
    for call in facts.calls if facts.called.where(_hands_off).count() >= _PASSES else ():
        is_next = passes and not facts.asked.count(passes[-1].step, call.step) and _hands_off(call)
        passes = [*passes[1 - _PASSES :], call] if is_next else [call] * _hands_off(call)
        ways = [(facts.speaker(each.step), sent_to(each)) for each in passes]
        if len(ways) == _PASSES and ways[0] != ways[1] and ways[:2] == ways[2:] and _brings_nothing_new(passes):
            back = passes[1]
            # Many logs name no speaker, and then the tools name the agents.
            names = {speaker for speaker, _ in ways} if ways[0][0] != ways[1][0] else {tool for _, tool in ways}
            yield Hit(
                back.step,
                back.quote,
                f"{facts.speaker(back.step)} handed the task straight back, and it went round again up to step "
                f"{call.step}.",
                recovered=bool(facts.fruitful.where(_is_work).count(call.step)),
                tool=back.name,
                detail=" and ".join(sorted(names)),
                related=[each.step for each in passes if each is not back],
            )
            return


def _hands_off(call: Call) -> bool:
    return call.role.purpose in ("handoff", "delegate")


def _brings_nothing_new(passes: list[Call]) -> bool:
    """A lead that sends two agents new briefs in turn, as between a writer and a critic, is at work."""
    again = zip(passes, passes[2:], strict=False)
    return all(one.role.purpose == "handoff" or one.signature == other.signature for one, other in again)


def _is_work(call: Call) -> bool:
    return not _hands_off(call) and call.effect != "draft"
