"""`stateark open`."""

import webbrowser
from urllib.parse import quote

from stateark_core import Store
from stateark_core.cli import echo
from stateark_http.running import running_site
from stateark_http.server import serve_http
from stateark_http.site import Site


def open_in_browser(store: Store, project: str | None) -> None:
    page = quote(store.find(project).path.name, errors="replace") if project else ""

    def show(site: Site) -> None:
        address = f"{site.local_url}/ui/{site.key.in_url}/{page}"
        echo(f"Opening {address}")
        if not webbrowser.open(address):
            echo("No browser was found. Open that address yourself.", err=True)

    site = Site.from_settings(store.settings, port=None, oauth=False)
    if running := running_site(store.root, site):
        show(running)
    else:
        serve_http(store, site, any_port=True, then=show)
