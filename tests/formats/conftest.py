from types import SimpleNamespace

import pytest

from recurra.formats.recording import Recording


@pytest.fixture
def read(tmp_path):
    """Reads text, bytes or a path as a recording."""

    def read(content, **flags):
        path = content
        if isinstance(content, str | bytes):
            path = tmp_path / "log"
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        rejected = []
        with Recording(path, reject=lambda *why: rejected.append(why), **flags) as recording:
            rows = [(*row, recording.row_id) for row in recording]
        lines, features, labels, times, ids = ([row[index] for row in rows] for index in range(5))
        return SimpleNamespace(
            lines=lines,
            features=features,
            labels=labels,
            times=times,
            ids=ids,
            rejected=rejected,
            left_out=recording.left_out,
        )

    return read
