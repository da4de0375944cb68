"""How long the viewer's pages take on a store that `year_of_use.py` made."""

import argparse
import http.client
import re
import subprocess
import time
from pathlib import Path
from urllib.parse import urlsplit

from harness import STATEARK, environment, ms
from year_of_use import PROJECT

from stateark_core import Store


def pages_of(root: Path) -> dict[str, str]:
    project = Store(root).project(PROJECT)
    latest = project.get()
    decision = next(each.item for each in project.items() if each.item.field == "decisions")
    return {
        "The project": PROJECT,
        "Review": f"{PROJECT}/{latest.version}/review",
        "An item's history": f"{PROJECT}/{latest.version}/items/{decision.id}",
        "A file's history": f"{PROJECT}/{latest.version}/history/{latest.files[0].name}",
        "Retired items": f"{PROJECT}/-/retired",
    }


def seconds_for(address: str) -> float:
    url, start = urlsplit(address), time.perf_counter()
    connection = http.client.HTTPConnection(url.netloc)
    connection.request("GET", url.path)
    response = connection.getresponse()
    response.read()
    connection.close()
    if response.status != http.client.OK:
        raise RuntimeError(f"{url.path} answered {response.status}")
    return time.perf_counter() - start


def measure(root: Path) -> None:
    command = [*STATEARK, "serve", "http", "--port", "0"]
    with subprocess.Popen(command, env=environment(root), stdout=subprocess.PIPE, encoding="utf-8") as server:
        try:
            viewer = next(found[0] for line in server.stdout if (found := re.search(r"http://\S+/ui/\S+", line)))
            print("| Page, in this order on one server | First | Again |\n|---|--:|--:|")
            for name, path in pages_of(root).items():
                print(f"| {name} | {ms(seconds_for(viewer + path))} | {ms(seconds_for(viewer + path))} |")
        finally:
            server.kill()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, help="the store, such as FOLDER/1000 after `year.py --keep FOLDER`")
    measure(parser.parse_args().root.resolve())
