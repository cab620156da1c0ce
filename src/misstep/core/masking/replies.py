"""A password or a number that a user gives with no name beside it, because the agent has just asked for it."""

import re
from collections.abc import Iterator

from misstep.core.masking.keys import is_real, key_of, looks_random
from misstep.core.masking.span import SECRET

_LONGEST_REPLY = 80
_MOST_WORDS = 6
_END_OF_A_REQUEST = 160
_WORD = re.compile(r"[\w'-]{1,40}")
_GIVEN = re.compile(r"\d(?:[ .-]?\d){2,20}(?!\w)|(?<![!-~])[!-;=?-~]{6,80}(?![!-~])")


def given_on_request(asked: str, reply: str) -> Iterator[tuple[str, str]]:
    """Each value with its label."""
    if len(reply) > _LONGEST_REPLY or len(reply.split()) > _MOST_WORDS or not (given := _GIVEN.findall(reply)):
        return
    words = _WORD.findall(re.split(r"[.!\n] ", asked[-_END_OF_A_REQUEST:].rstrip(". \n"))[-1].lower())
    # A request that names something else as well, as "your user id and password" does, may have been half answered.
    keys = {key for size in (1, 2, 3) for at in range(len(words)) if (key := key_of(" ".join(words[at : at + size])))}
    for key in sorted(key for key in keys if key.is_sure):
        for value in (each.strip("\"'.,") for each in given):
            is_bare = (
                value == reply.strip("\"'. \n") and words[-1:] != [] and key_of(words[-1]) == key and value.islower()
            )
            if is_real(key, value) and (
                key.label != SECRET or key.is_a_pin or is_bare or (looks_random(value) and "@" not in value[1:-5])
            ):
                yield key.label, value
