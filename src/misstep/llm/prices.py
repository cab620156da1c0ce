"""What tokens cost, and how many a hosted model takes."""

import math
from collections.abc import Callable
from typing import NamedTuple

from misstep.core.errors import ModelError

Price = Callable[[int, int], float]
"""From one call's input and output tokens to US dollars."""


class Listing(NamedTuple):
    price: Price
    context: int | None


def stated_price(text: str) -> Price:
    try:
        given, made = (float(part.strip().removeprefix("$")) for part in text.split(","))
    except ValueError:
        given = made = math.nan
    if not (0 <= given < math.inf and 0 <= made < math.inf):
        raise ModelError(f"the price {text} should be dollars for a million input and output tokens, such as 3,15.")
    return lambda input_tokens, output_tokens: (input_tokens * given + output_tokens * made) / 1e6


def listing(provider: str, model: str) -> Listing | None:
    """From the table that the genai-prices package carries. Nothing is fetched."""
    try:
        from genai_prices import Usage, calc_price

        known = calc_price(Usage(input_tokens=1, output_tokens=1), model, provider_id=provider)
    except (ImportError, LookupError):
        return None

    def price(input_tokens: int, output_tokens: int) -> float:
        usage = Usage(input_tokens=input_tokens, output_tokens=output_tokens)
        return float(calc_price(usage, model, provider_id=provider).total_price)

    return Listing(price, known.model.context_window)
