"""Which words of a request reach the tools."""

import re

from misstep.facts.calls.moves import is_short
from misstep.facts.text.words import WORD, stem, stems
from misstep.facts.view import Facts

_QUOTED = re.compile(r"""['"]([^'"\n]{1,60})['"]""")
# These may be worded in many ways, and all be right.
_FREE_TEXT = frozenset("q query keyword keywords search term text command action input".split())
_NONE_THERE = re.compile(
    r"^(?:there (?:is|are|was|were) )?no(?:ne|thing)?\b(?![,.])|\bno (?:\w+ )?(?:data|column|table)"
)
_MOST_CALLS = 30
_LONGEST_REQUEST = 600
_LONGEST_RESULT = 4000


def request_words(facts: Facts) -> tuple[dict[str, str], dict[str, str]]:
    """What `Observations` keeps as `passed` and `dropped`."""
    if len(facts.requests) != 1 or not facts.calls or not facts.results_complete or len(facts.calls) > _MOST_CALLS:
        return {}, {}
    (request,) = facts.requests.values()
    if len(request.text) > _LONGEST_REQUEST:
        return {}, {}
    # Having found that the data is not there at all, it need not narrow it down.
    if (reply := facts.final_reply) and reply.sentences and _NONE_THERE.search(reply.sentences[0].plain):
        return {}, {}
    asked, passed = stems(request.text), dict[str, str]()
    for call in facts.calls:
        texts = (
            value for key, value in call.values if isinstance(value, str) and (call.select or key not in _FREE_TEXT)
        )
        values = (_conditions_in(text, asked) for text in texts)
        passed |= dict.fromkeys(sorted(asked & stems(" ".join(values))), call.name)
    unused = sorted(asked - stems(" ".join(call.written for call in facts.calls)) - passed.keys())
    # What a lookup returned may have met the condition without being told it.
    shown = " ".join(call.result.text[:_LONGEST_RESULT] for call in facts.calls[-2:] if call.result).lower()
    words = {stem(word): word for word in WORD.runs(request.text.lower())}
    return passed, {term: words[term] for term in unused if term in words and term not in shown}


def _conditions_in(argument: str, asked: set[str]) -> str:
    """A value that is wholly the request's. A query's own words, such as a column's name, are no condition."""
    return " ".join(
        each for each in (_QUOTED.findall(argument) or [argument]) if is_short(each) and stems(each) <= asked
    )
