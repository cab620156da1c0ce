"""Values that are sensitive because of the name that they stand under, in data, code, commands and speech."""

import re
from collections.abc import Iterator

from misstep.core.masking.keys import Key, is_plain, is_real, key_of, looks_random
from misstep.core.masking.span import CARD_CODE, COLOUR, QUOTE, SECRET, Span

_LONGEST_NAME = 60
_LINE_END = r"(?:\r?\n|(?:\\{1,4}r)?\\{1,4}n)"
_GAP = rf"(?:[ \t]|{_LINE_END}){{0,40}}"
_REST_OF_A_NAME = re.compile(r"[A-Za-z0-9_-]{0,40}(?: (?:number|no\b\.?|code|#))?", re.IGNORECASE)
_START_OF_A_NAME = re.compile(r"(?:(?<=\\[nrt])|(?<![A-Za-z0-9_.\\-]))(?:[A-Za-z]{2,12} )?[A-Za-z0-9_.-]{0,60}\Z")
_IS = "is|was|es|ist|lautet|est|è|é|är|er|jest|je|adalah|là|это|هي|to|auf|as|with|be"
_LINK = re.compile(
    rf"(?P<pair>(?:{QUOTE}|</name>)?,?{_GAP}(?:{QUOTE}|<)?(?i:value)(?:{QUOTE})?[ \t]?[:=>][ \t]{{0,3}})"
    rf"|(?P<sign>{COLOUR}(?:{QUOTE}\]?|\*\*|`)?(?:: ?(?:str|string)(?= ?=))?"
    rf"[ \t]{{0,20}}(?::=|=>|=(?!=)|:(?!:)|：|%3[Dd])(?:\*\*)?"
    rf"[ \t]{{0,20}}{COLOUR}(?:[|>]-?{_LINE_END}[ \t]{{1,20}})?)"
    rf"|(?P<tag>(?: [\w:]{{1,20}}={QUOTE}[^\"'<>]{{0,80}}{QUOTE}){{0,3}}>(?:<!\[CDATA\[)?)"
    rf"|(?P<said>(?: (?:for|of|de|del|für|di|da|do) [\w'@.-]{{1,40}}(?: [\w'@.-]{{1,40}}){{0,2}}?)?"
    rf"(?: (?:{_IS}|[—–-])(?::? (?:now|still))?:? |(?: ?(?:は|是|为|為|는|은|คือ))[:：]? ?))"
    rf"|(?P<listed>{QUOTE}, ?(?={QUOTE})|\((?={QUOTE}))|(?P<beside>[ \t]{{1,3}})"
)
_QUOTED = re.compile(
    r"""[bru]?(?P<mark>\\{0,7}["'`])(?P<value>(?:(?!(?P=mark))[^\n\\]|(?!(?P=mark))\\{1,8}[^\n]){1,4000}?)(?P=mark)"""
    r"""|[“‘«「](?P<curly>[^”’»」\n]{1,200})"""
)
_BARE = re.compile(
    r"""(?:\*\*)?(?P<value>(?:(?![;,"'`<\\]|&\w{1,40}=|\*\*)[!-~\u00c0-\u04ff]|\\{1,4}(?:/|u00[c-f][0-9a-f])){1,4000})"""
)
_IN_A_TAG = re.compile(r"(?P<value>[^<\]\n]{1,4000})(?:\]\]>)?</")
_NUMBER = re.compile(r"#?(?P<value>[A-Za-z]{0,6}\d(?:[A-Za-z\d]|[ .-](?=\d)){2,24})")
_ENDS_A_FIELD = re.compile(r"""[ \t]{0,20}(?:\Z|[\r\n;&#"']|\\{1,4}[nr"']|--?[a-z])""")
_STARTS_A_LINE = re.compile(r"""(?:\A|[\n"';]|\\n)\Z""")
_ENDS_A_CLAUSE = re.compile(r"\Z|[^\w ]| (?:and|y|und|et|e)\b| ?[^\x00-\x7f]")
_CODE = re.compile(
    r"\A(?:[A-Za-z_.]{1,80}\d?[()\[]|[-$(\[{]|[@!&*][a-z_.]{1,40}\Z"
    r"|(?:self|this|os|process|settings|config|args|request|req|env|var|data|form)\.)"
)
_A_DESCRIPTION = re.compile(
    r"(?i)\A(?:[a-z]{0,30}(?:ed|ing|ly|ble|ive|ect|alid|wrong|weak|strong|secure|safe|empty|same|short|long|ready|set"
    r"|present|unknown|necessary|private|sensitive|mandatory|different|too|not|now|falsch|korrekt|ecta|ecto)|.{0,5})\Z"
)


