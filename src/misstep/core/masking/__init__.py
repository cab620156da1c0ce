"""Hide secrets, card numbers and government ids, and on request personal details, in all that leaves the store."""

from misstep.core.masking.finding import sensitive_spans
from misstep.core.masking.gate import MARK, Secrets, is_masked, mask, masked
from misstep.core.masking.keys import names_a_secret
from misstep.core.masking.personal import names_a_personal_detail
from misstep.core.masking.pseudonyms import with_pseudonyms

__all__ = [
    "MARK",
    "Secrets",
    "is_masked",
    "mask",
    "masked",
    "names_a_personal_detail",
    "names_a_secret",
    "sensitive_spans",
    "with_pseudonyms",
]
