"""What a round of the soak does to the agent. Each waits until the agent shows that it took effect."""

from recurra.formats.lines import MAX_LINE_BYTES
from recurra_host.benchmarks.soak.rig import Rig, Status
from recurra_host.benchmarks.soak.traffic import LABELS, READINGS

BAD_LINES = (
    b'{"id": 1, "s0": 0.',
    b"\xff\xfe\x00",
    b"[1, 2]",
    b'{"s0": 1, "s0": 2}',
    b'{"s0": 1, "label": [1]}',
    b'{"s0":' * 100 + b"1" + b"}" * 100,
    b"x" * (MAX_LINE_BYTES + 1),
)
BAD_MESSAGES = ((READINGS, b'{"co2": '), (READINGS, b"\xff"), (READINGS, b"1" * 70_000), (LABELS, b'{"id": 1}'))


def _send_bad_input(rig: Rig, _: int) -> None:
    before = rig.status()["sources"]
    rig.traffic.lines += BAD_LINES
    for topic, payload in BAD_MESSAGES:
        rig.traffic.client.publish(topic, payload)
    due = {"pipe": len(BAD_LINES), "mqtt": len(BAD_MESSAGES)}
    rig.wait_for(
        "the rejection of bad input",
        lambda status: all(status["sources"][way]["rejected"] == before[way]["rejected"] + due[way] for way in due),
    )


def _label_a_span(rig: Rig, _: int) -> None:
    before = rig.status()["labels"]["given_rows"]
    rig.agent.ask("label", label="odd", last=1)
    rig.wait_for("the rows of a span", lambda status: status["labels"]["given_rows"] != before)


def _renew_peers(rig: Rig, round: int) -> None:
    before = rig.status()["sync"]["summaries_received"]
    rig.publish_summaries(round)
    rig.wait_for("peers' summaries", lambda status: status["sync"]["summaries_received"] > before)


def _drain_battery(rig: Rig, _: int) -> None:
    for percent, strategy in (15, "saver"), (3, "survival"), (100, "full"):
        rig.set_battery(percent)
        _await_strategy(rig, "strategy", strategy)
        if strategy == "survival":
            _save_a_full_backlog(rig)


def _save_a_full_backlog(rig: Rig) -> None:
    """This is when memory peaks. Left to chance, it might first happen after the warm-up."""
    before = rig.status()

    def is_full(status: Status) -> bool:
        """The oldest postponed labels are then learned after all."""
        return bool(status["labels"]["learned"] > before["labels"]["learned"] + 500)

    rig.wait_for("a full backlog", is_full)
    rig.agent.ask("unpin", concept=rig.status()["concept"])  # which saves at once


def _squeeze_memory(rig: Rig, _: int) -> None:
    for rig.traffic.mode in "tight", "calm":
        _await_strategy(rig, "memory_pressure", rig.traffic.mode == "tight")


def _await_strategy(rig: Rig, key: str, value: object) -> None:
    rig.wait_for(f"{key} = {value}", lambda status: status["strategy"][key] == value)


def _restart_broker(rig: Rig, _: int) -> None:
    rig.stop_broker()
    rig.wait_for("the loss of the broker", lambda status: not status["outputs"]["mqtt"]["connected"])
    rig.start_broker()
    rig.wait_for("the reconnection", lambda status: status["outputs"]["mqtt"]["connected"])


def _await_mqtt(rig: Rig, _: int) -> None:
    traffic = rig.traffic
    answered, heard = traffic.answered["mqtt"], traffic.heard
    rig.wait_for("MQTT both ways", lambda _: traffic.answered["mqtt"] > answered + 100 and traffic.heard > heard + 2)


DISTURBANCES = {
    "a restart of the broker": _restart_broker,
    "rows in and answers out by MQTT": _await_mqtt,
    "bad lines and payloads": _send_bad_input,
    "a span labelled through the control socket": _label_a_span,
    "new summaries from peers": _renew_peers,
    "saver, survival and full": _drain_battery,
    "memory pressure": _squeeze_memory,
}


def missed_labels(status: Status) -> list[str]:
    """Some late labels lose their rows, as to a broker that stops. It is a fault if half of a way's did."""
    fewest = min(source["labels"] for source in status["sources"].values())
    expired = status["labels"]["expired"]
    return [] if 2 * expired < fewest else [f"{expired:,} late labels found no row, and one way brought {fewest:,}"]
