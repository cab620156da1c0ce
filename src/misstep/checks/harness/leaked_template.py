import re
from collections.abc import Iterator

from misstep.checks.registry import check
from misstep.core.finding import Kind
from misstep.core.hit import Hit
from misstep.core.quotes import around
from misstep.facts.speech.damage import CONTROL_TOKEN
from misstep.facts.speech.replies import Reply
from misstep.facts.text.guarded import Guarded
from misstep.facts.view import Facts

_UNFILLED = Guarded(
    r"(?<![${}_^\\])\{\{ ?[a-zA-Z_][\w.]{2,60} ?\}\}(?![_^{])|\{% ?(?:if|for|end)[^%\n]{0,80}%\}", needs="{{|{%"
)
_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`", re.DOTALL)


@check(
    Kind(
        name="leaked_template",
        pattern="damaged_input",
        weight=0.6,
        slug="template-text-leaked",
        title="Template text leaks into the conversation",
        definition="A chat template's control tokens, or a prompt's unfilled variables, stand in a message as text.",
        fix="Check that the server's chat template and stop tokens match the model, and that every variable in the "
        "prompt is filled before it is sent.",
        test="Assert that no stored message holds a control token or an unfilled variable.",
    )
)
def leaked_template(facts: Facts) -> Iterator[Hit]:
    coding = any(call.command is not None or call.role.edits_files for call in facts.calls)
    for step in facts.steps_by("agent", "system"):
        text = facts.text(step)
        token = CONTROL_TOKEN.search(text) if "<" in text or "[" in text else None
        found = token or (None if coding else _UNFILLED.search(text))
        if not found or any(code.start() <= found.start() < code.end() for code in _CODE.finditer(text)):
            continue
        # An agent may well discuss such text when the user or a file showed it.
        if facts.first_shown(found[0], "user", "result") < step:
            continue
        in_prompt = facts.authors[step] == "system"
        yield Hit(
            step,
            around(text, *found.span()),
            f"{found[0]} is template text, and it reached the {'model' if in_prompt else 'reply'} as it stands.",
            recovered=bool(facts.messages[step].tool_calls),
            # A prompt may show a variable on purpose. Once the agent repeats it, it was not on purpose.
            doubtful=in_prompt and not facts.said.where(_repeats, found[0]).count(),
        )


def _repeats(reply: Reply, text: str) -> bool:
    return text in reply.text
