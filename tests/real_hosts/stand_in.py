"""A scripted model that speaks the APIs of Codex, Gemini CLI and opencode, and runs one command against itself.

`sandbox.py` starts it as the first process of new namespaces: `stand_in.py SCRIPT LOG COMMAND...`.
A step of the script is {"say": TEXT}, {"call": TOOL, "arguments": {...}}, or {"write": NAME}, for which Codex or
Gemini CLI makes a file with its own tool. With "tokens", the reply claims that the prompt was that long, which
brings on compaction. Every request is appended to the log.
"""

import json
import os
import socket
import subprocess
import sys
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

# The network is the sandbox's own, so no other program can hold the port.
PORT = 8642
SUMMARY = "A summary that keeps nothing of the chat."
FILE_TEXT = "What a tool wrote."


def codex_events(step, request):
    """The Responses API. Most of Codex's models call tools from JavaScript, through `exec`."""
    name = uuid.uuid4().hex
    if "say" in step:
        content = [{"type": "output_text", "text": step["say"]}]
        item = {"type": "message", "role": "assistant", "id": name, "content": content}
    elif "write" in step:
        patch = f"*** Begin Patch\n*** Add File: {step['write']}\n+{FILE_TEXT}\n*** End Patch"
        code = f"text(await tools.apply_patch({json.dumps(patch)}))"
        item = {"type": "custom_tool_call", "call_id": name, "name": "exec", "input": code}
    elif '"name": "exec"' in json.dumps(request):
        code = f"text(await tools.mcp__stateark__{step['call']}({json.dumps(step['arguments'])}))"
        item = {"type": "custom_tool_call", "call_id": name, "name": "exec", "input": code}
    else:
        call = {"namespace": "mcp__stateark", "name": step["call"], "arguments": json.dumps(step["arguments"])}
        item = {"type": "function_call", "call_id": name, **call}
    usage = {"input_tokens": step["tokens"], "output_tokens": 1, "total_tokens": step["tokens"] + 1}
    return [
        {"type": "response.created", "response": {"id": name}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": name, "usage": usage}},
    ]


def gemini_events(step, _request):
    if "say" in step:
        part = {"text": step["say"]}
    elif "write" in step:
        part = {"functionCall": {"name": "write_file", "args": {"file_path": step["write"], "content": FILE_TEXT}}}
    else:
        part = {"functionCall": {"name": f"mcp_stateark_{step['call']}", "args": step["arguments"]}}
    usage = {"promptTokenCount": step["tokens"], "candidatesTokenCount": 1, "totalTokenCount": step["tokens"] + 1}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return [{"candidates": [candidate], "usageMetadata": usage}]


def opencode_events(step, _request):
    """The Chat Completions API."""
    if "say" in step:
        delta, reason = {"content": step["say"]}, "stop"
    else:
        function = {"name": f"stateark_{step['call']}", "arguments": json.dumps(step["arguments"])}
        call = {"index": 0, "id": uuid.uuid4().hex, "type": "function", "function": function}
        delta, reason = {"tool_calls": [call]}, "tool_calls"
    usage = {"prompt_tokens": step["tokens"], "completion_tokens": 1, "total_tokens": step["tokens"] + 1}
    return [
        {"choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]},
        {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}], "usage": usage},
    ]


APIS = {"/responses": codex_events, "enerateContent": gemini_events, "/chat/completions": opencode_events}


def is_part_of_chat(request):
    """A request for a title or a summary offers no tools. In code mode, Codex lists them in every input."""
    if "CONTEXT CHECKPOINT COMPACTION" in json.dumps(request.get("input", [])[-1:]):
        return False
    listed = [item for item in request.get("input", []) if item.get("type") == "additional_tools"]
    return any(tool for holder in (request, *listed) for tool in holder.get("tools") or [])


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        events_of = next((events for mark, events in APIS.items() if mark in self.path), None)
        if ":countTokens" in self.path:
            self._answer("application/json", json.dumps({"totalTokens": 100}))
        elif events_of is None:
            self.send_error(404)
        elif ":generateContent" in self.path:
            self._answer("application/json", json.dumps(events_of(self._next_step(request), request)[0]))
        else:
            events = events_of(self._next_step(request), request)
            self._answer("text/event-stream", "".join(f"data: {json.dumps(event)}\n\n" for event in events))

    def _next_step(self, request):
        is_turn = is_part_of_chat(request)
        with self.server.lock, self.server.log.open("a", encoding="utf-8") as log:
            print(json.dumps({"is_turn": is_turn, "body": request}), file=log)
            step = next(self.server.steps, {"say": "The script has ended."}) if is_turn else {"say": SUMMARY}
        return {"tokens": 100} | step

    def _answer(self, media_type, text):
        self.send_response(200)
        self.send_header("Content-Type", media_type)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


def main(script, log, *command):
    if os.getpid() != 1 or [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("Refusing to run a host outside namespaces of its own.")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    server = ThreadingHTTPServer(("127.0.0.1", PORT), Model)
    server.steps, server.log, server.lock = iter(json.loads(script)), Path(log), threading.Lock()
    threading.Thread(target=server.serve_forever, daemon=True).start()
    sys.exit(subprocess.run(command, check=False).returncode)


if __name__ == "__main__":
    main(*sys.argv[1:])
