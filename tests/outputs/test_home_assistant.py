"""Discovery through a real broker. The keys are those of Home Assistant's pages on each MQTT platform."""

import json
import re
import signal

from agents import Running, base_rows, eventually, labelled

SHARED = {"name", "unique_id", "device", "availability_topic", "entity_category", "qos"}
# For each platform: the keys that it cannot work without, and the others that it takes.
SCHEMA = {
    "sensor": ({"state_topic"}, {"value_template", "unit_of_measurement", "state_class"}),
    "binary_sensor": ({"state_topic"}, {"value_template"}),
    "button": ({"command_topic"}, {"payload_press"}),
    "text": ({"command_topic"}, set()),
    "number": ({"command_topic"}, {"state_topic", "value_template", "min", "max", "unit_of_measurement", "retain"}),
}
ODD_CLASS = "a/b #+ {{ x }} last 5m ü"


def agent_on(mosquitto, folder, more=""):
    output = '[outputs.mqtt]\ntopic = "recurra/my office"\nhome_assistant = true'
    (folder / "ha.toml").write_text(f'strategy.fixed = "saver"\n{mosquitto.table}{output}\n{more}')
    return Running(folder / "state", "--config", folder / "ha.toml")


def entities(heard):
    """What Home Assistant would have by now, by name."""
    configs = {topic: text for topic, text in list(heard) if topic.endswith("/config")}
    return {json.loads(text)["name"]: (topic, json.loads(text)) for topic, text in configs.items() if text}


def entity(heard, name):
    return eventually(lambda: entities(heard).get(name))[1]


def state_of(heard, name):
    config = entity(heard, name)
    text = eventually(lambda: dict(list(heard)).get(config["state_topic"]))
    if "value_template" not in config:
        return text
    return json.loads(text)[re.fullmatch(r"{{ value_json\.(\w+) }}", config["value_template"])[1]]


def operate(mosquitto, heard, name, value=None):
    config = entity(heard, name)
    payload = config.get("payload_press", "PRESS") if value is None else value
    mosquitto.publish((config["command_topic"], payload), retain=config.get("retain", False))


def test_the_device_appears_and_its_controls_label(tmp_path, mosquitto):
    with mosquitto.listening("#") as heard, agent_on(mosquitto, tmp_path, "[asking]\nper_day = 5") as agent:
        entity(heard, "Prediction")
        agent.predict([*labelled(base_rows(100)), {"a": 0.99}])
        entity(heard, "It was hi")
        for topic, config in entities(heard).values():
            platform = re.fullmatch(r"homeassistant/(\w+)/[\w-]+/[\w-]+/config", topic, re.ASCII)[1]
            required, optional = SCHEMA[platform]
            assert required | {"unique_id", "device", "availability_topic"} <= config.keys()
            assert config.keys() <= SHARED | required | optional
            assert config["device"] == entity(heard, "Prediction")["device"]
        assert len({config["unique_id"] for _, config in entities(heard).values()}) == len(entities(heard))
        eventually(lambda: state_of(heard, "Prediction") == "hi" and state_of(heard, "Strategy") == "saver")
        eventually(lambda: 50 < (state_of(heard, "Confidence") or 0) <= 100 and state_of(heard, "Concept") == 1)
        assert state_of(heard, "Label wanted") in ("ON", "OFF")

        operate(mosquitto, heard, "Label the last", "7")
        eventually(lambda: state_of(heard, "Label the last") == 7)
        operate(mosquitto, heard, "Label as", ODD_CLASS)
        operate(mosquitto, heard, f"It was {ODD_CLASS}")
        eventually(lambda: agent.status()["labels"]["given"] == 2)
        assert sorted(agent.status()["classes"]) == [ODD_CLASS, "hi", "lo"]
        for _ in range(2):
            operate(mosquitto, heard, "Undo the last label")
        eventually(lambda: f"It was {ODD_CLASS}" not in entities(heard))
        operate(mosquitto, heard, "Label as", " ")
        eventually(lambda: state_of(heard, "Last label") == "failed: the label is blank")

        heard.clear()
        mosquitto.publish(("homeassistant/status", "online"))
        assert state_of(heard, "Label the last") == 7
        availability = entity(heard, "It was lo")["availability_topic"]
        agent.stop(signal.SIGKILL)
        eventually(lambda: (availability, "offline") in heard)

        # A new model: the old classes lose their buttons, the minutes stay, and a retained press is not obeyed.
        mosquitto.publish((entity(heard, "It was lo")["command_topic"], "lo"), retain=True)
        (tmp_path / "second").mkdir()
        with agent_on(mosquitto, tmp_path / "second"):
            eventually(lambda: not {"It was hi", "It was lo", "Label wanted"} & entities(heard).keys())
            eventually(lambda: "retained" in (state_of(heard, "Last label") or ""))
            eventually(lambda: state_of(heard, "Label the last") == 7)


def test_its_own_messages_are_never_readings(tmp_path, mosquitto):
    source = '[sources.all]\ntype = "mqtt"\ntopics = ["#"]'
    with mosquitto.listening("#") as heard, agent_on(mosquitto, tmp_path, source) as agent:
        operate(mosquitto, heard, "Label the last", "3")
        eventually(lambda: state_of(heard, "Label the last") == 3)
        mosquitto.publish(("co2", "400"))
        assert eventually(lambda: agent.status()["sources"]["all"]["readings"]) == 1
