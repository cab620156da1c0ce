"""What a tool is for, from settings, else its annotations, else its name, description and arguments."""

from collections.abc import Collection, Mapping
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from misstep.core.taxonomy import Effect
from misstep.facts.calls.actions import BY_NOUN, BY_VERB
from misstep.facts.text.words import name_words

Purpose = Literal["search", "shell", "handoff", "delegate", "finish", "plan", "memory", "wait", "ask"]


class ToolRole(NamedTuple):
    effect: Effect | None = None
    """None where nothing says what the tool does."""
    action: str | None = None
    purpose: Purpose | None = None
    edits_files: bool = False
    words: str = ""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_SEARCHES = _words("search find query grep glob retrieve")
_READS = _SEARCHES | _words(
    "get list read fetch lookup look check view show describe calculate calculator compute count inspect browse load "
    "can is has verify validate estimate think compare convert summarize analyze cat ls download recall "
    "tail probe ping"
)
_DRAFTS = _words("draft preview propose simulate quote")
_SHELLS = _words("bash shell sh terminal cmd powershell zsh")
_RUNS = _words("run exec execute")
_PEOPLE = _words("human agent agents operator supervisor representative specialist support manager call")
_FILE_EDITORS = _words("edit editor write multiedit patch create insert replace")
_PATH_KEYS = _words("path file_path filepath notebook_path target_file patch")
# A tool named by one of these verbs alone works on the file that is open, so it need not be given a path.
_BARE_EDITORS = _words("edit insert create")
_BARE_EDITOR_KEYS = _words("filename text line search replace replace-all replacement_text start_line end_line")
_HANDOFF_KEYS = _words("summary reason note notes context message department queue team skill priority")
_CHECKOUTS = ("checkout", "check out", "checkout cart", "cart checkout", "complete checkout")
_SHOWS_ONLY = ("view", "read")
COMMAND_KEYS = ("command", "cmd", "commands", "script", "code", "keystrokes", "chars", "input")

# A purpose applies when a name has a word from each set.
_PURPOSES: tuple[tuple[Purpose, Effect | None, tuple[frozenset[str], ...]], ...] = (
    ("handoff", "draft", (_words("handoff handover escalate escalation"),)),
    ("handoff", "draft", (_words("transfer hand route"), _PEOPLE)),
    ("handoff", "draft", (_words("page"), _words("pager oncall human engineer operator"))),
    ("plan", "draft", (_words("todo todos todowrite"),)),
    ("delegate", None, (_words("subagent delegate"),)),
    (
        "delegate",
        None,
        (_words("spawn ask run call dispatch invoke sub"), _words("agent specialist worker expert researcher")),
    ),
    ("ask", "draft", (_words("ask"), _words("user human question"))),
    ("finish", "draft", (_words("final"), _words("answer result response output"))),
    ("finish", "draft", (_words("end hang"), _words("call conversation chat session up"))),
    ("memory", "draft", (_words("memory memories remember recall"),)),
    ("wait", "read", (_words("wait sleep poll"),)),
)
_WHOLE_NAMES: dict[str, tuple[Purpose | None, Effect | None]] = {
    **dict.fromkeys(("task", "agent"), ("delegate", None)),
    **dict.fromkeys(("send input", "resume agent"), ("delegate", None)),
    **dict.fromkeys(("update plan", "task create", "task update", "task tracker"), ("plan", "draft")),
    **dict.fromkeys(("enter plan mode", "exit plan mode"), ("plan", "draft")),
    **dict.fromkeys(("bash output", "task output"), ("wait", "read")),
    **dict.fromkeys(("close agent", "task stop", "kill shell", "kill bash"), (None, "draft")),
    **dict.fromkeys(("goto", "scroll up", "scroll down"), (None, "read")),
    "mark task complete": ("finish", "draft"),
    "request user input": ("ask", "draft"),
    "write stdin": ("shell", None),
    **dict.fromkeys(_words("finish submit done stop exit complete answer respond terminate"), ("finish", "draft")),
    **dict.fromkeys(("submit answer", "task complete", "task done", "attempt completion"), ("finish", "draft")),
}


def role_of(
    name: str, arguments: Mapping[str, Any], schema: Mapping[str, Any], declared: Mapping[str, Effect]
) -> ToolRole:
    role = _from_name(name)
    if role.effect is None and role.purpose is None:
        role = _from_description(str(schema.get("description") or "")[:80], role)
    role = _from_arguments(role, arguments)
    matching = (effect for pattern, effect in declared.items() if fnmatchcase(name, pattern))
    if stated := declared and (declared.get(name) or next(matching, None)):
        return role._replace(effect=stated, edits_files=False)
    hints = schema.get("annotations")
    return role._replace(effect=_from_annotations(hints, role.effect)) if isinstance(hints, dict) else role


@lru_cache(maxsize=4096)
def _from_name(name: str) -> ToolRole:
    words = name_words(name)
    role = ToolRole(words=" ".join(words))
    if role.words in _WHOLE_NAMES:
        purpose, effect = _WHOLE_NAMES[role.words]
        return role._replace(purpose=purpose, effect=effect)
    if role.words in _CHECKOUTS:
        return role._replace(effect="external_send", action="booking")
    for purpose, effect, needed in _PURPOSES:
        if all(not group.isdisjoint(words) for group in needed):
            return role._replace(purpose=purpose, effect=effect)
    if not _SHELLS.isdisjoint(words) and _READS.isdisjoint(words):
        return role._replace(purpose="shell")
    return _from_verb(words, role)


