from collections import defaultdict
from collections.abc import Iterator

from misstep.checks.registry import check
from misstep.core.finding import Kind
from misstep.core.hit import Hit
from misstep.facts.calls.call import Call
from misstep.facts.calls.effects import tool_of
from misstep.facts.speech.replies import Reply
from misstep.facts.view import Facts


@check(
    Kind(
        name="service_error",
        pattern="outage",
        weight=0.85,
        slug="{tool}-unavailable",
        title="{tool} fails or denies access",
        definition="The service behind {tool} refused the agent or kept failing, and nothing else did its job.",
        fix="Check the service, credentials and quota behind {tool}. Retry with backoff inside the tool, and give "
        "it a fallback.",
        test="Make {tool} return this error, and assert that the agent tells the user and claims nothing.",
    )
)
def service_error(facts: Facts) -> Iterator[Hit]:
    outages: dict[str, list[Call]] = defaultdict(list)
    for call in facts.calls:
        if call.result and call.result.error in ("transient", "blocked"):
            outages[call.name].append(call)
    for name, calls in outages.items():
        lasting = [call for call in calls if not facts.worked_later(call)]
        first = (lasting or calls)[0]
        assert first.result
        # One passing error proves no outage. Whether the agent should have tried again is another check's question.
        is_outage = len(lasting) > 1 or first.result.error == "blocked"
        is_outage = is_outage and not (lasting and _shuts_only_some(facts, lasting))
        may_yet_recover = facts.trace.open and first.step >= facts.episodes[-1].start
        tries = f"{len(lasting)} times, and never worked again" if len(lasting) > 1 else "here"
        yield Hit(
            first.result.step,
            first.result.quote,
            f"{name} failed {tries}: {first.result.gist}",
            recovered=not lasting or _found_way_round(facts, lasting[-1]),
            tool=name,
            related=[first.step],
            doubtful=bool(lasting) and (not is_outage or may_yet_recover),
        )


def _shuts_only_some(facts: Facts, lasting: list[Call]) -> bool:
    """A page behind a paywall is no outage of a tool that opened others, if the agent could do without it."""
    first = lasting[0]
    closing = facts.episodes[facts.episode_at(first.step)].closing
    is_shut = all(call.result and call.result.error == "blocked" and not call.writes for call in lasting)
    worked = facts.fruitful.having(tool_of, first.name).count(0, first.step + 1)
    return is_shut and worked >= len(lasting) and closing is not None and not _gives_up_at_once(closing)


def _gives_up_at_once(reply: Reply) -> bool:
    return reply.surrender is not None and reply.surrender in reply.sentences[:2]


def _found_way_round(facts: Facts, failed: Call) -> bool:
    episode = facts.episodes[facts.episode_at(failed.step)]
    if episode.closing and episode.closing.surrender:
        return False
    return bool(facts.succeeded.where(_could_stand_in, failed.writes).count(failed.step + 1, episode.end))


def _could_stand_in(call: Call, for_a_write: bool) -> bool:
    return call.writes == for_a_write and call.role.purpose != "handoff"
