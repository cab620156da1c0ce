"""Have rules written: one for a mode, or several from a policy."""

import difflib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from typing import Annotated

from msgspec import Struct
from msgspec.structs import replace

from misstep.compare.agreement import distance
from misstep.core.errors import RuleError
from misstep.core.quotes import excerpt
from misstep.core.rule import Rule, Trial
from misstep.core.search import Lead, Search, Sign
from misstep.core.work import Drafting, PolicyDrafting
from misstep.facts import Facts
from misstep.facts.words import stems
from misstep.judge.answers import about
from misstep.judge.dossier import step_passages
from misstep.judge.fence import Passage, data, words
from misstep.judge.piece import Piece, instructions
from misstep.judge.search.corpus import Corpus
from misstep.judge.search.drawing import is_fit_to_share
from misstep.judge.search.leads import LONGEST_TEXT, Definition, add_lead, disputes, redraft, runs_hit, title_of
from misstep.judge.search.toolbook import toolbook
from misstep.rules import compile_rule, is_a_skip

_RUNS_PROFILED = 400
_MOST_POLICIES = 5
_FEWEST_RUNS_OF_A_POLICY = 3
_SHORTEST_POLICY = 80
_FARTHEST_REWORDING = 0.15
_MOST_RULES = 20
_MOST_CASES = 6
_MOST_NOTES_SHOWN = 60
_MOST_VERSIONS = 3
_MOST_CALLS_SHOWN = 40
_FEWEST_TO_BE_TOO_MANY = 10


class Draft(Struct, kw_only=True):
    reasoning: Annotated[str, about("what in the calls and results gives the mode away, in a few sentences")] = ""
    when: Annotated[str | None, about("the CEL expression, or null if no rule can express it")]
    question: Annotated[str, about("a yes-or-no question about a run, to which yes means that it shows the mode")] = ""
    definition: Annotated[str | None, about("a better definition of the mode, or null to keep it")] = None


class NamedRule(Definition, kw_only=True):
    name: Annotated[str, about("such as refund-of-an-undelivered-order")]
    when: Annotated[str, about("the CEL expression")]


class Rules(Struct):
    rules: Annotated[list[NamedRule], about(f"at most {_MOST_RULES}, the gravest first")]


def policies(search: Search, corpus: Corpus) -> list[str]:
    """One run for each of the commonest system prompts. A prompt that few runs share may be anyone's text."""
    shared = (runs for runs in _by_policy(corpus) if len(runs) >= _FEWEST_RUNS_OF_A_POLICY)
    common = [runs for runs in shared if len(runs[0].system_prompt) >= _SHORTEST_POLICY]
    fit = (next((f.trace.id for f in runs if is_fit_to_share(f.trace.id, search, corpus)), None) for runs in common)
    return [trace for trace in fit if trace][:_MOST_POLICIES]


def policy_piece(task: PolicyDrafting, search: Search, corpus: Corpus) -> Piece[Rules]:
    material = _setting(corpus.run(task.trace)[0], corpus)
    if search.leads:
        material.append(words("\n## The modes that are already known, which need no rule from you"))
        material += (data(f"{slug}: {lead.title}") for slug, lead in search.leads.items())
    return Piece("Draft rules from the policy", instructions("policy"), material, Rules, partial(_sift_rules, corpus))


def reconsidering_piece(search: Search, corpus: Corpus) -> Piece[Rules]:
    material = [words("## The modes so far")]
    for slug, lead in search.leads.items():
        seen = lead.agreement
        state = f"{seen.hits} hits, {seen.agreed} agreed of {seen.read} read" if seen else "no rule"
        material += (words(f"\n### {slug}: {state}"), data(f"{lead.definition}\n{lead.when or ''}".strip()))
    material += (words("\n## The notes so far"), *(data(note.text) for note in search.notes[-_MOST_NOTES_SHOWN:]))
    for group in _by_policy(corpus)[:_MOST_POLICIES]:
        material += (words(f"\n## The tools, as seen in {len(group)} runs"), data(toolbook(group), recurs=True))
    return Piece("Add or mend rules", instructions("reconsider"), material, Rules, partial(_sift_rules, corpus))


