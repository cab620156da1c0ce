"""What the store holds, and removing runs from it."""

import math
import shutil
from contextlib import ExitStack
from datetime import datetime

from msgspec.structs import replace

from misstep.core.errors import StoreError
from misstep.core.scope import Scope
from misstep.core.settings import SettingsSource, settings_from
from misstep.core.times import stamp
from misstep.judge import JobStore
from misstep.live import Inbox
from misstep.modes import existing_store
from misstep.platforms import forget_pulled
from misstep.scanning import refresh
from misstep.store import StorePath, store_path
from misstep.upkeep.tables import Forgotten, Holdings, Upkeep


def holdings(*, store: StorePath = None) -> Holdings:
    with existing_store(store) as held:
        return Upkeep(held).holdings()


def forget(
    scope: Scope,
    *,
    dry_run: bool = False,
    compact: bool = False,
    store: StorePath = None,
    settings: SettingsSource = None,
) -> Forgotten:
    """Remove the runs in a scope, but none that a label or a case rests on. `Scope()` is every run.

    The space is used again by later runs. `compact` gives it back to the disk.
    """
    chosen = settings_from(settings)
    with existing_store(store, scope, chosen) as held:
        needed = Upkeep(held).needed(scope)
        removed = len(needed) - sum(needed.values())
        unfinished = [job for job in JobStore(held).all() if job.is_open and removed]
        done = Forgotten(
            forgotten=removed,
            spared=len(needed) - removed,
            left=held.size() - removed,
            readings_ended=len(unfinished),
            dry_run=dry_run,
        )
        if dry_run:
            return done
        with ExitStack() as claims:
            if not all(claims.enter_context(held.claimed(f"job{job.number}")) for job in unfinished):
                raise StoreError("a judge or a search is reading the runs now. Let it finish, or stop it.")
            ids, files = Upkeep(held).origins([key for key, is_needed in needed.items() if not is_needed])
            # First, since once the runs are gone nothing says which files were theirs.
            forget_pulled(
                store_path(store).parent / "pulls", ids, files, everything=scope == Scope() and removed == len(needed)
            )
            # A scan on a cluster that was killed leaves copies of its runs.
            for shards in store_path(store).parent.glob(f"shards-{'[0-9a-f]' * 12}") if ids else ():
                shutil.rmtree(shards, ignore_errors=True)
            removed = Upkeep(held).forget(list(needed))
        if scope == Scope(until=scope.until):
            Inbox(held).drop_passed_over(
                datetime.fromisoformat(stamp(scope.until)).timestamp() if scope.until else math.inf
            )
        refresh(held, chosen, refit=bool(removed))
        if compact:
            Upkeep(held).compact()
        Upkeep(held).flush()
        return replace(done, forgotten=removed, spared=len(needed) - removed, left=held.size())
