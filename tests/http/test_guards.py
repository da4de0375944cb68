"""What a hostile page could send, on a real socket. The host names here appear only in headers."""

import socket
import time

import pytest

from stateark_core import State
from stateark_http.access.bounded import RateLimit, Tickets

ROUTES = ["/health", "/assets/style.css", "/mcp", "/mcp/{key}", "/upload/{key}", "/ui/{key}/", "/nowhere"]


@pytest.fixture(scope="module")
def server(tmp_path_factory, http_server):
    allowed = {"STATEARK_ALLOWED_HOSTS": "Ark.test, nas.test:9", "STATEARK_ALLOWED_ORIGINS": "https://app.test/"}
    with http_server(tmp_path_factory.mktemp("guarded") / "store", **allowed) as running:
        yield running


def statuses(server, headers):
    return {
        server.http.request(method, route.format(key=server.key), headers=headers).status_code
        for route in ROUTES
        for method in ("GET", "POST", "OPTIONS")
    }


@pytest.mark.parametrize(
    "host", ["evil.test", "localhost.evil.test", "127.0.0.1.evil.test", "evil.test@localhost", "nas.test:8", ""]
)
def test_a_foreign_host_is_refused_everywhere(server, host):
    assert statuses(server, {"Host": host, "X-Forwarded-Host": "localhost"}) == {403}


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:1", "[::1]:8787", "ark.test:443", "nas.test:9"])
def test_loopback_and_allowed_hosts_pass(server, host):
    assert server.http.get("/health", headers={"Host": host}).status_code == 200


@pytest.mark.parametrize(
    "origin", ["null", "", "https://evil.test", "http://localhost.evil.test", "http://app.test", "file://localhost"]
)
def test_a_foreign_origin_is_refused_everywhere(server, origin):
    assert statuses(server, {"Origin": origin}) == {403}
    assert "access-control-allow-origin" not in server.http.get("/health", headers={"Origin": origin}).headers


@pytest.mark.parametrize("origin", ["http://localhost:6274", "https://app.test"])
def test_cors_echoes_a_checked_origin(server, origin):
    preflight = server.http.options(server.mcp, headers={"Origin": origin, "Access-Control-Request-Method": "POST"})
    assert preflight.is_success
    assert "Mcp-Protocol-Version" in preflight.headers["access-control-allow-headers"]
    for response in (preflight, server.request("ping", headers={"Origin": origin})):
        assert (response.headers["access-control-allow-origin"], response.headers["vary"]) == (origin, "Origin")


@pytest.mark.parametrize("route", ["/mcp/{}", "/upload/{}", "/ui/{}/", "/ui/{}/shop/v0.1/download/a"])
@pytest.mark.parametrize("method", ["GET", "POST", "OPTIONS", "DELETE"])
def test_a_wrong_key_looks_like_no_address_at_all(server, route, method):
    nowhere = server.http.request(method, "/nowhere")
    for wrong in (server.key[:-1], server.key + "x", server.key.swapcase(), "鍵", "%ff"):
        response = server.http.request(method, route.format(wrong))
        assert (response.status_code, response.text) == (404, nowhere.text)


@pytest.mark.parametrize("route", ["/", "/ui/wrong/", "/mcp", "/assets/..", "/assets/%2e%2e%2fpages.py"])
def test_a_strangers_error_page_holds_no_key_and_no_path(server, route):
    response = server.http.get(route, headers={"Accept": "text/html"})
    assert response.status_code in (401, 404)
    assert "<h1>" in response.text
    assert server.key not in response.text and str(server.root) not in response.text


@pytest.mark.parametrize("name", ["oauth-authorization-server", "oauth-protected-resource/mcp"])
def test_without_oauth_nothing_is_well_known(server, name):
    assert server.http.get(f"/.well-known/{name}").status_code == 404


@pytest.mark.parametrize("route", ROUTES)
def test_every_response_has_the_strict_headers(server, route):
    headers = server.http.get(route.format(key=server.key)).headers
    policy = headers["content-security-policy"]
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy and "*" not in policy
    assert (headers["referrer-policy"], headers["x-content-type-options"]) == ("same-origin", "nosniff")


def test_a_huge_declared_body_is_refused_unread(server):
    with socket.create_connection(("127.0.0.1", server.http.base_url.port), 30) as connection:
        connection.sendall(b"POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9000000000\r\n\r\n")
        assert b" 413 " in connection.recv(100)


@pytest.mark.parametrize("level", ["", "debug"])
def test_a_failure_is_logged_without_the_key_and_answered_without_the_path(tmp_path, http_server, level):
    key = "a-key-that-is-also-a-folder"
    with http_server(tmp_path / key, STATEARK_ACCESS_KEY=key, STATEARK_LOG=level) as server:
        server.store.project("shop").save(State(current_state="Open"))
        (server.root / ".tokens.json").write_text("{")
        response = server.request("ping", token="anything")
        assert response.status_code == 500 and tmp_path.name not in response.text
        assert "<key>" in server.log and ".tokens.json is damaged" in server.log
        assert (key in server.log, server.log.count("POST /mcp failed")) == (False, 1)


def test_tickets_expire_and_are_bounded(monkeypatch):
    tickets = Tickets(seconds=60, most=2)
    first, second, third = map(tickets.issue, "abc")
    assert [tickets.redeem(each) for each in (first, second, second)] == [None, "b", None]
    later = time.time() + 61
    monkeypatch.setattr(time, "time", lambda: later)
    assert tickets.redeem(third) is None


def test_a_rate_limit_lifts_after_a_minute(monkeypatch):
    limit = RateLimit(2)
    assert [limit.admit() for _ in range(3)] == [True, True, False]
    later = time.monotonic() + 61
    monkeypatch.setattr(time, "monotonic", lambda: later)
    assert limit.admit()
