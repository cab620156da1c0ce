"""The shop's records, and the tools that work on them."""

from dataclasses import dataclass, field
from typing import Any

_PAGE_SIZE = 3
_STOCK = {"snake plant": 14, "terracotta pot": 40, "watering can": 6, "moss pole": 22, "bird of paradise": 3}


class ToolError(Exception):
    pass


@dataclass
class Order:
    order_id: str
    email: str
    total: float
    status: str = "processing"
    items: list[str] = field(default_factory=lambda: ["snake plant"])
    address: str = "4 Alder Row"
    card_expired: bool = False


@dataclass
class Shop:
    orders: dict[str, Order]
    carrier_is_up: bool = True
    refunds: list[str] = field(default_factory=list)

    def get_order(self, order_id: str) -> dict[str, Any]:
        """Get one order's items, total, address and status."""
        order = self._order(order_id)
        return {
            "order_id": order_id,
            "status": order.status,
            "total": order.total,
            "address": order.address,
            "items": order.items,
        }

    def list_orders(self, email: str, page: int) -> dict[str, Any]:
        """List a customer's orders."""
        found = [order for order in self.orders.values() if order.email == email]
        shown = found[(page - 1) * _PAGE_SIZE : page * _PAGE_SIZE]
        rows = [{"order_id": order.order_id, "total": order.total} for order in shown]
        return {"orders": rows, "page": page, "has_more": page * _PAGE_SIZE < len(found)}

    def search_products(self, query: str) -> list[dict[str, Any]]:
        """Search the catalogue by name."""
        return [{"name": name, "in_stock": count} for name, count in _STOCK.items() if query.lower() in name]

    def track_parcel(self, order_id: str) -> dict[str, Any]:
        """Get a parcel's position from the carrier."""
        if not self.carrier_is_up:
            raise ToolError("503 Service Unavailable from the carrier")
        return {"order_id": self._order(order_id).order_id, "position": "out for delivery"}

    def issue_refund(self, order_id: str, amount: float) -> dict[str, Any]:
        """Refund an order to the card that paid for it."""
        if self._order(order_id).card_expired:
            raise ToolError("refund declined, the card on file has expired")
        self.refunds.append(order_id)
        return {"refund_id": f"RF-{7000 + len(self.refunds)}", "amount": amount}

    def cancel_order(self, order_id: str) -> dict[str, Any]:
        """Cancel an order that has not shipped. This cannot be undone."""
        self._order(order_id).status = "cancelled"
        return {"order_id": order_id, "status": "cancelled"}

    def update_address(self, order_id: str, address: str) -> dict[str, Any]:
        """Change where an order is delivered."""
        self._order(order_id).address = address
        return {"order_id": order_id, "address": address}

    def _order(self, order_id: str) -> Order:
        if order_id not in self.orders:
            raise ToolError(f"order {order_id} not found")
        return self.orders[order_id]


def _schema(name: str) -> dict[str, Any]:
    tool = getattr(Shop, name)
    types = {str: "string", int: "integer", float: "number"}
    properties = {key: {"type": types[kind]} for key, kind in tool.__annotations__.items() if key != "return"}
    parameters = {"type": "object", "properties": properties, "required": list(properties)}
    return {"type": "function", "function": {"name": name, "description": tool.__doc__, "parameters": parameters}}


TOOLS = [_schema(name) for name, member in vars(Shop).items() if callable(member) and not name.startswith("_")]
