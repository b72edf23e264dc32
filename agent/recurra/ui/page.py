"""The page itself. It is plain forms; a few lines of script only keep it fresh."""

import base64
import hashlib
import os
from typing import Any, NamedTuple

from recurra.outputs.state import state_text
from recurra.pipeline.encoding import to_json
from recurra.service.control import Message
from recurra.store.trail import Sample
from recurra.support.display import counted, listed
from recurra.ui.actions import FROM_NOW_ON
from recurra.ui.markup import COLOURS, Markup, document, joined, tag
from recurra.ui.style import STYLE
from recurra.ui.timeline import LONGEST_GAP, Look, clock, swatch, timeline

DEFAULT_MINUTES = "20"

# A part in which someone is typing is left alone, and so is one that has not changed.
_SCRIPT = """
const address = new URL(location);
for (const name of ["done", "failed"]) address.searchParams.delete(name);
history.replaceState(null, "", address);
async function refresh() {
  try {
    if (document.hidden) return;
    const reply = await fetch("live" + address.search, {signal: AbortSignal.timeout(15000)});
    if (!reply.ok) throw new Error(reply.statusText);
    for (const part of new DOMParser().parseFromString(await reply.text(), "text/html").body.children) {
      const old = document.getElementById(part.id);
      const typing = [...old.querySelectorAll("input")].some(
        field => field === document.activeElement || field.value !== field.defaultValue);
      if (!typing && old.innerHTML !== part.innerHTML) old.innerHTML = part.innerHTML;
    }
    document.getElementById("lost").hidden = true;
  } catch {
    document.getElementById("lost").hidden = false;
  } finally {
    setTimeout(refresh, 3000);
  }
}
setTimeout(refresh, 3000);
"""


