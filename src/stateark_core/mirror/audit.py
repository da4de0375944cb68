"""Reading every object of the mirror back, and mending what this machine has a good copy of."""

import contextlib
import itertools
import re

from attrs import evolve

from stateark_core.context import Context
from stateark_core.errors import DamagedError
from stateark_core.mirror.documents import CONTENTS, ProjectInfo, Record
from stateark_core.mirror.push import push_projects
from stateark_core.mirror.remote import Remote, in_parallel, opened
from stateark_core.mirror.report import Report
from stateark_core.model.artifacts import Blob
from stateark_core.model.mirror import SyncResult
from stateark_core.model.results import Progress
from stateark_core.model.text import count, quote

_WAY_OUT = "Run this on a machine that has them. If none has, `stateark sync pull --salvage` takes what is left."


def audit(context: Context, progress: Progress) -> SyncResult:
    report = Report(progress)
    with opened(context, create=False) as remote:
        total, uses = _find_damage(context, remote, progress)
        found = set(remote.unusable)
        if found:
            push_projects(context, remote, None, None, report)
    for key in sorted(remote.unusable):
        report.problems.append(f"The mirror's {key}{uses.get(key, '')} is damaged or missing, with no good copy here.")
    verdict = (
        f"{len(found):,} damaged or missing, {len(found - remote.unusable):,} mended." if found else "All is well."
    )
    result = report.result("Pushed", "")
    lines = [f"Read back {count(total, 'object')}. {verdict}", result.text, _WAY_OUT * bool(remote.unusable)]
    return evolve(result, text="\n".join(filter(None, lines)))


def _find_damage(context: Context, remote: Remote, progress: Progress) -> tuple[int, dict[str, str]]:
    """Fills `remote.unusable`. Gives the number of objects, and which file each content is."""
    projects = remote.keys_by_project().values()
    infos = [key for project in projects for key in project.infos]
    records = [key for project in projects for keys in project.records.values() for key in keys]
    contents = [key for key in remote.keys(CONTENTS) if re.fullmatch(rf"{CONTENTS}\w\w/[0-9a-f]+", key)]
    total, done = len(infos) + len(records) + len(contents), itertools.count()
    uses: dict[str, str] = {}
    limit = 2 * max(context.settings.max_artifact_bytes, context.settings.max_upload_bytes)

    def check(key: str) -> None:
        progress(next(done), total, key)
        with contextlib.suppress(DamagedError):
            if remote.is_intact(key, limit) if key.startswith(CONTENTS) else _is_sound(remote, key, uses):
                return
        remote.unusable.add(key)

    in_parallel(check, [*infos, *records, *contents])
    remote.unusable |= uses.keys() - set(contents)
    return total, uses


def _is_sound(remote: Remote, key: str, uses: dict[str, str]) -> bool:
    """A document that another machine has replaced just now is no damage."""
    if "/about/" in key:
        info = remote.get(key, ProjectInfo)
        return info is None or bool(remote.among([key], [info.digest]))
    if (record := remote.get(key, Record)) is None:
        return True
    for path, blob in record.contents.items():
        uses[remote.content_key(blob.sha256)] = f" ({quote(path)} of {record.bundle.version:.40})"
    return all(Blob.of(text.encode()) == record.bundle.files.get(name) for name, text in record.texts.items())
