import shutil
import signal
import socket
from contextlib import ExitStack

from agents import eventually, free_port, recurra
from device import script
from fleets import PROBES, Caller, lan, offer, summary
from recurra.peers.key_file import write_new_key
from recurra.peers.lan import MAX_CALLERS
from recurra.peers.message import MAX_CARD


def ready(site, name="one", keys="", **options):
    """An agent that answers calls, and its port."""
    port = free_port()
    agent = site.start(name, f"{keys}\n{lan(port)}", **options).teach()
    eventually(lambda: agent.sync()["sequence"])
    return agent, port


def give(site, port, message, claiming=None):
    with Caller(port, site.key) as caller:
        return caller.give(message, claiming)


def test_three_agents_with_one_list_share_and_then_send_only_what_changed(site):
    ports = [free_port() for _ in range(3)]
    one, two, new = (site.start(name, lan(port, *ports)) for name, port in zip("abc", ports, strict=True))
    assert new.predict(PROBES) == [None, None]
    new.catch_up_with(one.teach(1), two.teach(2))
    assert new.predict(PROBES) == ["lo", "hi"]
    assert new.status()["labels"]["learned"] == 0

    one.wait_for_rounds(12)
    one.catch_up_with(two)
    two.catch_up_with(one)
    new.catch_up_with(one, two)
    before = one.sync()
    one.predict(PROBES * 20)
    one.wait_for_rounds(12)
    assert [one.sync()[fact] for fact in ("summaries_sent", "sequence")] == [
        before["summaries_sent"],
        before["sequence"],
    ]
    one.teach(3)
    eventually(lambda: new.in_use()["a"] > before["sequence"])

    assert {name: peer["in_use"] for name, peer in one.peers().items()} == {"b": True, "c": False}
    assert "in use" in recurra("peers", "--state", new.state).stdout
    assert "as c, 2 peers in use" in recurra("status", "--state", new.state).stdout
    status, log = one.stop()
    assert status == 0 and "as this device is" not in log
    assert (site.folder / "fleet.key").read_text().strip() not in log


def test_a_replay_replaces_nothing_even_after_a_kill(site):
    agent, port = ready(site)
    old, new = offer("pump", 1, summary(1, flipped=True)), offer("pump", 2, summary(2))
    with Caller(port, site.key) as recorded:
        assert recorded.give(old)
    eventually(lambda: agent.in_use() == {"pump": 1})
    assert give(site, port, new)
    eventually(lambda: agent.in_use() == {"pump": 2})
    agent.stop(signal.SIGKILL)

    agent, port = ready(site)
    assert not give(site, port, old)
    give(site, port, old, claiming=offer("pump", 3, b""))
    eventually(lambda: agent.sync()["replayed"] == 1)
    with Caller(port, site.key) as replay:
        assert [bool(replay.swap(sealed)) for sealed in recorded.sent[:2]] == [True, False]
    assert agent.in_use() == {"pump": 2}


def test_a_device_that_lost_its_state_goes_on_from_its_last_sequence(site):
    port = free_port()
    listener = site.start("listener", lan(port))
    talker = site.start("talker", lan(free_port(), port))
    for seed in 1, 2:
        talker.teach(seed)
        eventually(lambda seed=seed: listener.in_use().get("talker", 0) >= seed)
    talker.stop()
    shutil.rmtree(talker.state)
    site.start("talker", lan(free_port(), port)).teach(flipped=True)
    eventually(lambda: listener.predict(PROBES) == ["hi", "lo"])


def test_another_key_gets_nothing_and_gives_nothing(site):
    agent, port = ready(site)
    write_new_key(str(site.folder / "other.key"))
    outsider = site.start("outsider", lan(free_port(), port), key_file="other.key").teach()
    eventually(lambda: agent.sync()["refused"] and outsider.sync()["error"])
    assert agent.peers() == outsider.peers() == {}
    assert agent.sync()["bytes_sent"] == 0


def test_oversized_idle_and_malformed_calls_stop_neither_rows_nor_peers(site):
    agent, port = ready(site)
    with Caller(port, site.key) as caller:
        caller.socket.sendall((MAX_CARD + 1).to_bytes(4))
        assert caller.socket.recv(1) == b""
    with ExitStack() as stack:
        idle = [stack.enter_context(socket.create_connection(("127.0.0.1", port), 30)) for _ in range(MAX_CALLERS + 1)]
        assert idle[0].recv(1) == b""
        assert agent.predict(PROBES) == ["lo", "hi"]
        assert give(site, port, offer("pump", 1, summary(1)))
    eventually(lambda: agent.in_use() == {"pump": 1})
    assert give(site, port, offer("pump", 2, summary(2)[:-9]))
    eventually(lambda: agent.sync()["refused"] == 2)
    assert agent.peers()["pump"]["in_use"]


def test_a_silent_peer_holds_up_no_row_and_no_exit(site):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        agent = site.start("one", lan(free_port(), silent.getsockname()[1])).teach()
        with silent.accept()[0]:
            assert agent.predict(PROBES) == ["lo", "hi"]
            assert agent.stop()[0] == 0


def test_callers_cannot_push_more_than_the_fetches_allow(site):
    agent, port = ready(site, keys="max_fetched = 2", interval="1h")
    assert [give(site, port, offer(f"p{seed}", 1, summary(seed))) for seed in range(4)] == [True, True, False, False]
    eventually(lambda: len(agent.in_use()) == 2)


def test_sync_waits_for_power_and_for_unfreezing(site):
    _, port = ready(site, "lender")
    charge = site.folder / "charge"
    charge.write_text("2")
    command = script(site.folder / "battery", f"cat {charge}")
    rules = 'default_rules = false\nrules = [{ use = "survival", battery_below = 5 }]'
    strategy = f'battery_command = ["{command}"]\ninterval = "20ms"\nhold = "0s"\n{rules}'
    own_port = free_port()
    agent = site.start("agent", lan(own_port, port), strategy=strategy, interval="1s")
    eventually(lambda: agent.sync()["paused"])
    with Caller(own_port, site.key) as caller:
        assert caller.swap(site.key.seal(offer("pump", 1, b""))) == b""
    recurra("freeze", "--state", agent.state)
    assert agent.sync()["bytes_sent"] == 0
    charge.write_text("90")
    eventually(agent.peers)
    assert agent.in_use() == {}
    recurra("unfreeze", "--state", agent.state)
    eventually(agent.in_use)


def test_turning_sharing_off_withdraws_the_summary(site):
    lender, port = ready(site, "lender")
    borrower = site.start("borrower", lan(free_port(), port))
    borrower.catch_up_with(lender)
    lender.stop()
    site.start("lender", f"share = false\n{lan(port)}")
    eventually(lambda: not borrower.in_use())
    assert borrower.predict(PROBES) == [None, None]
