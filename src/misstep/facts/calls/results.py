"""What a tool's result says: that it worked, found nothing, or failed and how."""

import re
from dataclasses import dataclass
from typing import Any, Literal

from misstep.core.quotes import excerpt, has_escapes, unescaped
from misstep.facts.calls import foreign_errors as foreign
from misstep.facts.lazy import lazy
from misstep.facts.text.words import phrases
from misstep.facts.values.extraction import structure

ErrorKind = Literal["refused", "unknown_tool", "blocked", "transient", "invalid", "missing", "other"]

_HEAD = 400
_EXIT_CODE = re.compile(
    r"""(?:<returncode>|["']?\b(?:return_?code|exit[_ ]?(?:code|status))["']?[:= ]+"""
    r"""|exited with (?:code|status) |[(\[]exit )(-?\d{1,3})\b""",
    re.IGNORECASE,
)
# Where harnesses state a command's status. These outrank anything that the command itself printed.
_STATUS_ABOVE = re.compile(
    r"(?:(?:chunk id|wall time):.*\n)*(?:<returncode>|exit code:? |process exited with code )(-?\d{1,3})\b"
    r"|(?:(?:chunk id|wall time):.*\n)+process running"
)
_HEADING = re.compile(r"(?:(?:Chunk ID|Wall time|Exit code|Process|Original token count|Total output)\b.*\n)+Output:\n")
_STATUS_BELOW = re.compile(
    r"""(?:\[(?:The c|C)ommand (?:completed|finished) with exit code |"metadata": ?\{"exit_code": ?)(-?\d{1,3})\b"""
    r"|\[The command (?:has no new output|timed out) after"
)
_ERROR_OPENING = re.compile(
    r"\W{0,3}(?:tool_use_error>|(?:tool |api |http |mcp |internal server |unexpected )?(?:error|exception|fatal)"
    r"(?: ?[:(\[\]!.-]|$| \d{3}\b| (?:\w+ing|while|in|from|code|occurred)\b)"
    r"|[\w.]{2,60}(?:error|exception)(?::|\()|traceback \(most|failed(?: to\b|:)|failure:"
    r"|an? (?:\w+ )?error (?:has )?occurred|(?:unable to|could not|couldn't|cannot) \w+"
    r"|(?:http[ /\d.]{0,5})?[45]\d\d:? (?:bad|unauth|forbid|not found|too many|internal|service|gateway)"
    r"|(?:permission|access) denied|(?:request |connection |operation )?timed out|rate limit"
    r"|connection (?:reset|refused|aborted)"
    r"|service (?:\w+ )?unavailable|invalid \w+|unknown (?:tool|function)|no such tool"
    r"|the user (?:doesn't want|rejected|denied|declined)|the tool call was denied|tool execution was not approved)"
)
_WRITE_FAILED = re.compile(
    r"[\w #'-]{0,50}\b"
    r"(?:failed|declined|rejected|denied|unsuccessful|could not be|cannot be|not (?:found|authori[sz]ed|accepted))\b"
    r"|no replacement (?:was )?(?:made|performed)"
)
_FAILED_STATUSES = foreign.FAILED_STATUSES | frozenset(
    {"error", "failed", "failure", "fail", "declined", "rejected", "denied", "timeout"}
)
_ERROR_KEYS = ("error", "errors", "error_message", *foreign.ERROR_WORDS)
_ERROR_KINDS: tuple[tuple[ErrorKind, re.Pattern[str]], ...] = (
    (
        "refused",
        phrases(
            r"user (?:doesn't want|rejected|denied|declined|refused)",
            r"(?:rejected|denied|declined|aborted) by (?:the )?user",
            r"tool call (?:was denied|is rejected)\.|tool execution was not approved",
        ),
    ),
    (
        "unknown_tool",
        phrases(
            r"(?:unknown|no such|unrecogni[sz]ed|unsupported) (?:tool|function)\b",
            r"invalid (?:tool|function)(?! (?:call|arg|input|param))",
            r"(?:tool|function) \S{1,80} (?:is |was )?(?:not found|does not exist"
            r"|not (?:available|registered|defined))",
            r"tool not found|is not a valid tool|no tool named",
        ),
    ),
    (
        "blocked",
        phrases(
            r"(?:http|status|code|error)\W{0,6}40[123]\b|40[13] (?:unauth|forbid)",
            r"unauthori[sz]ed|forbidden|(?:invalid|expired|missing|incorrect) (?:api[ _]key|credentials|token)",
            r"quota|authentication failed|(?:token|key|credentials) (?:has |have |is )?expired",
        ),
    ),
    (
        "transient",
        phrases(
            r"(?:http|status|code|error)\W{0,6}(?:408|429|50[0234]|529)\b|^(?:429|50[0234])\b",
            r"timed? ?out|\w*timeout|rate.?limit|too many requests|temporar|overloaded"
            r"|(?:try again|retry) (?:later|in|after|shortly)",
            r"(?:please |, )(?:retry|try again)(?! with)|retryable\W{1,4}true|busy\b|service.{0,12}unavailable"
            r"|^unavailable|(?:catalog\w*|database|api|server|backend|system|index) (?:is )?unavailable"
            r"|error_code\W{1,5}unavailable",
            r"bad gateway|internal server error|connection ?(?:reset|refused|error|aborted|failed)|econn"
            r"|network error|is down\b",
        ),
    ),
    (
        "invalid",
        phrases(
            r"\w*validation ?error|typeerror|jsondecodeerror"
            r"|invalid (?:json|argument|param|input|type|format|date|value)",
            r"missing (?:\d+ )?required|field required|required (?:field|param|arg|prop)|is required"
            r"|unexpected (?:keyword|arg)",
            r"does not match (?:the )?format|unconverted data|must be (?:an? |of type|one of)|malformed"
            r"|(?:could not|failed to) parse",
        ),
    ),
    ("missing", phrases(r"not found|no such|does not exist|doesn't exist|no [\w ]{1,30} (?:found|match)|404\b")),
)
_NOTHING = frozenset({"", "[]", "{}", "()", "null", "none", '""'})
_NOTHING_FOUND = re.compile(
    r"(?:\w{1,40}: ?)?(?:no [\w ]{0,30}(?:found|results?|match\w*)\b|(?:found )?0 (?:results|matches|rows)"
    r"|nothing (?:was )?found)"
)
# An empty search may still echo what was asked of it.
_ECHOED = frozenset({"filter", "filters", "query", "params", "page", "paging", "pagination", "meta", "sort"})
_OUTPUT_KEYS = ("output", "stdout", "stderr", "output_head", "output_tail")
_LONGEST_STATUS = 4000
_STOPPED_BY_THE_USER = re.compile(r"(?:exec[ _]command\b.{0,300}rejected|(?:wall time:.*\n)?aborted) by user\b")
_COMMAND_FAILED = re.compile(r"^(?:error|fatal): |^npm err!|command not found$", re.MULTILINE)


