"""The file of the reference MCP memory server: entities with observations, and relations."""

from collections.abc import Iterator
from pathlib import Path

from stateark_core import ImportedFile, ImportedItem, Importer, InputProblem, Progress
from stateark_import.json_lines import Row, first_rows, read_rows
from stateark_import.places import located


def find(path: Path) -> list[Path]:
    files = located(path, "memory.jsonl", "memory.json") if path.is_dir() else [path]
    return [each for each in files if any("entityType" in row or "relationType" in row for row in first_rows(each))]


def read(path: Path, _: Progress) -> Iterator[ImportedFile | InputProblem]:
    findings, problems = read_rows(path, _findings)
    yield ImportedFile(path, [ImportedItem("validated_findings", text) for text in findings])
    yield from problems


def _findings(row: Row) -> Iterator[str]:
    if row["type"] == "relation":
        yield " ".join([row["from"], row["relationType"].replace("_", " "), row["to"]])
    elif row["type"] == "entity":
        if not isinstance(observations := row.get("observations") or [], list):
            raise TypeError("observations is no list")
        yield from (": ".join([row["name"], each]) for each in observations if each.strip())


IMPORTER = Importer("the MCP memory server's file", find, read, offer=find)
