"""The names and limits that the migrations and the mirror's format fix."""

OBJECTS = "stateark_objects"
PROJECTS, SAVEPOINTS, ARTIFACTS = "stateark_projects", "stateark_savepoints", "stateark_artifacts"
FILE_COLUMNS = ("name", "kind", "mime_type", "status", "size_bytes", "sha256", "note")
MAX_INLINE_BYTES = 2_000_000
