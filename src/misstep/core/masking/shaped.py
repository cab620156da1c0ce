"""Secrets that their own shape gives away: a provider's prefix, or their place in a URL, a header or a command."""

import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from importlib.resources import files

from misstep.core.masking.keys import Key, is_real, key_of, looks_random
from misstep.core.masking.span import QUOTE, SECRET, START, Span, span_of

Finder = Callable[[str, int, int], Iterator[Span]]
"""Given a text and the place of a cue in it."""

# Model providers and others that the table lacks, or whose tokens it knows only at one length.
_OTHER_PREFIXES = (
    "sk- sk_live_ sk_test_ rk_live_ rk_test_ whsec_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- xoxb- xapp- hf_ npm_ "
    "pypi- gsk_ xai- AIza ya29. SG. GOCSPX- lsv2_ r8_ tvly- pcsk_ nvapi- sbp_ dckr_pat_ ntn_ tskey- ATATT3 ABSK AKCp"
).split()
_SHORTEST_OTHER = 16
_LONGEST_TOKEN = 4000
_TOKEN = re.compile(rf"(?a){START}[\w.~-]{{3,{_LONGEST_TOKEN}}}(?:[+/][\w+/]{{0,{_LONGEST_TOKEN}}})?(?<!\.)={{0,2}}")
# A long unbroken run tells a key from a name such as `npm_install_task_01`.
_RANDOM_RUN = re.compile(r"[a-z]{20}|(?=[A-Za-z]{0,9}\d|[A-Z]{0,8}[a-z]{1,9}[A-Z])[A-Za-z\d]{10}")
_VERSION = re.compile(r"-\d{1,4}\.\d")
_ARGUMENT = r"""(?:\\{0,3}["'])?(?P<value>(?![-$\[])[^\s"'\\;|]{3,500})"""
_LINE_END = r"(?:\r?\n|(?:\\{1,4}r)?\\{1,4}n)"
_BY_PLACE = {
    "-----begin": r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?:[\w+/=\s\\:,.()]|-(?!----)){0,20000}"
    r"(?:-----END [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----)?",
    "private-lines:": r"Private-Lines: \d{1,3}(?P<value>[\w+/=\s\\]{20,10000})",
    "akia|asia": rf"(?a){START}A[KS]IA[A-Z0-9]{{16}}\b",
    "eyj": rf"(?a){START}eyJ[\w-]{{8,2000}}+\.[\w-]{{8,8000}}+\.[\w-]{{0,2000}}",
    "hooks.slack.com/|discord.com/api/webhooks/|webhook.office.com/|api.telegram.org/bot": (
        r"(?:hooks\.slack\.com/[a-z]{1,12}/|[a-z.]{1,30}/(?:api/webhooks/|webhookb2/|bot))(?P<value>[\w/@:-]{10,400})"
    ),
    "bearer|authorization": r"(?i)(?:bearer|authorization\W{1,12}(?:basic|token|bearer|apikey))(?:[ \t]{1,3}|%20)"
    r"(?P<value>(?=[\w.~+/=-]{0,60}[\d=]|[\w.~+/=-]{20})[\w.~+/=-]{8,4000})",
    "://": r"://[^\s:/@\"']{0,100}:(?P<value>(?!\$\{|[{<\[])[^\s/\"']{1,200})@",
    "sig=|signature=|&key=|?key=|&code=|?code=": r"(?i)(?:[?&](?:key|code)=(?=[\w%.-]{16})|(?<=[?&;-])sig(?:nature)?="
    r"|(?<=u0026)sig=)(?P<value>[\w%+/=.-]{8,2000})",
    "mysql|mariadb": rf"(?:mysql|mariadb)\w{{0,8}} (?:[^\n;|]{{0,200}}? )?-p{_ARGUMENT}",
    "sshpass|docker login": rf"(?:sshpass|docker login[^\n;|]{{0,100}}?) -p ?{_ARGUMENT}",
    "redis-cli": rf"redis-cli (?:[^\n;|]{{0,200}}? )?-a {_ARGUMENT}",
    "curl |wget ": rf"(?:curl|wget) [^\n;|]{{0,300}}?(?:-u|--user)[ =]?\\?[\"']?[\w.@-]{{1,80}}:{_ARGUMENT}",
    "identified by": rf"(?i)identified by {QUOTE}(?P<value>[^\"'\\\n]{{1,200}})",
}
_COOKIES = re.compile(rf"(?i)cookie(?:{QUOTE})?[:=] ?(?:{QUOTE})?(?P<pairs>[\w.-]{{1,60}}=[^\n\"'\\]{{1,4000}})")
_COOKIE = re.compile(
    r"(?:\A|(?<=; )|(?<=;))(?!(?i:path|domain|expires|max-age|samesite)=)[\w.-]{1,60}=(?P<value>[^; ]{8,4000})"
)
_MANIFEST_DATA = re.compile(
    rf"(?:data|stringData):(?P<lines>(?:{_LINE_END} {{1,12}}[\w.-]{{1,80}}: [^\n\\]{{1,4000}}){{1,100}})"
    rf"|(?:data|stringData){QUOTE}: ?\{{(?P<fields>[^{{}}]{{1,20000}})"
)
_MANIFEST_VALUE = re.compile(rf": ?(?:{QUOTE})?(?P<value>[^\s\"'\\]{{4,4000}})")
_AROUND_A_MANIFEST = 3000
_ROW = re.compile(rf"{_LINE_END}(?P<cells>[^\n\r\\]{{1,2000}})")
_HEADER_REACH = 300


