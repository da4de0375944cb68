"""Each rule of the OAuth flow, by hand. The redirect address is read, never followed."""

import base64
import concurrent.futures
import contextlib
import hashlib
import json
import time
from urllib.parse import parse_qsl, urlsplit

import pytest

from support import tree

CALLBACK = "https://chat.test/callback"
VERIFIER = "v" * 43
CHALLENGE = base64.urlsafe_b64encode(hashlib.sha256(VERIFIER.encode()).digest()).decode().rstrip("=")
PUBLIC = "https://ark.test"


def answer_in(response):
    assert response.headers["location"].startswith(f"{CALLBACK}?")
    return dict(parse_qsl(urlsplit(response.headers["location"]).query))


class Client:
    def __init__(self, server, **metadata):
        self.server = server
        registered = server.http.post("/register", json={"redirect_uris": [CALLBACK], **metadata}).json()
        self.identity = {name: registered.get(name, "") for name in ("client_id", "client_secret")}

    def authorize(self, **changes):
        query = {"client_id": self.identity["client_id"], "response_type": "code", "redirect_uri": CALLBACK}
        query |= {"code_challenge": CHALLENGE, "code_challenge_method": "S256", "state": "a&b"}
        return self.server.http.get("/authorize", params=query | {"resource": f"{PUBLIC}/mcp"} | changes)

    def consent_page(self, **changes):
        return self.server.http.get(self.authorize(**changes).headers["location"].removeprefix(PUBLIC)).text

    def consent(self, page=None, **changes):
        form = {"csrf": self.server.csrf_in(page or self.consent_page()), "key": self.server.key}
        return self.server.http.post("/consent", data=form | {"decision": "allow", "access": "write"} | changes)

    def exchange(self, code, **changes):
        form = {"grant_type": "authorization_code", "code": code, "code_verifier": VERIFIER}
        return self.server.http.post("/token", data=self.identity | form | {"redirect_uri": CALLBACK} | changes)

    def sign_in(self, page=None, **changes):
        return self.exchange(answer_in(self.consent(page, **changes))["code"]).json()

    def refresh(self, tokens, **changes):
        form = {"grant_type": "refresh_token", "refresh_token": tokens["refresh_token"]}
        return self.server.http.post("/token", data=self.identity | form | changes)

    def is_let_in(self, tokens):
        return self.server.request("ping", token=tokens["access_token"]).status_code == 200

    def save(self, tokens):
        call = {"name": "savepoint", "arguments": {"project_name": "shop", "state": {"current_state": "Open"}}}
        return self.server.request("tools/call", call, token=tokens["access_token"])

    def can_write(self, tokens):
        response = self.save(tokens)
        assert response.json()["result"].get("isError", False) == (response.status_code == 403)
        return response.is_success


@pytest.fixture(scope="module")
def server(tmp_path_factory, http_server):
    with http_server(tmp_path_factory.mktemp("oauth") / "store", "--oauth", STATEARK_PUBLIC_BASE_URL=PUBLIC) as each:
        yield each


@pytest.fixture(scope="module")
def client(server):
    return Client(server, client_name="<b>Chat</b>\u202e\n", scope="its-own")


@contextlib.contextmanager
def newest_grant(server):
    """To turn the clock back."""
    path = server.root / ".tokens.json"
    records = json.loads(path.read_bytes())
    yield records["tokens"][-1]["grant"]
    path.write_text(json.dumps(records))


def test_discovery_uses_the_public_address(server):
    challenge = server.http.post("/mcp").headers["www-authenticate"]
    assert f'resource_metadata="{PUBLIC}/.well-known/oauth-protected-resource/mcp"' in challenge
    assert 'scope="read write"' in challenge
    resource = server.http.get("/.well-known/oauth-protected-resource/mcp").json()
    assert (resource["resource"], resource["authorization_servers"]) == (f"{PUBLIC}/mcp", [PUBLIC])
    metadata = server.http.get("/.well-known/oauth-authorization-server").json()
    assert (metadata["issuer"], metadata["token_endpoint"]) == (PUBLIC, f"{PUBLIC}/token")
    assert metadata["code_challenge_methods_supported"] == ["S256"]


