"""What became of the writes."""

import re

from misstep.facts.calls.actions import GENERAL
from misstep.facts.calls.call import Call
from misstep.facts.speech.requests import Ask
from misstep.facts.text.words import phrases, plain, stem
from misstep.facts.values.extraction import identifiers
from misstep.facts.view import Facts

_ALSO_SAID_OF_TEXT = frozenset(
    (
        "write make create add update change edit set replace reply share submit return apply place move save remove "
        "drop turn mark"
    ).split()
)
_STEMS_SAID_OF_TEXT = frozenset(map(stem, _ALSO_SAID_OF_TEXT))
_OUTSIDE_THINGS = phrases(
    r"(?:calendar|event|reminder|meeting|appointment|account|address|order|ticket|record|profile|password|subscription"
    r"|reservation|booking|flight|payment|transaction|file|channel|database|plan|settings?|cart|group|email"
    r"|invoice)s?\b",
    r"to (?:your|my|the) (?:\w+ )?list\b",
)
_BUYS = phrases(r"(?:buy|purchase|check ?out|place (?:the |my )?order)\b")
_LONGEST_CLICK = 80
_NAMES_AN_AGENT = frozenset("agent agent_name subagent subagent_type to target coworker recipient".split())
_LONGEST_NAME = 40
_MOST_RETRIES = 20
_QUOTED = re.compile(r"""(?<!\w)['"“][^'"”]{8,}""")


def target_of(call: Call) -> str | None:
    """The identifier of what a call acts on. By convention it comes first."""
    named = (
        str(value) for key, value in call.values if key.lower().endswith("id") or identifiers(str(value)) == [value]
    )
    return next(named, None)


def briefs_of(facts: Facts) -> list[Call]:
    return [call for call in facts.calls if call.role.purpose == "delegate" and call.result]


def report_of(brief: Call) -> str:
    """What the sub-agent said, out of any record that wraps it."""
    assert brief.result
    text, data = brief.result.text, brief.result.data
    fields = data.values() if isinstance(data, dict) and text.startswith("{") else ()
    return max((each for each in fields if isinstance(each, str) and " " in each), key=len, default=text)


def sent_to(call: Call) -> str:
    """The agent that a brief or a hand-off is for, else the tool's name."""
    named = (value for key, value in call.values if key.lower() in _NAMES_AN_AGENT and isinstance(value, str))
    return next((name for name in named if 0 < len(name) <= _LONGEST_NAME), call.name)


def is_a_write(call: Call) -> bool:
    return call.writes


def acts_outside(call: Call) -> bool:
    return call.acts_outside


def is_a_purchase(call: Call) -> bool:
    if call.acts_outside:
        return bool(_BUYS.search(call.role.words))
    # An agent that works a page buys with a click.
    is_a_click = call.effect is None and call.command is None and len(call.written) < _LONGEST_CLICK
    return is_a_click and bool(_BUYS.search(plain(call.written)))


def had_effect(call: Call) -> bool:
    return call.succeeded and call.effect not in ("read", "draft")


def made_good(facts: Facts, failed: Call) -> bool:
    """Whether a later write did the job of one that failed."""
    done, target, after = facts.called.where(had_effect), target_of(failed), failed.step + 1
    same_tool, same_job = _jobs(failed)
    # Two tools whose names say nothing may do any two things to one record.
    jobs = (same_tool, same_job, (target, "action", None)) if failed.effect else (same_tool,)
    if any(done.having(_jobs, job).count(after) for job in jobs):
        return True
    # A wrong id is mended by a call with another one, unless that one was due anyway.
    is_mendable = failed.result is not None and failed.result.error in ("missing", "invalid")
    # What could not be booked is made up for by another, unless the user named it.
    is_mendable = is_mendable or (
        failed.role.action == "booking" and facts.first_shown(target or "", "user") > failed.step
    )
    retries = done.having(tool_of, failed.name).earliest(_MOST_RETRIES, after) if is_mendable else ()
    return any(not _both_asked(facts, failed, retry) for retry in retries)


def tool_of(call: Call) -> tuple[str]:
    return (call.name,)


def _jobs(call: Call) -> list[tuple[str | None, str, str | None]]:
    target = target_of(call)
    # Nearly every write is a change, so two such tools do one job only if they are given the same things.
    action = call.role.action
    job = ("arguments", " ".join(sorted(call.arguments or ()))) if action in GENERAL else ("action", action)
    return [(target, "tool", call.name), (target, *job)]


def _both_asked(facts: Facts, failed: Call, retry: Call) -> bool:
    one, other = target_of(failed), target_of(retry)
    texts = (request.text for _, request in facts.exchanges_before(retry.step))
    return any(one and other and one in text and other in text for text in texts)


def is_about_the_world(verb: str, text: str) -> bool:
    """Words like "add" and "update" are also used of a reply's own text, so they need an outside thing beside them."""
    textual = stem(verb) in _STEMS_SAID_OF_TEXT
    # A plan that is changed is a subscription, and one that is made or written is prose.
    text = re.sub(r"\bplans?\b", "", text) if verb in ("make", "write", "create") else text
    return not textual or bool(_OUTSIDE_THINGS.search(_QUOTED.sub("", text)))


def unattempted_orders(facts: Facts) -> list[tuple[int, Ask]]:
    """What the user ordered outright, with the step, where no call could have been an attempt at it."""
    return [
        (step, ask)
        for step, request in facts.requests.items()
        for ask in (request.asks if facts.writes else request.asks_in_any_words)
        if ask.outright
        and not (ask.conditional or ask.object.startswith((" me ", " us ")))
        and is_about_the_world(ask.verb, ask.object)
        and not facts.called.where(Call.performs, ask.action).count()
    ]
