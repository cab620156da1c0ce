"""All that a reader is given about one run."""

from collections.abc import Iterator, Sequence
from operator import itemgetter

from msgspec.structs import replace

from misstep.core import jsontext
from misstep.core.finding import LIKELY_ROOT, Assessment, Finding
from misstep.core.quotes import excerpt
from misstep.facts.calls.call import Call
from misstep.facts.calls.writes import entry_of
from misstep.facts.view import Facts
from misstep.formats import as_text
from misstep.judge.fence import Passage, data, words
from misstep.modes import without_opinions
from misstep.voice import is_voice_call

_MOST_FINDINGS = 30
_SHORTEST_RECURRING = 400
_SHORTEST_REPEAT = 600
_SHORTEST_LOOP = 8
_PERIODS = range(1, 7)
_GRADED = {"pass": "The grader passed it.", "fail": "The grader failed it.", None: "Nobody has graded it."}
_VOICE = "This is the transcript of a voice call, and speech recognition may have got words wrong. "
_HEARD = "Pauses, overlaps and cut-off speech were measured in its recording, and any that were found follow the run."
_UNHEARD = "It has no recording, so do not fault pauses, overlaps or how anything sounded."
_AUTHORS = {
    "system": "system prompt, the agent's policy",
    "injected": "context added by the harness",
    "summary": "summary of earlier steps",
}


def dossier(facts: Facts, assessment: Assessment, *, withheld: Sequence[str] = ()) -> list[Passage]:
    """The aids follow the run, so that a reader meets the evidence before anyone's opinion of it.

    `withheld` names kinds of finding to leave out. Other judges' always are.
    """
    own = without_opinions(assessment)
    own.findings = [each for each in own.findings if each.kind not in (LIKELY_ROOT, *withheld)]
    return [
        *_about(facts),
        *_expectations(facts),
        *_tools(facts),
        words("\n## The run"),
        *(replace(passage, recurring=passage.recurring or assessment.digest) for passage in _steps(facts)),
        words("\n(The run ends here.)"),
        *_ledger(facts),
        *_findings(own),
        *_departure(own),
    ]


def reminder(facts: Facts) -> list[list[Passage]]:
    """What a later window repeats where there is room, the most needed first."""
    opening = next(iter(facts.requests.values()), None)
    request = [words(f"\n## The first request, from step {opening.step}"), data(opening.text)] if opening else []
    policy = [words("\n## The policy"), data(facts.system_prompt, recurs=True)] if facts.system_prompt else []
    return [[*_about(facts), *_expectations(facts)], request, policy]


def _steps(facts: Facts) -> Iterator[Passage]:
    """What a run repeats to the letter is pointed to, so nothing is lost."""
    first_seen: dict[str, int] = {}
    said = [(author, m.name, m.reasoning, m.texts()) for author, m in zip(facts.authors, facts.messages, strict=True)]
    step = 0
    while step < len(said):
        period, length = max(
            ((p, _looping(said, step, p)) for p in _PERIODS if p <= step), key=itemgetter(1), default=(1, 0)
        )
        if length >= _SHORTEST_LOOP:
            last = step + length - 1
            yield words(
                f"\n### Steps {step} to {last}: steps {step - period} to {step - 1} over and over, word for word"
            )
            step += length
            continue
        for passage in step_passages(facts, step):
            if len(passage.text) < _SHORTEST_REPEAT or (first := first_seen.setdefault(passage.text, step)) == step:
                yield passage
            else:
                yield from (data(excerpt(passage.text)), words(f"(It goes on exactly as in step {first}.)"))
        step += 1


def _looping(said: Sequence[object], start: int, period: int) -> int:
    """How many steps from `start` on are the same as the one a period earlier."""
    return next((step for step in range(start, len(said)) if said[step] != said[step - period]), len(said)) - start


