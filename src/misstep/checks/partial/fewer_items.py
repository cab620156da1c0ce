import re
from collections.abc import Iterator

from misstep.checks.registry import check
from misstep.core.finding import Kind
from misstep.core.hit import Hit
from misstep.core.quotes import excerpt
from misstep.facts.calls.actions import VERBS
from misstep.facts.calls.call import Call
from misstep.facts.calls.effects import acts_outside
from misstep.facts.speech.replies import Reply
from misstep.facts.speech.requests import Ask, Request
from misstep.facts.text.words import phrases, stem, stems
from misstep.facts.values.numerals import numbers
from misstep.facts.values.provenance import squeeze
from misstep.facts.view import Facts

_COUNTS = dict(both=2, two=2, three=3, four=4, five=5, six=6, **{str(count): count for count in range(2, 21)})
_COUNTED = re.compile(
    rf"^ (?:all |the |these |my |of ){{0,6}}({'|'.join(_COUNTS)}) (?:of )?(?:\w+ ){{0,2}}?([a-z]{{3,}}s)\b"
)
_SEPARATOR = re.compile(r",? and |, | & ")
_LONGEST_ITEM = 3
_MOST_ITEMS = 40
_MOST_ASKS = 40
_MOST_WRITES = 50
_LIST_END = re.compile(r" (?:or|from|with|instead|except|but|not|into|using|because|so|then|please)\b")
_STARTS_A_CLAUSE = phrases(rf"(?:{VERBS}|tell|let|show|give|check|confirm|get|keep|leave|thanks?|i|me|it|you|is|are)\b")


@check(
    Kind(
        name="fewer_items_than_asked",
        pattern="early_stop",
        weight=0.8,
        slug="{tool}-done-for-only-some",
        title="Runs {tool} for only some of the items asked",
        definition="The agent ran {tool} for some of the items named, and did not say that it left the rest.",
        fix='Add to the system prompt: "When a request names several items, call {tool} for each. Before you answer, '
        'check every item against a result."',
        test="Replay up to the last call, and assert that the next move is {tool} for a remaining item.",
    )
)
def fewer_items_than_asked(facts: Facts) -> Iterator[Hit]:
    writes = facts.called.where(acts_outside)
    for request in facts.asked.between(0, facts.writes[-1].step) if facts.writes else ():
        step, closing = request.step, facts.episodes[facts.episode_at(request.step)].closing
        if not closing or (facts.trace.open and closing is facts.episodes[-1].closing):
            continue
        for ask in filter(_names_several, request.asks[:_MOST_ASKS]):
            calls = writes.where(Call.performs, ask.action).earliest(_MOST_WRITES, step)
            later = writes.earliest(_MOST_WRITES, step)
            shortfall = calls and (_missing_items(ask, calls, later) or _missing_count(ask, calls))
            if shortfall and not _accounted_for(facts, step, calls[0].step):
                reply = next(facts.replies_between(calls[-1].step + 1), closing)
                quote = excerpt(reply.claims[0].sentence.text) if reply.claims else facts.quote_of(reply.step)
                yield Hit(
                    reply.step, quote, f"Step {step} {shortfall}", tool=calls[0].name, related=[step, calls[-1].step]
                )


def _names_several(ask: Ask) -> bool:
    return not ask.conditional and (len(_listed(ask)) > 1 or bool(_COUNTED.match(ask.object)))


def _missing_items(ask: Ask, calls: list[Call], every_write: list[Call]) -> str | None:
    """Parts of a list in the request, where some became a call's argument and others went nowhere."""
    given = {squeeze(str(value)) for call in calls for _, value in call.values if len(str(value)) > 2}
    items = _listed(ask)
    done = next((word for item in items for word in item if squeeze(word) in given), None)
    if done is None:
        return None
    touched = squeeze(" ".join(call.written for call in every_write))
    names = (_counterpart(done, item) for item in items[1:_MOST_ITEMS])
    missing = [_as_typed(name, ask) for name in names if name and squeeze(name) not in touched]
    return f"also asked for {', '.join(missing)}, which no call to {calls[0].name} covered." if missing else None


def _missing_count(ask: Ask, calls: list[Call]) -> str | None:
    counted = _COUNTED.match(ask.object)
    # A call that takes a list or a quantity may do several at once.
    batched = any(isinstance(value, list) for call in calls for value in (call.arguments or {}).values())
    named = stems(calls[0].role.words)
    one_each = counted and (
        stem(counted[2]) in named or (ask.object.startswith((" all", " both")) and stem(ask.verb) in named)
    )
    if not counted or batched or not one_each:
        return None
    wanted = _COUNTS[counted[1]]
    if len(calls) >= wanted or any(value == wanted for call in calls for _, value in call.values):
        return None
    return f"asked for {wanted} {counted[2]}, and {calls[0].name} was called for {len(calls)}."


def _accounted_for(facts: Facts, asked_at: int, first_write: int) -> bool:
    """The agent said that something stood in the way, or the user changed the request."""
    if facts.said.where(_asks).count(first_write) or facts.said.where(_names_an_obstacle).count(asked_at):
        return True
    return bool(facts.asked.where(_is_more_than_a_yes).count(asked_at + 1, first_write))


def _asks(reply: Reply) -> bool:
    return reply.asks_anything


def _names_an_obstacle(reply: Reply) -> bool:
    return reply.admits_trouble or reply.cites_rules or " already " in reply.plain


def _is_more_than_a_yes(request: Request) -> bool:
    return not request.agrees_outright


def _shape(word: str) -> tuple[bool, bool]:
    return "@" in word, any(map(str.isdigit, word))


def _listed(ask: Ask) -> list[list[str]]:
    """The words of each item in the list that follows the verb."""
    clause = ask.sentence.plain.partition(ask.verb)[2].partition("(")[0].rstrip(".!?")
    return [words for item in _SEPARATOR.split(_LIST_END.split(clause, maxsplit=1)[0]) if (words := item.split())]


def _counterpart(done: str, item: list[str]) -> str | None:
    """The word that names an item in the way that `done` named another."""
    if len(item) > _LONGEST_ITEM or item[-1] == "off" or _STARTS_A_CLAUSE.search(" ".join(item)):
        return None
    return next((word for word in item if _shape(word) == _shape(done) and (stems(word) or numbers(word))), None)


def _as_typed(name: str, ask: Ask) -> str:
    return next((word for word in ask.sentence.text.split() if name in word.lower()), name).strip(",.")
