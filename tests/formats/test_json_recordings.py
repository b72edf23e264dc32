import pytest

from recurra.formats.recording import FileError


def test_the_line_protocol_replays(read):
    result = read(
        '{"id": 17, "co2": 612}\n{"id": 17, "label": "empty"}\n{"co2": 640, "label": false}\n{"label": "x"}\n',
        label="label",
    )
    assert result.features == [{"co2": 612}, None, {"co2": 640}, {}]
    assert result.labels == [None, "empty", False, "x"]
    assert result.ids == [17, 17, None, None]
    assert result.left_out == {"id": "an id"}


def test_flags_and_cells_work_as_in_a_table(read):
    result = read(
        '{"at": "2025-01-31 20:30", "Place": "lab", "air": {"temp": "21.7*C", "rh": -200}, "x": 1, "State": "on"}\n',
        label="state",
        time="AT",
        context=["place"],
        ignore=["X"],
        missing=["-200"],
    )
    assert (result.features, result.labels) == ([{"place": "lab", "air.temp": 21.7}], ["on"])
    assert result.times[0].hour == 20.5


def test_bad_lines_are_rejected_even_first(read):
    result = read(b'2, "b": 3}\n{"a": 1}\n{"a": "\xff"}\n{"a": 1, "label": [1]}\n{"id": {}}\n{"a": 5}\n')
    assert result.lines == [2, 6]
    assert [number for number, _ in result.rejected] == [1, 3, 4, 5]


def test_names_may_first_appear_late(read):
    result = read('{"a": 1}\n' * 1500 + '{"a": 1, "seen": "2025-01-31", "Label": "x"}\n', label="label")
    assert (result.features[-1], result.labels[-1], result.left_out) == ({"a": 1}, "x", {"seen": "a time"})


def test_a_wrong_name_lists_the_names_found(read):
    with pytest.raises(FileError, match="no column 'label'\\. The columns are 'a', 'b'"):
        read('{"a": 1}\n{"b": 1}\n', label="label")


@pytest.mark.parametrize("content", ['[{"a": 1}]', '[\n  {"a": 1}\n]', '{\n  "a": 1\n}'])
def test_a_json_document_is_not_json_lines(read, content):
    with pytest.raises(FileError, match="one object a line"):
        read(content)


def test_a_text_field_may_be_a_list_of_words_or_their_counts(read):
    found = read('{"note": ["a", "leak"], "a": 1}\n{"note": {"id": 2, "leak": 0}, "a": 5}\n', text=["note"])
    assert found.features == [{"a": 1, "note": "a leak"}, {"a": 5, "note": "id"}]
