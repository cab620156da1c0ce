"""Take in people's labels. Nothing else writes one."""

import os

from misstep.core.judgement import Label
from misstep.formats.labels import read_labels
from misstep.workflows.context import StorePath, existing_store


def import_labels(path: str | os.PathLike[str], *, store: StorePath = None) -> list[Label]:
    """Store a table's labels, all or none. Gives those that the store did not already hold."""
    with existing_store(store) as held:
        return held.labels.add(read_labels(os.fspath(path), held.lengths()))
