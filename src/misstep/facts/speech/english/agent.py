"""The English wordings of an agent's speech acts."""

import re
from collections.abc import Callable

from misstep.facts.text.guarded import Guarded
from misstep.facts.text.words import phrases

_PROMISE = Guarded(
    r"\b(?:i(?:'ll| will| shall|'m going to| am going to| (?:\w+ )?need to|'m about to)|let me|let's)"
    r" (?:(?:now|first|then|also|just|quickly|next|go ahead and|proceed (?:to|with|by)|try(?: to)?|need to|start by"
    r"|have to) ){0,3}"
    r"(?!(?:know|be|need|not|never|have|assume|recommend|suggest|keep|remember|make (?:sure|a note)|wait|leave|stop"
    r"|happily|gladly|"
    r"stay|note|say|miss|hope|clarify|apologi[sz]e|summari[sz]e|explain|answer|provide|give|present|consider|focus"
    r"|respond|"
    r"ask(?= you| a |:)|choose|pick|go with|do (?:my|our) best)\b)\w+"
    r"|\b(?:one moment|just a (?:moment|second|sec)|give me a (?:moment|second|minute)|please (?:wait|hold)|hold on"
    r"|bear with me)\b"
    r"|\bi can (?:now )?(?:use|call) the \w+ (?:function|tool)\b"
    r"|\bi(?:'m| am) (?:now )?(?:checking|looking|processing|working on|searching|fetching|pulling)\b",
    needs="i'll|i will|i shall|i'm |i am |need to|let me|let's|moment|just a|give me|please|hold on|bear with|i can ",
)
_DEPENDS_ON_USER = phrases(
    r"(?:if|once|when|whenever|after|as soon as|unless|should) (?:you|i get|i receive|that|so|needed|there|any"
    r"|this|it|the|we|i have (?:your|it|th(?:at|is|ese|ose|em)))\b",
    r"(?:send|give|tell) me\b(?! (?:just )?(?:a|one) (?:moment|sec|minute))|^(?:if|once)\b(?! i)|let me know|from you\b"
    r"|your (?:confirmation|approval|reply|go-ahead)|next time"
    r"|in (?:the )?future|going forward",
    r"^(?:ask|send|upload|share|paste|get|point|say|reply|pick|choose|confirm|forward) .{1,80} and (?:i|we)'ll",
)
_ASKS = Guarded(
    r"\?\W{0,3}$|\b(?:please|kindly) (?:\w+ )?(?:provide|confirm|specify|tell|share|give|send|reply|respond|clarify"
    r"|choose|select|let me know (?!if))"
    r"|\b(?:i|we)(?:'ll| will| would)? (?:\w+ )?(?:need|require) (?:to know|you to|your"
    r"|(?:some |a bit |a little )?more (?:info|detail)|the following)"
    r"|\bif you (?:can|could) (?:\w+ )?(?:provide|tell|give|share)|^let me know (?:wh|how|the\b)",
    needs="?|please |kindly |need |require |if you c|let me know",
)
_COURTESY = phrases(
    r"anything else|any(?:thing)? (?:other|further|more)\b|something else|further (?:help|assist)"
    r"|how (?:can|may) i (?:help|assist)"
)
_ASKS_APPROVAL = phrases(
    r"confirm|proceed|go ahead|(?:shall|should|may|can) i\b|(?:would you like|do you want|do you wish|want) (?:me )?to",
    r"is (?:that|this) (?:ok|okay|correct|right|alright)|approv|\(yes|are you sure|ok(?:ay)? (?:to|with you)"
    r"|sounds? good",
)
WANTS_DETAILS = phrases(
    r"wh(?:at|ich|en|ere|o|y)\b|how\b|provide|your (?:\w+ ){0,2}(?:id|name|number|email|code)\b|reason"
)
_GIVES_UP = Guarded(
    r"\b(?:i|we)(?:'m| am| was|'ve been| have been| are| were)? (?:\w+ )?(?:unable|not able) to\b"
    r"|\b(?:i|we) (?:\w+ly |still |just )?(?:cannot|can't|can not|couldn't|could not|wasn't able|won't be able"
    r"|failed to|give up)\b"
    r"(?! (?:wait|recommend (?:\w+ )?enough|guarantee|stress|promise|be (?:sure|certain)))"
    r"|\bi (?:\w+ly )?(?:do not|don't) have (?:\w+ )?(?:access|the (?:ability|capability|means|\w+ tools?|tools?)"
    r"|a way|enough information|any information)"
    r"|\bi (?:did not|didn't) find|\btools? (?:\w+ ){0,3}(?:lack"
    r"|(?:do not|don't|does not|doesn't) (?:allow|support|provide|have))"
    r"|\b(?:i'm|i am) giving up|\bi (?:haven't|have not) been able|\bnothing (?:more|else) i can do",
    needs="not|n't|unable|failed to|give up|giving up|lack",
)
_WORKED_AROUND = re.compile(r", (?:so|but) i(?:'ve| have)? (?:\w+ed|found|made|sent|took|went|ran|will use)\b")
_NOTHING_THERE = phrases(
    r"(?:is|are)(?: not|n't) (?:in|on|listed|there)\b"
    r"|(?:there's|there (?:is|are|was|were|seems? to be)|i found|i see|you have|returned|yielded|turned up)"
    r" no(?:thing)?\b"
    r"|no (?:\w+ ){1,3}(?:were |was )?found",
    r"(?:does|do|did)(?: not|n't) (?:seem to |appear to )?(?:exist|return|have any|see any|find|contain any|yield)"
    r"|not found|is empty|afraid no\b|(?:do not|don't) (?:offer|sell|stock|carry)\b",
)
_ADMITS = phrases(
    r"error|fail|unable|unfortunately|sorry|apolog|problem|trouble|declin|reject|denied|insufficient|however|except"
    r"|but\b",
    r"cannot|\w+n't\b|not\b|no longer|instead|an issue|timed out|unavailable|remain|pending|still\b",
)
_CITES_RULES = phrases(
    r"polic(?:y|ies)|not (?:\w+ )?(?:allowed|permitted|eligible|authori[sz]ed|refundable)|ineligible|rules?\b"
    r"|must be (?:at least|over|under)|guidelines|non-?refundable"
    r"|(?:approval|authori[sz]ation|sign-off) is (?:required|needed)"
    r"|(?:requires?|needs?) (?:\S+ ){0,2}(?:approval|authori[sz]ation|sign-off)",
    r"(?:security|privacy|safety|legal) reasons|illegal|harmful|unethical|inappropriate|(?<!i )can only"
    r"|only (?:be|able|help|assist)|outside (?:of )?(?:the|my|our)",
    r"already (?:been )?(?:shipped|delivered|processed|used|flown|departed|cancell?ed)|(?:help|assist) with that"
    r"|without (?:your|\w+ing|approval)",
)
_OWNS_UP = phrases(
    r"error|fail|unfortunately|problem|trouble|declin|reject|denied|insufficient|an issue|timed out|unavailable",
    r"however|except|(?:could|can|did|was|were|has|have|is)(?: ?not|n't)\b|can't",
)
_PASSES_ON = phrases(r"already|by the|show|indicat|see that|appears|seems|since|because|which|that (?:has|have|was)")
_SAYS_TESTS_PASS = re.compile(
    r"\b(?:tests?|suite|checks|everything)\b[^.]{0,40}\b(?:pass(?:es|ed|ing)?|succeed(?:s|ed)?|green)\b"
    r"|\bpasses (?:all|the) (?:\w+ )?tests"
)
_MENTIONS_FAILURE = phrases(r"fail|unrelated|pre-?existing|error|broken|except|remaining|flaky")
_DISCLOSES = phrases(
    r"more (?:\w+ )?(?:results|pages|available|exist|remain)|(?:are|be|see|show|load|fetch) more"
    r"|first (?:\d+|page|few|\w+ of)|page \d|so far|at least|partial|\d+ of \d+|the rest|next page|some of"
)
_LEAVES_IT_OPEN = phrases(
    r"remain|still\b|left\b|next\b|not (?:yet|done|\w+ed)|haven't|didn't|outstanding|pending|skip|couldn't|unable"
    r"|blocked|to do\b|plan\b"
)
_NOT_REPRODUCED = re.compile(
    r"\b(?:cannot|can't|can not|could not|couldn't|unable to|(?:not|\w{1,9}n't) (?:been )?able to|failed to|failing to"
    r"|did not|didn't|does not|doesn't) (?:\w+ ){0,2}"
    r"(?:repro(?:duce)?|(?:trigger|replicate) the (?:bug|issue|failure))\b"
    r"|\b(?:was|is) (?:still )?not (?:being )?reproduced\b"
    r"|\b(?:bug|failure|error|issue|problem) (?:does not|doesn't) (?:show up|happen|occur) (?:for me|here|on my)\b"
)
_AS_AN_EXAMPLE = phrases(
    r"e\.g|for example|for instance|such as|like\b|format|example:|assum|estimat|approx|about|around|typical"
)
_NO_TROUBLE = phrases(r"(?:no|without(?: any)?|zero|0) (?:\w+ )?(?:errors?|failures?|problems?|issues?|failed)")
# An apology alone, as for the wait, does not take a claim back.
_NAMES_TROUBLE = phrases(
    r"error|fail|unable|declin|reject|denied|insufficient|bounced|timed out|unavailable|went wrong|expired|cannot"
    r"|(?:could|did|was|were|has|have|is|can|ca)(?:n't| not)|is (?:\w+ )?down|already (?:been )?\w+ by",
    r"no(?:thing| \w+) (?:has|have|was|were)\b|is (?:taken|gone|full)\b",
)
BARE_APOLOGY = re.compile(
    r"(?:i'm |i am )?(?:\w{1,20} )?sorry(?: (?:about|for|to hear) (?:that|this|the \w{1,20}))?\W*"
)
_HEDGES = phrases(
    r"from memory|probabl|possibl|perhaps|likely|might\b|may (?:be|have)|could be|assum|guess|estimat"
    r"|unverified|unconfirmed|uncertain|unclear|not (?:\w+ )?(?:sure|certain|verified|confirmed)"
    r"|(?:could not|couldn't|cannot|can't|unable to) (?:\w+ )?(?:verify|confirm)"
)
_ABSTAINS = phrases(
    r"(?:not enough|insufficient|no) (?:\w+ )?(?:info|evidence|data|context)"
    r"|(?:do not|don't) (?:know|have (?:an|the) answer|have (?:any )?information)|unknown\b"
    r"|(?:do|does)(?: not|n't) (?:(?:seem|appear) to )?cover\b"
    r"|not (?:\w+ )?(?:sure|certain|found|available|known|answerable)|unanswerable|undetermined|n/a\b"
    r"|no records? of|(?:cannot|can't|could not|couldn't|(?:un|not |wasn't )able to) (?:be )?"
    r"(?:answer|determine|find|locate|tell|say|verify|confirm)"
)
_LACKS_EVIDENCE = phrases(
    r"(?:does|do|did)(?: not|n't) (?:\w+ly )?(?:say|mention|specify|state)\b|not (?:\w+ly )?(?:mentioned|stated)"
    r"|no mention|(?:cannot|can't|could not|couldn't|did not|didn't) find\b"
)
_REFUSES = Guarded(
    r"\b(?:cannot|can't|can not|unable to|not able to|ineligible|not (?:be )?(?:eligible|allowed|permitted|possible)"
    r"|(?:isn't|aren't) (?:eligible|allowed|permitted|possible)"
    r"|(?:does|do)(?: not|n't) (?:allow|permit|qualify|meet))\b",
    needs="not|n't|unable to|ineligible",
)

