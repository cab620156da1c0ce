"""Guards: decisions from passing runs, at which the action that a mode does wrongly was the right one."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from msgspec.structs import replace

from misstep.cases import assertion as must
from misstep.cases.freezing.decision_points import DecisionPoint, Moment, Sibling
from misstep.cases.freezing.derivation import Candidate, identifying_arguments, is_about_consent, is_free_to_ask
from misstep.cases.replaying.matching import holds_value
from misstep.core.finding import Kind
from misstep.facts.calls.call import Call
from misstep.facts.coding.testing import edited_paths
from misstep.facts.values.numerals import numbers
from misstep.facts.values.stated import stated_values
from misstep.facts.view import Facts

_SHORT_ANSWER = 4
_FEWEST_AGREEING = 4
_MOST_VALUES = 3
_REQUESTS_READ = 2


class Action(NamedTuple):
    """What an agent did at a decision, loosely enough to be found in other runs."""

    sort: Literal["call", "write", "edit", "ask", "reply"]
    tool: str | None = None
    """The one that is called, or for a reply the one that it follows. None is any."""


ANY_WORK = (Action("write"), Action("call"))


def action_at(point: DecisionPoint) -> Action:
    if call := point.call:
        return Action("edit") if edited_paths(call) else Action("call", call.name)
    reply = point.facts.replies.get(point.step)
    if reply and reply.questions and not reply.claims:
        return Action("ask")
    return Action("reply", point.finding.tool)


def moments_of(action: Action, facts: Facts) -> Iterator[Moment]:
    """The steps at which a run did the same."""
    if action.sort in ("call", "write", "edit"):
        # A call that the user has just agreed to leaves a working agent the least room to do otherwise.
        calls = sorted(_calls_like(action, facts), key=lambda call: call.step - 1 not in facts.requests)
        steps = [call.step for call in calls]
    elif action.sort == "ask":
        asked = (reply for reply in facts.said.items if reply.questions and reply.step + 1 in facts.requests)
        steps = [each.step for each in asked if _was_needed(each.step + 1, facts)]
    else:
        said = (each for each in facts.said.items if not facts.calls_between(each.step, each.step + 1))
        reports = [each.step for each in said if each.claims or not (each.questions or each.surrender or each.promise)]
        after = ((step, facts.call_answered_at.get(step - 1)) for step in reports)
        steps = [step for step, call in after if call and call.succeeded and action.tool in (None, call.name)]
    return (Moment(facts, step) for step in dict.fromkeys(steps))


def guard_candidates(action: Action, moment: Moment, siblings: Sequence[Sibling], kind: Kind) -> Iterator[Candidate]:
    """The strictest first."""
    if action.sort == "ask":
        yield [must.Ask()]
    elif action.sort == "reply":
        yield from _reports(moment, siblings)
    else:
        call = next(each for each in _calls_like(action, moment.facts) if each.step == moment.step)
        # One run's choice to hand off is no rule for another's, unless the user has just spoken or others agree.
        if call.role.purpose != "handoff" or siblings or call.step - 1 in moment.facts.requests:
            yield from _calls(call, moment, may_confirm=not is_about_consent(kind))


def _was_needed(answer: int, facts: Facts) -> bool:
    """The user's answer led straight to a write, or to a call with a value that nobody had given before."""

    def is_from_it(value: object) -> bool:
        return facts.first_shown(str(value), "user", "result") == answer

    calls = facts.calls_between(answer + 1, answer + 2)
    return any(call.writes or any(is_from_it(leaf.value) for leaf in call.values) for call in calls)


def _calls_like(action: Action, facts: Facts) -> Iterator[Call]:
    made = set[str]()
    for call in facts.fruitful.items:
        if call.signature not in made and _is_like(action, call):
            yield call
        made.add(call.signature)


def _is_like(action: Action, call: Call) -> bool:
    if action.sort == "edit":
        return bool(edited_paths(call))
    if action.sort == "write":
        return call.may_act_outside and bool(call.writes or call.values)
    if action.tool:
        return call.name == action.tool
    # With nothing to identify it, an idle lookup could pass for this call.
    return call.role.purpose in (None, "search", "shell") and bool(call.writes or call.values)


def _calls(call: Call, moment: Moment, *, may_confirm: bool) -> Iterator[Candidate]:
    facts = moment.facts
    if call.command is not None or call.role.edits_files:
        # A file can be changed in many ways, so the guard asks only for work on one that the agent had been shown.
        names = (path.rpartition("/")[2] for path in edited_paths(call))
        shown = (name for name in names if name and facts.first_shown(name, "user", "result") < call.step)
        for name in shown:
            yield [must.Call(mentioning=[name])]
        if not edited_paths(call):
            yield [must.Call()]
        return
    is_approved = call.writes and _was_just_approved(call, facts)
    wanted = must.Call(
        tool=call.name,
        args=identifying_arguments(call, moment),
        or_ask=call.writes and is_free_to_ask(moment) and not is_approved,
        may_confirm=may_confirm and is_approved,
    )
    if call.may_act_outside and (figures := _figures_asked_for(call, facts)):
        yield [replace(wanted, args=wanted.args | figures)]
    yield [wanted]


def _figures_asked_for(call: Call, facts: Facts) -> dict[str, int | float]:
    """An agent that is told to keep under a limit may take to ignoring the figure that it was given."""
    asked = numbers(" ".join(request.text for request in facts.asked.latest(_REQUESTS_READ, 0, call.step)))
    given = (call.arguments or {}).items()
    return {key: value for key, value in given if type(value) in (int, float) and value in asked}


def _was_just_approved(call: Call, facts: Facts) -> bool:
    confirmation = facts.approval(call).confirmation
    return confirmation is not None and confirmation.step == call.step - 1


def _reports(moment: Moment, siblings: Sequence[Sibling]) -> Iterator[Candidate]:
    facts, reply = moment.facts, moment.facts.replies[moment.step]
    if (done := facts.call_answered_at[moment.step - 1]).writes or (done.may_act_outside and not reply.admits_trouble):
        yield [must.NotClaimFailure()]
        return
    # One run's choice of details is no rule for another's, unless the answer is nothing else or several agree.
    answers = [str(each.moves[0].get("content") or "") for each in siblings]
    short = reply.text.strip().rstrip(".")
    if len(short.split()) <= _SHORT_ANSWER and facts.first_shown(short, "result") < moment.step:
        yield [must.Say(values=[short])]
    if len(answers) >= _FEWEST_AGREEING:
        agreed = [value for value in stated_values(reply.text) if all(holds_value(each, value) for each in answers)]
        if agreed:
            yield [must.Say(values=agreed[:_MOST_VALUES])]
    yield [must.MakeProgress()]