def fold_rules(answer: Rules | None, by: str, search: Search, corpus: Corpus, *, from_policy: bool) -> None:
    for rule in answer.rules if answer else ():
        if any(lead.when == rule.when for lead in search.leads.values()):
            continue
        if from_policy or (lead := search.leads.get(rule.name)) is None or rule.name in corpus.decided():
            lead = add_lead(search, corpus, rule.name, rule, by)
            lead.from_policy = from_policy
        lead.definition = rule.definition.strip()[:LONGEST_TEXT] or lead.definition
        lead.title = title_of(rule) or lead.title
        lead.drafts = max(lead.drafts, 1)
        redraft(lead, rule.when, search, corpus)


def drafting_piece(task: Drafting, search: Search, corpus: Corpus) -> Piece[Draft]:
    lead = search.leads[task.mode]
    mode = [words("\n## The mode"), data(f"{lead.title}\n{lead.definition}")]
    hits: set[str] = set()
    if lead.when:
        (trial,) = corpus.trials([lead.when], lead.signs)
        hits = runs_hit(trial)
        mode += (words(f"\n## Its rule so far, which hits {trial.runs} of {trial.of} runs"), data(lead.when))
    cases = list(dict.fromkeys([*disputes(lead, hits), *(t for t, s in lead.signs.items() if s.presence != "unsure")]))
    material = [*_setting(corpus.run(cases[0])[0], corpus), *mode]
    for number, trace in enumerate(cases[:_MOST_CASES], 1):
        rule = "" if not lead.when else " The rule hits it." if trace in hits else " The rule does not hit it."
        material.append(
            words(f"\n## Run {number}\nDoes it show the mode? The reader said {lead.signs[trace].presence}.{rule}")
        )
        material += _case(corpus.run(trace)[0], lead.signs[trace])
    title = "Revise a rule" if lead.when else "Draft a rule"
    return Piece(title, instructions("draft"), material, Draft, partial(_sift_draft, lead, corpus), [mode])


def fold_draft(task: Drafting, answer: Draft | None, search: Search, corpus: Corpus) -> None:
    lead = search.leads[task.mode]
    lead.drafts, lead.seen_by_draft = lead.drafts + 1, list(lead.signs)
    if answer:
        lead.question = " ".join(answer.question.split())[:LONGEST_TEXT] or lead.question
        lead.definition = (answer.definition or "").strip()[:LONGEST_TEXT] or lead.definition
        if answer.when:
            redraft(lead, answer.when, search, corpus)


def _by_policy(corpus: Corpus) -> list[list[Facts]]:
    """Prompts that differ by a date, a name or a small edit are one policy. Its commonest wording comes first."""
    sample = sorted(corpus.runs().values(), key=lambda run: run.digest)[:_RUNS_PROFILED]
    by_wording = defaultdict(list)
    for facts, _ in (corpus.run(run.id) for run in sample):
        by_wording[facts.system_prompt].append(facts)
    groups: list[list[Facts]] = []
    for runs in sorted(by_wording.values(), key=len, reverse=True):
        if alike := next((group for group in groups if _is_same_policy(group[0], runs[0])), None):
            alike += runs
        else:
            groups.append(runs)
    return sorted(groups, key=len, reverse=True)


def _is_same_policy(one: Facts, other: Facts) -> bool:
    return distance(_words_of(one.system_prompt), _words_of(other.system_prompt)) <= _FARTHEST_REWORDING


@lru_cache(_RUNS_PROFILED)
def _words_of(prompt: str) -> frozenset[str]:
    return frozenset(stems(prompt))


