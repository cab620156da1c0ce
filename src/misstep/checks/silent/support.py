"""What the checks for made-up values count as given."""

import re

from misstep.facts.calls.call import Call
from misstep.facts.view import Facts


def checkable(facts: Facts) -> list[Call]:
    return facts.once(_checkable)


def _checkable(facts: Facts) -> list[Call]:
    if not facts.results_complete or not (facts.requests or facts.trace.goal):
        return []
    return [
        call for call in facts.calls if call.command is None and call.effect != "draft" and not call.role.edits_files
    ]


def used_its_values(call: Call) -> bool:
    """A call that failed for a reason other than a missing thing never got as far as using them."""
    return not call.result or call.result.error in (None, "missing")


def was_given(facts: Facts, value: str, step: int) -> bool:
    if facts.provenance.supports(value, step):
        return True
    # Ids are often a given number under a known prefix: "order 1001" becomes `ORD-1001`.
    digits = max(re.findall(r"\d+", value), key=len, default="")
    return "@" not in value and len(digits) >= 3 and facts.provenance.has_number(float(digits[:12]), step)


def shown_to_user(facts: Facts, text: str, step: int) -> bool:
    return any(exchange.proposal and text in exchange.proposal.text for exchange in facts.exchanges_before(step))
