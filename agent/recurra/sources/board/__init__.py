"""The agent's side of a MicroPython board: see firmware/ and docs/firmware.md."""
