"""Open a store for a command, and tell whether its runs were checked as they would be now."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from misstep.core.code import code_digest
from misstep.core.errors import StoreError, suggestion
from misstep.core.scope import Scope
from misstep.core.settings import Settings
from misstep.core.trace import digest
from misstep.modes.tables.runs import Store
from misstep.modes.tables.upgrade import read_runs_again
from misstep.modes.where import resolve_where
from misstep.rules import PythonCheck
from misstep.store import StorePath, connect, store_path

_ANALYSIS = ("core", "facts", "checks", "rules", "voice", "stats", "baseline", "modes")
_MOST_SUGGESTED = 3


@contextmanager
def open_store(path: Path | None, settings: Settings | None = None, *, create: bool = False) -> Iterator[Store]:
    """With no path, an empty one in memory."""
    with connect(path, create=create, upgrade=read_runs_again) as database:
        yield Store(database, settings)


@contextmanager
def existing_store(store: StorePath, scope: Scope | None = None, settings: Settings | None = None) -> Iterator[Store]:
    with open_store(store_path(store), settings) as traces:
        if scope and scope.mode is not None:
            require_mode(traces, scope.mode)
        if scope:
            resolve_where(traces, scope, settings or Settings())
        yield traces


def require_mode(held: Store, slug: str) -> None:
    curation, shown = held.people.curation(), held.causes()
    if (merged := curation.destination(slug)) != slug:
        raise StoreError(f"{slug} was merged into {merged}. `misstep modes reopen {slug}` undoes that.")
    if slug not in (known := [*shown, *curation.decided_beyond(shown)]):
        holding = [each for each in known if slug in each][:_MOST_SUGGESTED]
        otherwise = f"Did you mean {' or '.join(holding)}?" if holding else "`misstep modes` lists them."
        raise StoreError(f"no mode has the slug {slug}. {suggestion(slug, known, otherwise)}")


def checks_digest(settings: Settings, python: Sequence[PythonCheck]) -> str:
    """Equal for two scans that would find the same things in a trace."""
    scan = replace(settings.scan, min_runs=1, rule_files=())
    rules = tuple(replace(rule, place=None) for rule in settings.rules)
    checked = (scan, settings.tools, settings.output, settings.voice, rules)
    return digest(code_digest(*_ANALYSIS), checked, [(check.kind, check.source) for check in python])
