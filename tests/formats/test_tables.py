import csv
import io
import random

import pytest

from recurra.formats.recording import FileError

CLEAN = "temp,co2,door,label\n21.5,1200,open,busy\n-3.25,950,shut,empty\n20,1430,open,busy\n"
HEADER, BODY = CLEAN.split("\n", 1)
FEATURES = [
    {"temp": 21.5, "co2": 1200.0, "door": "open"},
    {"temp": -3.25, "co2": 950.0, "door": "shut"},
    {"temp": 20.0, "co2": 1430.0, "door": "open"},
]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
VARIANTS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": GERMAN,
    "thousands points": GERMAN.replace("1200", "1.200").replace("1430", "1.430"),
    "thousands commas": CLEAN.replace("1200", '"1,200"').replace("1430", '"1,430"'),
    "thousands spaces": GERMAN.replace("1200", "1\u00a0200"),
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "carriage returns": CLEAN.replace("\n", "\r"),
    "no last line feed": CLEAN.strip(),
    "title": "Room 4, east wing\nExported,2025-01-31\n\n" + CLEAN,
    "title as wide as a row": "Logged,2025-01-31,12:00,50\n" + CLEAN,
    "many title lines": "Setting,on\n" * 90 + CLEAN,
    "padded title": "Room 4,,,\n,,,\n" + CLEAN,
    "separator line": "sep=;\n" + GERMAN,
    "comments": "# one, two, three, four, five\n" + CLEAN.replace("-3.25", "# restarted\n-3.25"),
    "numpy header": "# " + CLEAN,
    "empty rows and columns": CLEAN.replace("\n", ",,\n") + ",,,,,\n\n",
    "spaces": CLEAN.replace(",", " , "),
    "quotes": "".join('"' + line.replace(",", '", "') + '"\n' for line in CLEAN.splitlines()),
    "label in capitals": CLEAN.replace("label", " LA BEL"),
    "units": CLEAN.replace("21.5", "21.5*C").replace("-3.25", "\u22123.25 *C").replace("0,open", "0 ppm,open"),
    "units row": f"{HEADER}\n°C,ppm,,\n{BODY}",
    "header repeated": CLEAN.replace("-3.25", f"\ufeff{HEADER}\n-3.25"),
    "pandas index": ",temp,co2,door,label\n" + "".join(f"{n},{row}\n" for n, row in enumerate(BODY.splitlines())),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_a_variant_reads_like_the_clean_file(read, name):
    result = read(VARIANTS[name], label="label")
    assert (result.features, result.labels, result.rejected) == (FEATURES, ["busy", "empty", "busy"], [])
    assert len(read(VARIANTS[name]).features) == 3