def finders() -> Iterator[tuple[str, Finder]]:
    """Each with its cue, in lower case."""
    for cues, pattern in _BY_PLACE.items():
        yield from ((cue, partial(_by_place, pattern)) for cue in cues.split("|"))
    rows = (line.split("\t") for line in files(__package__).joinpath("tokens.tsv").read_text("ascii").splitlines()[1:])
    for prefix, shortest, longest, _ in rows:
        yield prefix.lower(), partial(_token, prefix, range(int(shortest), int(longest) + 1))
    for prefix in _OTHER_PREFIXES:
        yield prefix.lower(), partial(_token, prefix, range(_SHORTEST_OTHER, 2 * _LONGEST_TOKEN))
    yield "cookie", _cookies
    yield from ((cue, _manifest) for cue in ("kind: secret", 'kind": "secret', 'kind":"secret', 'kind\\": \\"secret'))
    yield from ((cue, _column) for cue in ("password", "secret", "token", "api_key", "ssn", "cvv"))


_compiled = cache(re.compile)


def _by_place(pattern: str, text: str, start: int, _: int) -> Iterator[Span]:
    if match := _compiled(pattern).match(text, start):
        yield span_of(match, SECRET)


def _token(prefix: str, lengths: range, text: str, start: int, end: int) -> Iterator[Span]:
    if text.startswith(prefix, start) and (match := _TOKEN.match(text, start)):
        # A slash after it may be part of it, as in base 64, or the start of a path.
        for token in (match[0], match[0].partition("/")[0].rstrip(".")):
            if len(token) in lengths and _RANDOM_RUN.search(token, end - start) and not _VERSION.search(token):
                yield Span(start, start + len(token), SECRET, start)
                return


def _cookies(text: str, start: int, _: int) -> Iterator[Span]:
    if header := _COOKIES.match(text, start):
        at = header.start("pairs")
        for each in _COOKIE.finditer(header["pairs"]):
            yield Span(at + each.start("value"), at + each.end("value"), SECRET, start)


def _manifest(text: str, start: int, _: int) -> Iterator[Span]:
    """All the data of a Kubernetes Secret, whatever its keys. They may stand before the kind or after it."""
    first = max(0, start - _AROUND_A_MANIFEST, text.rfind("apiVersion", max(0, start - _AROUND_A_MANIFEST), start))
    if block := _MANIFEST_DATA.search(text, first, start + _AROUND_A_MANIFEST * 10):
        is_metadata = text.endswith("meta", 0, block.start())
        block = _MANIFEST_DATA.search(text, block.end(), start + _AROUND_A_MANIFEST * 10) if is_metadata else block
    for each in _MANIFEST_VALUE.finditer(text, *block.span(block.lastgroup or 0)) if block else ():
        yield span_of(each, SECRET)


def _column(text: str, start: int, end: int) -> Iterator[Span]:
    """The cells under a heading of a CSV, a Markdown table or a database's output."""
    after = text[end : end + 30].lstrip(" ")[:1]
    before = text[max(0, start - 30) : start].rstrip(" ")[-1:]
    if not (joint := next((each for each in (after, before) if each and each in ",|\t"), None)):
        return
    reach = max(0, start - _HEADER_REACH)
    opening = re.split(r'\n|\\n|"', text[reach:start])[-1]
    closing = re.split(r"[\r\n\\]", text[end : end + _HEADER_REACH])[0]
    headings, place = f"{opening}{text[start:end]}{closing}".split(joint), opening.count(joint)
    key = key_of(headings[place].strip())
    if not key or any(len(each.split()) > 3 or "(" in each or "=" in each for each in headings):
        return
    at = end + len(closing)
    while (row := _ROW.match(text, at)) and (
        len(cells := row["cells"].split(joint)) == len(headings) or row["cells"][0] in "+-"
    ):
        at = row.end()
        if len(cells) == len(headings) and _is_a_cell(key, value := cells[place].strip(" \"'")):
            first = row.start("cells") + len(joint.join(cells[:place])) + bool(place) + cells[place].index(value)
            yield Span(first, first + len(value), key.label, start)


def _is_a_cell(key: Key, value: str) -> bool:
    return (
        is_real(key, value)
        and any(map(str.isalnum, value))
        and (key.label != SECRET or looks_random(value) or value.isalnum())
    )
