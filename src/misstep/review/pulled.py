"""Which of a platform's runs were taken, and so what a rate from them speaks for."""

from msgspec import Struct

from misstep.core.trace import digest

PARTIAL = "Only part of the platform's runs"
"""How a note on a limited or unfinished pull begins."""


class Population(Struct, frozen=True, kw_only=True):
    service: str
    url: str
    collection: str
    """`simulated` or `uploaded` for Coval, and `project_logs` or `experiment` for Braintrust."""
    workspace: str | None = None
    """None for Coval's default, and for Braintrust."""
    filter: str = ""
    limit: int | None = None
    limited: bool = False
    """The limit left some out."""
    complete: bool = True
    """False if a fault left some out."""
    pulled: int = 0
    at: str = ""

    @property
    def is_whole(self) -> bool:
        return self.complete and not self.limited

    @property
    def request(self) -> str:
        """Equal for two pulls that asked for the same."""
        return digest(self.service, self.url, self.collection, self.workspace, self.filter, self.limit)

    @property
    def shortfall(self) -> str:
        reasons = [f"was limited to the newest {self.limit or 0:,}"] * self.limited
        return " and ".join(reasons + ["did not finish"] * (not self.complete))

    def __str__(self) -> str:
        names = {"project_logs": "project logs", "experiment": "experiment"}
        what = names.get(self.collection, f"{self.collection} conversations")
        narrowed = ", ".join(filter(None, (self.filter, self.workspace and f"workspace {self.workspace}")))
        return f"{self.service}'s {what}" + f" ({narrowed})" * bool(narrowed)
