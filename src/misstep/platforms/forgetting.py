"""Remove what pulls saved of some runs."""

import shutil
from collections.abc import Collection
from pathlib import Path

from misstep.core.errors import MisstepError
from misstep.platforms.folder import file_name


def forget_pulled(pulls: Path, ids: Collection[str], files: Collection[str], *, everything: bool) -> None:
    """`ids` are the platforms' own, and `files` those that the runs were last read from.

    A conversation of Coval's has files of its own. A page of Braintrust's holds parts of many runs, and each pull
    fetches the pages again, so they all go.
    """
    stems, names = {file_name(name) for name in ids}, {Path(file).parts[-2:] for file in files}
    try:
        for folder in (each for each in pulls.glob("*") if each.is_dir()):
            pages = list(folder.glob("*page-*"))
            if everything or any(page.parts[-2:] in names or _names_any(page, ids) for page in pages):
                shutil.rmtree(folder)
                continue
            for file in folder.rglob("*"):
                if file.name.lstrip(".").partition(".")[0] in stems:
                    file.unlink()
    except OSError as error:
        raise MisstepError(f"cannot remove {error.filename}: {error.strerror}. No run was forgotten.") from None


def _names_any(page: Path, ids: Collection[str]) -> bool:
    return any(word in ids for word in page.read_text(encoding="utf-8", errors="replace").split('"'))
