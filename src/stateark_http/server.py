"""Listening, the banner, and stopping without cutting a save short."""

import contextlib
import errno
import logging
import math
import signal
import socket
import threading
import time
from collections.abc import Callable
from typing import Any

import waitress  # type: ignore[import-untyped]
from attrs import evolve

from stateark_core import SettingsError, Store, __version__
from stateark_core.cli import echo
from stateark_http.access.key import STRONG_LENGTH, AccessKey
from stateark_http.access.tokens import Tokens
from stateark_http.app import build_app
from stateark_http.mcp_endpoint import McpEndpoint
from stateark_http.running import announced
from stateark_http.site import Site
from stateark_mcp.api import MAX_REQUEST_BYTES

# Each has a thread of its own, so writers who wait for a lock never hold up a read.
_CONNECTIONS = 200
# Waitress resets a connection that passes its limit. Below that, ours can answer with the reason.
_BODY_MARGIN_BYTES = 64 * 1024 * 1024
_FLUSH_SECONDS = 2
_STALLED_SECONDS = 2
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def serve_http(store: Store, site: Site, *, any_port: bool = False, then: Callable[[Site], None] | None = None) -> None:
    """With `any_port`, a free port will do if the site's is taken. `then` is called once the server answers."""
    listener = _listen(site, any_port=any_port)
    site = evolve(site, port=listener.getsockname()[1])
    _log_to_terminal(site.key)
    tokens = Tokens(store.root)
    mcp = McpEndpoint(store, site, tokens)
    with listener, mcp.running(), announced(store.root, site):
        server = waitress.create_server(
            build_app(store, site, tokens, mcp),
            sockets=[listener],
            threads=_CONNECTIONS,
            connection_limit=_CONNECTIONS,
            max_request_body_size=max(MAX_REQUEST_BYTES, store.settings.max_upload_bytes) + _BODY_MARGIN_BYTES,
            recv_bytes=256 * 1024,
            asyncore_use_poll=True,
            ident="StateArk",
        )
        store.mirror.push_unsent()
        threading.Thread(target=server.run, name="http", daemon=True).start()
        with contextlib.suppress(KeyboardInterrupt):
            _on_stop_signals(signal.default_int_handler)
            _print_banner(store, site)
            if then:
                # A browser in a terminal does not return until it is closed.
                threading.Thread(target=then, args=[site], name="browser", daemon=True).start()
            while True:
                time.sleep(0.5)
                # Only waitress's own thread may close a connection.
                server.trigger.pull_trigger(lambda: _drop_stalled_if_crowded(server))
        _on_stop_signals(signal.SIG_DFL)
        echo("Stopping once the running requests have finished. Ctrl-C again stops at once.", err=True)
        _drain(server)


def _listen(site: Site, *, any_port: bool) -> socket.socket:
    family = socket.AF_INET6 if ":" in site.bind else socket.AF_INET
    try:
        return socket.create_server((site.bind, site.port), family=family)
    except OSError as error:
        if any_port and site.port:
            return _listen(evolve(site, port=0), any_port=False)
        if error.errno == errno.EADDRINUSE:
            raise SettingsError(
                f"Port {site.port} is already in use, perhaps by another StateArk. Choose another with --port or PORT."
            ) from error
        raise SettingsError(
            f"Cannot listen on {site.bind}, port {site.port}: {error.strerror}. Check STATEARK_BIND and PORT."
        ) from error


def _on_stop_signals(handler: Any) -> None:
    for number in _STOP_SIGNALS:
        signal.signal(number, handler)


def _drop_stalled_if_crowded(server: Any) -> None:
    """Make room for others. While there is room, waitress gives a silent client two minutes, as an upload may need."""
    channels = list(server.active_channels.values())
    if len(channels) < _CONNECTIONS // 2:
        return
    for channel in channels:
        waits_for_client = not channel.requests or channel.total_outbufs_len
        if waits_for_client and time.time() - channel.last_activity > _STALLED_SECONDS:
            channel.handle_close()


def _drain(server: Any) -> None:
    """Waitress alone would give a running request five seconds, and drop its answer."""
    server.accepting = False
    server.task_dispatcher.shutdown(timeout=math.inf)
    deadline = time.monotonic() + _FLUSH_SECONDS
    while time.monotonic() < deadline and any(
        channel.total_outbufs_len for channel in list(server.active_channels.values())
    ):
        time.sleep(0.02)


class _MaskingFormatter(logging.Formatter):
    def __init__(self, key: AccessKey) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")
        self._key = key

    def format(self, record: logging.LogRecord) -> str:
        return self._key.masked_in(super().format(record))


def _log_to_terminal(key: AccessKey) -> None:
    """A server's failures are always shown, and the key never is."""
    handler = logging.StreamHandler()
    handler.setFormatter(_MaskingFormatter(key))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    # STATEARK_LOG gives StateArk's logger a handler of its own, which would show the key, and each line twice.
    ours = logging.getLogger("stateark")
    for own_handler in ours.handlers:
        if isinstance(own_handler, logging.StreamHandler):
            own_handler.setFormatter(handler.formatter)
            ours.propagate = False
    # It warns of a queue whenever a request comes before the threads have settled.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)


def _print_banner(store: Store, site: Site) -> None:
    addresses = {
        "Viewer": f"{site.secret_url('ui')}/",
        "Upload": site.secret_url("upload"),
        "MCP": site.secret_url("mcp"),
        "OAuth" if site.oauth else "Tokens": site.token_url,
        "Health": f"{site.url}/health",
    }
    if site.public_url:
        addresses["Local"] = f"{site.local_url}/ui/{site.key.in_url}/"
    echo(f"StateArk {__version__} is serving {store.root}", bold=True)
    echo("\n" + "\n".join(f"  {label:<7} {address}" for label, address in addresses.items()))
    echo(f"\nAdd it to Claude Code:\n  claude mcp add --scope user --transport http stateark {addresses['MCP']}")
    if (site.public_url or site.allowed_hosts) and not site.key.is_strong:
        echo(
            f"Warning: other machines can reach this server, and its key has under {STRONG_LENGTH} characters.",
            err=True,
            fg="yellow",
        )
    echo("\nWhoever has an address with the key can read and write the store. Ctrl-C stops.", dim=True)
