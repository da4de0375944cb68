"""`stateark open`, with a stand-in for the browser."""

import http.server
import json
import os
import threading

import httpx2
import pytest

import launcher
from support import stateark, unavailable


@pytest.fixture
def browser_program(tmp_path):
    """It says what it was asked to open."""
    if os.name == "nt":
        unavailable("The stand-in for the browser is a shell script.")
    script = tmp_path / "browser"
    script.write_text('#!/bin/sh\necho "browser: $1"\n')
    script.chmod(0o755)
    return {"BROWSER": str(script)}


def address_opened(process):
    lines = (line.decode() for line in process.stdout)
    return next(line for line in lines if line.startswith("browser: ")).split()[1]


def test_a_running_server_is_used_at_whatever_port_it_has(root, shop, http_server, browser_program):
    with http_server(root) as server:
        process = launcher.start(["open", "sho", "--root", root], env=os.environ | browser_program, cold=True)
        assert address_opened(process) == f"{server.ui}/shop"
        process.communicate()
        assert process.returncode == 0


def test_a_server_is_started_and_another_program_at_its_port_never_sees_the_key(root, shop, browser_program):
    asked = []

    class Other(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(self.path)
            self.send_response(200)
            self.end_headers()

    with http.server.HTTPServer(("127.0.0.1", 0), Other) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        (root / ".locks/.http.json").write_text(json.dumps({"port": other.server_port, "run": "one that was killed"}))
        variables = os.environ | browser_program | {"PORT": str(other.server_port)}
        process = launcher.start(["open", "--root", root], env=variables, cold=True)
        try:
            assert "shop" in httpx2.get(address_opened(process), trust_env=False).text
        finally:
            process.terminate()
            process.communicate()
            other.shutdown()
    assert asked == ["/health"] and not (root / ".locks/.http.json").exists()


def test_an_unknown_project_starts_nothing(root, shop):
    assert "No project" in stateark("open", "zeppelin", "--root", root, status=1).stderr


def test_in_a_linked_folder_it_opens_at_that_project(root, shop, http_server, browser_program, tmp_path):
    (tmp_path / "work").mkdir()
    shop.link(tmp_path / "work")
    with http_server(root) as server:
        opened = stateark("open", "--root", root, cwd=tmp_path / "work", cold=True, **browser_program).stdout
        assert f"browser: {server.ui}/shop\n" in opened
        assert "autosave is off" in httpx2.get(f"{server.ui}/shop/-/settings", trust_env=False).text
