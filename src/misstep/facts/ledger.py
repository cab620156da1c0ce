"""What became of the writes."""

from misstep.facts.call import Call
from misstep.facts.values import identifiers
from misstep.facts.view import Facts


def target_of(call: Call) -> str | None:
    """The identifier of what a call acts on. By convention it comes first."""
    named = (
        str(value) for key, value in call.values if key.lower().endswith("id") or identifiers(str(value)) == [value]
    )
    return next(named, None)


def made_good(facts: Facts, failed: Call) -> bool:
    """Whether a later write did the job of one that failed."""
    target = target_of(failed)
    for later in facts.calls_between(failed.step + 1):
        if later.succeeded and later.effect not in ("read", "draft"):
            same_tool, same_target = later.name == failed.name, target_of(later) == target
            # A wrong id is mended by a call with another one, unless that one was due anyway.
            corrected = bool(failed.result and failed.result.error in ("missing", "invalid")) and not _both_asked(
                facts, failed, later
            )
            if (same_tool and (same_target or corrected)) or (
                same_target and later.role.action in (failed.role.action, None)
            ):
                return True
    return False


def _both_asked(facts: Facts, one: Call, other: Call) -> bool:
    targets = [target_of(one), target_of(other)]
    return any(all(target and target in request.text for target in targets) for request in facts.requests.values())
