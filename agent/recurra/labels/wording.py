"""What became of a label, in the words of `recurra label` and of the page."""

from typing import Any

from recurra.support.display import counted

_WAITS = {
    None: "",
    "unfreeze": "; learning is frozen, so it waits for `recurra unfreeze`",
    "power": "; it is learned when the survival strategy ends",
}


def label_in_words(command: str, reply: dict[str, Any]) -> str:
    label, rows = reply["label"], counted(reply["rows"], "row")
    if command == "undo":
        return f"took back {label}, given to {rows}"
    if command == "start":
        return f"every row is {label} until `recurra label --stop`{_WAITS[reply['waits_for']]}"
    if reply["rows"] and not reply["taught"]:
        return f"{label}: {rows}, which had this label already"
    sample = f", of which {reply['taught']:,} teach the model" if reply["taught"] < reply["rows"] else ""
    return f"{label}: {rows}{sample}{_WAITS[reply['waits_for']]}"
