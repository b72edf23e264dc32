"""Saved models with a right checksum and wrong contents."""

import random

from recurra import Classifier, StateError
from recurra.envelope import SAVED_MODEL
from synthetic import run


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


def count_refused(saved, stream, tries):
    """Of so many forgeries of a saved model. Each of the others must run over the stream, inside its budget."""
    draw, refused = random.Random(0), 0
    for _ in range(tries):
        try:
            model = Classifier.from_bytes(forged(saved, draw))
        except StateError:
            refused += 1
            continue
        run(model, stream)
        model.concepts()
        assert model.memory_used <= model.budget
    return refused
