import stateark_example_tool

from stateark_core import Artifact, Store
from stateark_mcp.api import Toolbox


def test_it_lists_the_marked_lines(tmp_path):
    store = Store(tmp_path, plugins=[stateark_example_tool], discover=False)
    files = [Artifact.text("app.py", "pay()\n# TODO: refunds\n"), Artifact.pending("logo.png")]
    store.project("shop").save(artifacts=files)
    toolbox = Toolbox(store)

    assert toolbox.call("find_todos", {"project_name": "shop"}).text == "app.py:2: # TODO: refunds"
    assert "No line" in toolbox.call("find_todos", {"project_name": "shop", "markers": ["HACK"]}).text