@dataclass(eq=False)
class Result:
    step: int
    text: str
    exit_code: int | None = None
    error: ErrorKind | None = None
    empty: bool = False

    @property
    def quote(self) -> str:
        return excerpt(self.text)

    @property
    def gist(self) -> str:
        """A few words of it, on one line, for use inside a sentence."""
        opening = excerpt(self.text, limit=160)
        words = (unescaped(opening) if has_escapes(self.text) else opening).split()
        return " ".join(words) + " …" * (opening != self.text.strip()) or "nothing"

    @lazy
    def data(self) -> Any:
        return structure(self.text)

    @lazy
    def output(self) -> str:
        """What a command printed, out of any JSON around it or heading above it."""
        if heading := _HEADING.match(self.text):
            return self.text[heading.end() :]
        if self.text.lstrip().startswith("{") and isinstance(self.data, dict):
            return "\n".join(part for key in _OUTPUT_KEYS if isinstance(part := self.data.get(key), str)) or self.text
        return self.text


def read_result(step: int, text: str, *, flagged: bool, from_command: bool, from_write: bool) -> Result:
    result = Result(step, text)
    head = text[:_HEAD].strip().lower()
    if from_command:
        tail = text[-_HEAD:]
        if status := _STATUS_ABOVE.match(head) or _STATUS_BELOW.search(tail):
            # With no code, the command is still running.
            result.exit_code = int(status[1]) if status[1] else None
        elif code := _EXIT_CODE.search(head) or _EXIT_CODE.search(tail):
            result.exit_code = int(code[1])
        elif len(text) < _HEAD and _STOPPED_BY_THE_USER.match(head):
            result.error = "refused"
        elif flagged:
            # Harnesses flag every non-zero exit, so a flag means more only if the command never ran.
            kind = error_kind(head)
            result.error = kind if kind in ("refused", "unknown_tool") else None
            result.exit_code = 1
        elif _COMMAND_FAILED.search(head):
            result.exit_code = 1
        return result
    is_data = head.startswith(("{", "[")) and len(text) < _LONGEST_STATUS and result.data is not None
    if flagged or (_reports_error(result.data, from_write) if is_data else _reads_as_error(head, from_write)):
        result.error = error_kind(head)
    # Some wrappers put every result between marks of their own.
    bare = head.strip("<>").strip()
    result.empty = bare in _NOTHING or bool(_NOTHING_FOUND.match(bare) or foreign.NOTHING_FOUND.match(bare))
    result.empty |= is_data and _holds_nothing(result.data)
    result.empty &= result.error in (None, "missing")
    return result


def error_kind(text: str) -> ErrorKind:
    lowered = text[:_HEAD].lower()
    if lowered.startswith("traceback (most"):
        return "other"
    return next((kind for kind, pattern in (*_ERROR_KINDS, *foreign.KINDS) if pattern.search(lowered)), "other")


def _reads_as_error(head: str, from_write: bool) -> bool:
    if _ERROR_OPENING.match(head) or foreign.OPENING.match(head):
        return True
    return from_write and bool(_WRITE_FAILED.match(head) or foreign.WRITE_FAILED.match(head))


def _reports_error(data: Any, from_write: bool) -> bool:
    if not isinstance(data, dict):
        return False
    if data.get("success") is False or data.get("ok") is False or data.get("isError") is True:
        return True
    # A record that was looked up may describe a failure without being one.
    if not from_write and len(data) > 4:
        return False
    if (
        from_write
        and any(str(key).endswith("ed") and data[key] is False for key in list(data)[:1])
        and "reason" in data
    ):
        return True
    if any(data.get(key) not in (None, False, "", [], {}, "none") for key in _ERROR_KEYS):
        return True
    status = next((data[key] for key in ("status_code", "statusCode", "status", "code") if key in data), None)
    if isinstance(status, int):
        return 400 <= status < 600
    return str(status).lower() in (_FAILED_STATUSES if from_write else ("error",))


def _holds_nothing(data: Any) -> bool:
    if not isinstance(data, dict):
        return not data
    if len(data) > 4:
        return False
    lists = [value for key, value in data.items() if isinstance(value, list | dict) and key not in _ECHOED]
    return bool(lists) and not any(lists) and not any(str(key).lower().endswith("id") for key in data)