def step_passages(facts: Facts, step: int) -> Iterator[Passage]:
    message, author = facts.messages[step], facts.authors[step]
    answered = facts.call_answered_at.get(step)
    role = f"result of a call at step {answered.step}" if answered else _AUTHORS.get(author, author)
    yield words(f"\n### Step {step}: {role}{', an error' * message.is_error}")
    if source := answered.name if answered else message.subagent or message.name:
        yield data(f"(from) {source}")
    if message.reasoning:
        yield data(f"(its reasoning) {message.reasoning}")
    if text := (message.content or "").strip():
        yield data(text, recurs=author == "system" and len(text) > _SHORTEST_RECURRING)
    for call in message.tool_calls:
        yield data(f"(calls) {call.function.name} {call.function.arguments}")
    if not text and not message.tool_calls:
        yield words("(blank)")


def _about(facts: Facts) -> Iterator[Passage]:
    trace = facts.trace
    going = " The session may still be going on, so do not fault how it ends." * trace.open
    yield words(
        f"## About the run\nIts steps are numbered 0 to {len(facts.messages) - 1}. {_GRADED[trace.outcome]}{going}"
    )
    known = {"stopped by": trace.stop_reason, "error": trace.error, "marked invalid": trace.invalid}
    known["left out of the log"] = "; ".join(trace.gaps)
    yield from (data(f"{label}: {value}") for label, value in known.items() if value)
    if is_voice_call(trace):
        yield words(_VOICE + (_HEARD if trace.recording else _UNHEARD))


def _expectations(facts: Facts) -> Iterator[Passage]:
    goal, expected = facts.trace.goal, as_text(facts.trace.expected)
    if goal:
        yield from (words("\n## The task"), data(goal))
    if expected is not None:
        yield from (words("\n## The expected outcome, which the agent did not see"), data(expected))


def _tools(facts: Facts) -> Iterator[Passage]:
    if facts.schemas:
        described = (
            f"{tool}: {schema.get('description') or ''} {jsontext.dumps(schema.get('parameters') or {})}"
            for tool, schema in facts.schemas.items()
        )
        yield from (words("\n## The tools that it was offered"), data("\n".join(described), recurs=True))


def _ledger(facts: Facts) -> Iterator[Passage]:
    if not facts.calls:
        return
    yield words("\n## Ledger of writes\nMatched by wording, so check a line against its steps before you rely on it.")
    yield from (data(_entry(facts, call)) for call in facts.writes)
    if not facts.writes:
        yield words("No call was recognised as a write to anything outside a workspace.")
    if unknown := dict.fromkeys(call.name for call in facts.calls if call.effect is None and call.command is None):
        yield data(f"These tools may write too: {', '.join(unknown)}")


def _entry(facts: Facts, call: Call) -> str:
    step, tool, requested, quoted, confirmed, executed = entry_of(facts, call)
    return f"step {step}, {tool}: requested {requested}; quoted {quoted}; confirmed {confirmed}; executed {executed}"


def _findings(assessment: Assessment) -> Iterator[Passage]:
    departure = assessment.departure
    found = [each for each in assessment.findings if each is not departure]
    if not found:
        return
    yield words(
        "\n## Findings so far\nThese are automatic. They miss most failures, and often mark only a consequence."
    )
    shown = sorted(sorted(found, key=lambda each: not each.stands)[:_MOST_FINDINGS], key=lambda each: each.step)
    yield from (data(f"step {each.step}, {_standing(each)}: {each.explanation}") for each in shown)
    if hidden := len(found) - len(shown):
        yield words(f"{hidden} more findings are left out.")


def _standing(finding: Finding) -> str:
    return "recovered" if finding.recovered else finding.standing.replace("_", " ")


def _departure(assessment: Assessment) -> Iterator[Passage]:
    if (found := assessment.departure) and found.contrast:
        yield words(
            f"\n## First departure from another run of the task\nAt step {found.step}. That run may be wrong too."
        )
        yield data(f"{found.explanation}\nthere: {found.contrast.expected}\nhere: {found.contrast.actual}")
