"""The kernel's one-value files. Any of them may be absent, denied, or fail when read."""

from math import isfinite


def read_text(path: str) -> str | None:
    try:
        with open(path, "rb", buffering=0) as file:
            return (file.read(1 << 14) or b"").decode(errors="replace").strip()
    except OSError:
        return None


def read_number(path: str) -> float | None:
    try:
        number = float(read_text(path) or "")
    except ValueError:
        return None
    return number if isfinite(number) else None
