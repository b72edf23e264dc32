"""The compiled shortcuts for tables agree with the general readers."""

import random

import pytest

from recurra.formats import columns, table_rows
from recurra.formats.cells import CellReader, plain_number, spelt_alike
from recurra.formats.numbers import parse_number

ODD_CELLS = ["", " ", "NA", "?", "ERR", " 7 ", "21 kW", "3°C", "e\u0301", "#x", "Total", "a", "b", "-200", "1e5", "\0"]
ODD_CELLS += ['"q"', '"1,5"', '"a""b"', '"open', 'x"y', ' "s"', '"s" ', '""', "'s'", "%", "{1}", "1,5", "1;5", "1\t5"]


class WithoutPlainLines:
    def __init__(self, *arguments):
        self._reader = CellReader(*arguments)

    def __getattr__(self, name):
        return (lambda number, text: None) if name == "row_of_line" else getattr(self._reader, name)


@pytest.mark.parametrize(
    ("head", "separator", "mark"),
    [
        ("a,b,c,y", ",", "."),
        ("a,b,c,y", ",", ","),
        ("a;b;c;y", ";", ","),
        ("a\tb\tc\ty", "\t", "."),
        ("".join(f"@attribute {name} string\n" for name in "abcy") + "@data", ",", "."),
    ],
)
def test_any_line_gives_the_row_that_the_general_reader_gives(read, monkeypatch, head, separator, mark):
    draw, lines = random.Random(0), [head]
    for index in range(4000):
        cells = [draw.choice([draw.randrange(-9, 99), round(draw.random(), 4)]) for _ in range(3)] + [index % 3]
        cells = [draw.choice(ODD_CELLS) if index > 300 and draw.random() < 0.2 else str(cell) for cell in cells]
        cells += draw.choice([[""], ["", ""], ["1"]]) if index > 300 and draw.random() < 0.1 else []
        lines.append(separator.join(cells))
    flags = {"label": "y", "missing": ["-200"], "decimal": mark}
    found = read("\n".join(lines), **flags)
    monkeypatch.setattr(table_rows, "CellReader", WithoutPlainLines)
    assert vars(found) == vars(read("\n".join(lines), **flags))
    assert len(found.lines) > 2000


def random_cell(draw):
    return "".join(draw.choices("0001279.,-e W", k=draw.randint(1, 7))).strip()


def test_a_plain_number_is_what_the_general_parser_makes_of_it():
    draw, plain = random.Random(1), 0
    for _ in range(30_000):
        cell, mark = random_cell(draw), draw.choice(".,")
        if (value := plain_number(cell, mark)) is not None:
            plain += 1
            assert (value, "") == (parse_number(cell).value(mark), parse_number(cell).unit)
    assert plain > 5000


def test_a_column_is_judged_the_same_from_one_cell_of_each_spelling(monkeypatch):
    draw = random.Random(2)
    samples = [[random_cell(draw) for _ in range(draw.choice((2, 5, 60)))] for _ in range(1500)]
    assert list(spelt_alike(["1.25", "0.25", "3.50", "x"]).values()) == [["1.25", "3.50"], ["0.25"], ["x"]]
    judged = [vars(columns.Column("a", cells, frozenset())) for cells in samples]
    monkeypatch.setattr(columns, "spelt_alike", lambda cells: {cell: [cell] for cell in cells})
    assert judged == [vars(columns.Column("a", cells, frozenset())) for cells in samples]