def _allowed(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


POLICY = (
    f"default-src 'none'; script-src {_allowed(_SCRIPT)}; style-src {_allowed(STYLE)}; img-src data:; "
    "connect-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
)


class View(NamedTuple):
    token: str
    fields: dict[str, str]  # of the request
    now: float
    trouble: str | None = None  # why there is no overview

    @property
    def minutes(self) -> str:
        return self.fields.get("minutes", DEFAULT_MINUTES)

    def form(self, *children: object, **hidden: object) -> Markup:
        inputs = [tag("input", type="hidden", name=name, value=value) for name, value in hidden.items()]
        return tag(
            "form", tag("input", type="hidden", name="token", value=self.token), *inputs, *children, method="post"
        )

    def side_form(self, *children: object, **hidden: object) -> Markup:
        """A form without the field for the minutes, which must survive it."""
        return self.form(*children, minutes=self.minutes, **hidden)


def whole(view: View, overview: Message | None) -> str:
    parts = _parts(view, overview)
    notes = [
        tag("p", view.fields[kind], class_=f"note {kind}", role="status")
        for kind in ("done", "failed")
        if kind in view.fields
    ]
    lost = tag("p", "No connection: this may be out of date.", id="lost", class_="note failed", hidden="")
    name = os.path.basename(overview["state"]).removesuffix(".state") if overview else ""
    main = tag(
        "main",
        tag("header", tag("h1", "Recurra"), tag("span", name)),
        lost,
        *notes,
        # A question comes below the buttons, so that its arrival never moves one from under a finger.
        tag("div", parts["now"], _labelling(view, parts["classes"]), parts["question"]),
        tag("div", parts["timeline"], parts["concepts"]),
    )
    return document("Recurra", STYLE, main, tag("script", Markup(_SCRIPT)))


def live_parts(view: View, overview: Message | None) -> str:
    return joined(_parts(view, overview).values())


def _parts(view: View, overview: Message | None) -> dict[str, Markup]:
    makers = {"now": _now, "question": _question, "classes": _classes, "timeline": _timeline, "concepts": _concepts}
    contents: dict[str, object] = {name: make(view, overview) if overview else None for name, make in makers.items()}
    if overview is None:
        contents["now"] = tag("p", view.trouble, class_="note failed")
    return {name: tag("div" if name == "classes" else "section", part, id=name) for name, part in contents.items()}


def _facts(facts: list[object]) -> Markup:
    return tag("p", " · ".join(str(fact) for fact in facts if fact), class_="quiet")


def _now(view: View, overview: Message) -> Markup:
    prediction, session = overview["prediction"], overview["labels"]["session"]
    facts: list[object] = [
        prediction is not None and f"{overview['confidence']:.0%} sure",
        overview["concept"] is not None and (overview["concept_name"] or f"concept {overview['concept']}"),
        overview["strategy"]["strategy"] != "full" and overview["strategy"]["strategy"],
        overview["frozen"] and "learning is frozen",
        counted(overview["rows"], "row"),
    ]
    samples = overview["samples"]
    is_stale = bool(samples) and view.now - samples[-1].time > LONGEST_GAP
    stop = tag("button", "Stop", name="command", value="stop")
    return joined(
        [
            tag("h2", "Last prediction" if is_stale else "Now"),
            tag("p", "no prediction yet" if prediction is None else state_text(prediction), id="prediction"),
            _facts(facts),
            is_stale and tag("p", f"No row has come since {clock(samples[-1].time)}.", class_="note failed"),
            session is not None
            and view.side_form(tag("p", tag("span", f"Labelling every row {state_text(session)}"), stop, class_="row")),
        ]
    )


def _question(view: View, overview: Message) -> Markup | None:
    if not (question := overview.get("question")) or not overview["classes"]:
        return None
    buttons = tag("div", _classes(view, overview), class_="buttons")
    return joined(
        [
            tag("h2", f"What was true at {clock(question['to'])}?"),
            tag("p", f"It asks because {question['reason']}.", class_="quiet"),
            view.side_form(buttons, question=question["row"]),
        ]
    )


def _classes(view: View, overview: Message) -> Markup:
    return joined(
        tag("button", swatch(_colour(index)), state_text(label), name="class", value=to_json({"label": label}))
        for index, label in enumerate(overview["classes"])
    )


def _labelling(view: View, classes: Markup) -> Markup:
    minutes = tag("input", name="minutes", type="number", min=0, step="any", value=view.minutes, aria_label="minutes")
    last = tag("input", type="radio", name="span", value="last", checked="")
    session = tag("input", type="radio", name="span", value=FROM_NOW_ON)
    new = tag("input", name="label", placeholder="A new class", aria_label="A new class", autocapitalize="none")
    # Enter presses a form's first button. That must be Add and not a class, so the order is turned round by the style.
    choices = tag("div", tag("p", new, tag("button", "Add"), class_="row"), classes, class_="upwards")
    spans = tag(
        "p", tag("label", last, "the last", minutes, "minutes"), tag("label", session, "from now on"), id="span"
    )
    undo = view.side_form(tag("button", "Undo the last label", name="command", value="undo", class_="plain"))
    return tag("section", tag("h2", "What was true?"), view.form(spans, choices), undo)


def _timeline(view: View, overview: Message) -> Markup:
    colours = {state_text(label): _colour(index) for index, label in enumerate(overview["classes"])}
    names = {concept["id"]: concept["name"] for concept in overview["concept_list"]}

    def prediction(sample: Sample) -> Look | None:
        name = state_text(sample.prediction)
        return None if sample.prediction is None else (name, colours.get(name, "#999"))

    def concept(sample: Sample) -> Look | None:
        id = sample.concept
        return None if id is None else (names.get(id) or f"concept {id}", _colour(-id))

    strips = timeline(overview["samples"], view.now, {"Prediction": prediction, "Concept": concept})
    return joined([tag("h2", "The last hours"), strips])


def _concepts(view: View, overview: Message) -> Markup | None:
    forms = [_concept(view, concept) for concept in overview["concept_list"]]
    return joined([tag("h2", "Concepts"), *forms]) if forms else None


def _concept(view: View, concept: dict[str, Any]) -> Markup:
    title = f"concept {concept['id']}"
    facts: list[object] = [
        concept["active"] and "in force",
        counted(concept["labels"], "label"),
        listed(f"{name} = {value}" for name, value in concept["context"].items()),
        concept["features"] and f"goes by {listed(concept['features'][:3])}",
    ]
    field = tag("input", name="name", value=concept["name"], placeholder=title, aria_label=f"Name of {title}")
    return view.side_form(
        tag("p", swatch(_colour(-concept["id"])), field, tag("button", "Name"), class_="row"),
        _facts(facts),
        concept=concept["id"],
    )


def _colour(index: int) -> str:
    """Classes count from the start of the palette, and concepts from its end."""
    return COLOURS[index % len(COLOURS)]
