"""Find short conjunctions that separate the failed runs from the passed, and propose each as a rule."""

from misstep.discover.mining.proposals import Mined, mine
from misstep.discover.mining.traits import Trait, Vocabulary, table_of

__all__ = ["Mined", "Trait", "Vocabulary", "mine", "table_of"]
