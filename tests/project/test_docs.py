"""The manual's links, paths, commands and samples."""

import re
import tomllib
from pathlib import Path

import pytest

from agents import recurra
from recurra import Classifier
from recurra.cli import COMMANDS
from recurra.config import Config
from recurra.config.section import Section
from recurra_host.cli import COMMANDS as HOST_COMMANDS

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def prose(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text())


def code():
    """Every block, indented line and span of code in the manual."""
    return "\n".join(
        span for page in PAGES for span in re.findall(r"(?s:```.*?```)|`[^`]+`|\n {4}.+", page.read_text())
    )


def links(page):
    """Pairs of a file and an anchor."""
    targets = (target.partition("#") for target in re.findall(r"\]\(([^)]+)\)", prose(page)) if "://" not in target)
    return [((page.parent / path).resolve() if path else page, anchor) for path, _, anchor in targets]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    broken = [
        (path, anchor) for path, anchor in links(page) if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert not broken


def test_the_readme_lists_every_page_and_every_image_is_shown():
    assert set(ROOT.glob("docs/*.md")) - {path for path, _ in links(ROOT / "README.md")} == set()
    assert set(ROOT.glob("docs/images/*")) - {path for page in PAGES for path, _ in links(page)} == set()


@each_page
def test_paths_of_the_project_exist(page):
    paths = re.findall(r"(?<![\w/.])(?:agent|host_tools|tests|examples|firmware|docs)/[\w/.-]*[\w/]", page.read_text())
    assert [path for path in paths if not (ROOT / path).exists()] == []


@each_page
def test_sample_configs_are_valid(page):
    for sample in re.findall(r"(?s)```toml\n(.*?)```", page.read_text()):
        Config.read({"mqtt": {"host": "localhost"}} | tomllib.loads(sample))


@pytest.mark.parametrize("page", [page for page in PAGES if page.name != "firmware.md"], ids=lambda page: page.name)
def test_python_samples_run(page):
    for sample in re.findall(r"(?s)```python\n(.*?)```", page.read_text()):
        exec(sample, {"Classifier": Classifier})


def test_every_command_and_key_is_in_the_manual():
    def keys(section):
        return set(section.settings()).union(*map(keys, section.__subclasses__()))

    assert (keys(Section) | set(COMMANDS)) - set(re.findall(r"\w+", code())) == set()


def test_the_commands_and_flags_that_it_shows_exist():
    assert set(re.findall(r"recurra-host ([a-z]+)", code())) - set(HOST_COMMANDS) == set()
    shown = re.findall(r"(?m)(?:^ *|`)recurra ([a-z]+)([^`#\n]*)", code())
    for command in {command for command, _ in shown}:
        flags = set(re.findall(r"--[a-z-]+", " ".join(rest for each, rest in shown if each == command)))
        assert flags - set(re.findall(r"--[a-z-]+", recurra(command, "--help").stdout)) == set(), command


def test_the_architecture_names_every_folder():
    page = (ROOT / "docs/architecture.md").read_text()
    packages = [*ROOT.glob("agent/**/__init__.py"), *ROOT.glob("host_tools/*/*/__init__.py")]
    assert [package.parent.name for package in packages if f"{package.parent.name}/`" not in page] == []
