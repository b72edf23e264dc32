"""Baselines for the live sources: each reads JSON messages and answers them, with no model between.

python -m recurra_host.benchmarks.bare mqtt PORT
python -m recurra_host.benchmarks.bare serial DEVICE
"""

import json
import os
import sys

TOPIC = "room"


def answer(messages: list[bytes]) -> None:
    os.write(1, b"".join(b'{"prediction": %d}\n' % len(json.loads(message)) for message in messages))


def read_mqtt(port: str) -> None:
    from paho.mqtt.client import Client
    from paho.mqtt.enums import CallbackAPIVersion

    client = Client(CallbackAPIVersion.VERSION2)
    client.on_message = lambda _client, _data, message: answer([bytes(message.payload)])
    client.connect("127.0.0.1", int(port))
    client.subscribe(TOPIC)
    client.loop_forever()


def read_serial(device: str) -> None:
    from serial import Serial

    port, rest = Serial(device), b""
    while True:
        *lines, rest = (rest + port.read(port.in_waiting or 1)).split(b"\n")
        answer([line for line in lines if line.startswith(b"{")])  # opening the port may have cut one


if __name__ == "__main__":
    {"mqtt": read_mqtt, "serial": read_serial}[sys.argv[1]](sys.argv[2])
