"""Send a sample to Coval for review, and cases and suspected modes to Braintrust."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import Any

import msgspec
from msgspec import Struct

from misstep.cases import File, braintrust_row, load_cases, without_secrets
from misstep.core.errors import InputError, MisstepError, StoreError
from misstep.core.masking.gate import masked
from misstep.core.scope import Scope
from misstep.core.settings import Settings, SettingsSource, settings_from
from misstep.modes import Store, existing_store, headings_in
from misstep.platforms.braintrust.api import BRAINTRUST, Braintrust
from misstep.platforms.braintrust.pushing import note_on, origin_in, own_dataset, suspicion
from misstep.platforms.client import Json, Notify
from misstep.platforms.coval import projects
from misstep.platforms.coval.api import COVAL, Coval, workspace_from
from misstep.platforms.service import ServiceError
from misstep.review import Draw, PullStore, SampleStore
from misstep.store import StorePath, store_path


class ReviewProject(Struct, kw_only=True):
    sample: int
    url: str
    workspace: str | None
    request: dict[str, Any]
    sent: bool = False
    id: str | None = None
    """Set without `sent` where Coval already had the project."""
    differences: list[str] = []
    """Between the request and the project as it was read back."""


class Written(Struct, kw_only=True):
    """The rows for one dataset, one project's logs or one experiment."""

    object_type: str
    object_id: str | None = None
    """None for a dataset that was not looked up, since nothing was sent."""
    name: str | None = None
    rows: list[dict[str, Any]]
    sent: bool = False


def push_coval(
    *,
    reviewers: Sequence[str],
    metrics: Sequence[str],
    sample: int | None = None,
    name: str | None = None,
    workspace: str | None = None,
    collaborative: bool = False,
    notify: bool = False,
    send: bool = False,
    base_url: str | None = None,
    store: StorePath = None,
    on_notice: Notify | None = None,
    on_request: Callable[[ReviewProject], None] | None = None,
) -> ReviewProject:
    """Prepare a review project for a sample, by default the latest. Without `send`, nothing leaves the machine.

    `on_request` is shown it before it is sent.
    """
    url, tell = COVAL.url(base_url), on_notice or (lambda _: None)
    with existing_store(store) as held:
        draw = _draw(held, sample)
        conversations, workspace = _conversations(held, draw), _workspace(held, draw, workspace)
    request = projects.project_request(
        f"misstep sample {draw.number}, {draw.drawn_at[:19]}Z" if name is None else name,
        conversations,
        reviewers=[reviewers] if isinstance(reviewers, str) else reviewers,
        metrics=[metrics] if isinstance(metrics, str) else metrics,
        collaborative=collaborative,
        notify=notify,
    )
    project = ReviewProject(sample=draw.number, url=f"{url}/review-projects", workspace=workspace, request=request)
    if on_request:
        on_request(project)
    if not send:
        return project
    with closing(Coval(url, workspace, tell)) as coval:
        earlier = projects.existing(coval, request["display_name"], tell)
        project.id, project.sent = earlier or projects.create(coval, request), not earlier
        try:
            project.differences = projects.differences(request, coval.review_project(project.id))
        except ServiceError as error:
            raise ServiceError(f"the project is there, as {project.id}, but could not be read back: {error}") from None
    if earlier and project.differences:
        raise ServiceError(
            f"Coval already has a project of this name, {earlier}, in which {'; '.join(project.differences)}. "
            "It was left as it is. For another, give --name."
        )
    return project