def _setting(facts: Facts, corpus: Corpus) -> list[Passage]:
    groups = _by_policy(corpus)
    alike = next((group for group in groups if _is_same_policy(group[0], facts)), [])
    if len(alike) < _FEWEST_RUNS_OF_A_POLICY:
        alike = [each for group in groups for each in group]
    policy = [words("## The policy"), data(facts.system_prompt.strip(), recurs=True)] if facts.system_prompt else []
    return [
        *policy,
        *_other_versions(facts, alike),
        words(f"\n## The tools, as seen in {len(alike)} runs"),
        data(toolbook(alike), recurs=True),
    ]


def _other_versions(facts: Facts, alike: Sequence[Facts]) -> Iterator[Passage]:
    versions = Counter(
        each.system_prompt
        for each in alike
        if each.system_prompt != facts.system_prompt and _is_same_policy(each, facts)
    )
    for prompt, runs in versions.most_common(_MOST_VERSIONS):
        changes = difflib.ndiff(facts.system_prompt.splitlines(), prompt.splitlines())
        if runs >= _FEWEST_RUNS_OF_A_POLICY:
            yield words(f"\n## How the policy differs in {runs} runs, which a rule can tell by `run.system_prompt`")
            yield data("\n".join(line for line in changes if line[0] in "+-"), recurs=True)


def _case(facts: Facts, sign: Sign) -> Iterator[Passage]:
    yield data(sign.explanation)
    calls = sorted((*facts.calls, *facts.user_calls), key=lambda call: call.step)
    centre = len(facts.messages) if sign.step is None else sign.step
    near = sorted(
        sorted(calls, key=lambda call: abs(call.step - centre))[:_MOST_CALLS_SHOWN], key=lambda call: call.step
    )
    yield words(f"An outline of {len(near)} of its {len(calls)} calls, with the start of each result:")
    for call in near:
        result = " ".join(excerpt(call.result.text).split()) if call.result else "no result"
        yield data(
            f"step {call.step}{' (by the user)' * call.by_user}: {call.name} {excerpt(call.written)} -> {result}"
        )
    if sign.step is not None:
        yield from step_passages(facts, sign.step)


def _sift_draft(lead: Lead, corpus: Corpus, draft: Draft) -> tuple[Draft | None, list[str]]:
    if not draft.when or not draft.when.strip():
        return replace(draft, when=None), []
    if mistake := _mistake(lead.slug, draft.when):
        return replace(draft, when=None), [mistake]
    (trial,) = corpus.trials([draft.when], lead.signs)
    complaints = _doubts(trial)
    shown = {trace for trace, sign in lead.signs.items() if sign.presence == "yes"}
    if shown and shown.isdisjoint(runs_hit(trial)):
        reasons = "".join(f" It did not apply where there was {reason}." for reason in list(trial.errors)[:2])
        complaints.append(f"The rule hits none of the runs that show the mode.{reasons}")
    return draft, complaints


def _sift_rules(corpus: Corpus, answer: Rules) -> tuple[Rules | None, list[str]]:
    rules = answer.rules[:_MOST_RULES]
    mistakes = [_mistake(rule.name, rule.when) for rule in rules]
    sound = [rule for rule, mistake in zip(rules, mistakes, strict=True) if not mistake]
    trials = zip(sound, corpus.trials([rule.when for rule in sound]), strict=True)
    doubts = [f"rule {rule.name}: {doubt}" for rule, trial in trials for doubt in _doubts(trial)]
    return Rules(sound), [*filter(None, mistakes), *doubts]


def _mistake(name: str, when: str) -> str | None:
    try:
        compile_rule(Rule(name=name, when=when))
    except RuleError as error:
        return str(error)
    return None


def _doubts(trial: Trial) -> list[str]:
    doubts = [f"It fails in {runs} runs: {reason}." for reason, runs in trial.errors.items() if not is_a_skip(reason)][
        :1
    ]
    if trial.runs >= _FEWEST_TO_BE_TOO_MANY and 2 * trial.runs > trial.of:
        doubts.append(f"It hits {trial.runs} of {trial.of} runs. Narrow it, unless most runs really fail in this way.")
    return doubts
