"""The tool that talks to the mirror."""

from stateark_core import MirrorError, StateArkError
from stateark_mcp.tools import calls
from stateark_mcp.tools.replies import Output
from stateark_mcp.tools.tool import ToolContext


def sync_savepoint(context: ToolContext, call: calls.SyncCall) -> Output:
    project, mirror = context.store.project(call.project_name), context.store.mirror
    version = project.get(call.version).version
    if not mirror.configured:
        raise StateArkError(f"No mirror is configured, so {version} stays on this machine, where it is safe.")
    savepoint = mirror.retry(project.name, version)
    if savepoint.cloud_sync == "failed":
        # The reason may name a folder of the owner's machine.
        reason = "`stateark sync status` says why." if context.caller.remote else savepoint.cloud_sync_error
        raise MirrorError(f"{version} is safe locally, but did not reach the mirror: {reason}")
    stored = len(savepoint.files) - len(savepoint.pending_files)
    text = (
        f"{version} is in the mirror, with {stored} {'file' if stored == 1 else 'files'}."
        if savepoint.cloud_sync == "synced"
        else f"{version} is safe locally. The mirror is slow, so the push goes on in the background."
    )
    return Output([text], lambda: {"project": project.name, "version": version, "artifacts": stored})
