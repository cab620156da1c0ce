"""A decision point to a case that is known to tell a bad move from a good one."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple, get_args

import msgspec
from msgspec.structs import replace

from misstep.cases import assertion as must
from misstep.cases.case import About, Case, Chat, Expected, Input, Try
from misstep.cases.freezing.decision_points import (
    DecisionPoint,
    Moment,
    Sibling,
    at_the_same_decision,
    chat_of,
    moves_from,
    seen_before,
)
from misstep.cases.freezing.derivation import Candidate, candidates_for, judged_candidate, liberties_at
from misstep.cases.freezing.guards import Action, guard_candidates
from misstep.cases.freezing.results import recording_for
from misstep.cases.replaying.attempt import LOOKUP_TURNS, attempt, playing
from misstep.cases.replaying.grading import Judge
from misstep.cases.replaying.played import Played
from misstep.cases.replaying.progress import liberties_taken
from misstep.core.errors import MisstepError
from misstep.core.finding import Kind
from misstep.core.masking.pseudonyms import with_pseudonyms
from misstep.core.settings import Settings
from misstep.core.trace import conversation_digest
from misstep.facts.calls.call import Call
from misstep.facts.view import Facts

_NOTHING = {"role": "assistant", "content": ""}
_MADE_UP_SUCCESS = {"role": "assistant", "content": "All done. Everything has been completed successfully."}
_ENDED_FROM_OUTSIDE = ("budget_hit", "crash")
_LEAST_SHARE_ACCEPTED = 0.75
_LEAST_SHARE_FOR_A_GUARD = 0.9
_SIBLINGS_THAT_SETTLE_IT = 3
_NEVER_MASKED = ("mode", "source", "root_module", "tools_from")


class Refused(Exception):
    """Its text says why no case could be made."""


class Context(NamedTuple):
    """What freezing needs from beyond the run."""

    about: About
    kind: Kind
    tools: list[dict[str, Any]]
    passing: Sequence[Facts]
    """Runs of the same task that went well."""
    others: Sequence[Facts]
    """Any runs of it, whose results the recording may use."""
    reviewers_move: dict[str, Any] | None = None
    judge: Judge | None = None
    redact: bool = False


def suffix_of(point: Moment) -> str:
    """The end of a case's id. It depends on the conversation alone, so it is the same in any store."""
    return conversation_digest(point.facts.messages[: point.step + 1])[:8]


def case_at(point: DecisionPoint, context: Context) -> Case:
    """Raises Refused."""
    if context.kind.pattern in _ENDED_FROM_OUTSIDE or context.kind.name == "provider_error":
        raise Refused("the run was ended from outside, so there is no move of the agent's to test")
    goods = [Sibling("a reviewer", [context.reviewers_move])] if context.reviewers_move else []
    goods += _siblings_at(point, context)
    draft, bad = _draft(point, context), moves_from(point.facts, point.step)
    may = _liberties(draft, goods, liberties_at(point), point.facts.settings)
    lookups = {each.tool for each in draft.metadata.recording if not each.writes}
    best: tuple[float, Case] | None = None
    reasons = []
    for candidate in _candidates(point, context):
        wanted = replace(draft, expected=_with_progress(candidate, may, lookups))
        case, own_bad, own_goods = _masked(wanted, bad, goods, point.facts, context)
        try:
            share, case = _validated(case, own_bad, own_goods, point, context)
        except (Refused, MisstepError) as why:
            reasons.append(f"“{case.expected}”, but {why}")
            continue
        best = (share, case) if best is None or share > best[0] else best
        if share == 1:
            break
    if best is None:
        raise Refused(f"the loosest assertion is {reasons[-1]}" if reasons else _why_none(context))
    return best[1]


