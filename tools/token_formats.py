"""Write the table of providers' token prefixes and lengths from gitleaks' rules.

    python tools/token_formats.py gitleaks.toml > src/misstep/core/masking/tokens.tsv

The file is `config/gitleaks.toml` in a release of gitleaks. Rules that know a token only by the words beside it are
left out, since masking goes by the key that a value stands under.
"""

import re
import sys
import tomllib
import warnings
from pathlib import Path
from re import _constants as op
from re import _parser as parser

SHORTEST_PREFIX = 3
MOST_PREFIXES = 12
LONGEST_TOKEN = 4000


def prefixes(parsed) -> tuple[list[str], bool]:
    """The fixed texts that a pattern can start with, and whether they are all of it."""
    found = [""]
    for code, value in parsed:
        if code is op.AT:
            continue
        if code is op.LITERAL:
            endings, is_whole = [chr(value)], True
        elif code is op.IN and all(kind is op.LITERAL for kind, _ in value):
            endings, is_whole = [chr(letter) for _, letter in value], True
        elif code in (op.SUBPATTERN, op.BRANCH):
            parts = [prefixes(each) for each in ([value[3]] if code is op.SUBPATTERN else value[1])]
            endings, is_whole = [each for own, _ in parts for each in own], all(whole for _, whole in parts)
        else:
            return found, False
        if len(found) * len(endings) > MOST_PREFIXES:
            return found, False
        found = [start + ending for start in found for ending in endings]
        if not is_whole:
            return found, False
    return found, True


def formats(rule):
    # Go's syntax allows a flag anywhere, and the rules end by looking at the character after the token.
    pattern = rule.get("regex", "").replace("(?i)", "").replace(r"\z", "$").replace("[:alnum:]", "a-zA-Z0-9")
    pattern = re.sub(r"\(\?:\[[^()]*\$(?:\|\\b)?\)$", "", pattern)
    with warnings.catch_warnings(action="ignore"):
        parsed = parser.parse(pattern)
    shortest, longest = parsed.getwidth()
    for prefix in prefixes(parsed)[0]:
        if (
            len(prefix) >= SHORTEST_PREFIX
            and re.fullmatch(r"[A-Za-z0-9][\w.~-]*", prefix)
            and prefix not in ("curl", "http")
        ):
            yield prefix, shortest, min(longest, LONGEST_TOKEN), rule["id"]


if __name__ == "__main__":
    rules = tomllib.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))["rules"]
    print("prefix\tshortest\tlongest\trule")
    for row in sorted({row for rule in rules for row in formats(rule)}):
        print(*row, sep="\t")