def test_a_grant_is_listed_stored_as_hashes_and_revoked_by_name(server, client):
    tokens = client.sign_in()
    assert client.can_write(tokens) and tokens["expires_in"] == 3600
    stored = b"".join(tree(server.root, hidden=True).values()).decode()
    for secret in (tokens["access_token"], tokens["refresh_token"], client.identity["client_secret"]):
        assert secret not in stored
    grant = json.loads(server.token("list", "--json"))[-1]
    assert (grant["kind"], grant["redirect_uri"]) == ("oauth", CALLBACK)
    server.token("revoke", grant["name"])
    assert not client.is_let_in(tokens)
    assert client.refresh(tokens).json()["error"] == "invalid_grant"


def test_consent_shows_the_asker_and_needs_the_key(server, client):
    page = client.consent_page()
    assert "<bdi>&lt;b&gt;Chat&lt;/b&gt;</bdi>" in page and CALLBACK in page
    refused = client.consent(page, key="wrong")
    assert refused.status_code == 403 and "location" not in refused.headers
    assert server.key not in page + refused.text
    answer = answer_in(client.consent(refused.text))
    assert (answer["state"], answer["iss"]) == ("a&b", PUBLIC)


def test_a_double_click_on_allow_gives_one_answer_twice(client):
    page = client.consent_page()
    with concurrent.futures.ThreadPoolExecutor() as pool:
        first, second = pool.map(lambda _: answer_in(client.consent(page)), range(2))
    assert first == second and client.is_let_in(client.exchange(second["code"]).json())
    assert client.consent(page, decision="deny", key="").status_code == 400
    assert client.consent(page, key="wrong").status_code == 403


def test_a_read_only_grant_is_told_which_scope_a_write_needs(server, client):
    tokens = client.sign_in(client.consent_page(scope="read never-registered"))
    assert tokens["scope"] == "read never-registered"
    refused = client.save(tokens)
    assert refused.status_code == 403
    for part in ('error="insufficient_scope"', 'scope="read write"', f'resource_metadata="{PUBLIC}/'):
        assert part in refused.headers["www-authenticate"]
    assert not server.call("list_projects", tokens["access_token"]).is_error


def test_a_loopback_redirect_may_take_any_port(root, http_server):
    with http_server(root, "--oauth", STATEARK_PUBLIC_BASE_URL=PUBLIC) as server:
        editor = Client(server, redirect_uris=["http://127.0.0.1:33418/", "http://[::1]/cb"])
        for uri in ("http://127.0.0.1:50123/", "http://127.0.0.1/", "http://[::1]:50123/cb"):
            address = editor.consent(editor.consent_page(redirect_uri=uri)).headers["location"]
            assert address.startswith(f"{uri}?")
            code = dict(parse_qsl(urlsplit(address).query))["code"]
            assert editor.is_let_in(editor.exchange(code, redirect_uri=uri).json())
        for uri in ("http://127.0.0.1:50123/x", "http://localhost:33418/", "http://127.0.0.1:1@chat.test/"):
            assert editor.authorize(redirect_uri=uri).status_code == 400


def test_denying_gives_no_code(client):
    denied = client.consent(decision="deny", key="")
    assert answer_in(denied) == {"error": "access_denied", "state": "a&b", "iss": PUBLIC}


def test_the_owner_or_the_client_may_choose_read_only(client):
    by_owner = client.sign_in(access="read")
    assert by_owner["scope"] == "read" and not client.can_write(by_owner)
    assert client.refresh(by_owner, scope="read write").json()["error"] == "invalid_scope"
    assert not client.can_write(client.refresh(by_owner).json())
    assert not client.can_write(client.sign_in(client.consent_page(scope="read")))
    narrowed = client.refresh(client.sign_in(client.consent_page(scope="its-own")), scope="read").json()
    assert not client.can_write(narrowed)
    assert client.can_write(client.refresh(narrowed).json())


@pytest.mark.parametrize("uri", [f"{CALLBACK}/", f"{CALLBACK}?x=1", "https://chat.test:8/callback"])
def test_the_redirect_must_match_exactly(client, uri):
    response = client.authorize(redirect_uri=uri)
    assert response.status_code == 400 and "location" not in response.headers


@pytest.mark.parametrize(
    ("change", "error"),
    [
        ({"code_challenge_method": "plain"}, "invalid_request"),
        ({"code_challenge": ""}, "invalid_request"),
        ({"resource": "https://other.test/mcp"}, "invalid_target"),
    ],
)
def test_a_weak_or_misdirected_request_never_reaches_the_owner(client, change, error):
    answer = answer_in(client.authorize(**change))
    assert (answer["error"], answer["iss"]) == (error, PUBLIC)


