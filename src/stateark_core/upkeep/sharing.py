"""Sharing unchanged files again, after a copy of the store has given each version its own."""

from stateark_core.disk import fs
from stateark_core.disk.files import stored_path
from stateark_core.disk.staging import Staging
from stateark_core.disk.stamps import stamp
from stateark_core.model.artifacts import FileEntry, artifact_path
from stateark_core.write.writer import Writer


def share_copies(writer: Writer) -> int:
    """Bring a sound project back to two copies of each content. Gives the bytes that hard links freed."""
    folder, freed = writer.folder, 0
    # For each file and content, the paths of the two copies that stay.
    keepers: dict[tuple[str, str | None], list[str]] = {}
    for label, info in writer.index.versions.items():
        with Staging(folder) as staging:
            for entry in (each for each in folder.load(label).files if not each.pending):
                relative = artifact_path(entry.name)
                path, kept = (
                    stored_path(folder.version_path(label), relative),
                    keepers.setdefault((entry.name, entry.sha256), []),
                )
                if any(fs.samefile(path, each) for each in kept):
                    continue
                if len(kept) < 2:
                    kept.append(path)
                    continue
                parents = [stored_path(folder.version_path(each), relative) for each in info.parent_versions[:1]]
                is_parents = any(fs.exists(each) and fs.samefile(each, kept[0]) for each in parents)
                freed += _share(writer, staging, entry, kept[is_parents], path)
    return freed


def _share(writer: Writer, staging: Staging, entry: FileEntry, source: str, path: str) -> int:
    disk, staged = writer.folder.disk, f"{staging.path}/shared"
    # Both are read once more, because an edit since they were verified would be spread or lost.
    if {disk.measure(source), disk.measure(path)} != {(entry.sha256, entry.size_bytes)}:
        return 0
    own = fs.stat(path)
    is_clone = staging.clone("shared", source, entry)
    if not (is_clone or staging.hard_link("shared", source, fs.stat(source))):
        return 0
    if is_clone:
        disk.sync_files([staged])
    stamp(staged, entry.sha256)
    disk.swap_in(staged, path)
    return own.st_size if own.st_nlink == 1 and not is_clone else 0