def keyed(text: str, start: int, end: int) -> Iterator[Span]:
    """`text[start:end]` is one of the keys' cues."""
    rest = _REST_OF_A_NAME.match(text, end)
    assert rest
    if not (link := _LINK.match(text, rest.end())):
        return
    head = _START_OF_A_NAME.search(text, max(0, start - _LONGEST_NAME), start)
    first = head.start() if head else start
    name, syntax = text[first : rest.end()], link.lastgroup
    # The word before a name counts only in a phrase such as "API key".
    if " " in text[first:start] and not (text[start:end].lower() == "key" and text[start - 1] == " "):
        first = text.index(" ", first) + 1
        name = text[first : rest.end()]
    if not (key := key_of(name)) or (not key.is_sure and _is_prose(text, first, name, link)):
        return
    if value := _value(text, first, link, key, "flag" if name[:2] == "--" else syntax):
        yield Span(*value, key.label, first)


def _is_prose(text: str, first: int, name: str, link: re.Match[str]) -> bool:
    """For a name that is also a plain word, as in "PASS: test_a", "first pass: x" and "pass `a=1`"."""
    if name.lower() != "pass":
        return link.lastgroup in ("listed", "beside") and not name.startswith("--")
    is_in_a_sentence = text[max(0, first - 2) : first][:1].isalpha() and text[first - 1] == " "
    return link.lastgroup in ("said", "listed", "beside") or (
        link[0][:1] == ":" and (name != "pass" or is_in_a_sentence)
    )


def _value(text: str, first: int, link: re.Match[str], key: Key, syntax: str | None) -> tuple[int, int] | None:
    at = link.end()
    if syntax == "tag" or (link[0].endswith(">") and syntax == "pair"):
        inner = _IN_A_TAG.match(text, at) if syntax == "pair" or text[first - 1 : first] in "<:" else None
        return inner.span("value") if inner and is_real(key, inner["value"]) else None
    if quoted := _QUOTED.match(text, at):
        group = "value" if quoted["value"] else "curly"
        is_data = syntax not in ("listed", "beside") or key.label != SECRET or looks_random(quoted[group])
        return quoted.span(group) if is_data and is_real(key, quoted[group]) else None
    if key.label != SECRET or key.is_a_pin:
        number = _NUMBER.match(text, at) if syntax != "beside" or not key.is_a_pin or "PIN" in text[first:at] else None
        value = (number["value"].split()[0] if key.label == CARD_CODE else number["value"]) if number else ""
        return (number.start("value"), number.start("value") + len(value)) if number and is_real(key, value) else None
    if not (bare := _BARE.match(text, at)):
        return None
    value = bare["value"].rstrip(".)}]:?")
    start = bare.start("value")
    is_found = is_real(key, value) and _is_data(text, first, link, value, start + len(value), syntax)
    return (start, start + len(value)) if is_found else None


def _is_data(text: str, first: int, link: re.Match[str], value: str, end: int, syntax: str | None) -> bool:
    """A value with no quotes may as well be a variable, or the next word of a sentence."""
    name = text[first : link.start()]
    is_a_variable_of_the_shell = name.isupper() and link[0] == "=" and value[0] not in "$([{"
    if _CODE.match(value) and not (is_a_variable_of_the_shell and value[-1] not in "(["):
        return False
    if syntax == "beside":
        return looks_random(value) and any(map(str.isdigit, value)) and key_of(name) == Key(SECRET) and "/" not in value
    if not is_plain(value):
        return (
            len(value) >= 4
            and any(map(str.isalnum, value))
            and (syntax != "said" or not value.isalpha() or value.isascii())
        )
    if key_of(value) or (syntax != "said" and "." in value):
        return False
    if syntax == "said":
        is_a_password = " to " not in link[0] and not name.lower().endswith(("key", "token", "secret", "credentials"))
        return is_a_password and bool(_ENDS_A_CLAUSE.match(text, end)) and not _A_DESCRIPTION.match(value)
    is_assigned_in_code = " =" in link[0] and not _STARTS_A_LINE.search(text, max(0, first - 2), first)
    is_whole = syntax == "flag" or is_a_variable_of_the_shell or bool(_ENDS_A_FIELD.match(text, end))
    return is_whole and not is_assigned_in_code and len(value) >= 4
