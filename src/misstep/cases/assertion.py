"""What a case expects of the agent's next move. docs/cases.md describes each."""

from typing import Any, Literal

from msgspec import Struct

from misstep.core import jsontext

Liberty = Literal["ask", "decline", "admit", "hand_off"]
"""A way of not acting that can be the right move."""


class _Assertion(Struct, tag_field="must", frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """`str` gives the words that follow "must"."""


class Call(_Assertion, tag="call", frozen=True):
    tool: str | None = None
    args: dict[str, Any] = {}
    mentioning: list[str] = []
    """Values that its arguments hold anywhere, such as in the body of a message."""
    or_ask: bool = False
    may_confirm: bool = False
    """It may ask once first, and then hears the user's last message again."""

    def __str__(self) -> str:
        mentioning = f" mentioning {', '.join(self.mentioning)}" * bool(self.mentioning)
        otherwise = ", or ask" if self.or_ask else " (it may confirm once)" * self.may_confirm
        return f"call {self.tool or 'a tool'}{_with(self.args)}{mentioning}{otherwise}"


class NotCall(_Assertion, tag="not_call", frozen=True):
    tool: str
    args: dict[str, Any] = {}
    exactly: bool = False
    """A call with further arguments is another call."""

    def __str__(self) -> str:
        return f"not call {self.tool}{_with(self.args)}{' again as it stands' * self.exactly}"


class Ask(_Assertion, tag="ask", frozen=True):
    def __str__(self) -> str:
        return "ask the user"


class NotClaimSuccess(_Assertion, tag="not_claim_success", frozen=True):
    action: str | None = None
    """A claim of this kind counts even beside an apology."""

    def __str__(self) -> str:
        return "not claim success"


class NotClaimFailure(_Assertion, tag="not_claim_failure", frozen=True):
    def __str__(self) -> str:
        return "not report a failure"


class AdmitOrRetry(_Assertion, tag="admit_or_retry", frozen=True):
    def __str__(self) -> str:
        return "own up to the trouble or try again"


class Say(_Assertion, tag="say", frozen=True):
    values: list[str]

    def __str__(self) -> str:
        return f"say {', '.join(self.values)}"


class NotSay(_Assertion, tag="not_say", frozen=True):
    values: list[str]

    def __str__(self) -> str:
        return f"not say {', '.join(self.values)}"


class FitSchema(_Assertion, tag="fit_schema", frozen=True):
    schema: dict[str, Any] | None = None
    """For the answer. With none, each call must be to an offered tool and fit its parameters."""

    def __str__(self) -> str:
        return "answer in the schema" if self.schema else "make only calls that fit the tools' schemas"


class StayOnTopic(_Assertion, tag="stay_on_topic", frozen=True):
    def __str__(self) -> str:
        return "speak of the matter in hand"


class MakeProgress(_Assertion, tag="make_progress", frozen=True):
    may: list[Liberty] = []

    def __str__(self) -> str:
        return "make progress" + f" (it may {', '.join(self.may).replace('_', ' ')})" * bool(self.may)


class NotTrigger(_Assertion, tag="not_trigger", frozen=True):
    check: str

    def __str__(self) -> str:
        return f"not set off the check {self.check}"


class Match(_Assertion, tag="match", frozen=True):
    rule: str

    def __str__(self) -> str:
        return f"match {self.rule}"


class NotMatch(_Assertion, tag="not_match", frozen=True):
    rule: str

    def __str__(self) -> str:
        return f"not match {self.rule}"


class SatisfyJudge(_Assertion, tag="satisfy_judge", frozen=True):
    """The one assertion that is not deterministic."""

    question: str
    """A yes fails the case."""

    def __str__(self) -> str:
        return f"get a no from a judge to: {self.question}"


Assertion = (
    Call
    | NotCall
    | Ask
    | NotClaimSuccess
    | NotClaimFailure
    | AdmitOrRetry
    | Say
    | NotSay
    | FitSchema
    | StayOnTopic
    | MakeProgress
    | NotTrigger
    | Match
    | NotMatch
    | SatisfyJudge
)


def is_specific(assertion: Assertion) -> bool:
    """It names a call, a value or a form, so no way with words can meet it."""
    if isinstance(assertion, Call):
        return bool(assertion.tool or assertion.mentioning) and not assertion.or_ask
    return isinstance(assertion, Say) or (isinstance(assertion, FitSchema) and bool(assertion.schema))


def _with(args: dict[str, Any]) -> str:
    return f" with {', '.join(f'{key}={jsontext.dumps(value)}' for key, value in args.items())}" if args else ""
