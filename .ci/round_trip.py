"""The main job, for an installed StateArk: one server saves a real source tree, another gives it back."""

import base64
import email
import sys
import tempfile
from pathlib import Path
from typing import Any

import anyio
from mcp import Client, StdioServerParameters

SOURCE = Path(email.__file__).parent


def client(root: str, mode: str) -> Client:
    command = str(Path(sys.executable).with_name("stateark"))
    server = StdioServerParameters(command=command, args=["serve", "stdio", "--root", root], env={"HOME": root})
    return Client(server, mode=mode)


async def call(chat: Client, tool: str, **arguments: Any) -> list[str]:
    result = await chat.call_tool(tool, {"project_name": "メール", **arguments})
    assert not result.is_error, result.content
    return [block.text for block in result.content]


async def read_back(chat: Client, name: str) -> bytes:
    text, page = "", 1
    while True:
        body, *footer = await call(chat, "get_artifact", artifact_name=name, page=page)
        text, page = text + body, page + 1
        if not (footer and f"page={page}" in footer[0]):
            return text.encode()


async def round_trip(mode: str) -> int:
    files = {path.relative_to(SOURCE).as_posix(): path.read_bytes() for path in SOURCE.rglob("*.py")}
    artifacts = [{"name": name, "text_content": data.decode()} for name, data in files.items()]
    binary = bytes(range(256))
    artifacts.append({"name": "data/all.bin", "base64_content": base64.b64encode(binary).decode()})
    with tempfile.TemporaryDirectory() as root:
        async with client(root, mode) as today:
            await call(today, "savepoint", state={"executive_summary": "A mail library"}, artifacts=artifacts)
        async with client(root, mode) as tomorrow:
            (resumed,) = await call(tomorrow, "resume_project")
            assert "A mail library" in resumed
            for name, data in files.items():
                assert name in resumed, name
                assert await read_back(tomorrow, name) == data, name
            (place,) = await call(tomorrow, "get_artifact", artifact_name="data/all.bin")
            assert Path(place.partition(" It is at ")[2]).read_bytes() == binary
    return len(artifacts)


if __name__ == "__main__":
    for protocol_mode in ("auto", "legacy"):
        print(f"{protocol_mode}: {anyio.run(round_trip, protocol_mode)} files came back byte for byte")
