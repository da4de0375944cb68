"""`stateark open`."""

import os
import webbrowser
from urllib.parse import quote

from stateark_core import Project, StateArkError, Store
from stateark_core.cli import echo
from stateark_http.logs import suppress_and_log
from stateark_http.running import running_site
from stateark_http.server import serve_http
from stateark_http.site import Site


def open_in_browser(store: Store, project: str | None) -> None:
    chosen = store.find(project) if project else _project_here(store)
    page = quote(chosen.path.name, errors="replace") if chosen else ""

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


def _project_here(store: Store) -> Project | None:
    # The viewer must open even if this folder is deleted or the links are damaged.
    with suppress_and_log(OSError, StateArkError):
        return store.linked_project(os.curdir)
    return None
