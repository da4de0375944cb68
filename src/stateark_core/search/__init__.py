"""Finding things across projects and versions."""
