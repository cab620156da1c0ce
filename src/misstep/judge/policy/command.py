"""Have a reader turn each agent's prompt into rules."""

import os
from collections.abc import Sequence

from msgspec.structs import replace

from misstep.core.errors import StoreError
from misstep.core.scope import Scope
from misstep.core.settings import SettingsSource, settings_from
from misstep.core.trace import digest
from misstep.judge.asking import ModelReading, OnProgress, agent_context, estimate, readers_named
from misstep.judge.corpus import Corpus
from misstep.judge.jobs import JobStore
from misstep.judge.policy.checklist import checklists_in
from misstep.judge.policy.loop import clause_tasks
from misstep.judge.policy.prompts import FEWEST_RUNS
from misstep.judge.policy.records import MOST_REQUESTS
from misstep.judge.policy.starting import new_drafting, read_handbooks
from misstep.judge.queue import WorkQueue
from misstep.judge.results import Drafted, Estimate, Progress, Unreachable
from misstep.judge.work import Job, Work
from misstep.llm import Model, ModelOptions
from misstep.modes import existing_store, resolve_where
from misstep.store import StorePath


def draft_rules(
    *,
    model: str,
    policies: Sequence[str | os.PathLike[str]] = (),
    options: ModelOptions | None = None,
    dry_run: bool = False,
    store: StorePath = None,
    scope: Scope | None = None,
    settings: SettingsSource = None,
    on_progress: OnProgress | None = None,
) -> Drafted:
    """Have each unread clause of each agent's prompt read, and store the rules that hold as proposed.

    `policies` are files of further clauses, which every agent in scope must follow.
    """
    chosen, options, scope = settings_from(settings), options or ModelOptions(), scope or Scope()
    readers, models = readers_named(model, options)
    handbook = read_handbooks([policies] if isinstance(policies, str | os.PathLike) else policies)
    with existing_store(store, scope, chosen) as held:
        drafting = new_drafting(Corpus(held, scope, chosen), next(iter(models), None), handbook, is_fresh=options.fresh)
        if not drafting.agents:
            raise StoreError(
                f"no {FEWEST_RUNS} runs of one agent in this scope share a system prompt or a tool's description. "
                "Log the prompt with each run, or give it with --policy FILE."
            )
        job = Job(
            readers=readers, scope=scope, redact=options.redact, agent_context=agent_context(options), drafting=drafting
        )
        if dry_run:
            queue = WorkQueue(held, job, chosen)
            return Drafted(progress=Progress(), estimates=[estimate_drafting(queue, each, options) for each in models])
        # An age such as 7d gives another time at each call.
        request = digest("draft", readers, replace(scope, since=None, until=None), handbook, job.redact, options.fresh)
        queue = WorkQueue(held, JobStore(held).open(request, job), chosen)
        reading = ModelReading(queue, models, options, on_progress)
        result = drafted_by(queue, reading.run())
    if reading.problem:
        raise Unreachable(reading.problem, result)
    if result.unanswered and len(result.unanswered) >= result.progress.done:
        raise Unreachable(f"the reader gave no usable answer, so nothing was drafted. {result.unanswered[-1]}", result)
    return result


def drafted_by(queue: WorkQueue, progress: Progress) -> Drafted:
    corpus, agents = queue.corpus, queue.job.drafting.agents if queue.job.drafting else []
    resolve_where(corpus.held, corpus.scope, corpus.settings)
    return Drafted(
        checklists=[] if queue.job.is_open else checklists_in(corpus.held, corpus.scope, corpus.settings),
        requests=sum(each.requests for each in agents),
        unanswered=[why for each in agents for why in each.unanswered],
        progress=progress,
    )


def estimate_drafting(queue: WorkQueue, model: Model, options: ModelOptions) -> Estimate:
    """The most that it would take. The later requests are about as long as the first."""
    drafting = queue.job.drafting
    by_agent = [clause_tasks(n, drafting, queue.corpus) for n in range(len(drafting.agents))] if drafting else []
    works = [Work(reader=model.name, task=tasks[0]) for tasks in by_agent if tasks]
    return estimate(queue, model, works, replace(options, fresh=True), scale=MOST_REQUESTS)
