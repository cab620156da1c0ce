"""Which names say that the value under them is sensitive, and which values under such a name are real."""

import re
from functools import lru_cache
from typing import NamedTuple

from misstep.core.masking.span import CARD, CARD_CODE, ID_NUMBER, SECRET

PASSWORDS = [
    *"password passwd passphrase passcode passwort kennwort contraseña contrasena senha wachtwoord lösenord".split(),
    *"losenord adgangskode passord salasana hasło haslo heslo jelszó şifre parola пароль κωδικός".split(),
    *"パスワード 暗証番号 密码 密碼 口令 비밀번호 पासवर्ड รหัสผ่าน סיסמה".split(),
    *("mot de passe", "palavra-passe", "kata sandi", "mật khẩu", "كلمة المرور", "كلمة السر"),
]
_CODES = [*"cvv cvv2 cvc cvc2 prüfnummer cryptogramme".split(), "security code", "card code", "código de seguridad"]
_CARDS = ["card number", "card no", "cardnumber", "kartennummer", "卡号"]
_IDS = [
    *"ssn nino itin dni nie cpf curp aadhaar bsn pesel personnummer steuernummer ausweisnummer reisepass".split(),
    *"passport pasaporte passeport паспорт 身份证 身份证号 身份证号码 マイナンバー 주민등록번호".split(),
    *("social security", "social insurance", "national insurance", "national id", "tax id", "taxpayer id", "steuer id"),
    *("driver's license", "driver's licence", "drivers license", "driver license", "driving licence", "codice fiscale"),
]
_KEY_QUALIFIERS = frozenset(
    "api access private secret account encryption signing master license licence client app application auth "
    "subscription service admin shared session ssh consumer deploy crypto hmac jwt aes storage".split()
)
_NOT_SECRET_QUALIFIERS = frozenset(
    "page next prev previous continuation cursor sync pagination pad eos bos unk mask sep cls start end stop last "
    "idempotency cancellation public publishable pub cache primary foreign sort partition object routing lookup hash "
    "project issue has is use num per".split()
)
_ENDINGS = frozenset(
    "base value val b64 base64 plain plaintext raw text str string data prod production dev staging test live old new "
    "confirm confirmation again number num no nr".split()
)
_ALWAYS = frozenset("secret secrets apikey apitoken credential credentials pw mnemonic dockerconfigjson".split())
_IF_RANDOM = frozenset("token pass pwd auth authorization bearer jwt psk sessionid sessid cookie".split())
_PINS = frozenset({"pin", "otp", "totp"})
CUES = (
    *PASSWORDS,
    *(
        spelled
        for name in (*_CODES, *_CARDS, *_IDS)
        for joint in (" ", "_", "-", "")
        if (spelled := name.replace(" ", joint))
    ),
    *_ALWAYS | _IF_RANDOM | _PINS,
    "key",
)
"""In lower case. Every sensitive name holds one."""

_WORD = re.compile(r"[A-Z]{2,40}(?![a-z])|[^\W\d_][^\W\d_A-Z]{0,40}(?:'s)?")
_PLACEHOLDER = re.compile(
    r"(?i)\A(?:[$%]\{|\$[(A-Z_]{2,60}\)?\Z|\$\d\Z|\$\(|%\(|%s\Z|\{[\w{ .\[]|\{\}|[<\[(][\w -]{1,60}[>\]):]"
    r"|[*•x.#_-]{1,99}\Z"
    r"|(?:your|my|the|some|enter|insert)[_ -]|(?:secret|card|card-code|id-number)-\d{3}\Z"
    r"|(?:true|false|null|none|nil|undefined|yes|no|on|off|n/a|required|optional|redacted|hidden|string|str|bytes|bool"
    r"|boolean|int|integer|number|text|any|object|varchar|include|omit|same-origin|password|secret|token)\Z)"
)
_PATH = re.compile(r"\A(?:(?:~|\.{1,2})?/[\w.-]{1,60}(?:/[\w.@-]{0,60}){0,20}\Z|https?://|[A-Z]:\\)")
_PLAIN_WORDS = re.compile(r"\A[A-Za-z_][a-z_.-]{0,60}(?:[A-Z][a-z]{2,30}){0,6}\d?\Z|\A[A-Z_]{1,60}\Z")
_NOT_RANDOM = re.compile(r"[ (\[]|\\[A-Z\\]|\.[a-z]{1,4}\Z|\A[\d.:-]{1,40}\Z|\A[\w.]{1,40}=[^=]|_[a-z]{3,20}_[a-z]{3}")
_SHORTEST_RANDOM = 8
_SHORTEST_ID = 6


class Key(NamedTuple):
    label: str
    is_sure: bool = True
    """Otherwise the name is also used for harmless things, so its value must look random."""
    is_a_pin: bool = False


@lru_cache(maxsize=8192)
def key_of(name: str) -> Key | None:
    """
    >>> [bool(key_of(name)) for name in ("SECRET_KEY_BASE", "dbPassword", "max_tokens", "password_file", "sort_key")]
    [True, True, False, False, False]
    """
    words = [word.lower() for word in _WORD.findall(name[-80:].replace("ı", "i"))]
    if _ends_with(words, _CARDS):
        return Key(CARD)
    while len(words) > 1 and words[-1] in _ENDINGS:
        words.pop()
    if not words or (len(words) > 1 and words[-2] in _NOT_SECRET_QUALIFIERS and words[-1] in ("key", "token")):
        return None
    last, before = words[-1], "".join(words[-2:-1])
    if label := CARD_CODE if _ends_with(words, _CODES) else ID_NUMBER if _ends_with(words, _IDS) else None:
        return Key(label)
    if last in _PINS or (last == "code" and before in _PINS):
        return Key(SECRET, is_a_pin=True)
    if last in _ALWAYS or last.endswith(tuple(PASSWORDS)) or _ends_with(words, PASSWORDS):
        return Key(SECRET)
    if last == "key":
        return Key(SECRET) if before in _KEY_QUALIFIERS else Key(SECRET, False) if before and name.isupper() else None
    is_qualified = bool(before) and (name.isupper() or before in (*_KEY_QUALIFIERS, "refresh", "db", "bot"))
    return (
        Key(SECRET, is_sure=is_qualified and last not in ("auth", "cookie"))
        if last in _IF_RANDOM or last.endswith("token")
        else None
    )


def names_a_secret(name: str) -> bool:
    return key_of(name) is not None


def is_real(key: Key, value: str) -> bool:
    """Whether a value that is plainly data, and not code, is what its key says."""
    digits = sum(map(str.isdigit, value))
    if key.is_a_pin or key.label == CARD_CODE:
        return value.isdigit() and (3 <= digits <= 4 if key.label == CARD_CODE else 4 <= digits <= 8)
    if key.label != SECRET:
        return (
            digits >= (12 if key.label == CARD else _SHORTEST_ID) and len(value) <= 24 and not _PLACEHOLDER.match(value)
        )
    if value != value.strip() or not value or _PLACEHOLDER.match(value) or _PATH.match(value):
        return False
    return key.is_sure or looks_random(value)


def looks_random(value: str) -> bool:
    return len(value) >= _SHORTEST_RANDOM and not (value.isdigit() or is_plain(value) or _NOT_RANDOM.search(value))


def is_plain(value: str) -> bool:
    """It reads as a word, or as a name in source code."""
    return bool(_PLAIN_WORDS.match(value))


def _ends_with(words: list[str], names: list[str]) -> bool:
    return any(" ".join(words[-size:]) in names or "".join(words[-size:]) in names for size in (1, 2, 3))
