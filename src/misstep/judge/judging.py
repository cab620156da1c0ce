"""Have runs judged."""

from collections.abc import Sequence
from itertools import islice

from misstep.core.errors import MisstepError, StoreError, suggestion
from misstep.core.finding import Assessment
from misstep.core.scope import Scope
from misstep.core.settings import SettingsSource, settings_from
from misstep.core.trace import digest
from misstep.judge.asking import ModelReading, OnProgress, agent_context, estimate, readers_named
from misstep.judge.jobs import JobStore
from misstep.judge.queue import WorkQueue
from misstep.judge.results import Progress, Unreachable, Verdicts
from misstep.judge.work import Job, JudgeRequest, Judging, Work
from misstep.llm import ModelOptions
from misstep.modes import Store, existing_store
from misstep.store import StorePath

_RUNS_BY_DEFAULT = 20
_ONE_PASS_IN = 4
_UNANSWERED = {
    "budget": "The budget was reached first.",
    None: "It waits for the coding agent.",
}


def judge_traces(
    *ids: str,
    model: str | Sequence[str],
    agree: int | None = None,
    question: str | None = None,
    classify: str | None = None,
    limit: int | None = None,
    options: ModelOptions | None = None,
    dry_run: bool = False,
    store: StorePath = None,
    scope: Scope | None = None,
    settings: SettingsSource = None,
    on_progress: OnProgress | None = None,
) -> Verdicts:
    """Have stored traces read: those named, or else the `limit` most suspect in scope.

    Several models make a panel, of which `agree` must give the same verdict. `question` asks that in place of a
    diagnosis, and `classify` asks a mode's own question.
    """
    chosen, options, scope = settings_from(settings), options or ModelOptions(), scope or Scope()
    readers, models = readers_named(model, options)
    if not 1 <= (agree := len(readers) // 2 + 1 if agree is None else agree) <= len(readers):
        raise MisstepError(f"--agree is {agree}, and must be from 1 to the number of judges, {len(readers)}.")
    if limit is not None and limit < 1:
        raise MisstepError(f"the limit is {limit}, and must be at least 1.")
    with existing_store(store, scope, chosen) as held:
        request = JudgeRequest(
            traces=_chosen(held, ids, scope, limit),
            agree=agree,
            question=_question(held, question, classify),
            mode=classify,
        )
        job = Job(
            readers=readers, scope=Scope(), redact=options.redact, agent_context=agent_context(options), request=request
        )
        works = [Work(reader=reader, task=Judging(trace)) for trace in request.traces for reader in readers]
        if dry_run:
            queue = WorkQueue(held, job, chosen)
            estimates = [estimate(queue, m, [w for w in works if w.reader == m.name], options) for m in models]
            return Verdicts(progress=Progress(), estimates=estimates)
        queue = WorkQueue(held, JobStore(held).open(digest(readers, request, options.redact), job, works), chosen)
        reading = ModelReading(queue, models, options, on_progress)
        progress = reading.run()
        result = Verdicts(
            judgements=queue.judgements(reading.problem or _UNANSWERED[progress.stopped]), progress=progress
        )
    if reading.problem:
        raise Unreachable(reading.problem, result)
    return result


def _chosen(held: Store, ids: Sequence[str], scope: Scope, limit: int | None) -> tuple[str, ...]:
    if ids:
        named = dict.fromkeys(held.find(name)[1].id for name in ids)
        within = {run.id for run in held.assessments(scope)} if scope != Scope() else named
        chosen = [name for name in named if name in within][:limit]
    else:
        chosen = _most_suspect(held.assessments(scope), _RUNS_BY_DEFAULT if limit is None else limit)
    if not chosen:
        raise StoreError(f"there is no run to judge in this scope ({scope or 'the whole store'}).")
    return tuple(chosen)


def _most_suspect(runs: Sequence[Assessment], limit: int) -> list[str]:
    """Failed runs come first, but a share is kept for the riskiest passes, since a silent failure looks like one."""
    ranked = sorted((run for run in runs if run.steps), key=lambda run: (run.outcome != "fail", -run.risk, run.id))
    passes = [run.id for run in islice((run for run in ranked if run.outcome == "pass"), limit // _ONE_PASS_IN)]
    others = [run.id for run in ranked if run.id not in passes]
    return others[: limit - len(passes)] + passes


def _question(held: Store, question: str | None, mode: str | None) -> str | None:
    if mode is None:
        if question is not None and not question.strip():
            raise MisstepError("the question is empty.")
        return question
    if question is not None:
        raise MisstepError("give --question or --classify, and not both.")
    questions = {kind.name: kind.question for kind in held.rules.kinds() if kind.question}
    if mode not in questions:
        hint = suggestion(mode, questions, "Only the modes that `misstep discover` found have one.")
        raise StoreError(f"no mode called {mode} has a question. {hint}")
    return questions[mode]