def test_what_the_csv_module_writes_is_read_back(read):
    rng = random.Random(0)
    for _ in range(100):
        separator, out = rng.choice(",;\t"), io.StringIO()
        notes = ["x" + "".join(rng.choices('ab ,;\t"', k=6)) + rng.choice(("y", "\ny")) for _ in range(12)]
        rows = [{"a": rng.uniform(-9, 9) * 10.0 ** rng.randint(-25, 25), "note": note} for note in notes]
        writer = csv.DictWriter(out, ["a", "note"], delimiter=separator)
        writer.writeheader()
        writer.writerows(rows)
        assert read(out.getvalue(), text=["note"]).features == rows


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (b"21.5,12", "has 4 columns, but the line has 2"),
        (b"21,5,1200,open,busy", "has 4 columns, but the line has 5"),
        (b'21.5,1200,"open,busy', "quote"),
        (b"21.5,1200,\xe9,busy", "--encoding"),
        (b"\0\0\0", "not readable"),
        (b"Total,3580,,", "summary"),
        (b"9" * (3 << 20), "longer than 1 MiB"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_bad_line_costs_only_itself(read, line, reason):
    result = read(CLEAN.encode() + line + b"\n" + BODY.replace("shut", '"shut"').encode(), label="label")
    assert (result.features, result.lines) == (FEATURES * 2, [2, 3, 4, 6, 7, 8])
    [(number, why)] = result.rejected
    assert number == 5
    assert reason in why


def test_a_row_may_start_with_a_hash(read):
    assert read("text,label\n# 1 fan,x\n# a comment\nhi,y\n", label="label").labels == ["x", "y"]
    assert read("a,label\n#N/A,x\n# restarted, again\n2,y\n5,y\n3,y\n", label="label").labels == ["x", "y", "y", "y"]


def test_a_writer_may_leave_out_empty_cells_at_the_end(read):
    assert read("a,b,label\n7,2\n3,4,x\n5,6\n2,8\n", label="label").labels == [None, "x", None, None]


def test_a_first_row_of_missing_readings_is_not_a_row_of_units(read):
    assert read("a,b,label\nunavailable,n/a,x\n3,4,y\n5,1,y\n", label="label").labels == ["x", "y", "y"]


@pytest.mark.parametrize("odd", ["ERR", "71.1*F"])
def test_an_odd_cell_is_missing_and_reported(read, odd):
    result = read(f"temp,b\n{odd},1\n21.5*C,1\n20.1*C,1\n22.4*C,1\n")
    assert [row.get("temp") for row in result.features] == [None, 21.5, 20.1, 22.4]
    assert result.left_out == {"1 of the cells of temp": f"not a number like the rest, such as {odd!r}"}


def test_codes_that_start_with_a_digit_stay_categories(read):
    rooms = ["1a"] * 9 + ["1b"]
    assert [row["room"] for row in read("room,b\n" + "".join(f"{room},1\n" for room in rooms)).features] == rooms


def test_a_column_that_starts_late(read):
    result = read("a;b;c\n" + "1;;\n" * 1500 + "1;2,5 V;on\n")
    assert result.features[-1] == {"a": 1.0, "b": 2.5, "c": "on"}


def test_sentinels_and_labels(read):
    result = read("a;label\n-200,0;1,0\n2,5;-200\noff;NA\n4;007\n3;0\n", label="label", missing=["-200", "OFF"])
    assert result.features == [{}, {"a": 2.5}, {}, {"a": 4.0}, {"a": 3.0}]
    assert result.labels == [1, None, None, "007", 0]


@pytest.mark.parametrize("content", ["a;b\n1,234;7\n2,500;3\n", "a;b\n1,234;7,5\n955;3\n"])
def test_an_ambiguous_number_needs_a_flag(read, content):
    with pytest.raises(FileError, match=r"'1,234' in column 'a'.*--decimal"):
        read(content)
    assert read(content, decimal=",").features[0]["a"] == 1.234
    assert read(content, decimal=".").features[0]["a"] == 1234


def test_names_never_overwrite_each_other(read):
    assert read("T,t,a,a,a (2)\n1,2,3,4,5\n", ignore=["t"]).features == [{"T": 1, "a": 3, "a (3)": 4, "a (2)": 5}]


def test_context_and_text_take_the_spelling_of_the_flag(read):
    result = read("My Place,Note\nlab,12\n", context=["myplace"], text=["note"])
    assert result.features == [{"myplace": "lab", "note": "12"}]


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        (CLEAN, {"label": "state"}, "--label: there is no column 'state'. The columns are 'temp', 'co2', 'door'"),
        (CLEAN, {"time": "door"}, "'open' is not a time"),
        ("Ab,aB\n1,2\n", {"ignore": ["ab"]}, "could mean the columns 'Ab' and 'aB'"),
        ("a,label,label\n1,x,x\n", {"label": "label"}, "could mean"),
        (BODY, {}, "no header"),
        ("a b\n1.5 2\n3 4\n", {}, "not by spaces"),
        ("\n", {}, "empty"),
        (b"PK\x03\x04\x14\0", {}, "save or unpack it as CSV"),
        (CLEAN.encode("utf-16"), {}, "--encoding"),
        (CLEAN.replace("temp", "°C").encode("cp1252"), {}, "--encoding"),
        (CLEAN, {"encoding": "utf-16"}, "--encoding"),
        (CLEAN, {"encoding": "nonsense"}, "not a known encoding"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(read, content, flags, message):
    with pytest.raises(FileError, match=message):
        read(content, **flags)


ARFF = """% A comment
@RELATION room
@attribute 'air temp' numeric
@attribute door {shut, 'wide, open'}
@attribute class{empty,busy}
@data
"""


@pytest.mark.parametrize(
    "data",
    [
        "21.5,'wide, open',busy % note\n% note\n0,shut,empty,\n?, shut, ?,{2}\n1,shut\n",
        "{0 21.5, 1 'wide, open', 2 busy}\n{}\n{0 ?,2 ?}, {2}\n{7 1}\n",
    ],
)
def test_dense_and_sparse_arff(read, data):
    result = read(ARFF + data, label="Class")
    expected = [{"air temp": 21.5, "door": "wide, open"}, {"air temp": 0, "door": "shut"}, {"door": "shut"}]
    assert (result.features, result.labels, len(result.rejected)) == (expected, ["busy", "empty", None], 1)
