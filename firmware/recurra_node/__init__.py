"""A sensor node for MicroPython. docs/firmware.md describes it, and its protocol."""