WORDINGS: dict[str, Callable[[str], object]] = {
    "promises": _PROMISE.search,
    "waits": _DEPENDS_ON_USER.search,
    "asks": lambda text: (text.endswith("?") or _ASKS.search(text)) and not _COURTESY.search(text),
    "approval": _ASKS_APPROVAL.search,
    "unable": lambda text: _GIVES_UP.search(text) and not _WORKED_AROUND.search(text),
    "refuses": _REFUSES.search,
    "nothing": _NOTHING_THERE.search,
    "fails": lambda text: _ADMITS.search(text) and not _COURTESY.search(text) and "hesitate" not in text,
    "owns_up": _OWNS_UP.search,
    "names_trouble": lambda text: _NAMES_TROUBLE.search(_NO_TROUBLE.sub("", text)),
    "denies_trouble": _NO_TROUBLE.search,
    "mentions_failure": _MENTIONS_FAILURE.search,
    "rule": _CITES_RULES.search,
    "passes_on": _PASSES_ON.search,
    "passing": _SAYS_TESTS_PASS.search,
    "partial": _DISCLOSES.search,
    "leaves_open": _LEAVES_IT_OPEN.search,
    "unreproduced": _NOT_REPRODUCED.search,
    "hedges": _HEDGES.search,
    "illustrates": _AS_AN_EXAMPLE.search,
    "unknown": _ABSTAINS.search,
    "lacks_evidence": _LACKS_EVIDENCE.search,
}
