"""Hide secrets, and on request personal details, in text that leaves the store."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any, NamedTuple, TypeVar

import msgspec

from misstep.core.substitution import Substitution, bounds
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


class _Rule(NamedTuple):
    label: str
    cues: tuple[str, ...]
    """Every match holds one of these once its case is folded, so most texts need no search."""
    pattern: re.Pattern[str]
    """Where it has a group named `value`, only that part is hidden."""


def _rule(label: str, cues: str, pattern: str) -> _Rule:
    return _Rule(label, tuple(cues.split()) or ("",), re.compile(pattern))


def _opening(character: str) -> str:
    """The first character of a word. A search skips quickly to a character, but not to a look-behind."""
    return f"{character}(?<={_START}.)"


# Where a pattern ignores case its cues have no `i`, which would also match a Turkish one that folds to another letter.
_SECRET_NAME_CUES = "passw passphrase secret key token credent"
_DIGIT = _opening(r"\d")
# A key is matched as ASCII, so that it ends where a script with no spaces goes on.
_SECRETS = [
    _rule("secret", cues, pattern)
    for cues, pattern in (
        (
            "-----begin",
            r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----[\w+/=\s\\:,]{0,10000}(?:-----END [A-Z ]{0,30}PRIVATE KEY-----)?",
        ),
        # A long unbroken run tells a key from a name such as `npm_install_task_01`.
        (
            "sk- k_live_ k_test_ whsec_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- xox xapp- hf_ npm_ pypi- gsk_ xai- "
            "aiza ya29. sg.",
            rf"(?a){_START}(?:sk-|[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|xapp-|hf_|npm_"
            r"|pypi-|gsk_|xai-|AIza|ya29\.|SG\.)(?=[\w.-]{0,60}?(?:[^\W_]{20}"
            r"|(?=[a-z]{0,11}[\dA-Z])[^\W_]{10}))[\w.-]{11,500}[\w-]",
        ),
        ("akia asia", rf"(?a){_opening('A')}[KS]IA[A-Z0-9]{{16}}\b"),
        ("eyj", rf"(?a){_opening('e')}yJ[\w-]{{8,2000}}+\.[\w-]{{8,8000}}+\.[\w-]{{0,2000}}"),
        ("hooks.slack", r"hooks\.slack\.com/services/(?P<value>[\w/]{10,200})"),
        (
            "bearer author",
            r"(?i)(?:bearer|authorization\W{1,6}(?:basic|token))[ \t]{1,3}"
            r"(?P<value>(?=[\w.~+/=-]{0,60}[\d=]|[\w.~+/=-]{20})[\w.~+/=-]{8,2000})",
        ),
        ("://", r"://[^\s:/@\"']{0,100}:(?P<value>[^\s/\"']{1,200})@"),
        (_SECRET_NAME_CUES, rf"(?i){_SECRET_NAME}{_ASSIGNED}{_QUOTED}"),
        # Unquoted, it must look unlike a word, or `token = lexer.next()` in source code would vanish.
        (
            _SECRET_NAME_CUES,
            rf"(?i){_SECRET_NAME}(?:{_ASSIGNED}| is:? )"
            r"(?P<value>(?=[^\s\"'\\&,;(]{0,60}\d)[^\s\"'\\&,;(\[]{6,500})",
        ),
        (
            "passw secret token key",
            rf"(?:(?:PASSW(?:OR)?D|SECRET|TOKEN|API_KEY)=|--(?:password|token|api-key|secret)[= ]){_WORD_OF_A_COMMAND}",
        ),
        (
            "mysql mariadb sshpass docker",
            rf"(?:(?:mysql|mariadb)\w{{0,8}} [^\n;|]{{0,200}}?-p"
            rf"|(?:sshpass|docker login[^\n;|]{{0,100}}?) -p ?){_WORD_OF_A_COMMAND}",
        ),
        (
            "curl wget",
            rf"(?:curl|wget) [^\n;|]{{0,300}}?(?:-u|--user)[ =]?\\?[\"']?[\w.@-]{{1,80}}:{_WORD_OF_A_COMMAND}",
        ),
        ("passw", rf"(?i)password (?:is|to):? {_QUOTED}"),
    )
]
_PERSONAL = [
    _rule(
        "email",
        "@",
        rf"{_START}[\w.+-]{{1,64}}+@[A-Za-z0-9-]{{1,63}}(?:\.[A-Za-z0-9-]{{1,63}}){{0,5}}"
        r"\.[A-Za-z]{2,24}(?a:\b)",
    ),
    _rule("account", "", _opening("[A-Z]") + r"[A-Z]\d{2}(?:[A-Z0-9]{11,30}|(?: [A-Z0-9]{4}){3,7}(?: \d{1,3})?)\b"),
    _rule(
        "card", "", _opening("[3-6]") + r"(?<!\..)\d{3}(?:[ -]?\d{4}[ -]?\d{4}[ -]?\d{4}|[ -]?\d{6}[ -]?\d{5})(?!\w)"
    ),
    _rule("id number", "-", _DIGIT + r"\d{2}-\d{2}-\d{4}\b"),
    _rule("phone", "+", _opening(r"\+") + r"\d{1,3}[ .-]?\(?\d{1,4}\)?(?:[ .-]?\d{2,4}){2,4}\b"),
    _rule("phone", "", _opening(r"[(\d]") + r"(?:(?<=\()\d{3}\) ?|(?<=\d)\d{2}[ .-])\d{3}[ .-]\d{4}\b"),
    _rule("ip address", ".", _DIGIT + r"(?<!\..)\d{0,2}\.(?:\d{1,3}\.){2}\d{1,3}(?!\w|\.\d)"),
    _rule(
        "address",
        "",
        _DIGIT + r"\d{0,4}(?: [A-Z][a-z]{1,20}){1,3} (?:St(?:reet)?|Ave(?:nue)?|R(?:oa)?d|Lane|Drive|Blvd|Way)\b",
    ),
    _rule(
        "personal",
        "name dob rth address street z post ssn passport",
        rf"(?i){_START}{_PERSONAL_NAME}{_ASSIGNED}{_QUOTED}",
    ),
    _rule("name", "name", r"[Mm]y name(?: is|['’]s) (?P<value>[A-Z][\w'-]{1,30}(?: [A-Z][\w'-]{1,30}){0,2})"),
]
_RULES = [*_SECRETS, *_PERSONAL]
_SECRET_CUES, _CUES = (tuple({cue for rule in rules for cue in rule.cues}) for rules in (_SECRETS, _RULES))
MARK = re.compile(rf"\[(?:secret|{'|'.join(rule.label for rule in _PERSONAL)})\]")
"""What masking leaves in place of a text."""
_NAMED = re.compile(
    rf"""(?:(?i:(?:first|last|full|given|family|customer|sur)[_ ]?name){_ASSIGNED}\\{{0,3}}["']|[Mm]y name is )"""
    r"([A-Z][\w'-]{1,30}(?: [A-Z][\w'-]{1,30}){0,2})"
)
_AS_A_WORD = (bounds(r"\b", r"\b"),)
WITHIN_AN_ID = (bounds("(?<![a-z])", "(?=_)"), bounds("(?<=_)", "(?![a-z])"))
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
    for rule in _rules_for(text, personal=True):
        yield from (match.span() for match in rule.pattern.finditer(text))


def mask(text: str, *, personal: bool = False) -> str:
    """
    >>> mask("password: 'hunter2', mail ana@example.com", personal=True)
    "password: '[secret]', mail [email]"
    """
    for rule in _rules_for(text, personal=personal):
        text = _hide(text, rule.pattern, rule.label)
    return text


def sensitive_values(text: str, *, personal: bool = False) -> Iterator[tuple[str, str]]:
    """What masking would hide, each with its label."""
    yield from (("name", name) for name in (_NAMED.findall(text) if personal else ()))
    for label, _, pattern in _rules_for(text, personal=personal):
        yield from ((label, match["value" if "value" in pattern.groupindex else 0]) for match in pattern.finditer(text))


@lru_cache(maxsize=4096)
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
        hidden = names.apply(hidden) if names else hidden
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


def _names_in(record: object) -> Substitution:
    """A name cannot be told from other words, but one that a field or an introduction gave away can be followed."""
    found = _NAMED.findall(msgspec.json.encode(record).decode())
    words = {word for name in found for word in name.split() if len(word) > 1}
    spelled = dict.fromkeys(words, ("[name]", _AS_A_WORD))
    return Substitution(spelled | dict.fromkeys(map(str.lower, words), ("[name]", WITHIN_AN_ID)))


def _hidden_by_key(key: str, value: object, personal: bool) -> str | None:
    if isinstance(value, str) and names_a_secret(key):
        return "[secret]"
    return "[personal]" if personal and isinstance(value, str) and names_a_personal_detail(key) else None


def _rules_for(text: str, *, personal: bool) -> list[_Rule]:
    """Those that could match."""
    folded = text.casefold()
    rules, cues = (_RULES, _CUES) if personal else (_SECRETS, _SECRET_CUES)
    found = {cue for cue in cues if cue in folded}
    return [rule for rule in rules if not found.isdisjoint(rule.cues)] if found else []


def _hide(text: str, pattern: re.Pattern[str], label: str) -> str:
    def replacement(match: re.Match[str]) -> str:
        start, end = match.span("value") if "value" in pattern.groupindex else match.span()
        return f"{text[match.start() : start]}[{label}]{text[end : match.end()]}"

    return pattern.sub(replacement, text)