def push_braintrust(
    cases: File | None = None,
    *,
    project: str | None = None,
    dataset: str = "misstep-regressions",
    write_modes: bool = False,
    send: bool = True,
    redact: bool = False,
    base_url: str | None = None,
    store: StorePath = None,
    scope: Scope | None = None,
    settings: SettingsSource = None,
    on_notice: Notify | None = None,
) -> list[Written]:
    """Write a folder of cases to a dataset in `project`, and with `write_modes` each run's suspected mode to its span.

    `scope` narrows those runs. Doing it twice changes nothing.
    """
    if cases is None and not write_modes:
        raise MisstepError("name a folder of cases, or give --write-modes, or both.")
    if cases is not None and not (project and dataset.strip()):
        raise MisstepError("the cases need a --project, and their dataset a name.")
    if str(scope or "") and not write_modes:
        raise MisstepError("a scope narrows only --write-modes. To send fewer cases, name one of their files.")
    url = BRAINTRUST.url(base_url)
    batches = [] if cases is None else [Written(object_type="dataset", name=dataset, rows=_rows(cases, store, redact))]
    if write_modes:
        batches += _notes(store, scope or Scope(), settings_from(settings), redact)
    if not send:
        return batches
    with closing(Braintrust(url, on_notice)) as braintrust:
        for batch in batches:
            if batch.object_id is None:
                batch.object_id = own_dataset(braintrust, braintrust.find("project", project or ""), dataset)
            try:
                braintrust.insert(batch.object_type, batch.object_id, batch.rows)
            except ServiceError as error:
                raise ServiceError(f"{error}\nSome rows may be written. It is safe to run this again.") from None
            batch.sent = True
    return batches


def _draw(held: Store, number: int | None) -> Draw:
    if not (draws := SampleStore(held).all()):
        raise StoreError("no sample has been drawn. Run `misstep sample` first.")
    if found := next((draw for draw in reversed(draws) if number in (None, draw.number)), None):
        return found
    raise StoreError(f"there is no sample {number}. The latest is {draws[-1].number}.")


def _conversations(held: Store, draw: Draw) -> list[str]:
    """In the sample's shuffled order, which tells nothing of why each was picked."""
    found = []
    for pick in draw.picks:
        trace = None if (key := held.key_of(pick.trace)) is None else held.trace(key)
        if not (trace and trace.source and trace.source.format == "coval" and not trace.source.derived_id):
            raise StoreError(
                f"{pick.trace}, in sample {draw.number}, is not a stored conversation of Coval's. "
                "Draw a sample of those alone, such as with --tag."
            )
        found.append(trace.source_id or trace.id)
    return found


def _workspace(held: Store, draw: Draw, given: str | None) -> str | None:
    pulled = {each.workspace for each in PullStore(held).behind([pick.trace for pick in draw.picks])}
    named = sorted(filter(None, pulled))
    # The default workspace has an id too, so a pull that named none may be of any.
    if len(named) > 1 or (named and given not in (None, *named)):
        raise MisstepError(
            f"sample {draw.number} was pulled from the workspace {' and '.join(named)}. "
            "A review project belongs in the one workspace that has all its conversations."
        )
    return next(iter(named), None) if pulled and given is None else workspace_from(given)


def _rows(cases: File, store: StorePath, redact: bool) -> list[Json]:
    if not (found := load_cases(cases)):
        raise InputError(f"there is no case in {cases}. `misstep freeze --to DIR` writes some.")
    rows = [braintrust_row(masked(case, personal=True) if redact else without_secrets(case)) for case in found]
    # Cases need no store. They only lose their links without one.
    if store or store_path().exists():
        with existing_store(store) as held:
            for row, case in zip(rows, found, strict=True):
                key = held.key_of(case.metadata.frozen_from_trace)
                if key is not None and (origin := origin_in(held.trace(key).metadata)):
                    row["origin"] = msgspec.to_builtins(origin)
    return rows


def _notes(store: StorePath, scope: Scope, settings: Settings, redact: bool) -> list[Written]:
    rows = defaultdict(list)
    with existing_store(store, scope, settings) as held:
        titles = {mode.slug: mode.title for group in headings_in(held, Scope()) for mode in group}
        for key, metadata in held.metadata(scope):
            if origin := origin_in(metadata):
                said = masked(suspicion(held.analysis.assessment(key), titles), personal=redact)
                rows[origin.object_type, origin.object_id].append(note_on(origin, said))
    if not rows:
        raise StoreError("no run in scope came from a Braintrust span. Run `misstep pull braintrust` first.")
    return [Written(object_type=kind, object_id=name, rows=own) for (kind, name), own in rows.items()]
