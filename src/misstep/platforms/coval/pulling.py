"""Fetch Coval's conversations into a folder, a file for each.

The listing is asked for afresh each time, since it is short and its tokens may expire. What resumes is the rest.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path, PurePosixPath

from msgspec.structs import replace

from misstep.platforms.client import Json, Notify, Unavailable
from misstep.platforms.coval.api import ID_FIELDS, Collection, Coval
from misstep.platforms.folder import Fetched, Folder, file_name
from misstep.platforms.service import ServiceError
from misstep.review import Population

# Hidden, so that a scan of the folder passes over it.
_AUDIO = ".audio"
_SOUND_SUFFIXES = (".wav", ".mp3", ".flac", ".ogg")
_UNSETTLED = ("PENDING", "IN QUEUE", "IN_QUEUE", "IN PROGRESS", "IN_PROGRESS")
_NOT_OFFERED = (403, 404, 412)
_MOST_FAILURES_IN_A_ROW = 3


class Puller:
    def __init__(
        self, coval: Coval, collection: Collection, folder: Folder, *, audio: bool, refresh: bool, tell: Notify
    ) -> None:
        self._coval, self._collection, self._folder = coval, collection, folder
        self._wants_audio, self._refresh, self._tell = audio, refresh, tell
        self._envelope, self._may_have_spans = f"{collection}_conversation", True
        self._limited = False
        self._failures: list[ServiceError] = []
        self.files: dict[str, Path] = {}
        self.recordings: dict[str, Path] = {}
        self.annotations: dict[str, list[Json]] = {}

    def pull(self, asked: Population, equal: dict[str, str], on_progress: Callable[[int], None]) -> Fetched:
        """`equal` is what the filter says of each conversation's fields."""
        try:
            self._take_all(self._listed(asked, equal), on_progress)
            has_all = not self._failures
        except ServiceError as error:
            self._failures.append(error)
            has_all = False
        else:
            self._add_annotations()
        # A fault in the annotations leaves out no conversation.
        population = replace(asked, pulled=len(self.files), limited=self._limited, complete=has_all)
        return Fetched(population, list(self.files.values()), self._failures[-1] if self._failures else None)

    def _listed(self, asked: Population, equal: dict[str, str]) -> Iterator[tuple[str, Json]]:
        seen: set[str] = set()
        for row in self._coval.conversations(self._collection, asked.filter, asked.limit):
            if (name := self._coval.client.field(row, ID_FIELDS[self._collection], str)) in seen:
                continue
            if wrong := next((field for field in equal if row.get(field) != equal[field]), None):
                raise ServiceError(f"Coval did not apply the filter: it listed {name}, whose {wrong} is another.")
            if len(seen) == asked.limit:
                self._limited = True
                return
            seen.add(name)
            yield name, row

    def _take_all(self, listed: Iterator[tuple[str, Json]], on_progress: Callable[[int], None]) -> None:
        """One broken conversation does not hold up those after it."""
        in_a_row = 0
        for name, row in listed:
            try:
                self._take(name, row)
                in_a_row = 0
            except ServiceError as error:
                in_a_row += 1
                is_its_own = error.status != 429 and (isinstance(error, Unavailable) or error.status in (None, 404))
                if not is_its_own or in_a_row == _MOST_FAILURES_IN_A_ROW:
                    raise
                self._tell(f"{name} is left for the next pull: {error}")
                self._failures.append(error)
            on_progress(len(self.files))

    def _take(self, name: str, row: Json) -> None:
        file = f"{file_name(name)}.json"
        held = self._folder.read(file)
        record = dict(held) if self._is_current(held, row) else self._fetch(name, held)
        try:
            if "spans" not in record and self._may_have_spans:
                record |= self._spans(name)
        finally:
            if record != held:
                self._folder.write(file, record)
            self.files[name] = self._folder.path / file
        if self._wants_audio and record[self._envelope].get("has_audio"):
            self._add_recording(name)

    def _is_current(self, held: Json, row: Json) -> bool:
        parts = [held.get(self._envelope), *(held.get("metrics") or ())]
        statuses = [part.get("status") if isinstance(part, dict) else _UNSETTLED[0] for part in parts]
        return not self._refresh and statuses[0] == row.get("status") and not any(s in _UNSETTLED for s in statuses)

    def _fetch(self, name: str, held: Json) -> Json:
        conversation, asked = self._coval.conversation(self._collection, name), self._coval.workspace
        if asked and (actual := conversation.get("workspace_id")) not in (None, asked):
            raise ServiceError(f"Coval answered from the workspace {actual}, and not {asked}. Check --workspace.", 403)
        record = {self._envelope: conversation, "metrics": self._coval.metrics(self._collection, name)}
        return record | {"review_annotations": held.get("review_annotations", [])}

    def _spans(self, name: str) -> Json:
        try:
            return {"spans": self._coval.spans(name)}
        except ServiceError as error:
            if error.status not in _NOT_OFFERED:
                raise
            if error.status == 404:
                return {"spans": []}
            self._may_have_spans = False
            self._tell(f"spans are left out: {error}")
            return {}

    def _add_recording(self, name: str) -> None:
        stem = f"{_AUDIO}/{file_name(name)}"
        held = (self._folder.path / f"{stem}{suffix}" for suffix in _SOUND_SUFFIXES)
        if not self._refresh and (file := next(filter(Path.exists, held), None)):
            self.recordings[name] = file
            return
        try:
            address = self._coval.audio_address(self._collection, name)
        except ServiceError as error:
            if error.status != 404:
                raise
            self._tell(f"Coval no longer has the recording of {name}.")
            return
        suffix = PurePosixPath(address.partition("?")[0]).suffix.lower()
        target = stem + (suffix if suffix in _SOUND_SUFFIXES else _SOUND_SUFFIXES[0])
        with self._folder.writing(target) as sound:
            self._coval.client.download(address, sound)
        self.recordings[name] = self._folder.path / target

    def _add_annotations(self) -> None:
        """Always asked for, since people review a conversation long after it is over."""
        found: dict[str, dict[str, Json]] = defaultdict(dict)
        try:
            for row in self._annotations() if self.files else ():
                if row.get("status") == "ACTIVE" and (name := str(row.get("simulation_output_id"))) in self.files:
                    found[name][str(row.get("id"))] = row
        except ServiceError as error:
            if error.status in _NOT_OFFERED:
                self._tell(f"people's annotations are left out: {error}")
            else:
                self._failures.append(error)
            return
        self.annotations = {name: list(rows.values()) for name, rows in found.items()}
        for name, file in self.files.items():
            record, own = self._folder.read(file.name), self.annotations.get(name, [])
            if record.get("review_annotations") != own:
                self._folder.write(file.name, record | {"review_annotations": own})

    def _annotations(self) -> Iterator[Json]:
        """From one listing, unless that proves longer than asking for each conversation's."""
        first = list(islice(self._coval.annotations(), len(self.files) + 1))
        each = (page for name in self.files for page in self._coval.annotations(name))
        return (row for page in (each if first[-1].next else first) for row in page.rows)
