"""Taking in the savepoint that a cloud drive set beside another with the same number."""

import os
from pathlib import Path

from stateark_core.disk.files import walk_files
from stateark_core.disk.index import parent_labels
from stateark_core.disk.strays import copied_label
from stateark_core.disk.versions import parse_records
from stateark_core.exchange.adopt import adopt, reconcile
from stateark_core.exchange.bundles import Bundle
from stateark_core.model.artifacts import Blob, artifact_path
from stateark_core.model.records import KEPT, RECORDS
from stateark_core.write.writer import Writer


def adopt_conflict_copy(writer: Writer, path: str) -> str:
    """Take the version in the folder `path` in as a pull would. Returns a sentence on what was done."""
    disk = writer.folder.disk
    contents = {name: disk.read(f"{path}/{name}") for name in RECORDS}
    label = copied_label(os.path.basename(path))
    savepoint = parse_records(Path(label), contents).unaltered()
    if savepoint.id in writer.index.labels_by_id:
        return ""
    names = [*RECORDS, *(artifact_path(e.name) for e in savepoint.files), *walk_files(f"{path}/{KEPT}", f"{KEPT}/")]
    files = {name: Blob(*measured) for name in names if (measured := disk.measure(f"{path}/{name}"))}
    paths = {blob: f"{path}/{name}" for name, blob in files.items()}
    parents = parent_labels(savepoint, writer.index.versions, writer.index.labels_by_id)
    bundle = Bundle(label, savepoint.id, tuple(writer.index.versions[parent].id for parent in parents), files)
    adopted = adopt(writer, bundle, lambda blob: disk.open(paths[blob]))
    return " ".join([f"Its savepoint was taken in as {adopted.version}.", *reconcile(writer)])
