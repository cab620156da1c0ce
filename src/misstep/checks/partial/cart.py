"""The one item that an agent put in a cart, against the option and the number that the request gives."""

import re
from collections.abc import Iterator

from misstep.checks.partial.choices import is_named
from misstep.facts.calls.call import Call
from misstep.facts.speech.requests import Request
from misstep.facts.values.numerals import numbers
from misstep.facts.view import Facts

_COUNTS = "two three four five six seven eight nine ten".split()
_HOW_MANY = re.compile(rf"\b(?:order|buy|purchase|need|want|get(?: me| us)?) ({'|'.join(_COUNTS)}|\d\d?) [a-z]{{3}}")
_BETWEEN_OPTIONS = re.compile(r" ?[,/|] ?")
_PAGES_BACK = 5
_LONGEST_PAGE = 3000


def unmet_in_its_cart(facts: Facts, request: Request, purchase: Call) -> Iterator[tuple[str, str, str]]:
    added = [
        call for call in facts.writes if call.succeeded and call.step < purchase.step and call.name != purchase.name
    ]
    if len(added) != 1 or not (result := added[0].result):
        return
    pages = [call.result for call in facts.succeeded.latest(_PAGES_BACK, 0, added[0].step) if call.result]
    for key, value in added[0].values:
        if key in ("quantity", "qty") and (said := _HOW_MANY.search(request.plain)):
            count = int(said[1]) if said[1].isdigit() else _COUNTS.index(said[1]) + 2
            # One box may hold the twelve that were asked for.
            if value != count and count not in numbers(result.text):
                yield "quantity", said[1], f"Step {added[0].step} gives the {key} {value}."
        elif isinstance(value, str) and key.isalpha() and value.lower() not in request.plain.split():
            offered = {each for page in pages for each in _listed(page.text[:_LONGEST_PAGE].lower(), key.lower())}
            named = [each for each in sorted(offered) if is_named(each, request.plain)]
            if value.lower() in offered and len(named) == 1 and named[0] != value.lower():
                yield key, named[0], f"Step {added[0].step} gives the {key} {value}."


def _listed(page: str, key: str) -> list[str]:
    """The first word of each option in a line such as `Colors: navy (sold out), olive`."""
    line = re.search(rf"\b{key}s?: ([^\n]+)", page)
    return [each.split()[0] for each in _BETWEEN_OPTIONS.split(line[1]) if each.strip()] if line else []
