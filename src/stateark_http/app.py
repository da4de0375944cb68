"""The table of routes."""

import falcon
from falcon import Request, Response

from stateark_core import Store, __version__
from stateark_http.access.tokens import Tokens
from stateark_http.errors import ErrorPages
from stateark_http.guards import Guards
from stateark_http.language import Languages
from stateark_http.mcp_endpoint import McpEndpoint
from stateark_http.oauth.consent import ConsentPage
from stateark_http.oauth.endpoints import RESOURCE_METADATA_PATH, OAuthEndpoints
from stateark_http.oauth.provider import Provider
from stateark_http.running import RUN_HEADER
from stateark_http.site import Site
from stateark_http.web.actions import Actions
from stateark_http.web.chats import ChatPages
from stateark_http.web.compare import ComparePages
from stateark_http.web.downloads import Downloads
from stateark_http.web.files import FilePage
from stateark_http.web.history import HistoryPages
from stateark_http.web.pages import Assets, Pages
from stateark_http.web.projects import StorePages
from stateark_http.web.upload import UploadPage
from stateark_http.web.viewer import Viewer

App = falcon.App[Request, Response]
# Falcon could strip a final slash, but relative links need to know that it was there.
_ENDINGS = ("", "/")


class _Health:
    def __init__(self, site: Site) -> None:
        self._site = site

    def on_get(self, req: Request, resp: Response) -> None:
        resp.media = {"ok": True, "version": __version__}
        resp.set_header(RUN_HEADER, self._site.run_id)

    on_head = on_get


def build_app(store: Store, site: Site, tokens: Tokens, mcp: McpEndpoint) -> App:
    pages = Pages(site)
    app: App = falcon.App(middleware=[Languages(), Guards(site)])
    app.add_error_handler((Exception, falcon.HTTPError), ErrorPages(pages).handle)
    app.add_route("/health", _Health(site))
    app.add_route("/assets/{name}", Assets())
    app.add_route("/mcp", mcp, suffix="with_token")

    upload = UploadPage(store, pages)
    for ending in _ENDINGS:
        app.add_route("/mcp/{key}" + ending, mcp, suffix="with_key")
        app.add_route("/upload/{key}" + ending, upload)
    _add_viewer(app, store, pages, tokens)
    app.add_route("/ui/{key}/-/do/{action}", Actions(store, site, pages, tokens))

    if site.oauth:
        provider = Provider(site, tokens)
        oauth = OAuthEndpoints(site, provider)
        app.add_route(RESOURCE_METADATA_PATH, oauth, suffix="resource_metadata")
        app.add_route(f"{RESOURCE_METADATA_PATH}/mcp", oauth, suffix="resource_metadata")
        app.add_route("/.well-known/oauth-authorization-server", oauth, suffix="server_metadata")
        for name in ("register", "authorize", "token", "revoke"):
            app.add_route(f"/{name}", oauth, suffix=name)
        app.add_route("/consent", ConsentPage(site, provider, pages))
    return app


def _add_viewer(app: App, store: Store, pages: Pages, tokens: Tokens) -> None:
    """A `-` stands where a slug or a version would, so that no page takes the name of a project or a branch."""
    whole, viewer, downloads = StorePages(store, pages, tokens), Viewer(store, pages), Downloads(store, pages)
    history, compare, chats = HistoryPages(store, pages), ComparePages(store, pages), ChatPages(store, pages)
    routes = [
        *((ending, whole, None) for ending in _ENDINGS),
        *(("/{slug}" + ending, viewer, "project") for ending in _ENDINGS),
        *(("/{slug}/{version}" + ending, viewer, "savepoint") for ending in _ENDINGS),
        ("/-/trash", whole, "trash"),
        ("/-/clients", whole, "clients"),
        ("/{slug}/diff", compare, "diff"),
        ("/{slug}/-/retired", history, "retired"),
        ("/{slug}/-/chats", chats, "list"),
        ("/{slug}/-/chats/{chat_id}", chats, None),
        ("/{slug}/-/settings", viewer, "settings"),
        ("/{slug}/-/zip", downloads, "zip"),
        ("/{slug}/{version}/zip", downloads, "zip"),
        ("/{slug}/{version}/handoff", viewer, "handoff"),
        ("/{slug}/{version}/paste", viewer, "paste"),
        ("/{slug}/{version}/review", viewer, "review"),
        ("/{slug}/{version}/restore", compare, "restore"),
        ("/{slug}/{version}/merge", compare, "merge"),
        ("/{slug}/{version}/texts/{field}", viewer, "text"),
        ("/{slug}/{version}/items/{item_id}", history, "item"),
        ("/{slug}/{version}/files/{name:path}", FilePage(store, pages), None),
        ("/{slug}/{version}/history/{name:path}", history, "file"),
        ("/{slug}/{version}/download/{name:path}", downloads, "file"),
        ("/{slug}/{version}/open/{name:path}", downloads, "open"),
    ]
    for path, resource, suffix in routes:
        app.add_route("/ui/{key}" + path, resource, suffix=suffix)
    app.add_route("/pdf/{ticket}/{label}", downloads, suffix="pdf")
