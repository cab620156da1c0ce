"""The ways in which a run can depart from its siblings, or from what was expected."""

from misstep.core.finding import Kind

_RERUN = "Run these tasks again several times, and assert that "

WRONG_WRITE = Kind(
    name="wrong_write",
    pattern="departure",
    weight=0.7,
    slug="wrong-values-in-{tool}",
    title="Calls {tool} with the wrong {detail} for the request",
    definition="The call to {tool} went through, with other values than good runs of the task gave it.",
    fix="Say where the {detail} for {tool} comes from, and have the agent check it before the call.",
    test=_RERUN + "{tool} is given the {detail} that the passing runs gave it.",
    symptom=True,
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
    title="Calls {tool} {detail}",
    definition="The agent changed something with {tool} that passing runs left alone, or that was not expected.",
    fix='Add to the description of {tool}: "Do not call this {detail}", and have it refuse where it can tell.',
    test=_RERUN + "{tool} is called no more often than in the passing runs.",
    symptom=True,
)
MISSING_WRITE = Kind(
    name="missing_write",
    pattern="early_stop",
    weight=0.5,
    slug="left-out-{tool}",
    title="Ends without the call to {tool} that the task needs",
    definition="Good runs of the task called {tool}, or the source expected it. These runs ended without that call.",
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
    title="Gives another figure, date or id than other runs of the same task do",
    definition="The answer leaves out a value that other runs of the task agree on, or that the source expected.",
    fix="Have the agent state each value that was asked for, and work figures out with a tool.",
    test=_RERUN + "the answer holds the expected value.",
)
MINORITY_ANSWER = Kind(
    name="minority_answer",
    pattern="departure",
    weight=0.6,
    slug="answer-unlike-its-other-runs",
    title="On a question that it mostly answers one way, gives another answer",
    definition="Other runs of the same question agree on an answer. These runs gave a different one.",
    fix='Add to the system prompt: "Before you answer, quote the result that says so." Where an answer matters, have '
    "the harness run the question three times, and look again where they differ.",
    test=_RERUN + "they all give the same answer.",
    symptom=True,
)
ANSWER_MISSED = Kind(
    name="answer_missed",
    pattern="stalling",
    weight=0.7,
    slug="gives-up-on-what-other-runs-find",
    title="On a question that its other runs answer, says that it cannot instead of searching as they do",
    definition="Other runs of the same task agree on an answer, so it was there to be found. These runs gave none.",
    fix='Add to the system prompt: "Before you say that you cannot find something, search for each name in the '
    'request by itself, and try the other tools."',
    test="Replay the steps before the reply, and assert that the next move is a tool call.",
)

DEPARTURES = {kind.name: kind for kind in list(globals().values()) if isinstance(kind, Kind)}
