"""Payment cards and government ids that can be told by their digits alone."""

import re
from collections.abc import Iterator

from misstep.core.masking.span import CARD, CARD_CODE, ID_NUMBER, START, Span, span_of

_AS_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
_FEWEST_DIGITS = b"0" * 9
_ALONE = rf"{START}(?<!\d[.,-])(?<![/#])"
_ENDS = r"(?![A-Za-z0-9_]|[.,/-]\d)"
_CARD = re.compile(
    rf"(?a){_ALONE}(?<![a-z]-)(?<!\b\d{{4}} )"
    r"(?:(?:[24-6]\d|35)\d\d([ -]?)\d{4}\1\d{4}\1\d{4}(?:\d{3})?|3\d{3}([ -]?)\d{6}\2\d{4,5})"
    r"(?![A-Za-z0-9_]|[.-]\d| \d{4} \d{4}\b)"
)
_ISSUERS = re.compile(r"\A(?:4|5[0-8]|2[2-6]|27[0-2]|3[04-9]|6)")
# An expiry date and then three or four digits, as they follow a card's number on a form.
_CODE_AFTER_A_CARD = re.compile(
    r"[ ,|;]{1,3}(?:exp\w{0,8}\.?:? )?\d\d ?[/|] ?\d\d(?:\d\d)?[ ,|;]{1,3}(?P<value>\d{3,4})\b"
)
_IDS = {
    b"000-00-0000": re.compile(rf"(?a){_ALONE}(?!000|666)\d{{3}}-(?!00)\d\d-(?!0000)\d{{4}}{_ENDS}"),
    b"000.000.000-00": re.compile(rf"(?a){_ALONE}\d{{3}}\.\d{{3}}\.\d{{3}}-\d\d{_ENDS}"),
}
_RESIDENT_ID = re.compile(rf"(?a){_ALONE}[1-8]\d{{5}}(?:19|20)\d\d[01]\d[0-3]\d{{4}}[\dX]{_ENDS}")
_NAMED_OTHERWISE = re.compile(
    r"(?:(?i:order|invoice|tracking|ticket|serial|sku|part|ref(?:erence)?|transaction|seed|(?<![a-z])id)|[a-z]Id)"
    r"(?i:[ _]?(?:number|no|ids?))?s?(?: is)?[\\\"':=#\[ .]{1,12}\Z"
)
_OF_A_PERSON = re.compile(r"(?i)card|tax|national|government|citizen|social")
_WORDS_BEFORE = 40


def numbers_in(text: str) -> Iterator[Span]:
    plain = text.encode("ascii", "replace")
    if _FEWEST_DIGITS not in plain.translate(_AS_ZEROS, b" -."):
        return
    digits = plain.translate(_AS_ZEROS)
    for shape, pattern in _IDS.items():
        for match in pattern.finditer(text) if shape in digits else ():
            yield from [span_of(match, ID_NUMBER)] * _is_unnamed(match)
    is_long = b"0" * 14 in digits
    if is_long or any(
        shape in digits for shape in (b"0000 0000 0000", b"0000-0000-0000", b"0 000000 0", b"0-000000-0")
    ):
        for match in _CARD.finditer(text):
            if _is_a_card(match[0]) and ("-" in match[0] or " " in match[0] or _is_unnamed(match)):
                yield span_of(match, CARD)
                yield from (span_of(code, CARD_CODE) for code in (_CODE_AFTER_A_CARD.match(text, match.end()),) if code)
    for match in _RESIDENT_ID.finditer(text) if is_long else ():
        total = sum(int(digit) * 2 ** (17 - place) for place, digit in enumerate(match[0][:17]))
        yield from [span_of(match, ID_NUMBER)] * ("10X98765432"[total % 11] == match[0][17])


def _is_a_card(written: str) -> bool:
    digits = [int(each) for each in reversed(written) if each.isdigit()]
    luhn = sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])
    return luhn % 10 == 0 and bool(_ISSUERS.match(written))


def _is_unnamed(match: re.Match[str]) -> bool:
    """One in ten order numbers has a card's checksum too."""
    before = match.string[max(0, match.start() - _WORDS_BEFORE) : match.start()]
    named = _NAMED_OTHERWISE.search(before)
    return not named or bool(_OF_A_PERSON.search(before, max(0, named.start() - 12)))
