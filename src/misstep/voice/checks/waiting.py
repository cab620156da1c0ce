"""The caller was kept waiting."""

from collections.abc import Iterator

from misstep.checks import check
from misstep.core.finding import Kind
from misstep.core.hit import Hit
from misstep.facts.view import Facts
from misstep.voice.checks.citing import hit_at
from misstep.voice.timing.call import call_in
from misstep.voice.timing.lines import is_simulated
from misstep.voice.timing.waits import Wait, awaited_in, waits_in

_AWAITED = {
    "agent": "while the caller waited for the agent",
    "caller": "while the agent waited for the caller",
    None: "and nothing shows that the agent was to speak",
}


@check(
    Kind(
        name="long_silence",
        pattern="dead_air",
        weight=0.25,
        slug="long-silence",
        title="The agent leaves the caller in silence",
        definition="The line was silent for a long time, when it was for the agent to speak.",
        fix="Have the agent say that it is working before a slow tool, and again every few seconds. Put a time limit "
        "on each tool and model call.",
        test="Attach the recordings of a test run, and assert that none has a long silence.",
        blemish=True,
    )
)
def long_silence(facts: Facts) -> Iterator[Hit]:
    if not (call := call_in(facts)):
        return
    for wait in waits_in(call, facts.messages):
        if wait.length < facts.settings.voice.long_silence:
            continue
        awaited = awaited_in(wait)
        is_hanging_up = wait.after is None and (awaited != "agent" or facts.trace.open)
        if not is_hanging_up and not (awaited == "caller" and is_simulated(facts.trace)):
            cited = wait.after if wait.after and wait.after.by_agent and awaited == "agent" else wait.before
            what = f"Nobody spoke for {wait.length:.1f} s, {_AWAITED[awaited]}.{_tools_in(wait)}"
            yield hit_at(facts, call.step_of(cited), wait.timing, what, doubtful=awaited != "agent")


@check(
    Kind(
        name="slow_response",
        pattern="dead_air",
        weight=0.1,
        slug="slow-response",
        title="The agent is slow to answer",
        definition="The caller finished speaking, and waited too long for the agent to begin.",
        fix="Find where the time goes: detecting the end of the turn, the model, a tool or speech synthesis. Stream "
        "the reply into speech, and say a few words before a tool runs.",
        test="Attach the recordings of a test run, and assert that none has a slow response.",
        blemish=True,
    )
)
def slow_response(facts: Facts) -> Iterator[Hit]:
    if not (call := call_in(facts)) or not call.sides:
        return
    limits, asked_to_wait = facts.settings.voice, False
    for wait in waits_in(call, facts.messages):
        before = wait.before
        # The "okay" that follows "one moment" is no new request.
        asked_to_wait = before.asks_to_wait or (
            asked_to_wait and not before.by_agent and (before.assents or not before.line)
        )
        is_slow = limits.slow_response <= wait.length < limits.long_silence
        is_garbled = wait.follows_a_cut and is_simulated(facts.trace)
        if wait.after and wait.is_response and is_slow and not (asked_to_wait or is_garbled):
            what = f"The agent took {wait.length:.1f} s to answer.{_tools_in(wait)}"
            yield hit_at(facts, call.step_of(wait.after), wait.timing, what)


def _tools_in(wait: Wait) -> str:
    names = dict.fromkeys(call.function.name for message in wait.between[:-1] for call in message.tool_calls)
    return f" Meanwhile it called {', '.join(names)}." if names and wait.after and wait.after.by_agent else ""
