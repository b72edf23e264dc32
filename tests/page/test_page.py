"""The page in a real browser, in front of a real agent."""

import os
import signal
import subprocess
import urllib.error
import urllib.request
from contextlib import contextmanager
from urllib.parse import urlencode

import pytest

from agents import RECURRA, Running, base_rows, eventually, labelled, recurra
from browsing import DESKTOP, MARKUP, PHONE, browser_page, expect, fits_its_width


@contextmanager
def serving(state, **options):
    command = [*RECURRA, "ui", "--state", str(state), "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.terminate()
    assert process.returncode == 0


def status_of(url, form=None, **headers):
    request = urllib.request.Request(url, form and urlencode(form).encode(), headers)
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
            return reply.status
    except urllib.error.HTTPError as error:
        return error.code


def test_labelling_from_a_phone(tmp_path):
    with Running(tmp_path) as agent, serving(tmp_path) as url, browser_page(PHONE) as page:
        page.goto(url)
        expect(page.locator("#prediction")).to_have_text("no prediction yet")
        page.get_by_label("A new class").fill("early")
        page.get_by_role("button", name="Add").click()
        expect(page.get_by_role("status")).to_contain_text("no row is kept")

        agent.predict([*labelled(base_rows(200)), {"a": 0.99, "b": 0.5}])
        expect(page.locator("#prediction")).to_have_text("hi")  # with no reload
        assert page.locator(".strip rect").count() >= 1

        page.get_by_label("minutes", exact=True).fill("5")
        page.get_by_role("button", name="lo", exact=True).click()
        expect(page.get_by_role("status")).to_contain_text("lo: 201 rows")
        expect(page.get_by_label("minutes", exact=True)).to_have_value("5")
        page.reload()
        assert agent.status()["labels"]["given"] == 1

        page.get_by_label("A new class").fill("fault")
        page.keyboard.press("Enter")
        expect(page.get_by_role("button", name="fault")).to_be_visible()
        page.get_by_role("button", name="Undo").click()
        expect(page.get_by_role("status")).to_contain_text("took back fault")
        assert sorted(agent.status()["classes"]) == ["hi", "lo"]

        page.get_by_label("from now on").check()
        page.get_by_role("button", name="hi", exact=True).click()
        expect(page.get_by_text("Labelling every row hi")).to_be_visible()
        page.get_by_role("button", name="Stop").click()
        expect(page.get_by_text("Labelling every row hi")).to_be_hidden()

        page.get_by_label("Name of concept 1").fill("winter")
        page.keyboard.press("Enter")
        expect(page.get_by_role("status")).to_contain_text("winter")
        agent.stop(signal.SIGKILL)
        expect(page.locator("#now")).to_contain_text("no agent is running")
    assert recurra("concepts", "--json", "--state", tmp_path).messages[0][0]["name"] == "winter"


def test_names_stay_text_and_classes_keep_their_type(tmp_path):
    rows = [
        {MARKUP: row["a"], "place": MARKUP, "label": MARKUP if label == "hi" else 0} for row, label in base_rows(300)
    ]
    with Running(tmp_path, "--context", "place") as agent, serving(tmp_path) as url, browser_page(PHONE) as page:
        agent.predict([*rows, {MARKUP: 0.99}])
        recurra("concepts", "name", 1, "<b>\"'</b>", "--state", tmp_path)
        page.goto(f"{url}&{urlencode({'done': MARKUP, 'minutes': MARKUP})}")
        expect(page.locator("#prediction")).to_have_text(MARKUP)
        expect(page.locator("#concepts")).to_contain_text(f"goes by {MARKUP}")
        assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)
        assert fits_its_width(page)
        page.set_viewport_size(DESKTOP)
        assert fits_its_width(page)
        for name in (MARKUP, "0"):
            page.get_by_label("minutes", exact=True).fill("1")
            page.get_by_role("button", name=name, exact=True).click()
            expect(page.get_by_role("status")).to_contain_text(f"{name}: 301 rows")
        assert set(agent.status()["classes"]) == {MARKUP, 0}


def test_a_question_is_answered_for_its_own_row(tmp_path):
    (config := tmp_path / "asks.toml").write_text('asking.per_day = 1\nstrategy.fixed = "full"')
    state = tmp_path / "state"
    with Running(state, "--config", config) as agent, serving(state) as url, browser_page(PHONE) as page:
        agent.predict([*labelled(base_rows(10)), {"a": 0.5001}, {"a": 0.1}])
        page.goto(url)
        page.locator("#question").get_by_role("button", name="hi").click()
        expect(page.get_by_role("status")).to_contain_text("hi: 1 row")
        expect(page.locator("#question")).to_be_hidden()
        assert recurra("labels", "--state", state).messages[-1]["a"] == 0.5001


def test_it_needs_its_token_and_refuses_other_sites(tmp_path):
    with Running(tmp_path) as agent, serving(tmp_path) as url:
        agent.predict([{"a": 1}])
        root, token = url.split("?token=")
        label = {"label": "x", "minutes": 5}
        assert root.startswith("http://127.0.0.1:")
        assert (tmp_path / "page-token").stat().st_mode & 0o777 == 0o600
        for address in (root, f"{root}live", f"{url}x", f"{root}?token=%C3%A9"):
            assert (status_of(address), status_of(address, label)) == (403, 403)
        signed = {**label, "token": token}
        for headers in ({"Origin": "http://other.example"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}):
            assert status_of(root, signed, **headers) == 403
        assert status_of(root, {**signed, "label": "x" * 9000}) == 413
        assert status_of(f"{root}?token=%FF") == 400
        for minutes in ("", "nan", "-1", "1e999"):
            assert status_of(root, {**signed, "minutes": minutes}) == 200
        assert status_of(f"{root}?{urlencode(signed)}") == 200  # a GET changes nothing
        assert agent.status()["labels"]["given"] == 0
        assert status_of(root, signed, Origin=root.rstrip("/")) == 200
        eventually(lambda: agent.status()["labels"]["given"] == 1)
    with serving(tmp_path) as again:
        assert again.endswith(token)
    with serving(tmp_path, env={**os.environ, "JOURNAL_STREAM": "8:1"}) as logged:
        assert token not in logged


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [(["--listen", "nowhere"], 2, "not an address"), (["--token-file", "short"], 1, "16 to 128")],
)
def test_it_says_why_it_cannot_start(tmp_path, arguments, status, cause):
    (tmp_path / "short").write_text("abc")
    assert cause in recurra("ui", "--state", tmp_path, *arguments, status=status, cwd=tmp_path).stderr
