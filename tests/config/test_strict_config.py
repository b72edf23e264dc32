import math
import random
import re
import tomllib
from pathlib import Path

import pytest

from device import parse
from recurra.config import Config, ConfigError, load_config, parse_duration
from recurra.config.section import Section

DOCS = Path(__file__).parents[2] / "docs"
PAGES = [
    DOCS / f"{name}.md"
    for name in ("configuration", "sources", "outputs", "strategies", "peers", "asking", "home-assistant", "firmware")
]
MQTT = '[mqtt]\nhost = "broker"\n'
STDIN = '[sources.s]\ntype = "stdin"\n'
WINDOW = f'{STDIN}[sources.s.window]\nrate = 100\nlength = "1s"\n'


def test_an_empty_file_gives_the_defaults():
    config = parse("")
    assert (config.budget, config.history.max_age, config.sources, config.mqtt) == (2 << 20, 86400, {}, None)
    config.history.max_age = 1
    assert Config().history.max_age == 86400


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('budgt = "1MiB"', "budgt: unknown key; did you mean 'budget'?"),
        ("[source.a]", "did you mean 'sources'?"),
        (STDIN + 'maxage = "1m"', "sources.s.maxage: unknown key; did you mean 'max_age'?"),
        (STDIN + 'budget = "1MiB"', "sources.s.budget: unknown key; it belongs at the top of the file"),
        (WINDOW + "band = []", "sources.s.window.band: unknown key; did you mean 'bands'?"),
        ('[sources.s]\ntype = "mqqt"', "sources.s.type: 'mqqt' is not known; did you mean 'mqtt'?"),
        ("[sources.s]", "sources.s.type: is required"),
        ('[sources.s]\ntype = "file"', "sources.s.path: is required"),
        ('[[sources]]\ntype = "stdin"', "sources: must be a table"),
        ('[[strategy.rules]]\nuse = "saver"\nbatery_below = 3', "rules.1.batery_below: unknown key; did you mean"),
        ('[strategy.rules]\nuse = "saver"', "double brackets"),
        ('[[strategy.rules]]\nuse = "saver"\nbetween = "22-6"', "22:00-06:00"),
        ('budget = "1KiB"', "must be from 64KiB to 1GiB"),
        ("seed = true", "whole number"),
        ('context = "place"', "must be a list"),
        ("save_interval = 60", "is not a duration"),
        ("[decision]\nmin_confidence = nan", "from 0 to 1"),
        ("[decision]\ncosts = { fault = 0 }", "decision.costs.fault"),
        ('[outputs.command]\ncommand = "echo $X"', "a program and its arguments"),
        ('[outputs.mqtt]\ntopic = "a"', "mqtt: an MQTT source or output needs this table"),
        (MQTT + '[outputs.mqtt]\ntopic = "a/#"', "no + or #"),
        (MQTT + '[sources.s]\ntype = "mqtt"\ntopics = ["a/#/b"]', "not a topic filter"),
        (MQTT + 'tls = false\nca_file = "ca.pem"', "mqtt.tls"),
        (MQTT + 'password = "x"', "mqtt.username"),
        ('[mqtt]\nhost = "mqtt://broker"', "bare name"),
        (STDIN + '[rows]\ntrigger = ["t"]', "rows.trigger"),
        (WINDOW + "bands = [[10, 60]]", "half the rate"),
        (WINDOW + "bands = [[10, 10.5]]", "finer than this window resolves"),
        ('[sources.s]\ntype = "system"\ninterval = "1m"\nmax_age = "10s"', "shorter than the 60 s"),
        ('[sources.s]\ntype = "system"\nwindow = { rate = 5, length = "1m" }', "must match the interval"),
        (STDIN + 'prefix = ""\n[sources.t]\ntype = "system"\nprefix = ""', "also that of 's'"),
    ],
)
def test_a_fault_is_named_with_its_key(text, message):
    with pytest.raises(ConfigError, match=re.escape(message)):
        parse(text)


