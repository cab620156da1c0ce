"""A rule: a CEL expression over a run's facts that yields a finding."""

import re
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from misstep.core import jsontext
from misstep.core.finding import Agreement, Kind, Standing, Support
from misstep.core.signs import AgentSigns
from misstep.core.taxonomy import Impact, Side

Status = Literal["draft", "proposed", "accepted", "dropped"]
NAME = r"^[A-Za-z0-9][A-Za-z0-9_-]{0,99}\Z"

_WEIGHT = 0.8
_WEIGHT_OF_A_HARMLESS_HIT = 0.1
_RESULT_FIELD = re.compile(r"\bcall\.(?:state|shape|text|result|fields)\b")
_PATTERNS: dict[Side, str] = {
    "model": "broken_instruction",
    "harness": "harness_fault",
    "environment": "environment_fault",
    "grader": "broken_rig",
    "user": "broken_simulator",
    "unknown": "unexplained",
}


class Place(Struct, frozen=True):
    """Where a rule's expression starts."""

    file: str
    line: int


class Rule(Struct, frozen=True, kw_only=True):
    name: str
    when: str
    title: str = ""
    fix: str = ""
    side: Side = "model"
    impact: Impact = "silent"
    standing: Standing = "failure"
    status: Status = "accepted"
    author: str = "settings"
    """`settings` for one in a file, `mining` for one that a scan found, or `judge:NAME`."""
    pattern: str | None = None
    """Its row in the crosswalk, where more than the side is known."""
    support: Support | None = None
    place: Place | None = None
    definition: str = ""
    agreement: Agreement | None = None
    question: str | None = None
    agents: tuple[AgentSigns, ...] = ()
    """Those that it was learned from, and so applies to. One with none applies to all."""
    applies: str = ""
    """An expression for the situation that the rule is about. `when` is asked only there."""
    constants: dict[str, Any] = {}
    clause: str = ""
    """What it checks. It applies only to runs whose prompt or tools have this clause, and those in `relies_on`."""
    relies_on: tuple[str, ...] = ()
    handbook: str = ""
    """The name of the file that its clauses are in, where they are in no prompt."""
    mode: str = ""
    """The slug of its findings' mode, where that is not its name. A clause's wordings share one this way."""
    is_common_in_passes: bool = False
    """Passing runs break its clause about as often as failed ones, so its findings are notes."""

    @property
    def clauses(self) -> list[str]:
        return [" ".join(text.split()) for text in (self.clause, *self.relies_on) if text]

    @property
    def expression(self) -> str:
        """With `applies` and the constants written in, so that it stands alone."""
        whole = f"({self.applies.strip()}\n) && ({self.when.strip()}\n)" if self.applies else self.when
        whole = whole.replace("\n)", ")") if self.applies and "//" not in whole else whole
        return f"cel.bind(constants, dyn({jsontext.dumps(self.constants)}),\n{whole}\n)" if self.constants else whole

    @property
    def is_a_note(self) -> bool:
        return self.standing == "note" or self.is_common_in_passes

    @property
    def citation(self) -> str:
        return f"{self.handbook or 'The prompt'} says: “{self.clauses[0]}”" if self.clause else ""

    @property
    def by(self) -> str:
        return f"rule:{self.name}"

    @property
    def runs(self) -> bool:
        """Of a stored rule. A mined one that is only proposed is applied when the runs are compared."""
        return self.status == "accepted" or (self.status == "proposed" and self.author != "mining")

    @property
    def heading(self) -> str:
        return self.title or heading_from(self.name)

    @property
    def reads_result(self) -> bool:
        return bool(_RESULT_FIELD.search(f"{self.applies} {self.when}"))

    @property
    def blames_result(self) -> bool:
        """Its finding belongs at a call's result, since the call itself was fine."""
        return self.side in ("harness", "environment") and self.reads_result

    @property
    def kind(self) -> Kind:
        found = "Mined from the outcomes, so it shows what goes with failure and does not prove a cause."
        kind = plain_kind(
            name=self.name,
            title=self.heading,
            definition=self.definition
            or self.citation
            or f"{self.heading.rstrip('.')}. {found if self.author == 'mining' else 'Found by a rule.'}",
            fix=self.fix,
            side=self.side,
            impact=self.impact,
            standing="note" if self.is_a_note else self.standing,
            pattern=self.pattern,
            rule=self.expression,
            support=self.support,
        )
        kind = replace(kind, slug=self.mode or self.name, is_of_a_clause=bool(self.clause))
        if self.agreement is None:
            return kind
        weight = _WEIGHT_OF_A_HARMLESS_HIT if self.is_a_note else self.agreement.precision
        return replace(kind, weight=weight, agreement=self.agreement, question=self.question)


def heading_from(name: str) -> str:
    return name.replace("-", " ").replace("_", " ").capitalize()


def plain_kind(
    *,
    name: str,
    title: str,
    definition: str,
    fix: str,
    side: Side,
    impact: Impact,
    standing: Standing = "failure",
    pattern: str | None = None,
    rule: str | None = None,
    support: Support | None = None,
) -> Kind:
    """A kind whose words are text and not templates."""
    advice = fix or "Read the runs that it finds, and change what leads to that step."
    return Kind(
        name=name,
        pattern=pattern or _PATTERNS[side],
        weight=_WEIGHT,
        slug=name,
        title=_literal(title),
        definition=_literal(definition),
        fix=_literal(advice),
        test=f"Run the same tasks again, and assert that {name} finds nothing.",
        standing="test_fault" if standing == "failure" and side in ("grader", "user") else standing,
        impact=impact,
        rule=rule,
        support=support,
    )


def _literal(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")
