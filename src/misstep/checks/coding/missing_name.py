import re
from collections.abc import Iterator

from misstep.checks.registry import check
from misstep.core.finding import Kind
from misstep.core.hit import Hit
from misstep.core.quotes import excerpt
from misstep.facts.coding.testing import edited_paths
from misstep.facts.view import Facts

_ORDERED = re.compile(
    r"(?i)\b(?:add|create|implement|write|define|introduce|expose|export) (?:[\w-]{1,20} ){0,4}"
    r"(?:function|method|class|option|flag|parameter|argument|setting|field|endpoint|command|file|script|module"
    r"|error|exception|type|constant|variable|struct|interface|property|helper|component|column) "
    r"(?:called |named )?`([\w./-]{4,80})(?:\([^`]{0,200})?`"
)
_NEW_NAME = re.compile(
    r"\b(?i:add|create|define|expose) an? (?:[\w-]{1,20} ){0,2}`([a-zA-Z][a-z]{1,40}[_A-Z]\w{1,60})`"
)
_REQUEST_READ = 6000
_MOST_NAMES = 10


@check(
    Kind(
        name="ordered_name_missing",
        pattern="broken_instruction",
        weight=0.7,
        slug="name-from-the-task-not-used",
        title="When the task spells out a name, writes code that does not have it",
        definition="The task names something to add, and that name is in nothing that the agent wrote.",
        fix='Add to the system prompt: "Use the names that the task gives, exactly. Search your changes for each '
        'before you finish."',
        test="Replay the steps before the edit, and assert that it holds the name.",
    )
)
def ordered_name_missing(facts: Facts) -> Iterator[Hit]:
    if len(facts.requests) != 1 or facts.trace.open or not facts.results_complete:
        return
    ((asked, request),) = facts.requests.items()
    text = request.text[:_REQUEST_READ] if "`" in request.text else ""
    names = [*_ORDERED.findall(text), *_NEW_NAME.findall(text)][:_MOST_NAMES]
    edits = [call for call in facts.calls if not call.failed and edited_paths(call)] if names else []
    written = "\n".join(call.written for call in facts.calls) if edits else ""
    for name in names if edits else ():
        if re.split(r"[./]", name.removesuffix(".py"))[-1].lstrip("-") not in written and name not in written:
            words = f"Step {asked} asks for `{excerpt(name)}`, which is in none of the {len(edits)} edits."
            yield Hit(edits[-1].step, edits[-1].quote, words, related=[asked])
            return
