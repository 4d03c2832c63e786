"""The component: loyalty cards, which earn points for the shop's orders. It knows nothing of Stepmesh."""

import json
import secrets
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from urllib.request import Request, urlopen


class Tier(Enum):
    """The points for each euro."""

    PLAIN = 1
    GOLD = 2


@dataclass
class Card:
    holder: str
    tier: Tier
    orders: set[str] = field(default_factory=set)


class Cards:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._cards: dict[str, Card] = {}

    def issue(self, holder: str, tier: Tier) -> str:
        number = secrets.token_hex(4)
        self._cards[number] = Card(holder, tier)
        return number

    def close(self, number: str) -> None:
        del self._cards[number]

    def scan(self, number: str, order_url: str) -> None:
        """An order counts once, however often it is scanned."""
        with self._lock:
            self._cards[number].orders.add(order_url)

    def points(self, number: str, headers: Mapping[str, str]) -> int:
        """Asks the orders component, as an order that has been refunded earns nothing."""
        card = self._cards[number]
        with self._lock:
            urls = list(card.orders)
        euros = 0
        for url in urls:
            with urlopen(Request(url, headers=dict(headers)), timeout=10) as response:
                order = json.load(response)
            if order["status"] == "open":
                euros += order["price"]
        return euros * card.tier.value
