"""The folder that a pull fills. Each file is written whole or not at all, so a pull can stop at any moment."""

import re
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple

import msgspec

from misstep.core import jsontext
from misstep.core.errors import MisstepError
from misstep.core.files import replacing
from misstep.core.trace import digest
from misstep.platforms.client import Json
from misstep.platforms.service import ServiceError
from misstep.review import Population

_MANIFEST = ".pull.json"
_LONGEST_NAME = 40


class Fetched(NamedTuple):
    """What a pull has in its folder."""

    population: Population
    files: list[Path]
    fault: ServiceError | None


class Folder:
    def __init__(self, path: Path, source: str) -> None:
        """`source` tells one platform's collection from another, and a folder holds only one."""
        self.path, self._source = path, source
        manifest = self.read(_MANIFEST)
        if manifest and manifest.get("source") != source:
            raise MisstepError(f"{path} holds a pull of {manifest.get('source')}. Choose another folder.")
        if path.is_file() or (not (path / _MANIFEST).exists() and any(path.glob("[!.]*"))):
            raise MisstepError(f"{path} is not from an earlier pull, and is not empty. Choose another folder.")
        self.progress: Json = manifest

    def note(self, **progress: object) -> None:
        self.progress |= {"source": self._source} | progress
        with self._replacing(_MANIFEST) as file:
            file.write(msgspec.json.encode(self.progress))

    def read(self, name: str) -> Json:
        """Empty if it is missing or damaged, so that it is fetched again."""
        with suppress(OSError, ValueError):
            if isinstance(value := jsontext.loads((self.path / name).read_text(encoding="utf-8")), dict):
                return value
        return {}

    def write(self, name: str, value: Json) -> None:
        with self.writing(name) as file:
            file.write(msgspec.json.encode(value))

    @contextmanager
    def writing(self, name: str) -> Iterator[IO[bytes]]:
        if not self.progress:
            self.note()
            # The replies are not masked, so they should not be committed by accident.
            with suppress(OSError), (self.path / ".gitignore").open("x", encoding="utf-8") as ignore:
                ignore.write("*\n")
        with self._replacing(name) as file:
            yield file

    @contextmanager
    def _replacing(self, name: str) -> Iterator[IO[bytes]]:
        try:
            with replacing(self.path / name) as file:
                yield file
        except OSError as error:
            raise MisstepError(f"cannot write {self.path / name}: {error.strerror}") from None


def file_name(name: str) -> str:
    """For a platform's id. The digest keeps apart those that differ only in case or in what is left out."""
    return f"{re.sub(r'[^A-Za-z0-9_-]', '_', name)[:_LONGEST_NAME]}-{digest(name)[:8]}"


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
