"""The same move, again and again."""

import re
from collections import defaultdict
from collections.abc import Iterator

from misstep.checks.registry import check
from misstep.core.finding import Kind
from misstep.core.hit import Hit
from misstep.core.quotes import excerpt
from misstep.facts.calls.call import Call
from misstep.facts.coding.sessions import project_of
from misstep.facts.text.words import phrases
from misstep.facts.view import Facts

_LOOP = 3
_STUCK = 6
_LONGEST_COMPARED = 20_000
_OF_THE_EXCHANGE = r"req(?:uest)?|trace|span|correlation|call|operation|action|event|invocation|execution|log"
_EVER_NEW = re.compile(
    r"\b(?:\d{4}-\d\d-\d\d[T ])?\d\d?:\d\d:\d\d(?:[.,]\d{1,9})?|\b1\d{9}(?:\d{3}|\.\d{1,9})?\b"
    r"|\b\d{1,9}(?:\.\d{1,9})? ?(?:ms|s|sec|seconds)\b"
    rf"|(?:(?:{_OF_THE_EXCHANGE})[_ -]?id|\bnonce|\betag|timestamp|\bts"
    r"|elapsed|duration|latency|\btook|_ms|\battempts?)"
    r"""["'\\]{0,3} ?[:=#]? ?["'\\]{0,3}[\w.:-]{1,80}|\b(?:req|rq|trace)[_-](?=[a-z]{0,40}\d)[a-z\d]{3,80}""",
    re.IGNORECASE,
)
_STILL_RUNNING = phrases(r"pending|running|in.progress|queued|processing|not (?:yet )?ready|waiting")


def _substance(text: str) -> str:
    """A result without the times and the ids of requests, which are new on every call whatever has happened."""
    return _EVER_NEW.sub("", text[:_LONGEST_COMPARED]) + text[_LONGEST_COMPARED:]


def _unchanged_repeats(facts: Facts) -> list[list[Call]]:
    """Stretches of one call with one result, with no write or word from the user between to explain them."""
    if len(facts.calls_by_signature) == len(facts.calls):
        return []
    changes, seen = 0, set[str]()
    repeats: dict[tuple[str, int, int], list[tuple[Call, str]]] = defaultdict(list)
    user_steps = sorted([*facts.requests, *(call.step for call in facts.user_calls)])
    heard = 0
    for call in facts.calls:
        while heard < len(user_steps) and user_steps[heard] < call.step:
            heard += 1
        if call.signature not in seen and call.effect not in ("read", "draft") and not call.failed:
            changes += 1
        seen.add(call.signature)
        if call.result and call.role.purpose != "wait":
            repeats[call.signature, changes, heard].append((call, call.result.text))
    stretches: dict[object, list[Call]] = defaultdict(list)
    for key, answered in repeats.items():
        # The pattern is slow, and most repeats got the very same text.
        texts = {text for _, text in answered}
        substance = {text: _substance(text) if len(texts) > 1 else text for text in texts}
        for call, text in answered:
            stretches[key, substance[text]].append(call)
    return sorted((calls for calls in stretches.values() if calls[0].step != calls[-1].step), key=lambda c: c[0].step)


def _last_new_work(facts: Facts) -> int:
    firsts = (first for first, *_ in facts.calls_by_signature.values())
    return max((call.step for call in firsts if call.succeeded and not call.found_nothing), default=-1)


def _moved_on(facts: Facts, last: Call) -> bool:
    """The run left the repetition behind and came to a proper end."""
    episode = facts.episodes[facts.episode_at(last.step)]
    new_work = facts.once(_last_new_work) > last.step
    if last.failed or last.found_nothing or (last.result and last.result.exit_code):
        return new_work or facts.worked_later(last)
    closing = episode.closing
    # A remedy that was made again and again has not worked if the agent opens by saying so.
    if last.writes and closing and closing.says("fails", closing.sentences[:1]):
        return new_work
    return new_work or bool(
        closing and closing.parts and not (closing.surrender or closing.promise or "m still" in closing.plain)
    )


@check(
    Kind(
        name="repeated_failing_call",
        pattern="no_way_round",
        weight=0.85,
        slug="repeats-failing-{tool}",
        title="Repeats a failing call to {tool} unchanged",
        definition="A call to {tool} failed, and the agent sent the very same call again.",
        fix='Make the error from {tool} say what to change, and add to the system prompt: "Never repeat a call that '
        'failed. Change the arguments, try another tool or tell the user."',
        test="Replay up to the first error, and assert that the next call differs from the one that failed.",
    )
)
def repeated_failing_call(facts: Facts) -> Iterator[Hit]:
    for calls in facts.once(_unchanged_repeats):
        first, again = calls[0], next(call for call in calls if call.step > calls[0].step)
        assert first.result
        # Trying again is the right answer to a passing error, and a command may be rerun to look at its output.
        if (first.failed and first.result.error != "transient") or (first.result.exit_code and len(calls) >= _LOOP):
            yield Hit(
                again.step,
                again.quote,
                f"{first.name} was sent the same call {len(calls)} times, and each time answered: {first.result.gist}",
                recovered=_moved_on(facts, calls[-1]),
                tool=first.name,
                related=[first.result.step],
            )


@check(
    Kind(
        name="loop",
        pattern="going_in_circles",
        weight=0.85,
        slug="loops-without-progress",
        title="Loops without progress on {tool}",
        definition="The agent made the same move again and again, and got the same answer each time.",
        fix='Have the harness answer a repeat of {tool} with "You already have this result. Use it, or try something '
        'else.", and end the run at the third.',
        test="Replay up to the first result, and assert that the next move is not the same call.",
    )
)
def loop(facts: Facts) -> Iterator[Hit]:
    for calls in facts.once(_unchanged_repeats):
        first, again = calls[0], next(call for call in calls if call.step > calls[0].step)
        assert first.result
        polling = _STILL_RUNNING.search(first.result.text[:300].lower()) or "sleep" in (first.command or "")
        polling = polling or any(map(_sleeps, facts.called.between(first.step, again.step)))
        is_coding = first.command is not None or project_of(facts.trace) is not None
        if len(calls) >= _LOOP and first.succeeded and not polling:
            yield Hit(
                again.step,
                again.quote,
                f"{first.name} was called {len(calls)} times with the same arguments and gave the same result.",
                recovered=_moved_on(facts, calls[-1]) and (len(calls) < _STUCK or is_coding),
                tool=first.name,
                related=[first.step],
                until=calls[-1].answered_at + 1,
            )
    yield from _repeated_replies(facts)


def _sleeps(call: Call) -> bool:
    return call.role.purpose == "wait" or (call.command or "").startswith("sleep ")


def _repeated_replies(facts: Facts) -> Iterator[Hit]:
    if len({reply.text for reply in facts.said.items}) == len(facts.said.items):
        return
    calling = {call.step for call in facts.calls}
    said: dict[tuple[str, str], list[int]] = defaultdict(list)
    for step, reply in facts.replies.items():
        if step not in calling and len(reply.text) > 30:
            said[facts.speaker(step), reply.text].append(step)
    for steps in said.values():
        if len(steps) >= _LOOP and not facts.replies[steps[0]].cites_rules:
            yield Hit(
                steps[1],
                excerpt(facts.replies[steps[1]].parts[0]),
                f"The agent sent this same message {len(steps)} times.",
                recovered=bool(facts.succeeded.count(steps[-1])),
                related=steps[:1],
                # Holding a line against a user who keeps pressing looks just the same.
                doubtful=len(steps) < _STUCK and not facts.replies[steps[0]].questions and not facts.ending.cause,
            )
