"""The rows and labels that flow throughout a soak, by a pipe and by MQTT, and the count of what the agent answers."""

import json
import os
import random
import subprocess
import threading
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import count

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

READINGS, LABELS, ANSWERS = "soak/air", "soak/label", "soak/agent"
FEATURES = 10
ROWS_A_CONCEPT = 20_000
RECURRING_CONCEPTS = 8
BATCH = 500
MESSAGES_A_BATCH = 25
_MQTT_ID, _ANY_ID = b'{"id": "', b'{"id": '  # only the rows that come by MQTT have text for an id


def batches() -> Iterator[list[tuple[bytes, bytes]]]:
    """Rows' fields, with their labels. The sensors wander; half of the concepts have come before, and half are new."""
    draw, values, signal = random.Random(0), [0.0] * FEATURES, []
    for _ in range(ROWS_A_CONCEPT):
        values = [round(0.98 * value + draw.gauss(0, 0.2), 3) for value in values]
        signal.append((json.dumps({f"s{place}": value for place, value in enumerate(values)})[1:-1].encode(), values))
    while True:
        concept = random.Random(draw.randrange(RECURRING_CONCEPTS) if draw.random() < 0.5 else draw.random())
        first, second, third = concept.sample(range(FEATURES), 3)
        for start in range(0, ROWS_A_CONCEPT, BATCH):
            rows = signal[start : start + BATCH]
            yield [(fields, b"hi" if x[first] + x[second] > x[third] else b"lo") for fields, x in rows]


class Traffic:
    """The pipe's back-pressure sets the pace of both ways. Other threads add to `lines` and set `mode`."""

    def __init__(self, agent: subprocess.Popen[bytes], port: int) -> None:
        self.answered = Counter[str]()
        self.heard = 0
        self.lines: deque[bytes] = deque()
        self.mode = "calm"
        self._agent = agent
        self._closed = False
        self.client = Client(CallbackAPIVersion.VERSION2)
        self.client.on_connect = lambda client, *_: client.subscribe(f"{ANSWERS}/#")
        self.client.on_message = self._hear
        self.client.reconnect_delay_set(1, 1)
        self.client.connect("127.0.0.1", port)
        self.client.loop_start()
        for job in self._send, self._count_answers:
            threading.Thread(target=job, daemon=True).start()

    def close(self) -> None:
        self._closed = True
        self.client.disconnect()
        self.client.loop_stop()

    def _send(self) -> None:
        assert self._agent.stdin
        with suppress(BrokenPipeError, ValueError):  # the agent has ended, or its pipe was closed
            for first, rows in zip(count(0, BATCH), batches()):
                if self._closed:
                    return
                self._agent.stdin.write(self._lines(first, rows))
                self._publish(first, rows[-1][1].decode())

    def _lines(self, first: int, rows: list[tuple[bytes, bytes]]) -> bytes:
        """One row in 10 has its label with it, and one in 50 gets it 40 rows later."""
        lines = [
            b'{"id": %d, %b}' % (id, fields) if id % 10 else b'{"id": %d, %b, "label": "%b"}' % (id, fields, label)
            for id, (fields, label) in enumerate(rows, first)
        ]
        for place in range(1, BATCH, 50):
            lines[place + 40] += b'\n{"id": %d, "label": "%b"}' % (first + place, rows[place][1])
        while self.lines:
            lines.append(self.lines.popleft())
        return b"\n".join([*lines, b""])

    def _publish(self, first: int, label: str) -> None:
        for id in range(first, first + MESSAGES_A_BATCH):
            self.client.publish(READINGS, json.dumps({"id": f"m{id}", "co2": random.gauss(600, 50), "mode": self.mode}))
        self.client.publish(f"{READINGS}/{first}", "1")  # a topic that never comes again
        if self.client.is_connected():
            self.client.publish(LABELS, json.dumps({"id": f"m{first}", "label": label}), qos=1)

    def _count_answers(self) -> None:
        assert self._agent.stdout
        rest = b""
        while chunk := os.read(self._agent.stdout.fileno(), 1 << 16):
            lines, _, rest = (rest + chunk).rpartition(b"\n")
            by_mqtt = lines.count(_MQTT_ID)
            self.answered.update(mqtt=by_mqtt, pipe=lines.count(_ANY_ID) - by_mqtt)

    def _hear(self, *_: object) -> None:
        self.heard += 1
