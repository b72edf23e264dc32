"""Turns presses into labels, and keeps each in flash until the agent has stored it."""

import os
import time

from machine import Pin

from recurra_node import flash
from recurra_node.packing import pack, unpack
from recurra_node.sampler import Sampler

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FILE = "labels.bin"
MAX_WAITING = 32
RELEASE_MS = 50  # longer than a contact bounces


class Button:
    """Between its pin and ground. An interrupt notes the press, so a slow driver cannot hide it."""

    def __init__(self, label: str, pin: int | str) -> None:
        self.label = label
        self._pin = Pin(pin, Pin.IN, Pin.PULL_UP)
        self._is_down = not self._pin.value()  # held through a restart: that press has been counted
        self._is_new = False
        self._down_at = time.ticks_ms()
        self._pin.irq(self._on_fall, Pin.IRQ_FALLING)

    def _on_fall(self, _: object) -> None:
        self._down_at = time.ticks_ms()
        if not self._is_down and not self._pin.value():
            self._is_down = self._is_new = True

    def was_pressed(self) -> bool:
        if not self._pin.value():
            self._on_fall(None)
        elif time.ticks_diff(time.ticks_ms(), self._down_at) > RELEASE_MS:
            self._is_down = False
        if not self._is_new:
            return False
        self._is_new = False
        return True


class Press:
    def __init__(self, token: Any, label: str, sample: Any, count: int | None = None, at: int = 0) -> None:
        self.token = bytes(token)  # lets the agent tell a repeat from a new press
        self.label = label
        self.sample = bytes(sample)  # the newest one, which the ring may lose in a long outage
        self.count = count  # of samples until then; None if the board has restarted since
        self.at = at


class Presses:
    def __init__(self, buttons: dict[str, int | str], sampler: Sampler) -> None:
        self.trouble = ""
        self._buttons = [Button(label, pin) for label, pin in buttons.items()]
        self._sampler = sampler
        self._refused = 0
        names, kept = unpack(flash.load(FILE) or pack([[], []]))
        self.waiting = [Press(token, label, sample if names == sampler.names else b"") for token, label, sample in kept]

    def poll(self, now: int) -> None:
        for button in self._buttons:
            if not button.was_pressed():
                continue
            if len(self.waiting) == MAX_WAITING:
                self._refused += 1
                self.trouble = f"presses refused, as {MAX_WAITING} were waiting: {self._refused}"
                continue
            count = self._sampler.count
            self.waiting.append(Press(os.urandom(8), button.label, self._sampler.packed(count - 1, 1), count, now))
            self._save()

    def confirm(self, token: bytes) -> None:
        if self.waiting and self.waiting[0].token == token:
            self.waiting.pop(0)
            self._save()

    def _save(self) -> None:
        try:
            flash.save(FILE, pack([self._sampler.names, [[p.token, p.label, p.sample] for p in self.waiting]]))
        except OSError as error:
            self.trouble = f"labels cannot be kept in flash: {error!r}"
