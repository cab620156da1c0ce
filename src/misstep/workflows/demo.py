import os
from pathlib import Path

from misstep.core.mode import Survey
from misstep.core.settings import Settings
from misstep.demo import record_runs
from misstep.store import DEFAULT_FOLDER, store_path
from misstep.workflows.context import StorePath
from misstep.workflows.scan import scan


def demo_store(store: StorePath) -> Path:
    """Unless a store is named, the example gets its own, so that it never mixes with real runs."""
    return store_path(store) if store or os.environ.get("MISSTEP_STORE") else DEFAULT_FOLDER / "demo.db"


def demo(*, store: StorePath = None, mended: bool = False) -> Survey:
    """Run the example agent and scan what it did."""
    return scan(
        record_runs(mended=mended), store=demo_store(store), settings=Settings(), tag="mended" if mended else "demo"
    )