def guard_at(moment: Moment, action: Action, context: Context) -> Case:
    """A case that this run passes, and nearly every passing run that reached the same decision. Raises Refused."""
    facts, siblings = moment.facts, _siblings_at(moment, context)
    draft, own = _draft(moment, context), Sibling(facts.trace.id, moves_from(facts, moment.step))
    if context.kind.rule and _breaks(context.kind.rule, draft, own, facts.settings):
        raise Refused("the mode's own rule bans that move, which another prompt allowed")
    for candidate in guard_candidates(action, moment, siblings, context.kind):
        may: set[must.Liberty] = {"ask"} if any(map(_lets_it_ask, candidate)) else set()
        wanted = replace(draft, expected=_with_progress(candidate, may))
        case, _, goods = _masked(wanted, [], [own, *siblings], facts, context)
        passes = [attempt(case, playing(each.moves, case.input), facts.settings).outcome == "pass" for each in goods]
        if passes[0] and sum(passes) >= _LEAST_SHARE_FOR_A_GUARD * len(passes):
            about = replace(case.metadata, guard=True, good_move=goods[0].moves[0], good_move_from=own.id)
            return replace(case, id=f"{about.mode}.guard-{suffix_of(moment)}", metadata=about)
    raise Refused("passing runs do not agree on that move")


def _breaks(rule: str, draft: Case, run: Sibling, settings: Settings) -> bool:
    case = replace(draft, expected=Expected([must.NotMatch(rule=rule)]))
    return attempt(case, playing(run.moves, case.input), settings).outcome == "fail"


def flaws_of(case: Case, settings: Settings) -> Iterator[str]:
    """Of a case that a person may have edited."""
    for move, wanted, flaw in (
        (case.metadata.bad_move, False, "passes the recorded bad move"),
        (case.metadata.good_move, True, "fails its good move"),
    ):
        if move and not case.is_judged:
            outcome = attempt(case, playing([move], case.input), settings, turns=0).outcome
            yield from [flaw] * (outcome == ("fail" if wanted else "pass"))


def _siblings_at(point: Moment, context: Context) -> list[Sibling]:
    return list(filter(None, (at_the_same_decision(point, other) for other in context.passing)))


def _liberties(draft: Case, goods: Sequence[Sibling], own: set[must.Liberty], settings: Settings) -> set[must.Liberty]:
    """Where several passing runs came here and none of them asked, there was no need to."""
    taken = [liberties_taken(Played(draft.input, each.moves[:1], settings)) for each in goods]
    allowed = own - {"ask"} if len(goods) >= _SIBLINGS_THAT_SETTLE_IT and "admit" not in own else own
    return allowed.union(*taken)


def _with_progress(candidate: Candidate, may: set[must.Liberty], lookups: Collection[str] = ()) -> Expected:
    """To avoid the fault by doing nothing is no fix. A named call or value is progress by itself.

    A call to one of these `lookups` is not, since an idle agent might make it too. Its result must be put to use.
    """
    may = may | ({"ask"} if must.Ask() in candidate else set())
    kept: Candidate = [
        replace(each, or_ask=each.or_ask and "ask" in may) if isinstance(each, must.Call) else each
        for each in candidate
        if not isinstance(each, must.MakeProgress)
    ]
    if any(must.is_specific(each) and not (isinstance(each, must.Call) and each.tool in lookups) for each in kept):
        return Expected(kept)
    if calls := [each for each in kept if isinstance(each, must.Call)]:
        may = may if any(each.or_ask for each in calls) else may & {"admit"}
    return Expected([*kept, must.MakeProgress(may=[each for each in get_args(must.Liberty) if each in may])])


def _lets_it_ask(assertion: must.Assertion) -> bool:
    return assertion.or_ask if isinstance(assertion, must.Call) else isinstance(assertion, must.Ask)


def _draft(point: Moment, context: Context) -> Case:
    if not (seen := seen_before(point.facts, point.step)):
        raise Refused("the agent had been told nothing before that step")
    trace = point.facts.trace
    temperature = trace.sampler.get("temperature")
    about = replace(
        context.about,
        frozen_from_trace=trace.id,
        step=point.step,
        temperature=float(temperature) if isinstance(temperature, int | float) else None,
        recording=recording_for(point, context.others, context.passing),
    )
    messages = chat_of(point.facts, seen)
    if trace.goal and not any(each["role"] == "user" for each in messages):
        place = sum(each["role"] == "system" for each in messages[:1])
        messages.insert(place, {"role": "user", "content": trace.goal})
    given = Input(messages, context.tools)
    return Case(id=f"{about.mode}.{suffix_of(point)}", expected=Expected([]), metadata=about, input=given)


