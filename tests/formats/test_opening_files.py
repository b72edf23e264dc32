import gzip
import os
import random
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from recurra.formats.recording import FileError, Recording

VALUES = [random.Random(row).random() for row in range(5000)]
CSV = ("a,room\n" + "".join(f"{value},café\n" for value in VALUES)).encode()
FEATURES = [{"a": value, "room": "café"} for value in VALUES]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_named_encoding(read, encoding):
    assert read(CSV.decode().encode(encoding), encoding=encoding).features == FEATURES


def test_a_cut_off_gzip_keeps_the_rows_before_the_cut(read):
    packed = gzip.compress(CSV)
    result = read(packed[: len(packed) // 2])
    assert len(result.features) > 2000
    assert result.features == FEATURES[: len(result.features)]
    assert result.rejected == [(len(result.features) + 2, "the file is cut off; the rows before this line were read")]


def test_progress_rises_to_one(tmp_path):
    (tmp_path / "log").write_bytes(CSV)
    with Recording(tmp_path / "log", reject=print) as recording:
        progress = [recording.progress() for _ in recording]
    assert progress == sorted(progress)
    assert 0 < progress[0] < progress[-1] == 1


def test_a_gzipped_pipe(read, tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    writer = threading.Thread(target=pipe.write_bytes, args=[gzip.compress(CSV)])
    writer.start()
    assert read(pipe).features == FEATURES
    writer.join()


def test_standard_input():
    script = (
        "from recurra.formats.recording import Recording\n"
        "with Recording('-', reject=print) as rows: print(len(list(rows)), rows.progress())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], input=CSV) == b"5000 None\n"


def test_a_missing_file_or_a_folder(read, tmp_path):
    for path in (tmp_path / "absent", tmp_path):
        with pytest.raises(FileError, match="cannot read"):
            read(path)


@pytest.mark.parametrize(
    "clean",
    [
        b'Title\nDate;Time;a;label\n13/03/04;18.00.00;2,5;x\n14/03/04;19.00.00;"3 V";y\n',
        b'{"date": "2025-01-31", "a": {"b": [1, "2 V"]}, "label": "x"}\n{"id": 1, "label": 2}\n',
        b"@relation r\n@attribute date date\n@attribute label {x,'y'}\n@data\n2025-01-31,x\n{1 'y'}\n",
        gzip.compress(b"date,label\n2025-01-31,x\n" * 9, mtime=0),
    ],
    ids=["csv", "json", "arff", "gzip"],
)
def test_damage_gives_rows_or_a_message_and_never_another_error(read, clean):
    rng, outcomes = random.Random(0), set()
    for _ in range(400):
        damaged = bytearray(clean)
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(damaged) + 1)
            damaged[at : at + rng.choice((0, 1, 5, 99))] = rng.choices(
                b"\n\n,;\"'{}#%.-:09e \0\xff", k=rng.randrange(3)
            )
        try:
            read(bytes(damaged), **rng.choice([{}, {"label": "label", "time": "date"}]))
            outcomes.add("rows")
        except FileError:
            outcomes.add("message")
    assert outcomes == {"rows", "message"}


@pytest.mark.parametrize(
    ("name", "flags", "rows", "width", "left_out"),
    [
        ("../raw/AirQualityUCI.csv", {"time": "Date,Time", "missing": ["-200"]}, 9357, 13, {"Date", "Time"}),
        ("../raw/dht_humidity.csv", {"time": "Date,Time"}, 785, 3, {"Date", "Time"}),
        ("../raw/phyphox_accel.csv", {}, 1991, 4, {"Time (s)"}),
        ("../raw/powersupply_dense.arff", {"label": "class"}, 29_928, 2, set()),
        ("../raw/rtl_433.json", {"ignore": ["model", "mic", "mod"]}, 146, 7, {"time", "id", "since"}),
        ("elist.csv.gz", {"label": "label"}, 1500, 913, set()),
        ("elec2.csv.gz", {"label": "label"}, 45_312, 7, set()),
    ],
)
def test_real_files(read, name, flags, rows, width, left_out):
    path = Path(os.environ.get("RECURRA_STREAMS", "absent"), name)
    if not path.exists():
        pytest.skip("RECURRA_STREAMS does not lead to this file")
    result = read(path, **flags)
    assert (len(result.features), result.rejected, set(result.left_out)) == (rows, [], left_out)
    assert [isinstance(value, int | float) for value in result.features[0].values()] == [True] * width
