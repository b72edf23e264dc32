"""A Pico on USB: two sensors, two buttons for labels, and an LED that shows whether the room is occupied."""

from recurra_node.settings import Settings

settings = Settings(
    rate=1,
    adc={"light": 26},
    pins={"motion": 16},
    buttons={"occupied": 14, "empty": 15},
    outputs={"occupied": "LED"},
)