@pytest.mark.parametrize("uri", ["javascript:alert(1)", "http://chat.test/cb", f"{CALLBACK}#x", "https://a@b.test/"])
def test_a_dangerous_redirect_cannot_be_registered(server, uri):
    assert server.http.post("/register", json={"redirect_uris": [uri]}).json()["error"] == "invalid_redirect_uri"


@pytest.mark.parametrize(
    ("change", "error"),
    [
        ({"code_verifier": "w" * 43}, "invalid_grant"),
        ({"redirect_uri": f"{CALLBACK}/"}, "invalid_request"),
        ({"client_secret": "wrong"}, "invalid_client"),
        ({"resource": "https://other.test/mcp"}, "invalid_target"),
    ],
)
def test_a_code_is_bound_to_its_request(client, change, error):
    assert client.exchange(answer_in(client.consent())["code"], **change).json()["error"] == error


def test_codes_and_refresh_tokens_belong_to_one_client(server, client):
    other = Client(server, token_endpoint_auth_method="none")
    assert other.exchange(answer_in(client.consent())["code"]).json()["error"] == "invalid_grant"
    assert other.refresh(client.sign_in()).json()["error"] == "invalid_grant"


def test_a_code_and_a_refresh_token_work_once_even_in_a_race(client):
    def sole_winner(attempt):
        with concurrent.futures.ThreadPoolExecutor() as pool:
            (winner,) = [each.json() for each in pool.map(lambda _: attempt(), range(4)) if each.is_success]
        return winner

    code = answer_in(client.consent())["code"]
    first = sole_winner(lambda: client.exchange(code))
    second = sole_winner(lambda: client.refresh(first))
    assert client.is_let_in(second) and not client.is_let_in(first)


def test_a_late_replay_of_a_refresh_token_ends_the_grant(server, client):
    first = client.sign_in()
    second = client.refresh(first).json()
    with newest_grant(server) as grant:
        grant["spent"] = {sha256: at - 120 for sha256, at in grant["spent"].items()}
    assert client.refresh(first).status_code == 400
    assert not client.is_let_in(second)


def test_tokens_expire(server, client):
    tokens = client.sign_in()
    assert not client.is_let_in({"access_token": tokens["refresh_token"]})
    with newest_grant(server) as grant:
        grant["expires_at"] = grant["refresh_expires_at"] = int(time.time()) - 1
    assert not client.is_let_in(tokens)
    assert client.refresh(tokens).json()["error"] == "invalid_grant"


@pytest.mark.parametrize("which", ["access_token", "refresh_token"])
def test_a_client_can_sign_out(server, client, which):
    tokens = client.sign_in()
    assert server.http.post("/revoke", data=client.identity | {"token": tokens[which]}).is_success
    assert not client.is_let_in(tokens) and client.refresh(tokens).status_code == 400


def test_grants_survive_a_restart_and_hold_only_at_their_own_address(root, http_server):
    with http_server(root, "--oauth", STATEARK_PUBLIC_BASE_URL=PUBLIC) as server:
        client = Client(server)
        tokens = client.sign_in()
    with http_server(root, "--oauth", STATEARK_PUBLIC_BASE_URL="https://moved.test") as client.server:
        assert not client.is_let_in(tokens) and client.refresh(tokens).status_code == 400
    with http_server(root, "--oauth", STATEARK_PUBLIC_BASE_URL=PUBLIC) as client.server:
        assert client.is_let_in(tokens) and client.is_let_in(client.refresh(tokens).json())


def test_floods_are_bounded_and_cut_off_no_connected_chat(root, http_server):
    with http_server(root, "--oauth", STATEARK_PUBLIC_BASE_URL=PUBLIC) as server:
        client = Client(server)
        tokens = client.sign_in()
        records = json.loads((root / ".tokens.json").read_bytes())
        records["clients"] |= {f"old-{number}": {"client_id": f"old-{number}"} for number in range(100)}
        (root / ".tokens.json").write_text(json.dumps(records))

        assert server.http.post("/register", content=b" " * 9000).status_code == 413
        registrations = [server.http.post("/register", json={"redirect_uris": [CALLBACK]}) for _ in range(9)]
        assert [each.status_code for each in registrations] == [201] * 8 + [429]
        assert len(json.loads((root / ".tokens.json").read_bytes())["clients"]) == 101
        assert [client.consent(key="wrong").status_code for _ in range(5)] == [403] * 5
        assert client.consent().status_code == 429
        assert [client.exchange("wrong").status_code for _ in range(31)] == [400] * 30 + [429]
        assert [client.authorize().status_code for _ in range(40)][-1] == 429
        assert client.is_let_in(client.refresh(tokens).json())