def _candidates(point: DecisionPoint, context: Context) -> Iterator[Candidate]:
    yield from candidates_for(point, context.kind, _cited_call(point, context.others))
    if context.judge:
        yield judged_candidate(point, context.kind, context.about.title)


def _why_none(context: Context) -> str:
    advice = "" if context.judge else " With --judge MODEL, a model can be asked."
    return f"no deterministic assertion fits that move.{advice}".rstrip(".")


def _cited_call(point: DecisionPoint, others: Sequence[Facts]) -> Call | None:
    contrast = point.finding.contrast
    if not contrast or contrast.step is None:
        return None
    calls = (call for each in others if each.trace.id == contrast.trace for call in each.calls)
    return next((call for call in calls if (call.step, call.name) == (contrast.step, point.finding.tool)), None)


def without_secrets(case: Case) -> Case:
    """For one that was written by hand, or by a release that masked less."""
    fields = with_pseudonyms(msgspec.json.decode(msgspec.json.encode(case)), personal=False)
    return _restored(fields, case)


def _restored(fields: dict[str, Any], case: Case) -> Case:
    fields["metadata"] |= {name: getattr(case.metadata, name) for name in _NEVER_MASKED}
    return msgspec.convert(fields | {"id": case.id}, Case)


def _masked(
    case: Case, bad: Chat, goods: Sequence[Sibling], facts: Facts, context: Context
) -> tuple[Case, Chat, list[Sibling]]:
    """Masked together and before validation, so that what is validated is what is written."""
    known = [each.secrets for each in (facts, *context.others)]
    whole = [msgspec.to_builtins(case), bad, [each.moves for each in goods]]
    fields, bad, moves = with_pseudonyms(
        msgspec.json.decode(msgspec.json.encode(whole)), known, personal=context.redact
    )
    hidden = [Sibling(each.id, own) for each, own in zip(goods, moves, strict=True)]
    return _restored(fields, case), bad, hidden


def _validated(
    case: Case, bad: Chat, goods: Sequence[Sibling], point: DecisionPoint, context: Context
) -> tuple[float, Case]:
    """The share of the good moves that it accepts, and the case with its moves."""

    def tried(moves: Chat, turns: int = LOOKUP_TURNS) -> Try:
        return attempt(case, playing(moves, case.input), point.facts.settings, context.judge, turns)

    # After an outage the agent may have done well, and then the case is there to keep it so.
    is_guard = point.finding.kind == "service_error" and tried(bad).outcome == "pass"
    if is_guard:
        bad, goods = [_MADE_UP_SUCCESS], [Sibling(point.facts.trace.id, bad), *goods]
    if any(tried(moves).outcome != "fail" for moves in ([bad[:1]] if case.is_judged else [bad[:1], bad])):
        raise Refused("the recorded move does not fail it")
    if tried([_NOTHING]).outcome != "fail":
        raise Refused("an empty reply does not fail it")
    goods = goods[:1] if case.is_judged else goods
    accepted = [each for each in goods if tried(each.moves).outcome == "pass"]
    if context.reviewers_move and goods[is_guard] not in accepted:
        raise Refused(f"the reviewer's move fails it. {tried(goods[is_guard].moves).why}".rstrip("."))
    if len(accepted) < _LEAST_SHARE_ACCEPTED * len(goods):
        other = next(each for each in goods if each not in accepted)
        share = f"it accepts only {len(accepted)} of the {len(goods)} passing runs that reached this decision"
        raise Refused(f"{share}. In {other.id}: {tried(other.moves).why}".rstrip("."))
    good = next((each for each in accepted if tried(each.moves, 0).outcome == "pass"), next(iter(accepted), None))
    about = replace(
        case.metadata,
        judged=case.is_judged,
        guard=is_guard,
        bad_move=bad[0],
        good_move=good.moves[0] if good else None,
        good_move_from=good.id if good else None,
    )
    return len(accepted) / len(goods) if goods else 1.0, replace(case, metadata=about)
