"""The ways in which a run can depart from its siblings, or from what was expected."""

from misstep.core.finding import Kind

_RERUN = "Run these tasks again several times, and assert that "

WRONG_WRITE = Kind(
    name="wrong_write",
    pattern="departure",
    weight=0.7,
    slug="wrong-values-in-{tool}",
    title="Calls {tool} with the wrong {detail}",
    definition="The call to {tool} went through, with other values than passing runs gave it or the source expected.",
    fix="Say where the {detail} for {tool} comes from, and have the agent check it before the call.",
    test=_RERUN + "{tool} is given the {detail} that the passing runs gave it.",
)
WRONG_TEXT = Kind(
    name="wrong_text",
    pattern="departure",
    weight=0.3,
    slug="written-text-lacks-the-right-value",
    title="The {detail} that it gives {tool} lacks a value",
    definition="Text that the agent wrote into {tool} leaves out a figure or a name that passing runs put there.",
    fix="Have the agent copy the figures and names in {detail} from the results, and not from memory.",
    test=_RERUN + "the {detail} given to {tool} holds the value.",
)
NEEDLESS_WRITE = Kind(
    name="needless_write",
    pattern="departure",
    weight=0.7,
    slug="should-not-call-{tool}",
    title="Calls {tool} where it should not",
    definition="The agent changed something with {tool} that passing runs left alone, or that was not expected.",
    fix="State when {tool} must not be used, and have the tool itself refuse in those cases.",
    test=_RERUN + "{tool} is called no more often than in the passing runs.",
)
MISSING_WRITE = Kind(
    name="missing_write",
    pattern="early_stop",
    weight=0.5,
    slug="left-out-{tool}",
    title="Ends without the call to {tool} that the task needs",
    definition="Passing runs called {tool}, or the source expected it. These runs ended without that call.",
    fix="Say when {tool} is due, and have the agent go over each part of the request before it ends.",
    test=_RERUN + "{tool} is called and succeeds.",
)
MISSING_USER_STEP = Kind(
    name="missing_user_step",
    pattern="early_stop",
    weight=0.4,
    slug="user-not-guided-through-every-step",
    title="Ends before the user has done {tool}",
    definition="In passing runs the agent got the user to take a step. In these the user never took it.",
    fix="Give the agent the full list of steps to go through with the user, with when {tool} is due.",
    test=_RERUN + "the user is asked to do {tool}.",
)
NEEDLESS_HANDOFF = Kind(
    name="needless_handoff",
    pattern="stalling",
    weight=0.6,
    slug="hands-off-work-it-could-do",
    title="Hands off work that it could have done",
    definition="The agent passed the user on, where passing runs of the task did the work themselves.",
    fix="List what must be tried before a handoff, such as {detail}.",
    test=_RERUN + "there is no handoff before {detail} has been tried.",
)
MISSING_LOOKUP = Kind(
    name="missing_lookup",
    pattern="wrong_tool",
    weight=0.3,
    impact="silent",
    slug="skips-{tool}",
    title="Goes on without an answer from {tool}",
    definition="Nearly every passing run of the task got an answer from {tool}. These runs did not.",
    fix="Say which questions need {tool}.",
    test=_RERUN + "{tool} is called before the agent acts or answers.",
)
DIFFERENT_ANSWER = Kind(
    name="different_answer",
    pattern="departure",
    weight=0.3,
    slug="answer-lacks-the-right-value",
    title="The answer lacks the value that was wanted",
    definition="The answer leaves out a value that passing runs give, or that the source expected.",
    fix="Have the agent state each value that was asked for, and work figures out with a tool.",
    test=_RERUN + "the answer holds the expected value.",
)

DEPARTURES = {kind.name: kind for kind in list(globals().values()) if isinstance(kind, Kind)}
