"""Recognises time, row number and id columns. A name is never enough: a word count may well be called `date`."""

import re
from itertools import pairwise
from operator import gt, lt

from recurra.formats.columns import MANY, Column
from recurra.formats.name_words import ID_WORDS, ROW_WORDS, TIME_WORDS, is_short_time_name, words_of
from recurra.formats.times import are_times_of_day, is_written_time

TIME, ROW_NUMBER, IDENTIFIER = "a time", "a row number", "an id"


def why_no_feature(column: Column, cells: list[str]) -> str | None:
    """`cells` are the column's first cells that are not missing."""
    if not cells:
        return None
    words = words_of(column.name)
    if column.is_number:
        values = column.numbers(cells)
        are_counts = 2 * values.count(0) > len(values) or (
            values.count(0) + values.count(1) == len(values) and 0 in values
        )
        if are_counts or not values:
            return None
        if why := _why_counter(column.name, words, values):
            return why
    elif _are_written_times(words, cells):
        return TIME
    nearly_all_differ = words[-1] in ID_WORDS and len(cells) > 1 and len(set(cells)) >= 0.9 * len(cells)
    return IDENTIFIER if column.name.lower() == "id" or nearly_all_differ else None


def _are_written_times(words: list[str], cells: list[str]) -> bool:
    first = cells[:MANY]
    if 2 * sum(map(is_written_time, first)) > len(first) or are_times_of_day(cells):
        return True
    # In a form not known here.
    return words[0] in TIME_WORDS and all(re.search(r"\d[-:/. ]\w", cell) for cell in first)


def _why_counter(name: str, words: list[str], values: list[float]) -> str | None:
    rises, falls = sum(map(lt, values, values[1:])), sum(map(gt, values, values[1:]))
    one_way = min(rises, falls) <= 0.1 * (rises + falls)  # A logger that restarts steps back now and then.
    if not (one_way or TIME_WORDS.intersection(words)):
        return None
    steps = [after - before for before, after in pairwise(values)]
    like_epoch = any(1e9 * scale <= min(values) and max(values) < 4e9 * scale for scale in (1, 1e3, 1e6, 1e9))
    many = len(values) >= MANY
    could_be_counts = all(value.is_integer() and 0 <= value < 100 for value in values)
    if len(words) == 1 and words[0] in TIME_WORDS and (one_way or not could_be_counts):
        return TIME
    if TIME_WORDS.intersection(words) and (like_epoch or (one_way and (rises or falls))):
        return TIME
    if one_way and rises and ((like_epoch and many) or is_short_time_name(name)):
        return TIME
    if not (one_way and rises + falls >= 0.9 * len(steps) > 0 and all(value.is_integer() for value in values)):
        return None
    by_ones = max(steps.count(1), steps.count(-1)) >= 0.9 * len(steps)
    if words[0] in ROW_WORDS:
        return ROW_NUMBER if many or by_ones else None
    return ROW_NUMBER if many and by_ones and not min(rises, falls) else None
