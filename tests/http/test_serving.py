"""Starting, stopping, and the key."""

import concurrent.futures
import contextlib
import os
import socket
import subprocess
import sys
import threading

import pytest

from stateark_core import Artifact, State, __version__
from support import PATIENCE_SECONDS, stateark


def test_the_banner_gives_every_address(server):
    for address in (server.mcp, server.upload_page, f"{server.ui}/", f"{server.url}/health"):
        assert f" {address}\n" in server.banner
    assert f"claude mcp add --scope user --transport http stateark {server.mcp}" in server.banner
    assert server.url.startswith("http://127.0.0.1:")


def test_health_tells_nothing_private(server):
    assert server.http.get("/health").json() == {"ok": True, "version": __version__}


@pytest.mark.parametrize("sent", [b"", b"POST /mcp HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: 9\r\n\r\n{"])
def test_stalled_connections_make_room_for_others(root, http_server, sent):
    with http_server(root) as server, contextlib.ExitStack() as stalled:
        address = ("127.0.0.1", server.http.base_url.port)
        for _ in range(199):
            stalled.enter_context(socket.create_connection(address)).sendall(sent)
        # Left to itself, waitress would keep them for two minutes.
        assert server.http.get("/health", timeout=60).json()["ok"]
        assert "Traceback" not in server.log


def test_a_busy_port_is_explained(root):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        refusal = stateark("serve", "http", "--root", root, "--port", port, status=1).stderr
    assert f"Port {port} is already in use" in refusal
    assert "Traceback" not in refusal


@pytest.mark.parametrize(
    ("arguments", "variables", "cause"),
    [
        ([], {"STATEARK_BIND": "0.0.0.0", "STATEARK_ACCESS_KEY": "k" * 23}, "at least 24 characters"),
        (["--oauth"], {"STATEARK_ACCESS_KEY": "k" * 23}, "at least 24 characters"),
        (["--oauth"], {"STATEARK_PUBLIC_BASE_URL": "http://ark.test"}, "https address"),
        ([], {"STATEARK_PUBLIC_BASE_URL": "ark.test"}, "STATEARK_PUBLIC_BASE_URL"),
        ([], {"STATEARK_ALLOWED_ORIGINS": "*"}, "STATEARK_ALLOWED_ORIGINS"),
        ([], {"STATEARK_ACCESS_KEY": "a/b"}, "cannot be part of an address"),
        ([], {"PORT": "70000"}, "PORT"),
    ],
)
def test_unsafe_or_wrong_settings_stop_the_start(root, arguments, variables, cause):
    assert cause in stateark("serve", "http", "--root", root, *arguments, status=1, **variables).stderr


def test_servers_that_start_together_make_one_private_key(root, http_server):
    with contextlib.ExitStack() as running:
        starting = [http_server(root) for _ in range(3)]
        keys = {running.enter_context(each).key for each in starting}
    assert keys == {(root / ".access-key").read_text().strip()}
    assert len(keys.pop()) >= 43
    assert os.name == "nt" or (root / ".access-key").stat().st_mode & 0o777 == 0o600


def test_a_key_from_the_typescript_stateark_keeps_working(root, http_server):
    root.mkdir()
    (root / ".access-key").write_bytes(b"0123456789abcdef0123456789abcdef\r\n")
    with http_server(root) as server:
        assert server.key == "0123456789abcdef0123456789abcdef"
        assert not server.call("list_projects").is_error
    assert os.name == "nt" or (root / ".access-key").stat().st_mode & 0o777 == 0o600


class SlowStream:
    """Holds the project's lock from its first read until it is let go."""

    def __init__(self):
        self.holding, self.let_go = threading.Event(), threading.Event()

    def read(self, size=-1):
        self.holding.set()
        self.let_go.wait(PATIENCE_SECONDS)
        return b""


def send_save(server, number):
    """Puts a whole request on the wire, and returns the socket that will bring its answer."""
    body = (
        '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"savepoint",'
        f'"arguments":{{"project_name":"shop","add":{{"decisions":["Decision {number}"]}}}}}}}}'
    )
    connection = socket.create_connection(("127.0.0.1", server.http.base_url.port), PATIENCE_SECONDS)
    connection.sendall(
        f"POST /mcp/{server.key} HTTP/1.1\r\nHost: localhost\r\nAccept: application/json\r\nConnection: close\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
    )
    return connection


def test_reads_go_on_while_writers_wait_and_ctrl_c_lets_them_finish(root, shop, http_server):
    stream = SlowStream()
    # A cold server, because only that ends with the whole shutdown of the interpreter.
    with http_server(root, cold=True) as server, concurrent.futures.ThreadPoolExecutor() as pool:
        try:
            pool.submit(shop.save, State(), artifacts=[Artifact.binary("slow", stream)])
            assert stream.holding.wait(PATIENCE_SECONDS)
            writers = [send_save(server, number) for number in range(24)]
            # The server accepts one connection a turn, so these also let it take up every writer.
            for _ in writers:
                assert "Use SQLite" in server.call("resume_project", project_name="shop").text
            assert "Use SQLite" in server.page("shop/latest")
            server.interrupt()
            with pytest.raises(subprocess.TimeoutExpired):
                server.process.wait(0.5)
        finally:
            stream.let_go.set()
        for writer in writers:
            with writer, writer.makefile("rb") as answer:
                assert b'"isError":false' in answer.read()
        assert server.process.wait(PATIENCE_SECONDS) == 0
        assert "Traceback" not in server.log
    assert len(shop.get().state.decisions) == 25


def test_the_plugin_loads_nothing_heavy_until_it_serves():
    script = (
        "import sys, stateark_http.plugin as p; p.stateark_commands(); p.stateark_transports();"
        "import stateark_http.access.tokens; print({'falcon', 'jinja2', 'mcp'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
