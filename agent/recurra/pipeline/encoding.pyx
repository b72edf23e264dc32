"""Strict JSON, in ASCII, for whatever the agent puts out."""

from libc.math cimport isfinite


cdef list CONFIDENCES = [f', "confidence": {thousandths / 1000.0}, "concept": ' for thousandths in range(1001)]


cdef class OutputLines:
    """Gathers answers and events as JSON lines. An answer is put together from pieces, which `json` is too slow for."""

    cdef list pieces

    def __init__(self):
        self.pieces = []

    def __bool__(self):
        return bool(self.pieces)

    def answer(self, id, prediction, double confidence, concept):
        cdef list pieces = self.pieces
        if id is None:
            pieces.append('{"prediction": ')
        else:
            pieces.append('{"id": ')
            self.add(id)
            pieces.append(', "prediction": ')
        self.add(prediction)
        pieces.append(CONFIDENCES[<int>(min(confidence, 1.0) * 1000 + 0.5) if confidence > 0 else 0])
        self.add(concept)
        pieces.append("}\n")

    def event(self, event):
        self.pieces.append(to_json(event) + "\n")

    def take(self):
        data = "".join(self.pieces).encode()
        self.pieces = []
        return data

    cdef add(self, value):
        if type(value) is int:
            self.pieces.append(str(value))
        elif type(value) is str and needs_no_escape(value):
            self.pieces.append('"')
            self.pieces.append(value)
            self.pieces.append('"')
        elif value is None:
            self.pieces.append("null")
        elif type(value) is bool:
            self.pieces.append("true" if value else "false")
        else:
            self.pieces.append(to_json(value))


def to_json(value):
    from json import dumps  # a plain stream never needs it

    return dumps(without_nan(value))


cdef bint needs_no_escape(str text):
    cdef Py_UCS4 letter
    for letter in text:
        if letter < 32 or letter > 126 or letter in '"\\':
            return False
    return True


cdef without_nan(value):
    if isinstance(value, dict):
        return {name: without_nan(inner) for name, inner in value.items()}
    if isinstance(value, (list, tuple)):
        return [without_nan(inner) for inner in value]
    return None if isinstance(value, float) and not isfinite(value) else value