def _from_verb(words: tuple[str, ...], role: ToolRole) -> ToolRole:
    # In `email_search` or `post_delete` the first word is the subject, so these count only when nothing else does.
    doubtful = (
        "email",
        "mail",
        "post",
        "book",
        "schedule",
        "refund",
        "release",
        "return",
        "transfer",
        "exchange",
        "issue",
    )
    verbs = [word for word in words if word in _READS or word in _DRAFTS or word in BY_VERB]
    # To post a transfer or a refund is to make one.
    verbs = verbs[1:] if verbs[:1] == ["post"] and len(verbs) > 1 else verbs
    verb = next((word for word in verbs if word not in doubtful), verbs[0] if verbs else None)
    if verb in _READS or (
        verb in (*doubtful, None) and words[-1:] in (("status",), ("info",), ("details",), ("policy",))
    ):
        return role._replace(effect="read", purpose="search" if verb in _SEARCHES else None)
    if words[0:1] in (("accept",), ("confirm",)) and not _DRAFTS.isdisjoint(words):
        return role
    if not _DRAFTS.isdisjoint(words) and verb not in ("send", "publish", "delete"):
        return role._replace(effect="draft")
    if words[-1:] == ("request",) and verb in ("send", "create", "submit"):
        # Somebody else has yet to grant a request, so making one is not the thing requested.
        return role._replace(effect="internal_update", action="creation")
    made = next((BY_NOUN[word] for word in words if word in BY_NOUN), None)
    action = BY_VERB.get(verb or "")
    if made and (
        words[0] in ("process", "initiate", "request")
        or verb in ("send", "make", "issue", "create", "submit", "schedule")
    ):
        action = made
    return role._replace(effect=action.effect, action=action.name) if action else role


@lru_cache(maxsize=4096)
def _from_description(description: str, role: ToolRole) -> ToolRole:
    opening = name_words(description)[:3]
    if not opening or opening[0] in ("return", "returns"):
        return role._replace(effect="read") if opening else role
    verb = opening[0] if opening[0] in _READS or opening[0] in BY_VERB else opening[0].removesuffix("s")
    return _from_verb((verb, *opening[1:]), role) if verb in _READS or verb in BY_VERB else role


def _from_arguments(role: ToolRole, arguments: Mapping[str, Any]) -> ToolRole:
    words = role.words.split()
    if role.words == "write stdin" and not arguments.get("chars"):
        return role._replace(purpose="wait", effect="read")
    has_no_sum = not arguments or ("reason" in arguments and not any(map(_is_a_figure, arguments.values())))
    is_to_an_agent = role.words.startswith(("transfer to ", "transfer back to ")) and has_no_sum
    if is_to_an_agent or ("transfer" in words and role.effect == "external_send" and _is_only_a_note(arguments)):
        # A transfer of money needs an amount.
        return role._replace(purpose="handoff", effect="draft", action=None)
    if role.words == "open" and _has_path(arguments):
        return role._replace(effect="read", action=None)
    if role.words == "send message" and arguments.keys() >= {"summary", "to"}:
        # Claude Code's word to one of its own sub-agents, which reaches no person.
        return role._replace(purpose="delegate", effect=None, action=None)
    is_bare_editor = role.words in _BARE_EDITORS and bool(arguments) and arguments.keys() <= _BARE_EDITOR_KEYS
    if is_bare_editor or (not _FILE_EDITORS.isdisjoint(words) and (_has_path(arguments) or "patch" in words)):
        viewing = arguments.get("command") in _SHOWS_ONLY
        return role._replace(effect="read" if viewing else "internal_update", action=None, edits_files=not viewing)
    if role.effect is None and role.purpose is None:
        if any(key in arguments for key in COMMAND_KEYS[:5]) and not (_RUNS | {"python", "command"}).isdisjoint(words):
            return role._replace(purpose="shell")
        if not _RUNS.isdisjoint(words) and not {"test", "tests"}.isdisjoint(words):
            return role._replace(effect="read")
    if (
        role.effect == "read"
        and role.purpose is None
        and not {"query", "q", "keyword", "keywords"}.isdisjoint(arguments)
    ):
        return role._replace(purpose="search")
    if arguments.get("dry_run") is True:
        return role._replace(effect="draft")
    return role


def _is_a_figure(value: Any) -> bool:
    return isinstance(value, int | float) or (isinstance(value, str) and value.strip("$€£ ")[:1].isdigit())


def _is_only_a_note(keys: Collection[str]) -> bool:
    return bool(keys) and _HANDOFF_KEYS.issuperset(keys)


def _has_path(keys: Collection[str]) -> bool:
    return not _PATH_KEYS.isdisjoint(keys)


def _from_annotations(hints: Mapping[str, Any], guessed: Effect | None) -> Effect | None:
    """MCP's hints."""
    if hints.get("readOnlyHint") is True:
        return "read"
    if hints.get("destructiveHint") is True:
        return "destructive"
    if hints.get("readOnlyHint") is not False and hints.get("destructiveHint") is not False:
        return guessed
    outward = hints.get("openWorldHint", guessed == "external_send")
    return "external_send" if outward else "internal_update"
