"""One version as a zip for a person to open: its state and its files, laid out as in the store."""

import shutil
import zipfile
from typing import IO

from stateark_core.disk.contents import find_verified
from stateark_core.disk.folder import ProjectFolder
from stateark_core.model.artifacts import artifact_path
from stateark_core.model.records import MANIFEST, STATE, STATE_PAGE, encode_records
from stateark_core.read.lookup import open_version


def write_version_zip(folder: ProjectFolder, version: str, stream: IO[bytes]) -> None:
    head = open_version(folder, folder.index(), version)
    savepoint = head.savepoint
    # Damage is found before the first byte leaves, while the caller can still say so.
    sources = [(each, find_verified(folder, each, head.look_in).path) for each in savepoint.files if not each.pending]
    records = encode_records(savepoint)
    records[STATE_PAGE] = folder.reader.file(str(savepoint.path), STATE_PAGE) or b""
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in (STATE_PAGE, STATE, MANIFEST):
            archive.writestr(name, records[name])
        for entry, path in sources:
            is_huge = (entry.size_bytes or 0) * 2 > zipfile.ZIP64_LIMIT
            with (
                folder.disk.open(path) as source,
                archive.open(artifact_path(entry.name), "w", force_zip64=is_huge) as member,
            ):
                shutil.copyfileobj(source, member)
