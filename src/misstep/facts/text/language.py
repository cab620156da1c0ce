"""A rough guess at a text's language, enough to spread a sample over languages."""

import unicodedata
from collections import Counter

from misstep.facts.text.alphabet import Alphabet

_READ = 600
_LETTER = Alphabet(r"[^\W\d_]")
_COMMON_WORDS = {
    "English": "the and is are to of my you for with can please what that this have it not would want need how",
    "Spanish": "el los las una y mi por para con que quiero necesito puede está hola gracias pero dónde cómo del",
    "French": "le les une et mon ma je vous pour avec est pas bonjour merci voudrais où dans des du cette",
    "German": "der die das und ich mein meine sie für mit ist nicht bitte ein eine möchte kann wo wie danke",
    "Portuguese": "os uma meu minha eu você para com que não quero preciso olá obrigado está onde gostaria do",
    "Italian": "il gli una mio mia io per con che non vorrei sono ciao grazie dove è della voglio posso di",
    "Dutch": "het een en ik mijn je voor met niet graag wil kan waar van dat bedankt alstublieft heb",
}
_VOCABULARIES = {language: frozenset(words.split()) for language, words in _COMMON_WORDS.items()}
_BY_SCRIPT = {"HIRAGANA": "Japanese", "KATAKANA": "Japanese", "HANGUL": "Korean", "CJK": "Chinese"}
# Identifiers and product names are in Latin letters in every language.
_LEAST_SHARE_OF_A_SCRIPT = 0.2


def language_of(text: str) -> str:
    """
    >>> language_of("¿Dónde está mi pedido?"), language_of("注文はどこですか"), language_of("Где мой заказ?")
    ('Spanish', 'Japanese', 'Cyrillic script')
    """
    words = _LETTER.runs(text[:_READ].lower())
    if script := _script_of("".join(words)):
        return _BY_SCRIPT.get(script, f"{script.capitalize()} script")
    used = set(words)
    hits = {language: len(vocabulary & used) for language, vocabulary in _VOCABULARIES.items()}
    return max(hits, key=hits.__getitem__) if any(hits.values()) else "unknown"


def _script_of(letters: str) -> str | None:
    """None for Latin."""
    if letters.isascii():
        return None
    scripts = Counter(unicodedata.name(each, "LATIN").split()[0] for each in letters if not each.isascii())
    del scripts["LATIN"]
    if scripts.total() <= _LEAST_SHARE_OF_A_SCRIPT * len(letters):
        return None
    return "HIRAGANA" if scripts["HIRAGANA"] else scripts.most_common(1)[0][0]
