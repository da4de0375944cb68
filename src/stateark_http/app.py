"""The table of routes."""

import falcon
from falcon import Request, Response

from stateark_core import Store, __version__
from stateark_http.access.tokens import Tokens
from stateark_http.errors import ErrorPages
from stateark_http.guards import Guards
from stateark_http.mcp_endpoint import McpEndpoint
from stateark_http.oauth.consent import ConsentPage
from stateark_http.oauth.endpoints import RESOURCE_METADATA_PATH, OAuthEndpoints
from stateark_http.oauth.provider import Provider
from stateark_http.site import Site
from stateark_http.web.files import FilePages
from stateark_http.web.pages import Assets, Pages
from stateark_http.web.upload import UploadPage
from stateark_http.web.viewer import Viewer

App = falcon.App[Request, Response]


class _Health:
    def on_get(self, req: Request, resp: Response) -> None:
        resp.media = {"ok": True, "version": __version__}

    on_head = on_get


def build_app(store: Store, site: Site, tokens: Tokens, mcp: McpEndpoint) -> App:
    pages = Pages(site)
    app: App = falcon.App(middleware=[Guards(site)])
    app.add_error_handler((Exception, falcon.HTTPError), ErrorPages(pages).handle)
    app.add_route("/health", _Health())
    app.add_route("/assets/{name}", Assets())
    app.add_route("/mcp", mcp, suffix="with_token")

    upload, viewer, files = UploadPage(store, pages), Viewer(store, pages), FilePages(store, pages)
    # Falcon could strip a final slash, but relative links need to know that it was there.
    for ending in ("", "/"):
        app.add_route("/mcp/{key}" + ending, mcp, suffix="with_key")
        app.add_route("/upload/{key}" + ending, upload)
        app.add_route("/ui/{key}" + ending, viewer, suffix="projects")
        app.add_route("/ui/{key}/{slug}" + ending, viewer, suffix="project")
        app.add_route("/ui/{key}/{slug}/{version}" + ending, viewer, suffix="savepoint")
    app.add_route("/ui/{key}/{slug}/diff", viewer, suffix="diff")
    app.add_route("/ui/{key}/{slug}/{version}/handoff", viewer, suffix="handoff")
    app.add_route("/ui/{key}/{slug}/{version}/files/{name:path}", files)
    app.add_route("/ui/{key}/{slug}/{version}/download/{name:path}", files, suffix="download")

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
