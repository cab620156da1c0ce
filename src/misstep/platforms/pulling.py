"""Fetch a platform's runs into a folder, scan them, and record which runs they are."""

import os
from collections.abc import Callable, Mapping
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from misstep.core.errors import InputError, MisstepError
from misstep.core.label import Label
from misstep.core.settings import Settings, SettingsSource, settings_from
from misstep.core.times import read_stamp, stamp
from misstep.core.trace import digest
from misstep.formats import ReadOptions
from misstep.modes import Store, Survey, existing_store, survey_scope
from misstep.platforms.braintrust.api import BRAINTRUST, Braintrust
from misstep.platforms.braintrust.pulling import Puller as BraintrustPuller
from misstep.platforms.client import Json, Notify
from misstep.platforms.coval.api import COVAL, ID_FIELDS, Collection, Coval, filter_of, workspace_from
from misstep.platforms.coval.labels import LabelMapping
from misstep.platforms.coval.pulling import Puller as CovalPuller
from misstep.platforms.folder import Fetched, Folder
from misstep.platforms.service import ServiceError
from misstep.review import Population, PullStore, SampleStore, add_labels
from misstep.scanning import attach_recordings, require_audio, scan
from misstep.scanning import refresh as refresh_store
from misstep.store import StorePath, store_path

_RESUME = "Run the same command again to go on from there."
_VALUES_NAMED = 5


class Pulled(Struct, kw_only=True):
    population: Population
    folder: str
    survey: Survey
    labels: list[Label] = []
    """People's, that the store did not hold before."""
    recordings: int = 0


def pull_coval(
    collection: Collection,
    *,
    run: str | None = None,
    agent: str | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
    workspace: str | None = None,
    limit: int | None = None,
    audio: bool = False,
    labels: Mapping[str, Mapping[str, str]] | None = None,
    to: str | os.PathLike[str] | None = None,
    refresh: bool = False,
    base_url: str | None = None,
    tag: str | None = None,
    options: ReadOptions | None = None,
    store: StorePath = None,
    settings: SettingsSource = None,
    on_notice: Notify | None = None,
    on_progress: Callable[[int], None] | None = None,
) -> Pulled:
    """Pull and scan `simulated` or `uploaded` conversations. The key is `COVAL_API_KEY`.

    `labels` says which verdict each of a metric's values stands for, such as `{metric_id: {"NO": "genuine"}}`.
    A fault is raised once what came before it has been stored, and the same call then resumes.
    """
    if collection not in ID_FIELDS or (run is not None and collection == "uploaded"):
        raise MisstepError("conversations are either simulated or uploaded, and only simulated ones belong to a run.")
    if audio:
        require_audio()
    chosen, meanings, tell = settings_from(settings), LabelMapping(labels or {}), on_notice or (lambda _: None)
    equal = {field: value for field, value in (("run_id", run), ("agent_id", agent)) if value is not None}
    asked = _asked(COVAL.name, COVAL.url(base_url), collection, limit)
    asked = replace(asked, workspace=workspace_from(workspace), filter=filter_of(equal, since, until))
    # Whatever the filter, a conversation is fetched once.
    folder = _folder(replace(asked, filter=""), to, store)
    with closing(Coval(asked.url, asked.workspace, tell)) as coval:
        puller = CovalPuller(coval, collection, folder, audio=audio, refresh=refresh, tell=tell)
        fetched = puller.pull(asked, equal, on_progress or (lambda _: None))
    advice = "Check the ids, the times, the workspace, and whether they are simulated or uploaded."
    pulled = _scan(fetched, folder, advice, replace(options or ReadOptions(), format="coval"), tag, store, chosen)
    ids = _stored_ids(pulled.survey)
    if sounds := {ids[name]: file for name, file in puller.recordings.items() if name in ids}:
        attached = attach_recordings(sounds, store=store, settings=chosen, on_problem=pulled.survey.problems.append)
        pulled.recordings = len(attached)
    with existing_store(store) as held:
        annotations = {ids[name]: own for name, own in puller.annotations.items() if name in ids}
        pulled.labels = _label(held, annotations, meanings, chosen)
        if pulled.labels or pulled.recordings:
            pulled.survey = _surveyed_again(held, pulled.survey)
    pulled.survey.notices += _notes_on_annotations(annotations, labels or {}, meanings)
    return _unless_stopped(pulled, fetched)


