import re
import socket
import subprocess
import sys

import httpx
import pytest

from support import thrice, wait_for
from thrice.models.disk import data_path
from thrice.webapp import create_app, security


@pytest.fixture
def stranger():
    return create_app({"TESTING": True}).test_client()


def test_without_the_token_nothing_can_be_read_or_started(stranger):
    for rule in stranger.application.url_map.iter_rules():
        if rule.endpoint != "static":
            url = re.sub(r"<any\((\w+)[^>]*>|<[^>]*>", lambda part: part[1] or "1", rule.rule)
            method = "POST" if "POST" in rule.methods else "GET"
            assert stranger.open(f"{url}?token=wrong", method=method).status_code == 401, url


def test_the_token_signs_in_and_leaves_the_address(stranger):
    response = stranger.get(f"/setup?token={security.token()}&x=1")
    assert response.location == "http://localhost/setup?x=1"
    assert "HttpOnly" in response.headers["Set-Cookie"]
    assert "default-src 'self'" in stranger.get("/setup").headers["Content-Security-Policy"]


def test_the_browsers_ticket_works_once(stranger):
    url = f"/?token={security.ticket()}"
    assert stranger.get(url).status_code == 302
    assert stranger.application.test_client().get(url).status_code == 401


def test_a_foreign_host_is_refused(client):
    assert client.get(f"/?token={security.token()}", headers={"Host": "evil.example"}).status_code == 400


@pytest.mark.parametrize(
    "headers", [{"Sec-Fetch-Site": "cross-site"}, {"Sec-Fetch-Site": "same-site"}, {"Origin": "http://localhost:9"}]
)
def test_a_cross_site_write_is_refused(client, headers):
    assert client.post("/import", headers=headers).status_code == 403


def test_a_port_that_another_program_has_names_the_option():
    with socket.create_server(("127.0.0.1", 0)) as other:
        assert "--port" in thrice("web", "--no-browser", "--port", other.getsockname()[1], code=1).stderr


def test_bare_thrice_opens_the_page_and_a_second_one_opens_the_same(home, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        monkeypatch.setenv("THRICE_PORT", str(probe.getsockname()[1]))
    (browser := home / "browser").write_text(f'#!/bin/sh\necho "$1" >> {home}/opened\n')
    browser.chmod(0o755)
    monkeypatch.setenv("BROWSER", str(browser))
    with subprocess.Popen([sys.executable, "-m", "thrice.webapp"]) as server:
        try:
            wait_for((home / "opened").exists)
            assert "already running" in thrice("web").stdout
            opened = (home / "opened").read_text().split()
            assert len(opened) == 2 and security.token() not in "".join(opened)
            for url in opened:
                assert "thrice demo" in httpx.get(url, follow_redirects=True, trust_env=False).text
        finally:
            server.terminate()


def test_an_emptied_token_file_is_no_key():
    data_path("token").write_text("\n")
    assert len(security.token()) > 40
