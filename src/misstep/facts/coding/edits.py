"""What an edit takes out of a file and what it puts in, as far as the call and the earlier results show."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from misstep.facts.calls.call import Call
from misstep.facts.coding.shell import Script
from misstep.facts.view import Facts

_SED_ADDRESS = r"(?:\d{1,9}|\$|/(?:[^/\\]|\\.){0,500}/)"
_SED = re.compile(
    rf"\A\s{{0,9}}(?P<first>{_SED_ADDRESS})?(?:,(?P<last>\+?{_SED_ADDRESS}))? ?(?:(?P<verb>[aicd])(?P<text>(?s:.*))"
    r"|s(?P<mark>[/|#@,!:~])(?P<old>(?:\\.|(?!(?P=mark))[^\\])*)(?P=mark)(?P<new>(?:\\.|(?!(?P=mark))[^\\])*))",
    re.DOTALL,
)
_NUMBERED = re.compile(r"^(?:<output>)?[ \t]{0,12}(\d{1,7})[\t:→|-](.*)", re.MULTILINE)
_ESCAPED = re.compile(r"\\(\W)")
_OLD_AND_NEW = (("old", "new"), ("search", "replace"), ("find", "replace"))
_WHOLE_TEXT = ("content", "contents", "file_text", "text")
_READS_LOOKED_AT = 6
_MOST_LINES = 200


class Edit(NamedTuple):
    old: str | None
    """None where the trace does not show what was there."""
    new: str


def edits_to(facts: Facts, call: Call, path: str) -> list[Edit]:
    name, text = path.rsplit("/", 1)[-1], call.command or call.written
    texts = [leaf for leaf in call.values if isinstance(leaf.value, str)]
    patches = (patch for patch in (text, *(str(leaf.value) for leaf in texts)) if "\n@@" in patch or "\n*** " in patch)
    found = next(filter(None, (list(_in_a_patch(patch, name)) for patch in patches)), [])
    if not found and call.script:
        for words in (words for words in call.script.commands if any(word.endswith(name) for word in words)):
            found += _in_a_command(facts, call, words, name)
    elif not found:
        for before, after in _OLD_AND_NEW:
            old, new = ([str(v) for key, v in texts if key.lower().startswith(side)] for side in (before, after))
            found += map(Edit, old, new) if old else (Edit("", each) for each in new if before == "old")
        whole = (str(value) for key, value in texts if key in _WHOLE_TEXT)
        found = found or [Edit(_as_last_read(facts, call, name), each) for each in whole]
    return found or [Edit(None, text)]


def _in_a_patch(patch: str, name: str) -> Iterator[Edit]:
    old, new, is_ours = list[str](), list[str](), False
    for line in patch.split("\n"):
        if line.startswith(("+++ ", "*** Update File", "*** Add File", "*** Delete File")):
            is_ours = line.strip().endswith(name)
            yield from [Edit(None, "")] * (is_ours and line.startswith("*** Delete"))
        elif is_ours and line.startswith(("-", "+")) and not line.startswith("--- "):
            (old if line[0] == "-" else new).append(line[1:])
    yield from [Edit("\n".join(old), "\n".join(new))] * bool(old or new)


def _in_a_command(facts: Facts, call: Call, words: list[str], name: str) -> Iterator[Edit]:
    own = Script([words], "")
    if words[0] == "touch" or any(path.endswith(name) for path in own.appended_paths()):
        yield Edit("", "" if words[0] == "touch" else call.command or "")
    elif not any(path.endswith(name) for path in own.written_paths()):
        return
    elif words[0] in ("sed", "perl"):
        scripts = (_SED.match(word) for word in words[1:-1] if not word.startswith("-"))
        yield from [_by_sed(script, _shown(facts, call, name)) for script in scripts if script] or [Edit(None, "")]
    else:
        yield Edit(_as_last_read(facts, call, name), "" if words[0] == "rm" else call.command or "")


def _by_sed(script: re.Match[str], shown: list[str]) -> Edit:
    """In whole lines, where earlier results show them."""
    new = _ESCAPED.sub(r"\1", script["text"] or script["new"] or "").replace("\\n", "\n")
    if script["verb"] in ("a", "i"):
        return Edit("", new)
    first, last = script["first"] or "", script["last"] or script["first"] or ""
    part = _ESCAPED.sub(r"\1", first.strip("/") if script["verb"] else script["old"]).removeprefix("^")
    if first.isdigit() and script["verb"]:
        numbered = {int(number): line for text in shown for number, line in _NUMBERED.findall(text)}
        wanted = range(int(first), int(last) + 1) if last.isdigit() else range(0)
        lines = [numbered[number] for number in wanted[:_MOST_LINES] if number in numbered]
        return Edit("\n".join(lines) if lines else None, new * (script["verb"] == "c"))
    holding = (line for text in reversed(shown) for line in _unnumbered(text).split("\n") if part and part in line)
    line = next(holding, part)
    return Edit(line, new * (script["verb"] == "c") if script["verb"] else line.replace(part, new.replace("&", part)))


def _reads(facts: Facts, call: Call, name: str) -> list[Call]:
    earlier = facts.succeeded.where(_is_a_read).latest(_READS_LOOKED_AT * 10, 0, call.step)
    return [each for each in earlier if name in each.written][-_READS_LOOKED_AT:]


def _is_a_read(call: Call) -> bool:
    return call.effect == "read"


def _shown(facts: Facts, call: Call, name: str) -> list[str]:
    return [each.result.output for each in _reads(facts, call, name) if each.result]


def _as_last_read(facts: Facts, call: Call, name: str) -> str | None:
    return next(map(_unnumbered, reversed(_shown(facts, call, name))), None)


def _unnumbered(text: str) -> str:
    return _NUMBERED.sub(r"\2", text)
