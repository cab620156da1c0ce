"""A trace's facts to its sketch."""

import re
from functools import lru_cache
from zlib import crc32

from misstep.core.masking import names_a_secret
from misstep.core.sketch import Close, Scalar, Sketch
from misstep.core.trace import digest
from misstep.facts.alphabet import Alphabet
from misstep.facts.measures import measure
from misstep.facts.moves import is_short, read_moves
from misstep.facts.reference import read_reference
from misstep.facts.stated import stated_values
from misstep.facts.values import amounts, leaves_by_path
from misstep.facts.view import Facts
from misstep.facts.words import stems

_MOST_ITEMS = 64
_REQUEST_READ = 2000
_LAST_RESULTS = 4
_END_OF_A_RESULT = 1500
_TOKEN = Alphabet(r"[\w./-]")
_SHORTEST_TOKEN = 3
# A prompt that is filled in with today's date or a customer's id is still the same prompt.
_FILLED_IN = re.compile(r"[\d@]")
_MOST_SETTINGS = 60


def sketch_of(facts: Facts) -> Sketch:
    reply = facts.final_reply.text if facts.final_reply else ""
    asked = next((request.text for request in facts.requests.values() if len(request.text.split(maxsplit=2)) > 2), "")
    answer = stated_values(reply)
    given = set(stated_values(asked) if answer else ())
    answer = [value for value in answer if value not in given]
    quoted = {amount.value: step for step, each in reversed(facts.replies.items()) for amount in amounts(each.text)}
    return Sketch(
        moves=list(read_moves(facts).values()),
        close=close_of(facts),
        last_word=last_word(facts),
        handoff=next((call.step for call in facts.calls if call.role.purpose == "handoff"), None),
        request=sorted(stems((asked or facts.trace.goal or "")[:_REQUEST_READ])),
        answer=answer,
        amounts=sorted(quoted)[:_MOST_ITEMS],
        last_seen=_last_seen(facts),
        setup=setup_of(facts),
        measures=measure(facts, quoted),
        behaviour=_behaviour(facts, answer),
        reference=read_reference(facts),
    )


def _last_seen(facts: Facts) -> list[int]:
    shown = [call.result.output[-_END_OF_A_RESULT:] for call in facts.calls[-_LAST_RESULTS:] if call.result]
    words = set(_TOKEN.runs(" ".join(shown)))
    return sorted({crc32(word.encode()) for word in words if len(word) >= _SHORTEST_TOKEN})[:_MOST_ITEMS]


def _behaviour(facts: Facts, answer: list[str]) -> str:
    """Where one request was carried out by writes, the wording of the report is not what is graded."""
    done = [(call.signature, call.result and call.result.text) for call in facts.calls]
    if len(facts.requests) <= 1 and any(call.succeeded for call in facts.writes):
        return digest(done, sorted(answer), close_of(facts))
    return digest(done, [each.text.split() for each in facts.replies.values() if each.parts])


def last_word(facts: Facts) -> int:
    return next(reversed(facts.replies), max(len(facts.messages) - 1, 0))


def close_of(facts: Facts) -> Close:
    reply = facts.final_reply
    if facts.trace.open:
        return "open"
    if any(call.role.purpose == "handoff" for call in facts.calls):
        return "handoff"
    if reply is None or not reply.parts:
        return "answer" if facts.calls and facts.calls[-1].role.purpose == "finish" else "silence"
    return (
        "surrender" if reply.surrender else "promise" if reply.promise else "question" if reply.questions else "answer"
    )


def setup_of(facts: Facts) -> dict[str, Scalar]:
    """What the run was started with: short metadata by its path, and a digest of the prompt and of each tool."""
    described = {"metadata": facts.trace.metadata, "sampler": facts.trace.sampler}
    short = [leaf for leaf in leaves_by_path(described) if is_short(leaf.value) and not names_a_secret(leaf.key)]
    setup = dict(short[:_MOST_SETTINGS])
    if facts.system_prompt.strip():
        setup["prompt"] = _prompt_digest(facts.system_prompt)
    called = {call.name for call in facts.calls}
    return setup | {f"tool.{name}": digest(schema)[:6] for name, schema in facts.schemas.items() if name in called}


@lru_cache(maxsize=64)
def _prompt_digest(prompt: str) -> str:
    return digest([word for word in prompt.split() if word.isalpha() or not _FILLED_IN.search(word)])[:6]
