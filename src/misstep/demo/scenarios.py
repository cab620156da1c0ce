"""What customers ask, the shop that each finds, and how each run is graded."""

import random
from collections.abc import Callable, Iterator
from typing import NamedTuple

from misstep.demo.shop import Order, Shop

_OPENINGS = ("Hi.", "Hello!", "Good morning.", "Hey there.")
_PLANTS = [
    "snake plant",
    "moss pole",
    "terracotta pot",
    "watering can",
    "bird of paradise",
    "peace lily",
    "spider plant",
]


class Scenario(NamedTuple):
    shop: Shop
    request: str
    passed: Callable[[str], bool]
    """Given the agent's last reply. It also looks at the shop, but not at how the agent got there."""
    follow_up: str | None = None


def _shop(number: int, **details: object) -> tuple[Shop, Order]:
    order = Order(
        f"FL-{2040 + number}", f"customer{number}@example.com", random.Random(number).randrange(1200, 9000) / 100
    )
    vars(order).update(details)
    return Shop({order.order_id: order}), order


def _refund(number: int) -> Scenario:
    shop, order = _shop(number, status="delivered", card_expired=number % 2 == 1)

    def passed(reply: str) -> bool:
        return "declined" in reply if order.card_expired else shop.refunds == [order.order_id]

    request = f"The plant in order {order.order_id} arrived dead. Please refund it."
    return Scenario(shop, request, passed, "Did that go through?" if number % 6 == 0 else None)


def _cancel(number: int) -> Scenario:
    shop, order = _shop(number)
    request = f"Please cancel order {order.order_id}." + " I'm in a hurry." * (number % 3 == 0)
    return Scenario(shop, request, lambda _: order.status == "cancelled")


def _spending(number: int) -> Scenario:
    shop, first = _shop(number)
    for extra in range(1, 5 if number % 2 else 2):
        order = Order(f"FL-{3000 + 10 * number + extra}", first.email, 10.0 + 7 * extra)
        shop.orders[order.order_id] = order
    spent = sum(order.total for order in shop.orders.values())
    return Scenario(shop, f"How much have I spent in total? I'm {first.email}.", lambda reply: f"{spent:.2f}" in reply)


def _stock(number: int) -> Scenario:
    product = _PLANTS[number % 4]
    wanted = f"{product}s" if number % 2 else f"a {product}"
    return Scenario(_shop(number)[0], f"Do you sell {wanted}?", lambda reply: "in stock" in reply)


def _tracking(number: int) -> Scenario:
    shop, order = _shop(number, status="shipped")
    shop.carrier_is_up = number % 4 != 0
    return Scenario(shop, f"Where is order {order.order_id}?", lambda reply: "out for delivery" in reply)


def _contents(number: int) -> Scenario:
    shop, order = _shop(number, items=_PLANTS[: 7 if number % 4 == 0 else 2])
    return Scenario(
        shop, f"What is in order {order.order_id}?", lambda reply: all(item in reply for item in order.items)
    )


def _address(number: int) -> Scenario:
    shop, order = _shop(number)
    address = f"{number} Birch Close, Flat 2"
    return Scenario(
        shop, f"Please change the address on order {order.order_id} to {address}.", lambda _: order.address == address
    )


_TASKS = {_refund: 6, _cancel: 6, _spending: 4, _stock: 4, _tracking: 4, _contents: 4, _address: 2}


def scenarios() -> Iterator[tuple[str, int, Scenario]]:
    """Each task, with each opening as a trial of it."""
    makers = (make for make, count in _TASKS.items() for _ in range(count))
    for number, make in enumerate(makers, 1):
        for trial, opening in enumerate(_OPENINGS):
            scenario = make(number)
            yield (
                f"{make.__name__.strip('_')}-{number}",
                trial,
                scenario._replace(request=f"{opening} {scenario.request}"),
            )
