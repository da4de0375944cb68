"""The whole way in from outside: nginx with TLS on loopback, the SDK's OAuth client, and Chromium."""

import concurrent.futures
import contextlib
import http.server
import queue
import re
import socket
import ssl
import subprocess
import threading
import time
from urllib.parse import parse_qsl, urlsplit

import anyio
import httpx2
import mcp
import pytest
from mcp.client.auth import OAuthClientProvider
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.auth import AuthorizationCodeResult, OAuthClientMetadata

from stateark_core import Artifact
from support import PATIENCE_SECONDS, REPOSITORY

_MAIN_CONFIG = """
daemon off; master_process off; pid nginx.pid; error_log stderr; events {}
http {
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
    uwsgi_temp_path temp; scgi_temp_path temp;
    include site.conf;
}
"""


class Proxy:
    """Runs the very recipe that docs/remote.md gives."""

    def __init__(self, folder, nginx, openssl):
        self._folder, self._nginx = folder, nginx
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._port = probe.getsockname()[1]
        self.url = f"https://127.0.0.1:{self._port}"
        options = "-x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=test"
        files = "-addext subjectAltName=IP:127.0.0.1 -keyout privkey.pem -out fullchain.pem"
        subprocess.run([openssl, "req", *f"{options} {files}".split()], cwd=folder, capture_output=True, check=True)
        self.trust = ssl.create_default_context(cafile=folder / "fullchain.pem")

    @contextlib.contextmanager
    def before(self, server, path=""):
        recipe = re.search(r"(?s)```nginx\n(.*?)```", (REPOSITORY / "docs/remote.md").read_text("utf-8"))[1]
        for documented, actual in {
            "listen 443": f"listen 127.0.0.1:{self._port}",
            "/etc/letsencrypt/live/ark.example.com/": "",
            "http://127.0.0.1:8787": server.url,
            "location /": f"location {path}/",
        }.items():
            assert documented in recipe
            recipe = recipe.replace(documented, actual)
        (self._folder / "site.conf").write_text(recipe)
        (self._folder / "nginx.conf").write_text(_MAIN_CONFIG)
        with subprocess.Popen([self._nginx, "-p", self._folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
            try:
                # nginx writes this once it listens.
                while not (self._folder / "nginx.pid").exists():
                    assert process.poll() is None
                    time.sleep(0.02)
                yield
            finally:
                process.terminate()


@pytest.fixture
def proxy(tmp_path, program):
    return Proxy(tmp_path, program("NGINX", "nginx", "/usr/sbin/nginx"), program("OPENSSL", "openssl"))


class Storage:
    tokens = client = None

    async def get_tokens(self):
        return self.tokens

    async def set_tokens(self, tokens):
        self.tokens = tokens

    async def get_client_info(self):
        return self.client

    async def set_client_info(self, client):
        self.client = client


@pytest.fixture
def chat_site():
    """Stands in for a hosted chat's web site, and keeps the addresses that it was asked for."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            site.visits.append(self.path)
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(b'<link rel="icon" href="data:,">Connected')

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as site:
        site.visits, site.url = [], f"http://127.0.0.1:{site.server_port}"
        threading.Thread(target=site.serve_forever, daemon=True).start()
        yield site
        site.shutdown()


def test_a_hosted_chat_signs_in_saves_and_refreshes(root, http_server, proxy, chat_site, open_tab):
    to_browser, from_browser, storage = queue.Queue(), queue.Queue(), Storage()

    async def send_to_browser(address):
        to_browser.put(address)

    async def wait_for_callback():
        return AuthorizationCodeResult(**from_browser.get(timeout=PATIENCE_SECONDS))

    async def chat():
        bait = dict.fromkeys(("client_uri", "logo_uri", "jwks_uri"), f"{chat_site.url}/never-fetched")
        metadata = OAuthClientMetadata(client_name="Web chat", redirect_uris=[f"{chat_site.url}/back"], **bait)
        auth = OAuthClientProvider(f"{proxy.url}/mcp", metadata, storage, send_to_browser, wait_for_callback)
        async with (
            httpx2.AsyncClient(auth=auth, verify=proxy.trust, trust_env=False, timeout=PATIENCE_SECONDS) as web,
            mcp.Client(streamable_http_client(f"{proxy.url}/mcp", http_client=web)) as client,
        ):
            await client.call_tool("savepoint", {"project_name": "旅行", "state": {"decisions": ["By train"]}})
            first_token = storage.tokens.refresh_token
            auth.context.token_expiry_time = 1
            resumed = await client.call_tool("resume_project", {"project_name": "旅行"})
            assert storage.tokens.refresh_token != first_token
            return resumed.content[0].text

    with (
        http_server(root, "--oauth", STATEARK_PUBLIC_BASE_URL=proxy.url) as server,
        proxy.before(server),
        concurrent.futures.ThreadPoolExecutor() as pool,
    ):
        chatting = pool.submit(anyio.run, chat)
        tab = open_tab(ignore_https_errors=True)
        tab.goto(to_browser.get(timeout=PATIENCE_SECONDS))
        assert "Web chat" in tab.inner_text("h1") and f"{chat_site.url}/back" in tab.inner_text("main")
        tab.get_by_label("Access key").fill(server.key)
        tab.keyboard.press("Enter")
        tab.get_by_text("Connected").wait_for()
        from_browser.put(dict(parse_qsl(urlsplit(tab.url).query)))

        assert "By train" in chatting.result(PATIENCE_SECONDS)
        assert "oauth  read-write  Web chat" in server.token("list")
        assert [visit.partition("?")[0] for visit in chat_site.visits] == ["/back"]
        assert tab.errors == []


def test_the_secret_address_and_its_links_work_below_a_path(root, shop, http_server, proxy, open_tab):
    public = f"{proxy.url}/ark"
    shop.save(artifacts=[Artifact.pending("scan.bin")])
    with http_server(root, STATEARK_PUBLIC_BASE_URL=f"{public}/") as server, proxy.before(server, "/ark"):
        assert f"{public}/mcp/{server.key}" in server.banner
        server.http.close()
        server.http, server.mcp = (httpx2.Client(verify=proxy.trust, trust_env=False), f"{public}/mcp/{server.key}")
        reply = server.call("savepoint", project_name="shop", state={"current_state": "Remote"})
        assert f"{public}/upload/{server.key}" in reply.text

        tab = open_tab(ignore_https_errors=True)
        tab.goto(f"{public}/ui/{server.key}")
        tab.get_by_role("link", name="Upload").click()
        tab.set_input_files("[name=file]", {"name": "scan.bin", "mimeType": "a/b", "buffer": bytes(2 << 20)})
        tab.get_by_role("button", name="Upload", exact=True).click()
        tab.get_by_role("link", name="View scan.bin").click()
        assert "2 MiB" in tab.inner_text(".facts")
        assert tab.errors == []
