"""Writers of each host's transcript, with the noise that the host puts around the words. All noise says NOISE."""

import itertools
import json
from datetime import UTC, datetime


def now():
    return datetime.now(UTC).isoformat().replace("+00:00", "Z")


class Writer:
    def __init__(self, home, folder, session="s1"):
        self.folder, self.session = str(folder), session
        self.path = home / self.location.format(session)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.touch()
        self._ids = (f"{session}-{number}" for number in itertools.count())
        self.begin()

    def write(self, *records):
        self.append(b"".join(json.dumps(each, ensure_ascii=False).encode() + b"\n" for each in records))

    def append(self, data):
        with self.path.open("ab") as stream:
            stream.write(data)

    def exchange(self, prompt, reply, edited=None):
        self.prompt(prompt)
        if edited:
            self.edit(edited)
        self.reply(reply)


class ClaudeCode(Writer):
    host, location = "claude-code", ".claude/projects/-work/{}.jsonl"

    def begin(self):
        self.parents = []
        self.last = None
        self.write({"type": "file-history-snapshot", "snapshot": "NOISE"})

    def record(self, role, content, **more):
        parent, self.last = self.last, next(self._ids)
        common = {"parentUuid": parent, "sessionId": self.session, "cwd": self.folder, "isSidechain": False}
        message = {"role": role, "content": content}
        self.write({**common, "type": role, "message": message, "uuid": self.last, "timestamp": now(), **more})

    def prompt(self, text):
        self.record("user", "NOISE", isMeta=True)
        self.parents.append(self.last)
        self.record("user", f"<system-reminder>NOISE</system-reminder>\n{text}")
        self.record("user", "NOISE", isSidechain=True)

    def reply(self, text):
        self.record("assistant", [{"type": "thinking", "thinking": "NOISE"}])
        self.record("assistant", [{"type": "text", "text": text}])

    def edit(self, name, succeeds=True, output="NOISE"):
        call = next(self._ids)
        self.record("assistant", [{"type": "tool_use", "id": call, "name": "Edit", "input": {"file_path": name}}])
        self.record("user", [{"type": "tool_result", "tool_use_id": call, "content": output, "is_error": not succeeds}])

    def compact(self):
        self.write({"type": "system", "subtype": "compact_boundary", "parentUuid": None})
        self.record("user", "NOISE", isCompactSummary=True)

    def replace_last_prompt(self, text):
        self.last = self.parents[-1]
        self.record("user", text)

    def hook_request(self, text):
        self.record("user", f"Stop hook feedback:\n{text}")


class Codex(Writer):
    host, location = "codex", ".codex/sessions/2026/01/02/rollout-2026-01-02T03-04-05-{}.jsonl"

    def begin(self):
        self.record("session_meta", id=self.session, cwd=self.folder, source="cli")

    def record(self, kind, **payload):
        self.write({"timestamp": now(), "type": kind, "payload": payload})

    def item(self, kind, **item):
        self.record("event_msg", type="item_completed", turn_id=next(self._ids), item={"type": kind, "id": "m", **item})

    def prompt(self, text):
        self.record("response_item", type="message", role="user", content=[{"type": "input_text", "text": "NOISE"}])
        self.item("UserMessage", content=[{"type": "text", "text": text}])

    def reply(self, text):
        self.item("Reasoning", summary_text=["NOISE"])
        self.item("AgentMessage", content=[{"type": "Text", "text": text}])
        self.record("event_msg", type="task_complete", last_agent_message=text)

    def edit(self, name, succeeds=True, output="NOISE"):
        self.item("FileChange", changes={name: {"content": output}}, status="completed" if succeeds else "failed")

    def compact(self):
        self.record("compacted", message="NOISE", replacement_history=[{"role": "user", "content": "NOISE"}])

    def replace_last_prompt(self, text):
        self.record("event_msg", type="thread_rolled_back", num_turns=1)
        self.prompt(text)

    def hook_request(self, text):
        self.item("HookPrompt", fragments=[{"text": text}])


class Gemini(Writer):
    host, location = "gemini", ".gemini/tmp/work/chats/session-2026-01-02T03-04-{}.jsonl"

    def begin(self):
        (self.path.parent.parent / ".project_root").write_text(self.folder, encoding="utf-8")
        self.history = []
        self.write({"sessionId": self.session, "projectHash": "0", "startTime": now(), "kind": "main"})
        self.message("user", [{"text": "<session_context>NOISE</session_context>"}])

    def message(self, kind, content, **more):
        self.history.append({"id": next(self._ids), "timestamp": now(), "type": kind, "content": content, **more})
        self.write(self.history[-1], {"$set": {"lastUpdated": now()}})
        return self.history[-1]

    def prompt(self, text):
        parts = [
            {"text": f"<hook_context>NOISE</hook_context>\n\n{text}"},
            {"text": "<hook_context>NOISE</hook_context>"},
        ]
        self.last_prompt = self.message("user", parts)

    def reply(self, text):
        self.write(self.message("gemini", text[:1], model="g", thoughts=["NOISE"]) | {"content": text})

    def edit(self, name, succeeds=True, output="NOISE"):
        call = {"name": "replace", "args": {"file_path": name}, "status": "success" if succeeds else "error"}
        self.write(self.message("gemini", "", model="g") | {"toolCalls": [call | {"result": output}]})
        self.message("user", [{"functionResponse": {"response": output}}, {"text": "NOISE"}])

    def compact(self):
        old, self.history = self.history, []
        self.message("user", [{"text": "<state_snapshot>NOISE</state_snapshot>"}])
        self.message("gemini", [{"text": "Got it. Thanks for the additional context!"}])
        for kept in old[-2:]:
            self.message(kept["type"], [{"text": kept["content"]}] if kept["type"] == "gemini" else kept["content"])
        self.write({"$patch": {"removeIds": [each["id"] for each in old]}})

    def replace_last_prompt(self, text):
        self.write({"$rewindTo": self.last_prompt["id"]})
        self.prompt(text)

    def hook_request(self, text):
        self.message("user", [{"text": text}], displayContent=self.last_prompt["content"])


class VSCode(Writer):
    host, location = "vscode", "Code/transcripts/{}.jsonl"

    def begin(self):
        self.record("session.start", sessionId=self.session, context={"cwd": self.folder})

    def record(self, kind, **data):
        self.write({"type": kind, "data": data, "id": next(self._ids), "timestamp": now()})

    def prompt(self, text):
        self.record("user.message", content=text, attachments=["NOISE"])

    def reply(self, text):
        self.record("assistant.message", content=text, reasoningText="NOISE")

    def edit(self, name, succeeds=True, output="NOISE"):
        self.record("tool.execution_start", toolCallId="c", toolName="create_file", arguments={"filePath": name})
        self.record("tool.execution_complete", toolCallId="c", success=succeeds, result={"content": output})

    def compact(self):
        """It leaves no trace in the transcript."""

    hook_request = prompt


WRITERS = {each.host: each for each in (ClaudeCode, Codex, Gemini, VSCode)}
