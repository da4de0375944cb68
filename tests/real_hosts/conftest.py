import json

import pytest
from real_hosts.sandbox import Sandbox

from stateark_core import Rejected, State, Store
from support import stateark


@pytest.fixture
def sandbox(tmp_path):
    return Sandbox(tmp_path)


@pytest.fixture
def store(sandbox):
    """The default store of the sandbox's user."""
    return Store(sandbox.home / "StateArk")


@pytest.fixture
def cafe(store, sandbox):
    """A project that is linked to the folder in which the hosts run."""
    project = store.project("喫茶店")
    rejected = Rejected("Render the menu with WeasyPrint", "it needs Pango on the till")
    project.save(State(decisions=["定休日は水曜日"], rejected_approaches=[rejected]))
    project.link(sandbox.work)
    return project


@pytest.fixture
def set_up(sandbox):
    """Takes a driver's class, and gives that host with StateArk registered by `setup`."""

    def register(driver, *options):
        host = driver(sandbox)
        stateark("setup", "--host", host.name, *options, HOME=sandbox.home)
        return host

    return register


@pytest.fixture
def doctor(sandbox):
    """Gives what `doctor` says of a host."""

    def findings(host):
        checks = json.loads(stateark("doctor", "--json", HOME=sandbox.home).stdout)["checks"]
        return "\n".join(check["message"] for check in checks if check["topic"] == host.name)

    return findings