@pytest.mark.parametrize(("text", "seconds"), [("20m", 1200), ("1h 30m", 5400), ("250ms", 0.25), ("1.5D", 129600)])
def test_durations(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize("text", ["", "20", "m", "-5s", "5 parsecs", "9999999d", "1" * 5000, 20, None])
def test_what_is_not_a_duration(text):
    with pytest.raises(ValueError, match=r"not a duration|ten years"):
        parse_duration(text)


def test_a_size_is_text_or_a_number_of_bytes():
    assert [Config(budget=size).budget for size in ("256KiB", "1 MB", 70000)] == [2**18, 10**6, 70000]


def test_several_sources_get_their_names_as_prefixes():
    assert parse(STDIN).sources["s"].prefix == ""
    sources = parse(STDIN + '[sources.t]\ntype = "system"\nmax_age = "never"').sources
    assert (sources["s"].prefix, sources["t"].prefix, sources["t"].max_age) == ("s.", "t.", math.inf)


def test_a_file_from_a_windows_editor_and_its_relative_paths(tmp_path):
    text = '\ufeffstate = "state"\r\n[sources.s]\r\ntype = "command"\r\ncommand = ["./read", "a/b"]\r\n'
    (tmp_path / "a.toml").write_bytes(text.encode())
    config = load_config(tmp_path / "a.toml")
    assert config.state == str(tmp_path / "state")
    assert config.sources["s"].command == (f"{tmp_path}/./read", "a/b")


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "cannot be read"), (b"a = ", "Invalid value"), (b"\xff", "not UTF-8"), (b"a = " + b"[" * 9999, "nested")],
)
def test_a_file_that_cannot_be_parsed(tmp_path, content, message):
    if content:
        (tmp_path / "a.toml").write_bytes(content)
    with pytest.raises(ConfigError, match=f"a.toml: .*{message}"):
        load_config(tmp_path / "a.toml")


def test_a_password_from_each_place_is_never_shown(tmp_path, monkeypatch):
    (tmp_path / "password").write_text("hunter2\n")
    monkeypatch.setenv("BROKER_PASSWORD", "hunter2")
    for line in ('password = "hunter2"', f'password_file = "{tmp_path}/password"', 'password_env = "BROKER_PASSWORD"'):
        config = parse(f'{MQTT}username = "u"\n{line}')
        password = config.mqtt.read_password()
        assert password.reveal() == "hunter2"
        assert "hunter2" not in f"{config} {password}"
    for line in ("password = 271828", 'pasword = "271828"', 'password_env = "271828"', 'password = ["271828"]'):
        with pytest.raises(ConfigError) as caught:
            parse(f'{MQTT}username = "u"\n{line}').mqtt.read_password()
        assert "271828" not in str(caught.value)


def examples():
    return [block for page in PAGES for block in re.findall(r"```toml\n(.*?)```", page.read_text(), re.DOTALL)]


def test_every_example_in_the_docs_loads():
    assert len([parse(block if "[mqtt]" in block else block + MQTT) for block in examples()]) > 10


def test_every_key_is_in_the_docs():
    words = set(re.findall(r"\w+", " ".join(page.read_text() for page in PAGES)))
    sections = Section.__subclasses__()
    for section in sections:
        sections += section.__subclasses__()
        assert section.settings().keys() <= words


def test_any_value_under_any_key_is_taken_or_refused_with_a_message():
    chance = random.Random(0)
    odd = [-1, 0, 10**30, math.nan, math.inf, True, "", "x", "1s", "never", [], [[]], ["x"], [[1, 2]], {}, {"x": {}}]
    refused = 0
    for block in examples() * 100:
        document = table = tomllib.loads(block if "[mqtt]" in block else block + MQTT)
        while isinstance(table[key := chance.choice(list(table))], dict) and table[key] and chance.random() < 0.9:
            table = table[key]
        table[key] = chance.choice(odd)
        try:
            Config.read(document)
        except ConfigError:
            refused += 1
    assert refused > 500
