"""Which files of an input must be read with which, going by their ties."""

import posixpath
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from itertools import chain

from misstep.core.trace import digest
from misstep.formats import Ties

_MOST_COMPANIONS = 32
_WILDCARD = re.compile(r"[*?\[]")


class Companies:
    """Files that belong to one whole form a group, and are read together or not at all.

    Sharing a trace forms no group. In a log that is rotated each file shares one with the next, and all would be one.
    """

    def __init__(self, stamps: Mapping[str, str], ties: Mapping[str, Ties]) -> None:
        """`stamps` has every file, by its name."""
        self._ties = ties
        self._groups = {name: [name] for name in stamps}
        self._holders: dict[int, list[str]] = defaultdict(list)
        self._claimed = {file_of(name, stamps) for own in ties.values() for name in own.claimed}
        listing, first_of = _Listing(stamps), dict[int, str]()
        for name, own in ties.items():
            others = [first_of.setdefault(whole, name) for whole in own.wholes]
            others += filter(None, (file_of(asked, stamps) for asked in own.asked))
            others += (found for folder, pattern in own.listed for found in listing.under(folder, pattern))
            for other in others:
                self._join(name, other)
            for part in own.parts:
                self._holders[part].append(name)
        for name, own in ties.items():
            for part in (offer for offer in own.offers if offer in self._holders):
                self._holders[part].append(name)
        self._stamps: dict[str, str] = {}
        for name, group in self._groups.items():
            if name not in self._stamps:
                self._stamps |= dict.fromkeys(group, digest(sorted((each, stamps[each]) for each in group)))
        self._shared = {
            part: digest(sorted({self._stamps[name] for name in names}))
            for part, names in self._holders.items()
            if len(names) > 1
        }

    def stamp_of(self, name: str) -> str:
        """Changes when any file that this one's runs depend on comes, changes or goes."""
        shared = sorted({self._shared[part] for part in self._shared_by(name)})
        return digest(self._stamps[name], shared, name in self._claimed)

    def companions_of(self, name: str) -> list[str]:
        """Only the first few, since each of thousands of files may be tied to all the others."""
        found: dict[str, None] = {}
        for other in chain(self._groups[name], *(self._holders[part] for part in self._shared_by(name))):
            found[other] = None
            if len(found) == _MOST_COMPANIONS:
                break
        return list(found)

    def are_grouped(self, one: str, other: str) -> bool:
        return self._groups[one] is self._groups[other]

    def groups_of(self, names: Iterable[str]) -> set[str]:
        found: set[str] = set()
        for name in names:
            if name not in found:
                found.update(self._groups[name])
        return found

    def needed_by(self, names: set[str]) -> set[str]:
        """These, and the files that hold the rest of their runs."""
        parts = {part for name in names if name in self._ties for part in self._ties[name].parts}
        return self.groups_of((*names, *(name for part in parts for name in self._holders[part])))

    def _shared_by(self, name: str) -> list[int]:
        return [part for part in self._ties[name].parts if part in self._shared] if name in self._ties else []

    def _join(self, one: str, other: str) -> None:
        smaller, larger = sorted((self._groups[one], self._groups[other]), key=len)
        if smaller is not larger:
            larger += smaller
            self._groups |= dict.fromkeys(smaller, larger)


def file_of(name: str, files: Container[str]) -> str | None:
    """The file that has this name, or the archive that has a member of this name."""
    while name not in files:
        if (above := posixpath.dirname(name)) == name:
            return None
        name = above
    return name


class _Listing:
    """A reader may search a large folder once for each file in it, so a search must not try every name."""

    def __init__(self, names: Iterable[str]) -> None:
        self._by_path = sorted((name, name) for name in names)
        self._by_own_name = sorted((posixpath.basename(name), name) for name in names)

    def under(self, folder: str, pattern: str) -> Iterator[str]:
        prefix = "" if folder in ("", ".") else f"{folder}/"
        searches = ((self._by_path, prefix), (self._by_own_name, _WILDCARD.split(pattern)[0]))
        entries, places = min(((each, _starting(each, start)) for each, start in searches), key=lambda s: len(s[1]))
        names = (entries[place][1] for place in places)
        return (name for name in names if name.startswith(prefix) and fnmatchcase(posixpath.basename(name), pattern))


def _starting(entries: Sequence[tuple[str, str]], start: str) -> range:
    return range(bisect_left(entries, (start,)), bisect_left(entries, (f"{start}\U0010ffff",)))
