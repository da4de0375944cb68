"""The tool that talks to the mirror."""

from stateark_core import StateArkError
from stateark_mcp.tools import calls
from stateark_mcp.tools.replies import Reply, Session


def sync_savepoint(session: Session, call: calls.SyncCall) -> Reply:
    version = session.store.project(call.project_name).get(call.version).version
    raise StateArkError(f"No mirror is configured, so {version} stays on this machine, where it is safe.")
