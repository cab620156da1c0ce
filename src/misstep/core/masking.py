"""Hide secrets, and on request personal details, in text that leaves the store."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any, TypeVar

import msgspec

from misstep.core.trace import digest

T = TypeVar("T")

# Where a word starts: also after an escape in JSON or a URL, a terminal's colour code, or a script with no spaces.
_START = r"(?:(?<![A-Za-z0-9_\\])|(?<=\\[nrt])|(?<=[\[;]\dm)|(?<=[\[;]\d\dm)|(?<=%[0-9A-Fa-f]{2}))"
_COLOUR = r"(?:(?:\x1b|\\u001b)\[[\d;]{0,12}m){0,2}"
_SECRET_NAME = (
    r"(?:passw(?:or)?d|passphrase|secret(?:[_-]?(?:access[_-]?)?key)?|(?:api|access|private|account)[_ -]?key"
    r"|(?<!page_)(?<!page)(?<!next_)(?<!next)token|credentials?)"
)
# A key and its value as JSON, escaped JSON, YAML, a shell or a URL writes them.
_ASSIGNED = rf"""{_COLOUR}\\{{0,3}}["']?[ \t]{{0,3}}[:=][ \t]{{0,3}}"""
_QUOTED = r"""\\{0,3}["'](?P<value>[^"'\\\n]{1,500})"""
_WORD_OF_A_COMMAND = r"""(?:\\?["'])?(?P<value>(?![-$\[])[^\s"'\\;|]{3,500})"""
_PERSONAL_NAME = (
    r"(?:(?:first|last|full|given|family|customer|sur)[_ ]?name|dob|date[_ ]of[_ ]birth|birth[_ ]?date"
    r"|address[_ ]?(?:line)?\d?|street|zip(?:[_ ]?code)?|post(?:al)?[_ ]?code|ssn|passport(?:_number)?)"
)

# Where a pattern has a group named `value`, only that part is hidden.
# A key is matched as ASCII, so that it ends where a script with no spaces goes on.
_SECRETS = [
    re.compile(pattern)
    for pattern in (
        r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----[\w+/=\s\\:,]{0,10000}(?:-----END [A-Z ]{0,30}PRIVATE KEY-----)?",
        # A long unbroken run tells a key from a name such as `npm_install_task_01`.
        rf"(?a){_START}(?:sk-|[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|xapp-|hf_|npm_|pypi-"
        r"|gsk_|xai-|AIza|ya29\.|SG\.)(?=[\w.-]{0,60}?(?:[^\W_]{20}"
        r"|(?=[a-z]{0,11}[\dA-Z])[^\W_]{10}))[\w.-]{11,500}[\w-]",
        rf"(?a){_START}(?:AKIA|ASIA)[A-Z0-9]{{16}}\b",
        rf"(?a){_START}eyJ[\w-]{{8,2000}}\.[\w-]{{8,8000}}\.[\w-]{{0,2000}}",
        r"hooks\.slack\.com/services/(?P<value>[\w/]{10,200})",
        r"(?i)(?:bearer|authorization\W{1,6}(?:basic|token))[ \t]{1,3}"
        r"(?P<value>(?=[\w.~+/=-]{0,60}[\d=]|[\w.~+/=-]{20})[\w.~+/=-]{8,2000})",
        r"://[^\s:/@\"']{0,100}:(?P<value>[^\s/\"']{1,200})@",
        rf"(?i){_SECRET_NAME}{_ASSIGNED}{_QUOTED}",
        # Unquoted, it must look unlike a word, or `token = lexer.next()` in source code would vanish.
        rf"(?i){_SECRET_NAME}(?:{_ASSIGNED}| is:? )(?P<value>(?=[^\s\"'\\&,;(]{{0,60}}\d)[^\s\"'\\&,;(\[]{{6,500}})",
        rf"(?:(?:PASSW(?:OR)?D|SECRET|TOKEN|API_KEY)=|--(?:password|token|api-key|secret)[= ]){_WORD_OF_A_COMMAND}",
        rf"(?:(?:mysql|mariadb)\w{{0,8}} [^\n;|]{{0,200}}?-p"
        rf"|(?:sshpass|docker login[^\n;|]{{0,100}}?) -p ?){_WORD_OF_A_COMMAND}",
        rf"(?:curl|wget) [^\n;|]{{0,300}}?(?:-u|--user)[ =]?\\?[\"']?[\w.@-]{{1,80}}:{_WORD_OF_A_COMMAND}",
        rf"(?i)password (?:is|to):? {_QUOTED}",
    )
]
_PERSONAL = [
    (label, re.compile(pattern))
    for label, pattern in (
        (
            "email",
            rf"{_START}[\w.+-]{{1,64}}@[A-Za-z0-9-]{{1,63}}(?:\.[A-Za-z0-9-]{{1,63}}){{0,5}}\.[A-Za-z]{{2,24}}(?a:\b)",
        ),
        ("account", _START + r"[A-Z]{2}\d{2}(?:[A-Z0-9]{11,30}|(?: [A-Z0-9]{4}){3,7}(?: \d{1,3})?)\b"),
        ("card", _START + r"(?<!\.)[3-6]\d{3}(?:[ -]?\d{4}[ -]?\d{4}[ -]?\d{4}|[ -]?\d{6}[ -]?\d{5})(?!\w)"),
        ("id number", _START + r"\d{3}-\d{2}-\d{4}\b"),
        ("phone", _START + r"\+\d{1,3}[ .-]?\(?\d{1,4}\)?(?:[ .-]?\d{2,4}){2,4}\b"),
        ("phone", _START + r"(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}\b"),
        ("ip address", _START + r"(?<!\.)(?:\d{1,3}\.){3}\d{1,3}(?!\w|\.\d)"),
        (
            "address",
            _START + r"\d{1,5}(?: [A-Z][a-z]{1,20}){1,3} (?:St(?:reet)?|Ave(?:nue)?|R(?:oa)?d|Lane|Drive|Blvd|Way)\b",
        ),
        ("personal", rf"(?i){_START}{_PERSONAL_NAME}{_ASSIGNED}{_QUOTED}"),
        ("name", r"[Mm]y name(?: is|['’]s) (?P<value>[A-Z][\w'-]{1,30}(?: [A-Z][\w'-]{1,30}){0,2})"),
    )
]
MARK = re.compile(rf"\[(?:secret|name|{'|'.join(label for label, _ in _PERSONAL)})\]")
"""What masking leaves in place of a text."""
_NAMED = re.compile(
    rf"""(?:(?i:(?:first|last|full|given|family|customer|sur)[_ ]?name){_ASSIGNED}\\{{0,3}}["']|[Mm]y name is )"""
    r"([A-Z][\w'-]{1,30}(?: [A-Z][\w'-]{1,30}){0,2})"
)
_SECRET_KEY = re.compile(rf"(?i){_SECRET_NAME}$|^authorization$")
_PERSONAL_KEY = re.compile(rf"(?i)^{_PERSONAL_NAME}$")
# These tell one thing from another, so each keeps a mark of its own when it is masked.
_ID_FIELDS = frozenset(
    {
        "id",
        "run_id",
        "task",
        "trace",
        "traces",
        "slug",
        "cause",
        "modes",
        "unexplained",
        "grader_misses",
        "also_seen_as",
        "catastrophic",
        "new_modes",
        "source_id",
        "proposed_mode",
        "group",
        "against",
    }
)


def sensitive_spans(text: str) -> Iterator[tuple[int, int]]:
    """Every stretch, with the words that give it away, that masking may have to hide."""
    for pattern in (*_SECRETS, *(pattern for _, pattern in _PERSONAL)):
        yield from (match.span() for match in pattern.finditer(text))


def mask(text: str, *, personal: bool = False) -> str:
    """
    >>> mask("password: 'hunter2', mail ana@example.com", personal=True)
    "password: '[secret]', mail [email]"
    """
    for pattern in _SECRETS:
        text = _hide(text, pattern, "secret")
    for label, pattern in _PERSONAL if personal else ():
        text = _hide(text, pattern, label)
    return text


def sensitive_values(text: str, *, personal: bool = False) -> Iterator[tuple[str, str]]:
    """What masking would hide, each with its label."""
    yield from (("name", name) for name in (_NAMED.findall(text) if personal else ()))
    for label, pattern in (*(("secret", each) for each in _SECRETS), *(_PERSONAL if personal else ())):
        yield from ((label, match["value" if "value" in pattern.groupindex else 0]) for match in pattern.finditer(text))


def names_a_secret(key: str) -> bool:
    return bool(_SECRET_KEY.search(key))


def names_a_personal_detail(key: str) -> bool:
    return bool(_PERSONAL_KEY.match(key))


def masked(record: T, *, personal: bool = False) -> T:
    """A copy of a record, or of a list of them, with all its text masked."""
    names = _names_in(record) if personal else None

    @cache
    def hide(text: str, is_id: bool) -> str:
        hidden = mask(text, personal=personal)
        hidden = names.sub("[name]", hidden) if names else hidden
        return f"{hidden}~{digest(text)[:6]}" if is_id and hidden != text else hidden

    def walk(value: Any, is_id: bool = False) -> Any:
        if isinstance(value, str):
            return hide(value, is_id)
        if isinstance(value, list):
            return [walk(item, is_id) for item in value]
        if isinstance(value, dict):
            return {walk(key, True): _hidden_by_key(key, item, personal) or walk(item) for key, item in value.items()}
        if isinstance(value, msgspec.Struct):
            fields = msgspec.structs.asdict(value).items()
            return msgspec.structs.replace(value, **{name: walk(item, name in _ID_FIELDS) for name, item in fields})
        return value

    result: T = walk(record)
    return result


def _names_in(record: object) -> re.Pattern[str] | None:
    """A name cannot be told from other words, but one that a field or an introduction gave away can be followed."""
    found = _NAMED.findall(msgspec.json.encode(record).decode())
    words = sorted({word for name in found for word in name.split() if len(word) > 1})
    if not words:
        return None
    spelled, in_ids = ("|".join(map(re.escape, forms)) for forms in (words, [word.lower() for word in words]))
    return re.compile(rf"\b(?:{spelled})\b|(?<![a-z])(?:{in_ids})(?=_)|(?<=_)(?:{in_ids})(?![a-z])")


def _hidden_by_key(key: str, value: object, personal: bool) -> str | None:
    if isinstance(value, str) and names_a_secret(key):
        return "[secret]"
    return "[personal]" if personal and isinstance(value, str) and names_a_personal_detail(key) else None


def _hide(text: str, pattern: re.Pattern[str], label: str) -> str:
    def replacement(match: re.Match[str]) -> str:
        start, end = match.span("value") if "value" in pattern.groupindex else match.span()
        return f"{text[match.start() : start]}[{label}]{text[end : match.end()]}"

    return pattern.sub(replacement, text)
