"""Have rules written for clauses, and written again where they went wrong."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from misstep.core import jsontext
from misstep.core.errors import RuleError
from misstep.core.masking.gate import masked
from misstep.core.rule import Rule
from misstep.core.rulefile import problem_with_constants
from misstep.core.text import first_few
from misstep.judge.answers import Fix, about
from misstep.judge.corpus import Corpus
from misstep.judge.fence import Passage, data, words
from misstep.judge.piece import Piece, instructions
from misstep.judge.policy.excerpts import run_excerpt
from misstep.judge.policy.prompts import clause_rules
from misstep.judge.policy.records import AgentDrafting, ClauseNote, Draft, Place, Unchecked
from misstep.judge.policy.trials import problem_with
from misstep.judge.search.leads import LONGEST_TEXT, slug_of
from misstep.judge.work import ClauseReading, Revising
from misstep.rules import compile_rule, now_stated_in

_MOST_RULES = 60
_LONGEST_TITLE = 120
_LONGEST_EXPRESSION = 4000
_LONGEST_PROMPT_SHOWN = 30_000
_NEIGHBOURS = 8
_NUMBERS_NAMED = 30
_SOURCES = {
    "prompt": "The system prompt",
    "tool": "The tools' descriptions",
    "handbook": "A handbook that it must follow",
}

Constants = Annotated[
    Any,
    Meta(
        description='a JSON object of named values and tables, such as {"limit": 500}, or "" for none',
        # Structured output allows no object whose keys are free, so a server is told that this is text.
        extra_json_schema={"type": "string"},
    ),
]


class WrittenRule(Struct, kw_only=True):
    clause: Annotated[int, about("the number of the clause that it checks")]
    relies_on: Annotated[list[int], about("other clauses from which it takes a figure, a term or an exception")] = []
    name: Annotated[str, about("in ASCII, such as refund-of-an-undelivered-order")]
    title: Annotated[str, about("what the agent does wrong, in under 12 words, in the prompt's language")] = ""
    constants: Constants = ""
    applies: Annotated[str, about("CEL: the situation that the clause is about")] = ""
    when: Annotated[str, about("CEL: true where the clause is broken, given `applies`")]
    harm: Annotated[Literal["result", "manner"], about("what a breach spoils")] = "result"
    fix: Fix = ""


class LeftUnchecked(Struct, kw_only=True):
    clauses: Annotated[list[int], about("their numbers")]
    why: Annotated[Unchecked, about("as defined above")]
    note: Annotated[str, about("for not_logged, what to log; for judgement, the question to ask of a run")] = ""


class ClauseAnswer(Struct, kw_only=True):
    rules: Annotated[list[WrittenRule], about("the rules")]
    unchecked: Annotated[list[LeftUnchecked], about("the clauses that get no rule")] = []


class RevisionAnswer(Struct, kw_only=True):
    rules: Annotated[list[WrittenRule], about("only the rules that you mend or add")]
    withdrawn: Annotated[list[str], about("the names of rules that cannot be mended")] = []


def clause_piece(task: ClauseReading, state: AgentDrafting, corpus: Corpus) -> Piece[ClauseAnswer]:
    asked = [words(f"\n## What is asked\nAnswer for clauses {_ranges(task.clauses)}.")]
    material = [*prompt_passages(state, state.versions[task.version], task.clauses), *_shapes(state)]
    for position, trace in enumerate(state.examples, 1):
        material += (words(f"\n## Example run {position}, cut short"), *run_excerpt(corpus.run(trace)[0]))
    material += asked
    validate = partial(_validate_clauses, task)
    return Piece("Write rules for the prompt", instructions("policy"), material, ClauseAnswer, validate, [asked])


def revision_piece(task: Revising, state: AgentDrafting, corpus: Corpus) -> Piece[RevisionAnswer]:
    wanted = [state.number_of(state.drafts[name].rule.clause) for name in task.rules]
    numbers = list(dict.fromkeys(number for version in state.versions for number in version))
    material = [*prompt_passages(state, numbers, wanted or state.asked), *_shapes(state)]
    if others := [draft for name, draft in state.drafts.items() if name not in task.rules]:
        material += (words("\n## Rules that are not sent back"), *(data(_summary(each, state)) for each in others))
    for name in task.rules:
        draft = state.drafts[name]
        material += (words("\n## A rule that is sent back"), data(_as_written(draft.rule, state)))
        material += (words("What is wrong:"), data(problem_with(draft) or "A reader disagreed with its hits."))
        material += (
            data(f"Step {each.place.step}: {each.why}") for each in draft.checks.values() if each.verdict == "kept"
        )
        if place := task.examples.get(name):
            at = f"step {place.step} is a hit" if place.step >= 0 else "it gave no answer"
            excerpt = run_excerpt(corpus.run(place.trace)[0], [place] * (place.step >= 0))
            material += (words(f"A run in which {at}:"), *excerpt)
    for position, trace in enumerate(task.suspects, 1):
        facts = corpus.run(trace)[0]
        writes = [Place(trace, call.step) for call in facts.writes[-2:]]
        graded = "The grader failed it." if facts.trace.outcome == "fail" else "It may be sound."
        material += (words(f"\n## Suspect run {position}, which no rule finds\n{graded}"), *run_excerpt(facts, writes))
    if task.suspects:
        material.append(words(f"\nYou may add rules for clauses {_ranges(state.asked)}."))
    title = "Mend and add rules" if task.suspects else "Mend rules"
    return Piece(title, instructions("revise"), material, RevisionAnswer, lambda answer: (answer, []))


def prompt_passages(state: AgentDrafting, numbers: Sequence[int], wanted: Collection[int]) -> Iterator[Passage]:
    """All of it, since one clause makes exceptions to another. Of a very long one, what is near the wanted clauses."""
    if sum(len(state.clause(number).text) for number in numbers) > _LONGEST_PROMPT_SHOWN:
        near = {
            at + by for at, each in enumerate(numbers) if each in wanted for by in range(-_NEIGHBOURS, _NEIGHBOURS + 1)
        }
        numbers = [number for at, number in enumerate(numbers) if at in near]
    for source, heading in _SOURCES.items():
        lines, section = [], ""
        for number in (each for each in numbers if state.clause(each).source == source):
            clause = state.clause(number)
            # A clause that is repeated has the section in which it first stood.
            if (line := f"[{number}] {clause.text}") in lines:
                line = f"[{number}] again, here or under the next heading"
            elif clause.section != section and source != "tool":
                lines.append(f"({(section := clause.section) or 'no heading'})")
            lines.append(line)
        if lines:
            yield from (words(f"\n## {heading}, clause by clause"), data("\n".join(lines), recurs=True))


def apply_clauses(task: ClauseReading, answer: ClauseAnswer, by: str, state: AgentDrafting, corpus: Corpus) -> None:
    for left in masked(answer.unchecked):
        for number in (each for each in left.clauses if each in task.clauses):
            state.notes[number] = ClauseNote(state.clause(number), left.why, left.note.strip()[:LONGEST_TEXT])
    texts = {state.clause(number).text for number in state.versions[task.version]}
    answered = {state.clause(number).text for number in _answered(answer) if number in task.clauses}
    for rule in clause_rules(corpus.held, corpus.settings, state.agent):
        if rule.clause in answered and texts.issuperset(rule.clauses) and rule.name not in corpus.decided():
            state.replaced.append(rule.name)
    for written in answer.rules[:_MOST_RULES]:
        if written.clause in task.clauses:
            _add(written, by, state, corpus, state.versions[task.version])
        # A changed clause may only restate part of a rule that an earlier answer gave.
        for number in (each for each in written.relies_on if each in task.clauses):
            state.notes.setdefault(number, ClauseNote(state.clause(number), "part"))


def apply_revision(task: Revising, answer: RevisionAnswer, by: str, state: AgentDrafting, corpus: Corpus) -> None:
    for name in set(answer.withdrawn).intersection(task.rules):
        number = state.number_of(text := state.drafts.pop(name).rule.clause)
        if all(each.rule.clause != text for each in state.drafts.values()):
            state.notes[number] = ClauseNote(state.clause(number), "no_rule")
    for written in answer.rules[:_MOST_RULES]:
        version = next((each for each in state.versions if written.clause in each), None)
        if version and (draft := state.drafts.get(written.name)):
            rule, mistake = _rule_of(written, written.name, by, state, version)
            rule = replace(rule, mode=draft.rule.mode)
            if (rule, mistake) != (draft.rule, draft.mistake):
                is_same_test = (rule.expression, mistake) == (draft.rule.expression, draft.mistake)
                draft.rule, draft.mistake, draft.is_new, draft.is_tried = rule, mistake, not is_same_test, False
        elif version and task.suspects and written.clause in state.asked:
            _add(written, by, state, corpus, version)


def _add(written: WrittenRule, by: str, state: AgentDrafting, corpus: Corpus, version: Sequence[int]) -> None:
    stem = slug_of(written.name) or slug_of(written.title) or f"clause-{written.clause}"
    taken = {*corpus.kinds(), *corpus.held.causes(), *corpus.names_in_use} - set(state.replaced) | set(state.drafts)
    name = next(each for n in range(1, len(taken) + 2) if (each := stem if n == 1 else f"{stem}-{n}") not in taken)
    rule, mistake = _rule_of(written, name, by, state, version)
    rule = replace(rule, mode=_earlier_mode(rule, stem, state, corpus, version))
    if all(
        (each.rule.expression, each.rule.clause) != (rule.expression, rule.clause) for each in state.drafts.values()
    ):
        state.drafts[name] = Draft(rule=rule, mistake=mistake)
        state.notes[written.clause] = ClauseNote(state.clause(written.clause), "rule")
        corpus.names_in_use.add(name)


def _earlier_mode(rule: Rule, stem: str, state: AgentDrafting, corpus: Corpus, version: Sequence[int]) -> str:
    """That of the rule for this clause as another version of the prompt words it: one of the same name or test."""
    texts = {state.clause(number).text for number in version}
    for other in (*clause_rules(corpus.held, corpus.settings, state.agent), *(e.rule for e in state.drafts.values())):
        is_elsewhere = other.name == rule.name or not texts.issuperset(other.clauses)
        if is_elsewhere and (stem in (other.name, other.mode) or other.expression == rule.expression):
            return (other.mode or other.name) * ((other.mode or other.name) != rule.name)
    return ""


def _rule_of(
    written: WrittenRule, name: str, by: str, state: AgentDrafting, version: Sequence[int]
) -> tuple[Rule, str | None]:
    clause, given = state.clause(written.clause), written.constants
    others = (state.clause(each) for each in dict.fromkeys(written.relies_on) if each in version)
    # A rule gets the date from each run, and must not lapse when the date moves on.
    others = (each for each in others if not now_stated_in(each.text))
    constants = jsontext.loads_or_none(given) if isinstance(given, str) and given.strip() else given or {}
    mistake = problem_with_constants(constants)
    rule = Rule(
        name=name,
        title=" ".join(written.title.split())[:_LONGEST_TITLE],
        fix=written.fix.strip()[:LONGEST_TEXT],
        applies=written.applies.strip()[:_LONGEST_EXPRESSION],
        when=written.when.strip()[:_LONGEST_EXPRESSION],
        constants={} if mistake else dict(constants or {}),
        clause=clause.text,
        # A run shows whether it has a clause of the prompt, and never whether it has one of a handbook.
        relies_on=tuple(each.text for each in others if each.file == clause.file and each.text != clause.text),
        handbook=clause.file,
        standing="failure" if written.harm == "result" else "note",
        status="draft",
        author=by,
        agents=(state.agent,),
    )
    try:
        compile_rule(rule)
    except RuleError as error:
        mistake = mistake or str(error)
    return rule, mistake


def _answered(answer: ClauseAnswer) -> set[int]:
    ruled = (number for rule in answer.rules for number in (rule.clause, *rule.relies_on))
    return {*ruled, *(number for left in answer.unchecked for number in left.clauses)}


def _validate_clauses(task: ClauseReading, answer: ClauseAnswer) -> tuple[ClauseAnswer | None, list[str]]:
    """A few clauses that were passed over are not worth a request. They are asked about the next time."""
    missing = [str(number) for number in task.clauses if number not in _answered(answer)]
    if 2 * len(missing) <= len(task.clauses):
        return answer, []
    complaint = f"It says nothing of clauses {first_few(missing, _NUMBERS_NAMED)}."
    return (answer if len(missing) < len(task.clauses) else None), [complaint]


def _shapes(state: AgentDrafting) -> list[Passage]:
    return [words("\n## The tools, with the fields and values that the runs show"), data(state.shapes, recurs=True)]


def _summary(draft: Draft, state: AgentDrafting) -> str:
    counts = f" Applied in {draft.trial.applied} runs, broken in {draft.trial.broken}." if draft.trial else ""
    return f"[{state.number_of(draft.rule.clause)}] {draft.rule.name}: {draft.rule.title.rstrip('.')}.{counts}"


def _as_written(rule: Rule, state: AgentDrafting) -> str:
    fields = {
        "clause": state.number_of(rule.clause),
        "relies_on": list(map(state.number_of, rule.relies_on)),
        **{key: getattr(rule, key) for key in ("name", "title", "constants", "applies", "when")},
        "harm": "manner" if rule.standing == "note" else "result",
        "fix": rule.fix,
    }
    return jsontext.dumps(fields)


def _ranges(numbers: Collection[int]) -> str:
    """
    >>> _ranges([1, 2, 3, 7, 9, 10])
    '1 to 3, 7, 9 to 10'
    """
    marks = "".join("x" if number in numbers else " " for number in range(max(numbers) + 1))
    spans = ((found.start(), found.end() - 1) for found in re.finditer("x+", marks))
    return ", ".join(str(first) if first == last else f"{first} to {last}" for first, last in spans)
