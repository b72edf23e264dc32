"""Saved models with a right checksum and wrong contents."""

from recurra.envelope import SAVED_MODEL


def forged(saved, draw):
    content = SAVED_MODEL.unseal(saved)
    part = draw.choice([part for part in content["parts"].values() if part])
    name = draw.choice(list(part))
    if isinstance(part[name], bytes) and part[name]:
        cells = bytearray(part[name])
        for _ in range(draw.choice([1, 4, 100])):
            cells[draw.randrange(len(cells))] = draw.choice([0, 1, 127, 128, 255, draw.randrange(256)])
        part[name] = bytes(cells)
    else:
        part[name] = draw.choice([-1, 0, 1, 3, 31, 32, 255, 4097, 2**31 - 1, 2**59, 2**63, 0.5, None, "x", b"x"])
    return SAVED_MODEL.seal(content)
