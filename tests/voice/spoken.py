"""Calls written as who says what when, with the recording that `attach` would have measured."""

from typing import NamedTuple

from tests.builder import run, say, use, user


class Turn(NamedTuple):
    by_agent: bool
    text: str
    start: float
    end: float
    cut: bool = False
    logged: bool = True
    heard: bool = True
    metadata: dict | None = None


def agent(text, start, end, **more):
    return Turn(True, text, start, end, **more)


def caller(text, start, end, **more):
    return Turn(False, text, start, end, **more)


HELLO = agent("Hello, this is the front desk. What brings you here?", 0.5, 4)
ASK = caller("I was wondering about the opening hours on Saturday morning.", 4.5, 8.5)
HOURS = "On Saturdays the doors open at nine and they close again at noon. Does that suit you?"
BYE = "That suits me well, goodbye."
LOOKUP = use("get_hours", {"opens": "nine", "closes": "noon"}, day="Saturday")


def answered(at, lasting=5.5, then=0.5, **more):
    """The agent's answer, and the end of the call."""
    end = at + lasting + then
    farewell = agent("Enjoy the rest of your week. Goodbye.", end + 2.5, end + 5)
    return [agent(more.pop("text", HOURS), at, at + lasting, **more), caller(BYE, end, end + 2), farewell]


def spoken(*steps, offsets=lambda start: start, mixed=False, duration=None, **fields):
    """`offsets` gives what the transcript says of each start, or None."""
    flat = [each for step in steps for each in (step if isinstance(step, list) else [step])]
    turns = sorted((each for each in flat if isinstance(each, Turn) and each.heard), key=lambda each: each.start)
    sides = [turns] if mixed else [[each for each in turns if each.by_agent == side] for side in (True, False)]
    recording = {
        "duration": duration or max(each.end for each in turns) + 1,
        "sample_rate": 8000,
        "digest": "0",
        "channels": [{"speech": [{"start": t.start, "end": t.end, "cut": t.cut} for t in side]} for side in sides],
        "agent_channel": None if mixed else 0,
    }

    def message(turn):
        start = offsets and offsets(turn.start)
        return (say if turn.by_agent else user)(turn.text, metadata=(turn.metadata or {}) | {"start": start})

    logged = (each for each in flat if not isinstance(each, Turn) or each.logged)
    return run(*(message(each) if isinstance(each, Turn) else each for each in logged), recording=recording, **fields)


SIMULATED = {"metadata": {"simulated": True}}
OBJECTION = caller("Sorry, I meant Sunday and not Saturday.", 10, 12.5)
SMOOTH = spoken(HELLO, ASK, answered(9))


def interrupted(stops_at):
    return spoken(HELLO, ASK, agent(HOURS, 9, stops_at), OBJECTION, answered(max(stops_at, 12.5) + 1, text=HOURS[3:]))


# Each is a check, a step, a call that fails it there, and a clean twin.
_PAIRS = [
    ("long_silence", 2, spoken(HELLO, ASK, answered(15)), SMOOTH),
    ("slow_response", 2, spoken(HELLO, ASK, answered(11.5)), spoken(HELLO, ASK, answered(10.3))),
    ("talked_over_caller", 2, spoken(HELLO, ASK, answered(7)), spoken(HELLO, ASK, answered(8.2))),
    ("ignored_interruption", 2, interrupted(14.5), interrupted(10.6)),
    ("cut_off_speech", 2, spoken(HELLO, ASK, answered(9, lasting=2)), SMOOTH),
    (
        "simulator_stalled",
        3,
        spoken(HELLO, ASK, answered(9, then=7), **SIMULATED),
        spoken(HELLO, ASK, answered(9, then=3), **SIMULATED),
    ),
    (
        "simulator_unheard",
        1,
        spoken(HELLO, ASK._replace(heard=False), answered(8.8), **SIMULATED),
        spoken(HELLO, ASK, answered(8.8), **SIMULATED),
    ),
]
# Their words are the same, so only an id tells them apart.
VOICE_TWINS = [(kind, step, bad | {"id": kind}, good | {"id": f"no-{kind}"}) for kind, step, bad, good in _PAIRS]
