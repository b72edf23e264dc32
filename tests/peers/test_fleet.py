import shutil
import signal

import pytest

from agents import eventually
from device import Mosquitto
from fleets import PROBES, offer, summary
from recurra.config.agent import MqttConfig
from recurra.peers.fleet import INDEX_SIZE, Topics
from recurra.peers.message import MAX_CARD, MAX_MESSAGE
from recurra_host.benchmarks.publishers import ROOT, make_summaries, publish_round

MQTT = f'mqtt.topic = "{ROOT}"'


@pytest.fixture
def broker(site):
    broker = Mosquitto(site.folder)
    yield broker
    broker.stop()


def test_a_newcomer_gets_the_retained_summaries_of_devices_that_have_gone(site, broker):
    one, two = (site.start(name, MQTT, broker.table).teach(seed) for seed, name in enumerate(["one", "two"]))
    eventually(lambda: "MQTT broker" in (one.sync()["error"] or ""))
    broker.start()
    one.catch_up_with(two)
    two.catch_up_with(one)
    sent = one.sync()["summaries_sent"], two.sync()["summaries_received"]
    one.wait_for_rounds(3)
    assert (one.sync()["summaries_sent"], two.sync()["summaries_received"]) == sent
    one.stop(), two.stop()
    new = site.start("new", MQTT, broker.table)
    eventually(lambda: new.in_use().keys() == {"one", "two"})
    assert new.predict(PROBES) == ["lo", "hi"]


def test_a_broker_that_forgets_and_a_device_that_forgets_both_recover(site, broker):
    broker.start()
    talker = site.start("talker", MQTT, broker.table).teach()
    eventually(lambda: talker.sync()["summaries_sent"])
    broker.stop()
    broker.start()
    listener = site.start("listener", MQTT, broker.table)
    listener.catch_up_with(talker)
    talker.stop()
    shutil.rmtree(talker.state)
    site.start("talker", MQTT, broker.table).teach(flipped=True)
    eventually(lambda: listener.predict(PROBES) == ["hi", "lo"])


def test_replayed_forged_and_oversized_messages_change_nothing(site, broker):
    topics, seal = Topics(ROOT, site.key), site.key.seal
    old, new = offer("pump", 1, summary(1, flipped=True)), offer("pump", 2, summary(2))
    broker.start().publish((topics.summary("pump"), seal(new)), (topics.index[0], seal(new.card())), retain=True)
    agent = site.start("agent", MQTT, broker.table)
    eventually(agent.in_use)
    agent.stop(signal.SIGKILL)

    broker.publish(
        (topics.summary("pump"), seal(old)),
        (topics.card("pump"), seal(offer("pump", 3, b""))),
        (topics.index[1], seal(new.card())[:-1]),
        (topics.index[2], bytes(100 * MAX_MESSAGE)),
        retain=True,
    )
    agent = site.start("agent", MQTT, broker.table)
    eventually(lambda: agent.sync()["replayed"] and agent.sync()["refused"])
    assert agent.in_use() == {"pump": 2}
    assert agent.predict(PROBES) == ["lo", "hi"]
    assert agent.sync()["bytes_received"] < 100 * MAX_MESSAGE


def test_a_large_fleet_costs_a_bounded_round(site, broker):
    summaries = make_summaries(30)
    publish_round(MqttConfig(host="127.0.0.1", port=broker.start().port), site.key, 150, 1, summaries)
    agent = site.start("agent", f"max_fetched = 3\n{MQTT}", broker.table, interval="1h")
    eventually(lambda: agent.sync()["summaries_received"] == 3)
    assert agent.sync()["bytes_received"] < 3 * max(map(len, summaries)) + 2 * INDEX_SIZE * MAX_CARD
