"""Which files of an input hold parts of the same runs, noted as it is read."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from hashlib import blake2b

from msgspec import Struct

from misstep.core.problem import Problem
from misstep.formats.files import Files


class Ties(Struct, omit_defaults=True):
    """Ids are kept as numbers, by `number_of`."""

    wholes: set[int] = set()
    """Ids of what the file as a whole belongs to, such as a session. Files that share one are always read together."""
    parts: set[int] = set()
    """Ids of what it holds a part of, such as a trace. Its runs need every other file that has a part."""
    offers: set[int] = set()
    """Ids for which other files need this one, though it does not need them."""
    asked: set[str] = set()
    """The files that its reader looked for, whether or not they were there."""
    listed: set[tuple[str, str]] = set()
    """The folders that its reader searched, each with the pattern."""
    claimed: set[str] = set()
    """The files that its reader said are no runs of their own."""


def number_of(name: str) -> int:
    return int.from_bytes(blake2b(name.encode(errors="replace"), digest_size=7).digest())


class TieNotes:
    """A reader tells it the ids that link files. What a reader asks of the other files is noted without its help."""

    def __init__(self, claimed: Iterable[str] = ()) -> None:
        """`claimed` names the files that belong to runs which are not being read this time."""
        self.claimed = claimed
        self.of: dict[str, Ties] = defaultdict(Ties)
        self.unsettled = Ties()
        """What has been asked of the files since it was last clear on whose behalf."""
        self.latest = ""
        """The file of the run that was last read. A converted run's `source` names another."""

    def whole(self, file: str, *ids: str | None) -> None:
        self.of[file].wholes.update(map(number_of, filter(None, ids)))

    def part(self, file: str, *ids: str | None) -> None:
        self.of[file].parts.update(map(number_of, filter(None, ids)))

    def offer(self, file: str, *ids: str) -> None:
        self.of[file].offers.update(map(number_of, ids))

    def settle(self, file: str) -> None:
        """What has been asked of the files was asked for this one."""
        since = self.unsettled
        if since.asked or since.listed or since.claimed:
            own, self.unsettled = self.of[file], Ties()
            own.asked |= since.asked
            own.listed |= since.listed
            own.claimed |= since.claimed


class NotedFiles(Files):
    def __init__(
        self, report: Callable[[Problem], None], on_look_beside: Callable[[str], None], ties: TieNotes
    ) -> None:
        super().__init__(report, on_look_beside)
        self._ties, self.used = ties, _Claims(ties)

    def __contains__(self, name: str) -> bool:
        self._ties.unsettled.asked.add(name)
        return super().__contains__(name)

    def under(self, folder: str, pattern: str = "*") -> list[str]:
        self._ties.unsettled.listed.add((folder, pattern))
        return super().under(folder, pattern)


class _Claims(set[str]):
    def __init__(self, ties: TieNotes) -> None:
        super().__init__(ties.claimed)
        self._ties = ties

    def add(self, name: str) -> None:
        self._ties.unsettled.claimed.add(name)
        super().add(name)

    def update(self, *groups: Iterable[str]) -> None:
        for name in (name for group in groups for name in group):
            self.add(name)
