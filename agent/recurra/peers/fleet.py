"""Sync through retained MQTT messages, at a cost that does not depend on the size of the fleet.

summary/ALIAS   a device's summary
card/ALIAS      its card, which tells those who use the summary whether it has changed
index/0 to 31   the cards of some devices: all of a small fleet, and of a large one those that changed last
"""

import random

from recurra.config.agent import MqttConfig
from recurra.peers.exchange import Exchange
from recurra.peers.mailbox import Mailbox
from recurra.peers.message import MAX_CARD, MAX_MESSAGE, FleetKey, Message, Refused

INDEX_SIZE = 32


class Topics:
    def __init__(self, root: str, key: FleetKey) -> None:
        self._key = key
        self._root = f"{root.rstrip('/')}/{key.fleet}"
        self.index = [f"{self._root}/index/{place}" for place in range(INDEX_SIZE)]

    def summary(self, name: str) -> str:
        return f"{self._root}/summary/{self._key.alias(name)}"

    def card(self, name: str) -> str:
        return f"{self._root}/card/{self._key.alias(name)}"


class Fleet:
    via = "mqtt"

    def __init__(self, config: MqttConfig, root: str, exchange: Exchange) -> None:
        self._config = config
        self._exchange = exchange
        self._topics = Topics(root, exchange.key)
        Mailbox(config)  # it does not connect yet, but a wrong setting must stop the start

    def sync(self) -> str | None:
        exchange, topics, offer = self._exchange, self._topics, self._exchange.offer
        if not exchange.is_open:
            return None
        try:
            with Mailbox(self._config) as mailbox:
                followed = map(topics.card, {offer.name, *exchange.book.in_use})
                cards = self._read(mailbox, [*topics.index, *followed], MAX_CARD)
                self._fetch(mailbox, list(cards.values()))
                if offer.summary:
                    self._publish(mailbox, offer, cards)
        except Exception as error:  # paho has several of its own for a broker that breaks the protocol
            return exchange.report(f"the MQTT broker at {self._config.host}:{self._config.port}", error)
        return None

    def close(self) -> None:
        """A round has its own connection."""

    def _fetch(self, mailbox: Mailbox, cards: list[Message]) -> None:
        newest = list({card.name: card for card in sorted(cards, key=lambda card: card.version)}.values())
        random.shuffle(newest)  # newcomers and peers in use get the same chance
        chosen = [self._topics.summary(card.name) for card in newest if self._exchange.claim(card)]
        for message in self._read(mailbox, chosen, MAX_MESSAGE).values():
            if message.summary:
                self._exchange.post(message, self.via)

    def _publish(self, mailbox: Mailbox, offer: Message, cards: dict[str, Message]) -> None:
        topics, card = self._topics, offer.card()
        published = cards.get(topics.card(offer.name))
        has_changed = published != card
        if published and published.name == offer.name and offer.version.is_overtaken_by(published.version):
            self._exchange.post(card._replace(yours=published.version), self.via)
            return
        if has_changed:
            self._write(mailbox, topics.summary(offer.name), offer)
            self._write(mailbox, topics.card(offer.name), card)
            self._exchange.count(summaries_sent=1)
        own = [topic for topic in topics.index if topic in cards and cards[topic].name == offer.name]
        free = [topic for topic in topics.index if topic not in cards]
        # Two devices may take the same free place; the loser finds another in its next round.
        places = own[:1] or free or (topics.index if has_changed else [])
        if places and cards.get(place := random.choice(places)) != card:
            self._write(mailbox, place, card)

    def _read(self, mailbox: Mailbox, topics: list[str], limit: int) -> dict[str, Message]:
        messages = {}
        for topic, sealed in mailbox.read(topics).items():
            self._exchange.count(bytes_received=len(sealed))
            try:
                messages[topic] = self._exchange.key.open(sealed, limit=limit)
            except Refused as error:
                self._exchange.report(topic, error)
        return messages

    def _write(self, mailbox: Mailbox, topic: str, message: Message) -> None:
        mailbox.write(topic, sealed := self._exchange.key.seal(message))
        self._exchange.count(bytes_sent=len(sealed))
