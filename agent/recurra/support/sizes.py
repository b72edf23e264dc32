"""Sizes in bytes, as people write them."""

UNITS = {"": 1, "b": 1, "kb": 10**3, "mb": 10**6, "gb": 10**9} | {
    unit: 1 << shift for letter, shift in (("k", 10), ("m", 20), ("g", 30)) for unit in (letter, f"{letter}ib")
}


def parse_size(size: int | str) -> int:
    """Reads 4096, "256KiB", "1.5 MB" and the like."""
    text = str(size).strip().lower()
    number = text.rstrip("kmgib")
    try:
        return int(float(number) * UNITS[text[len(number) :]])
    except (KeyError, ValueError, OverflowError):
        raise ValueError(f"{size!r} is not a size; write one like 256KiB or 2MiB") from None
