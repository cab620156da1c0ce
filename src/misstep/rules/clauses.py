"""Split a system prompt, a tool's description or a handbook into clauses, and tell which ones a run was given."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal

from msgspec import Struct

from misstep.core.masking.gate import mask
from misstep.core.rule import Rule
from misstep.facts.view import Facts

Source = Literal["prompt", "tool", "handbook"]

_HEADING = re.compile(r"#{1,6} (.{1,200})|<([\w -]{1,60})>|\*\*([^*]{1,80}[^*.!?。])\*\*:?")
_NO_CONTENT = re.compile(r"[\W_]*|</[\w -]{1,60}>|```\w*")
_ITEM = re.compile(r"(?:[-*+•]|\d{1,3}[.)]|[a-z]\))\s+|・")
_SENTENCE_END = re.compile(r"(?<=[。！？])|(?<=[^\W\d]{3}[.!?])\s+|(?<=[\d)\"'”»*%€$][.!?])\s+")
# A full stop in a German date, or after a short form.
_NO_END = re.compile(
    r"\b\d\d?\.\n(?:Januar|Februar|März|April|Mai|Ju[nl]i|August|Oktober|(?:Sept|Nov|Dez)ember)\b"
    r"|(?i:\b(?:max|min|approx|env|máx|mín|art))\.\n[\d$€£]|\b(?:bzw|ggf|inkl|exkl|evtl|vgl|zzgl|mind|gem|incl|excl)\.\n"
)
_COLONS, _STOPS = (":", "：", ":**"), (".", "!", "?", "。", "！", "？", "|", ">", "}")
_LONGEST_LABEL = 32
_MOST_WORDS_OF_A_LABEL = 4
_SHORTEST_WRAPPED_LINE = 60
_LONGEST_ITEM = 700
_LONGEST_CLAUSE = 1500


class Clause(Struct, frozen=True):
    text: str
    """With single spaces and its secrets masked. It is what identifies the clause."""
    section: str = ""
    source: Source = "prompt"
    file: str = ""
    """A handbook's name."""


class _Block(Struct):
    text: str
    indent: int
    kind: Literal["heading", "item", "paragraph"]


@lru_cache(maxsize=1024)
def split_clauses(text: str, source: Source = "prompt") -> tuple[Clause, ...]:
    r"""A clause is a sentence, an item of a list, or a sentence together with the list that it introduces.

    >>> prompt = "Be brief. Refund orders only if they are:\n- paid\n- late\n\nBags:\n- Two."
    >>> [each.text for each in split_clauses(prompt)]
    ['Be brief.', 'Refund orders only if they are: - paid - late', 'Two.']
    >>> len(split_clauses("Nur bis zum 3. Mai, max. 14 Tage bzw. 90 Euro."))
    1
    """
    clauses: list[Clause] = []
    heading, section, blocks, at = "", "", list(_blocks(mask(text))), 0
    while at < len(blocks):
        block, at = blocks[at], at + 1
        if block.kind == "heading":
            heading = section = block.text
            continue
        below = list(_items_under(block, blocks, at))
        if block.kind == "item":
            parts = [_ITEM.sub("", block.text, count=1)]
        elif below and len(block.text) <= _LONGEST_LABEL and block.text.count(" ") < _MOST_WORDS_OF_A_LABEL:
            section = ": ".join(filter(None, (heading, block.text.strip("*:： "))))
            continue
        else:
            section, parts = heading, _sentences(block.text)
        if len(whole := " ".join([parts[-1], *(each.text for each in below)])) <= _LONGEST_CLAUSE:
            parts[-1], at = whole, at + len(below)
        if block.kind == "item" and not below and len(parts[0]) > _LONGEST_ITEM:
            parts = _sentences(parts[0])
        cut = (
            part[start : start + _LONGEST_CLAUSE] for part in parts for start in range(0, len(part), _LONGEST_CLAUSE)
        )
        clauses += (Clause(each.strip(), section, source) for each in cut)
    return tuple(clauses)


def clauses_of(facts: Facts) -> list[Clause]:
    """Those of its system prompt, and then those of its tools' descriptions."""
    clauses = list(split_clauses(facts.system_prompt))
    for name, schema in facts.schemas.items():
        parameters = schema.get("parameters")
        fields = parameters.get("properties") if isinstance(parameters, dict) else None
        for field, part in (("", schema), *(fields.items() if isinstance(fields, dict) else ())):
            if isinstance(part, dict) and isinstance(text := part.get("description"), str) and text.strip():
                about = f"{name}.{field}" if field else name
                said = (each.text for each in split_clauses(text))
                clauses += (Clause(f"{about}: {each}", name, "tool") for each in said)
    return clauses


def clause_texts(facts: Facts) -> frozenset[str]:
    return frozenset(clause.text for clause in clauses_of(facts))


def has_clauses_of(rule: Rule, facts: Facts) -> bool:
    """A handbook is in no run's prompt, so it holds for all of them."""
    return not rule.clause or bool(rule.handbook) or facts.once(clause_texts).issuperset(rule.clauses)


def _blocks(text: str) -> Iterator[_Block]:
    block: _Block | None = None
    previous = ""
    for raw in text.splitlines():
        line, indent = " ".join(raw.split()), len(raw) - len(raw.lstrip())
        heading, is_item = _HEADING.fullmatch(line), bool(_ITEM.match(line))
        is_blank = not heading and bool(_NO_CONTENT.fullmatch(line))
        if block and not (heading or is_item or is_blank) and _goes_on(block, previous, line, indent):
            block.text += f" {line}"
        else:
            if block:
                yield block
            block = None if heading or is_blank else _Block(line, indent, "item" if is_item else "paragraph")
            if heading:
                yield _Block(heading[heading.lastindex or 0].strip("#*: "), indent, "heading")
        previous = line
    if block:
        yield block


def _goes_on(block: _Block, previous: str, line: str, indent: int) -> bool:
    """Whether a line was only wrapped, in which case wrapping it elsewhere must give the same clause."""
    if block.kind == "item" and indent > block.indent:
        return True
    return not previous.endswith((*_STOPS, *_COLONS)) and (line[0].islower() or len(previous) >= _SHORTEST_WRAPPED_LINE)


def _items_under(block: _Block, blocks: list[_Block], start: int) -> Iterator[_Block]:
    for at in range(start, len(blocks)):
        is_under = blocks[at].indent > block.indent if block.kind == "item" else block.text.endswith(_COLONS)
        if blocks[at].kind != "item" or not is_under:
            return
        yield blocks[at]


def _sentences(text: str) -> list[str]:
    sentences: list[str] = []
    for part in filter(None, map(str.strip, _SENTENCE_END.split(text))):
        if sentences and (part[0].islower() or _NO_END.search(f"{sentences[-1][-_LONGEST_LABEL:]}\n{part}")):
            sentences[-1] += f" {part}"
        else:
            sentences.append(part)
    return sentences
