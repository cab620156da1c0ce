"""Which trace a sound file belongs to, by its name or its folder's."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Literal

from misstep.core.errors import InputError

Party = Literal["agent", "caller"]

# The last few cannot be read. They are matched all the same, so that the user is told to convert them.
_SUFFIXES = ".wav .wave .flac .ogg .oga .opus .mp3 .aif .aiff .au .caf .m4a .aac .webm".split()
_PARTIES: dict[str, Party] = {
    **dict.fromkeys(("agent", "assistant", "bot"), "agent"),
    **dict.fromkeys(("caller", "user", "customer", "persona"), "caller"),
}
_FILLERS = {"audio", "call", "recording", "rec", "stereo", "mono", "mixed", "combined", "dual", "channel", *_PARTIES}
_WORD = re.compile(r"[^\W_]+")
# A shorter id, such as 12, turns up in dates and counters.
_SHORTEST_ID_AMID_OTHER_WORDS = 8


def sound_files(paths: Iterable[Path]) -> Iterator[Path]:
    """A file that is named is taken whatever it is called."""
    for path in paths:
        if path.is_dir():
            found = (file for file in sorted(path.rglob("*")) if file.suffix.lower() in _SUFFIXES and file.is_file())
            yield from (
                file for file in found if not any(part.startswith(".") for part in file.relative_to(path).parts)
            )
        elif path.is_file():
            yield path
        else:
            raise InputError(f"there is no file or folder {path}.")


def trace_named_by(file: Path, names: Mapping[str, str]) -> str | None:
    """
    >>> [trace_named_by(Path(file), {"c1": "c1"}) for file in ("c1-stereo.wav", "c1/agent.wav", "c1-2.wav", "c12.wav")]
    ['c1', 'c1', None, None]
    """
    for text in (file.stem, file.absolute().parent.name):
        if text in names:
            return names[text]
        words = list(_WORD.finditer(text))
        fitting = [
            name
            for first, opening in enumerate(words)
            for last, closing in enumerate(words[first:], first)
            if (name := text[opening.start() : closing.end()]) in names
            and (
                len(name) >= _SHORTEST_ID_AMID_OTHER_WORDS
                or all(word[0].lower() in _FILLERS for word in (*words[:first], *words[last + 1 :]))
            )
        ]
        if fitting:
            return names[max(fitting, key=len)]
    return None


def party_of(file: Path) -> Party | None:
    """Whose side of the call its name says that it is."""
    words = _WORD.findall(file.stem.lower())
    return next((_PARTIES[word] for word in (*reversed(words[-2:]), *words[:1]) if word in _PARTIES), None)
