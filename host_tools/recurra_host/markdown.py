"""Tables that read well on a terminal, and can be pasted into the docs."""

from collections.abc import Sequence


def markdown_table(lines: Sequence[Sequence[str]]) -> str:
    """The first line is the heading. The first column is set to the left, and the others to the right."""
    heading, *body = lines
    lines = [heading, ["---"] + ["--:"] * (len(heading) - 1), *body]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