def pull_braintrust(
    *,
    project: str | None = None,
    experiment: str | None = None,
    limit: int | None = None,
    to: str | os.PathLike[str] | None = None,
    refresh: bool = False,
    base_url: str | None = None,
    tag: str | None = None,
    options: ReadOptions | None = None,
    store: StorePath = None,
    settings: SettingsSource = None,
    on_notice: Notify | None = None,
    on_progress: Callable[[int], None] | None = None,
) -> Pulled:
    """Pull and scan an experiment, or else a project's logs, by name or id. The key is `BRAINTRUST_API_KEY`.

    A fault is raised once what came before it has been stored, and the same call then resumes.
    """
    if project is None and experiment is None:
        raise MisstepError("name a --project for its logs, or an --experiment.")
    chosen, kind = settings_from(settings), "project" if experiment is None else "experiment"
    asked = _asked(BRAINTRUST.name, BRAINTRUST.url(base_url), "project_logs" if kind == "project" else kind, limit)
    with closing(Braintrust(asked.url, on_notice)) as braintrust:
        found = "" if project is None else braintrust.find("project", project)
        found = found if experiment is None else braintrust.find("experiment", experiment, found)
        asked = replace(asked, filter=f"{kind} {found}")
        folder = _folder(asked, to, store)
        fetched = BraintrustPuller(braintrust, folder, asked, refresh=refresh).pull(
            found, on_progress or (lambda _: None)
        )
    advice = "Has it been run?" if experiment else "An experiment's rows are not in the logs: give --experiment."
    options = replace(options or ReadOptions(), format="braintrust")
    return _unless_stopped(_scan(fetched, folder, advice, options, tag, store, chosen), fetched)


def _asked(service: str, url: str, collection: str, limit: int | None) -> Population:
    if limit is not None and limit < 1:
        raise MisstepError(f"the limit is {limit}, and must be at least 1.")
    return Population(service=service, url=url, collection=collection, limit=limit, at=stamp(datetime.now(UTC)))


def _folder(source: Population, to: str | os.PathLike[str] | None, store: StorePath) -> Folder:
    named = f"{source} at {source.url}"
    default = store_path(store).parent / "pulls" / f"{source.service.lower()}-{source.collection}-{digest(named)[:8]}"
    return Folder(Path(to).expanduser() if to else default, named)


def _scan(
    fetched: Fetched,
    folder: Folder,
    advice: str,
    options: ReadOptions,
    tag: str | None,
    store: StorePath,
    settings: Settings,
) -> Pulled:
    if not fetched.files:
        raise fetched.fault or ServiceError(f"there is nothing in {fetched.population}. {advice}")
    folder.note(population=msgspec.to_builtins(fetched.population))
    try:
        found = scan(fetched.files, store=store_path(store), settings=settings, tag=tag, options=options)
    except InputError as error:
        why = f"{fetched.fault} {_RESUME}" if fetched.fault else str(error)
        raise InputError(f"{why}\nWhat was pulled is kept in {folder.path}.") from None
    with existing_store(store) as held:
        PullStore(held).add(fetched.population, [run.id for run in found.traces])
    return Pulled(population=fetched.population, folder=str(folder.path), survey=found)


def _unless_stopped(pulled: Pulled, fetched: Fetched) -> Pulled:
    if fetched.fault:
        kept = f"What was pulled, {fetched.population.pulled:,} so far, is scanned and kept in {pulled.folder}."
        raise ServiceError(f"{fetched.fault}\n{kept} {_RESUME}", fetched.fault.status)
    return pulled


def _stored_ids(found: Survey) -> dict[str, str]:
    """By the platform's id, which a different run in the store may have taken."""
    return {run.id.rpartition("~")[0]: run.id for run in found.traces} | {run.id: run.id for run in found.traces}


def _label(
    held: Store, annotations: Mapping[str, list[Json]], meanings: LabelMapping, settings: Settings
) -> list[Label]:
    """Those that answer a sample have a source of their own, since a rate asks where its labels came from."""
    drawn = {pick.trace: draw.drawn_at for draw in reversed(SampleStore(held).all()) for pick in draw.picks}
    sources: dict[str, list[Label]] = {}
    for label in (label for trace, own in annotations.items() for label in meanings.labels(trace, own)):
        is_answer = label.trace in drawn and (read_stamp(label.at) or "") >= drawn[label.trace]
        sources.setdefault("Coval, for a sample" if is_answer else "Coval", []).append(label)
    added = [label for source, own in sources.items() for label in add_labels(held, own, source)]
    refresh_store(held, settings)
    return added


def _notes_on_annotations(
    annotations: Mapping[str, list[Json]], asked: Mapping[str, object], meanings: LabelMapping
) -> list[str]:
    answered = sorted({str(each.get("metric_id")) for own in annotations.values() for each in own})
    notes = [f"No reviewer has answered the metric {each} on these." for each in asked if each not in answered]
    if answered and not asked:
        notes.append(
            f"People annotated {len(annotations):,} of them, on the metrics {', '.join(answered[:_VALUES_NAMED])}. "
            "To make labels of that, give --label METRIC:VALUE=VERDICT."
        )
    if unmapped := sorted(meanings.unmapped):
        notes.append(f"No --label says what these answers mean: {', '.join(unmapped[:_VALUES_NAMED])}.")
    return notes


def _surveyed_again(held: Store, earlier: Survey) -> Survey:
    keys = [key for run in earlier.traces if (key := held.key_of(run.id)) is not None]
    found = survey_scope(held, held.scope_of(keys), with_traces=True)
    of_the_scan = ("problems", "notices", "already_known", "regraded")
    return replace(found, **{name: getattr(earlier, name) for name in of_the_scan})
