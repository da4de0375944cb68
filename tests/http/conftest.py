"""Real servers on loopback, and a real browser."""

import contextlib
import os
import re
import shutil
import signal
import struct
import tempfile
import zlib
from urllib.parse import urljoin

import httpx2
import pytest

import launcher
from stateark_core import Store
from support import PATIENCE_SECONDS, Answer, stateark, unavailable

_CHROMIUM_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--no-proxy-server"]


class HttpServer:
    """`stateark serve http` on a free port. Keyword arguments are environment variables."""

    def __init__(self, root, *arguments, cold=False, **variables):
        self.root, self.store = root, Store(root)
        # A server that a whole module shares starts before the `home` fixture has cleaned the environment.
        inherited = {n: v for n, v in os.environ.items() if not n.startswith(("STATEARK_", "SUPABASE_"))}
        own = {"HOME": root.parent, "USERPROFILE": root.parent, "PORT": 0, **variables}
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        command = ["serve", "http", "--root", root, *arguments]
        self.process = launcher.start(command, env=inherited | own, stderr=self._log, cold=cold)

    def __enter__(self):
        self.banner = ""
        while "Ctrl-C" not in self.banner:
            line = self.process.stdout.readline().decode().replace("\r\n", "\n")
            assert line, self.log
            self.banner += line
        self.url, self.key = re.findall(r"(http://[^/]+)/ui/(\S+)/", self.banner)[-1]
        self.mcp, self.ui, self.upload_page = (f"{self.url}/{x}/{self.key}" for x in ("mcp", "ui", "upload"))
        self.http = httpx2.Client(base_url=self.url, timeout=PATIENCE_SECONDS, trust_env=False)
        return self

    def __exit__(self, *_):
        self.http.close()
        self.process.kill()
        self.process.communicate()
        self._log.close()

    def interrupt(self):
        if os.name == "nt":
            unavailable("Windows cannot send Ctrl-C to one process.")
        self.process.send_signal(signal.SIGINT)

    @property
    def log(self):
        self._log.seek(0)
        return self._log.read().decode()

    def page(self, path="", status=200, **query):
        """A page of the viewer."""
        response = self.http.get(f"{self.ui}/{path}", params=query, headers={"Accept": "text/html"})
        assert response.status_code == status, response.text + self.log
        return response.text

    def form(self, project, **fields):
        """The fields of an action, as a page of the project's latest version holds them."""
        csrf = self.csrf_in(self.page(f"{project.path.name}/-/settings"))
        return {"csrf": csrf, "project": project.path.name, "base": project.get().id, **fields}

    def act(self, action, fields, **options):
        """Sends an action's form, and gives the page that it leads to."""
        address = f"{self.ui}/-/do/{action}"
        response = self.http.post(address, data=fields, headers={"Accept": "text/html"}, **options)
        return self.http.get(urljoin(address, response.headers["location"])) if response.is_redirect else response

    def resume(self, project):
        """What a chat is told."""
        return self.call("resume_project", project_name=project.name).text

    def post(self, token=None, headers=None, **body):
        """To the secret address, or with a token to /mcp."""
        usual = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}
        bearer = {"Authorization": f"Bearer {token}"} if token else {}
        return self.http.post("/mcp" if token else self.mcp, headers=usual | bearer | (headers or {}), **body)

    def request(self, method, params=None, **options):
        return self.post(json={"jsonrpc": "2.0", "id": 1, "method": method, "params": params or {}}, **options)

    def call(self, tool, token=None, /, **arguments):
        response = self.request("tools/call", {"name": tool, "arguments": arguments}, token=token)
        assert response.status_code == 200, response.text
        result = response.json()["result"]
        return Answer(result["content"], result.get("isError", False), result.get("structuredContent"))

    def token(self, *arguments):
        return stateark("token", *arguments, "--root", self.root).stdout

    @staticmethod
    def csrf_in(page):
        return re.search(r'<input type="hidden" name="csrf" value="([^"]+)">', page)[1]

    def csrf(self):
        return self.csrf_in(self.http.get(self.upload_page).text)

    def upload(self, *files, accept="*/*", **fields):
        """Each file is a name and its bytes. They are sent before the fields, which is the harder order."""
        fields = {"csrf": self.csrf(), **fields}
        parts = [*(("file", file) for file in files), *((name, (None, text)) for name, text in fields.items())]
        return self.http.post(self.upload_page, files=parts, headers={"Accept": accept})


@pytest.fixture(scope="session")
def http_server():
    """The class, for a test or a fixture that needs a server with settings of its own."""
    return HttpServer


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Shared by a module, so each test uses projects of its own."""
    with HttpServer(tmp_path_factory.mktemp("served") / "store") as running:
        yield running


@pytest.fixture(scope="session")
def png():
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header, pixels = struct.pack(">IIBBBBB", 8, 8, 8, 2, 0, 0, 0), (b"\0" + b"\x1d\x6f\x6a" * 8) * 8
    chunks = [(b"IHDR", header), (b"IDAT", zlib.compress(pixels)), (b"IEND", b"")]
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunk(*each) for each in chunks)


@pytest.fixture(scope="session")
def program():
    """Finds a program through its STATEARK_TEST_ variable, or on the PATH."""

    def find(variable, *names):
        given = os.environ.get(f"STATEARK_TEST_{variable}")
        found = next(filter(None, map(shutil.which, [given] if given else names)), None)
        return found or unavailable(f"Not installed: {variable.lower()}. Set STATEARK_TEST_{variable} to its path.")

    return find


@pytest.fixture(scope="module")
def browser(program):
    """Not for the whole session: while Playwright runs, no other event loop can start in this thread."""
    chromium = program("CHROMIUM", "chromium", "chromium-browser", "google-chrome")
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        unavailable('Playwright is not installed. It comes with the "dev" extra.')
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=_CHROMIUM_FLAGS)
        yield launched
        launched.close()


@pytest.fixture
def open_tab(browser):
    """Opens tabs that list their console's errors in `errors`."""

    def opened(**options):
        context = contexts.enter_context(contextlib.closing(browser.new_context(**options)))
        context.set_default_timeout(PATIENCE_SECONDS * 1000)
        tab = context.new_page()
        tab.errors = []
        tab.on("console", lambda message: message.type == "error" and tab.errors.append(message.text))
        tab.on("pageerror", lambda error: tab.errors.append(str(error)))
        return tab

    with contextlib.ExitStack() as contexts:
        yield opened
