"""An ESP32 on Wi-Fi: an MPU-6050 accelerometer and a current clamp. A relay closes on a fault."""

import struct

from machine import I2C, Pin

from recurra_node.settings import Settings

MPU, POWER, ACCELERATION = 0x68, 0x6B, 0x3B

bus = I2C(0, scl=Pin(22), sda=Pin(21))
bus.writeto_mem(MPU, POWER, b"\0")  # wakes it


def acceleration() -> tuple[int, ...]:
    return struct.unpack(">3h", bus.readfrom_mem(MPU, ACCELERATION, 6))


settings = Settings(
    rate=100,
    adc={"current": 34},
    drivers={("x", "y", "z"): acceleration},
    buttons={"fault": 18, "running": 19},
    outputs={"fault": 25},
    unknown=2,
    wifi=("network name", "password"),
    agent=("192.0.2.10", 7071),
)
