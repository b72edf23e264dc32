"""HTML in which everything is text, unless it was made here. The page and the report are built from it."""

from collections.abc import Iterable
from html import escape

from recurra.support.log import printable

# Told apart with the common kinds of colour blindness (Paul Tol's bright and muted schemes).
COLOURS = ("#4477aa", "#ee6677", "#228833", "#ccbb44", "#66ccee", "#aa3377", "#332288", "#44aa99", "#999933", "#882255")
_WITHOUT_END = ("input", "meta", "link")


class Markup(str):
    """Trusted HTML."""


def tag(element: str, /, *children: object, **attributes: object) -> Markup:
    """`class_` is class and `aria_label` is aria-label. None and False leave out an attribute or a child."""
    opening = element + "".join(
        f' {name.rstrip("_").replace("_", "-")}="{escape(str(value))}"'
        for name, value in attributes.items()
        if value is not None and value is not False
    )
    return Markup(f"<{opening}>" if element in _WITHOUT_END else f"<{opening}>{joined(children)}</{element}>")


def joined(children: Iterable[object]) -> Markup:
    shown = (child for child in children if child is not None and child is not False)
    return Markup("".join(child if isinstance(child, Markup) else escape(printable(str(child))) for child in shown))


def document(title: str, style: str, *body: object) -> str:
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("link", rel="icon", href="data:,"),
        tag("title", title),
        tag("style", Markup(style)),
    )
    return "<!doctype html>\n" + tag("html", head, tag("body", *body), lang="en")
