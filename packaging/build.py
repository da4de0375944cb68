"""Builds the packages that Claude Desktop, Claude Code and Gemini CLI install by themselves.

Each holds StateArk's source as a project that uv runs, so only its dependencies come from a registry. Names,
versions, dependencies, tools and hook events are read from this checkout. It needs the `mcp` extra.
"""

import argparse
import json
import re
import shutil
import sys
import tomllib
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

REPOSITORY = Path(__file__).resolve().parent.parent
# Not whichever StateArk is installed.
sys.path.insert(0, str(REPOSITORY / "src"))

import tomlkit  # noqa: E402

from stateark_core import __version__  # noqa: E402
from stateark_mcp.hosts.host import hook_layout  # noqa: E402
from stateark_mcp.hosts.launch import ROOT_VARIABLE, Launch  # noqa: E402
from stateark_mcp.hosts.table import host_named  # noqa: E402
from stateark_mcp.tools.guidance import INSTRUCTIONS  # noqa: E402
from stateark_mcp.tools.table import BUILTIN_TOOLS  # noqa: E402

PYPROJECT = tomllib.loads((REPOSITORY / "pyproject.toml").read_text("utf-8"))
PROJECT = PYPROJECT["project"]
NAME = PROJECT["name"]
ABOUT = {"name": NAME, "version": __version__, "description": PROJECT["description"]}
AUTHOR = {"name": "The StateArk maintainers"}
LAUNCH = Launch("python")
# The first hook to run waits while uv installs the dependencies.
HOOK_SECONDS = 120

# Each file's path in its package, and its bytes.
Files = dict[str, bytes]


def requirements(listed: list[str]) -> Iterator[str]:
    """With the project's references to its own extras spelt out."""
    for requirement in listed:
        if own := re.fullmatch(rf"{NAME}\[(.+)\]", requirement):
            for extra in own[1].split(","):
                yield from requirements(PROJECT["optional-dependencies"][extra.strip()])
        else:
            yield requirement


def source() -> Files:
    """The project with the `all` extra made compulsory, since a host asks for no extra."""
    project = {key: value for key, value in PROJECT.items() if key not in ("optional-dependencies", "readme")}
    project["dependencies"] = sorted(set(requirements([*PROJECT["dependencies"], f"{NAME}[all]"])))
    hatch = PYPROJECT["tool"]["hatch"]
    settings = {"build-system": PYPROJECT["build-system"], "project": project, "tool": {"hatch": hatch}}
    files = {"pyproject.toml": tomlkit.dumps(settings).encode()}
    for package in hatch["build"]["targets"]["wheel"]["packages"]:
        for path in (REPOSITORY / package).rglob("*"):
            name = path.relative_to(REPOSITORY)
            if path.is_file() and not any(part.startswith((".", "__pycache__")) for part in name.parts):
                files[name.as_posix()] = path.read_bytes()
    return files


def as_json(value: object) -> bytes:
    return (json.dumps(value, indent=2, ensure_ascii=False) + "\n").encode()


def template(name: str) -> str:
    return Path(__file__).with_name(name).read_text("utf-8")


def servers(folder: str) -> dict[str, Any]:
    """--project, unlike --directory, leaves the server in the session's folder, by which it finds its project."""
    arguments = ["run", "--quiet", "--project", folder, LAUNCH.python, *LAUNCH.server_arguments]
    return {"mcpServers": {NAME: {"command": "uv", "args": arguments}}}


def hooks(host: str, folder: str) -> dict[str, Any]:
    layout = hook_layout(host_named(host))
    assert layout is not None
    groups = {}
    for event, name in layout.events.items():
        hook = " ".join([LAUNCH.python, *LAUNCH.hook_arguments(host, event)])
        # uv exits 2 when it fails, which would discard the prompt. This line suits sh and PowerShell alike.
        command = f'uv run --quiet --project "{folder}" {hook}; exit 0'
        seconds = layout.end_seconds if event == "end" else HOOK_SECONDS
        handler = {"type": "command", "command": command, "timeout": seconds * layout.ticks_per_second}
        matcher = {"matcher": layout.start_matcher} if event == "start" and layout.start_matcher else {}
        groups[name] = [matcher | {"hooks": [handler]}]
    return {"hooks": groups}


def skill(folder: str) -> Files:
    text = template("SKILL.md").replace("@INSTRUCTIONS@", INSTRUCTIONS).replace("@FOLDER@", folder)
    return {f"skills/{NAME}/SKILL.md": text.encode()}


def desktop_bundle() -> Files:
    config = {
        "command": "uv",
        "args": ["run", "--quiet", "--directory", "${__dirname}", "server.py"],
        "env": {ROOT_VARIABLE: "${user_config.store}"},
    }
    # No default: a host may pass `${HOME}` on as it is, and Windows has no such variable.
    store = {
        "type": "directory",
        "title": "Store folder",
        "description": "Where savepoints are kept. Leave it empty for StateArk in your home folder.",
        "required": False,
    }
    manifest = {
        "manifest_version": "0.4",
        **ABOUT,
        "display_name": "StateArk",
        "author": AUTHOR,
        "license": PROJECT["license"],
        "server": {"type": "uv", "entry_point": "server.py", "mcp_config": config},
        "user_config": {"store": store},
        "tools": [{"name": tool.name, "description": tool.description.partition(". ")[0]} for tool in BUILTIN_TOOLS],
        "prompts_generated": True,
    }
    return source() | {"manifest.json": as_json(manifest), "server.py": template("server.py").encode()}


def claude_code_marketplace() -> Files:
    folder = "${CLAUDE_PLUGIN_ROOT}"
    plugin = source() | skill(folder)
    plugin[".claude-plugin/plugin.json"] = as_json(ABOUT | {"author": AUTHOR, "license": PROJECT["license"]})
    plugin[".mcp.json"] = as_json(servers(folder))
    plugin["hooks/hooks.json"] = as_json(hooks("claude-code", folder))
    listing = {"name": NAME, "description": ABOUT["description"], "source": f"./{NAME}"}
    marketplace = {"name": NAME, "description": ABOUT["description"], "owner": AUTHOR, "plugins": [listing]}
    files = {f"{NAME}/{name}": data for name, data in plugin.items()}
    return files | {".claude-plugin/marketplace.json": as_json(marketplace)}


def gemini_extension() -> Files:
    folder = "${extensionPath}"
    files = source() | skill(folder)
    files["gemini-extension.json"] = as_json(ABOUT | servers(folder))
    files["hooks/hooks.json"] = as_json(hooks("gemini", folder))
    return files


def write_zip(path: Path, files: Files) -> None:
    """With no times in it, so that the same source gives the same bytes."""
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in sorted(files.items()):
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)


def write_folder(folder: Path, files: Files) -> None:
    if folder.exists():
        shutil.rmtree(folder)
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", nargs="?", type=Path, default=REPOSITORY / "dist", help="the folder to build in")
    out = parser.parse_args().out
    out.mkdir(parents=True, exist_ok=True)
    for name, write, files in [
        (f"{NAME}.mcpb", write_zip, desktop_bundle()),
        (f"{NAME}-claude-code", write_folder, claude_code_marketplace()),
        (f"{NAME}-gemini", write_folder, gemini_extension()),
    ]:
        write(out / name, files)
        print(out / name)


if __name__ == "__main__":
    main()
