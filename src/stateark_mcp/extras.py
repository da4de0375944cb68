"""Which of the package's extras are installed."""

from importlib.util import find_spec

# The modules that each brings.
EXTRAS = {
    "mcp": ("mcp", "ruamel", "tomlkit"),
    "http": ("falcon", "jinja2", "markdown_it", "pygments", "waitress"),
    "sync": ("httpx2", "obstore", "pyrage"),
    "import": ("ijson", "markdown_it"),
}


def has_extra(name: str) -> bool:
    return all(map(find_spec, EXTRAS[name]))
