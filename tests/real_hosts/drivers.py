"""For each host: a config that points it at the stand-in model, and a way to hold one exchange in it."""

import json
from pathlib import Path

from real_hosts.sandbox import MODEL_URL

_CODEX_CONFIG = f"""\
model_provider = "stand-in"
model_auto_compact_token_limit = 50000
check_for_update_on_startup = false
web_search = "disabled"
cli_auth_credentials_store = "file"
mcp_oauth_credentials_store = "file"
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"

[features]
plugins = false
apps = false
remote_plugin = false
daemon_auto_start = false
daemon_updates = false
in_app_updates = false
api_key_model_discovery = false

[model_providers.stand-in]
name = "Stand-in"
base_url = "{MODEL_URL}/v1"
wire_api = "responses"
env_key = "STAND_IN_KEY"
request_max_retries = 0
stream_max_retries = 0
"""


class Driver:
    options = ()

    def __init__(self, sandbox):
        self.sandbox = sandbox
        self.configure()

    def allow(self):
        """Do what `setup` leaves to the user."""

    def chat(self, prompt, *script, options=(), goes_on=False):
        """One prompt, in a new chat unless the last one `goes_on`. The model must get through its whole script."""
        run = self.sandbox.run(self.name, *self.arguments(prompt, [*self.options, *options], goes_on), script=script)
        assert len(run.turns) == len(script), run.output
        return run


class Codex(Driver):
    name = "codex"

    def configure(self):
        self.sandbox.write(".codex/config.toml", _CODEX_CONFIG)
        self.sandbox.variables["STAND_IN_KEY"] = "none"

    def allow(self):
        """Trust each hook as /hooks does, by the key and the hash that Codex gives it."""
        if not (self.sandbox.home / ".codex/hooks.json").exists():
            return
        run = self.sandbox.run("node", Path(__file__).with_name("list_codex_hooks.js"), self.sandbox.program("codex"))
        [found] = json.loads(run.output)["result"]["data"]
        assert found["warnings"] == found["errors"] == []
        with (self.sandbox.home / ".codex/config.toml").open("a", encoding="utf-8") as config:
            for hook in found["hooks"]:
                config.write(f'\n[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n')

    def arguments(self, prompt, options, goes_on):
        return ["exec", *options, *(["resume", "--last"] if goes_on else []), prompt]


class CodexWithoutCodeMode(Codex):
    options = ("--model", "gpt-5.5")


class Gemini(Driver):
    name = "gemini"

    def configure(self):
        settings = {
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "tools": {"useRipgrep": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "model": {"name": "gemini-2.5-pro", "compressionThreshold": 0.5},
        }
        self.sandbox.write(".gemini/settings.json", settings)
        self.sandbox.variables |= {
            "GEMINI_API_KEY": "none",
            "GOOGLE_GEMINI_BASE_URL": MODEL_URL,
            # It would start itself a second time, for a larger heap.
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }

    def allow(self):
        self.trust_folder()
        self.options = ("--allowed-mcp-server-names", "stateark")

    def trust_folder(self):
        self.sandbox.write(".gemini/trustedFolders.json", {str(self.sandbox.work): "TRUST_FOLDER"})

    def arguments(self, prompt, options, goes_on):
        return [*options, *(["--resume", "latest"] if goes_on else []), "--prompt", prompt]


class Opencode(Driver):
    name = "opencode"

    def configure(self):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{MODEL_URL}/v1", "apiKey": "none"},
            "models": {"scripted": {"limit": {"context": 200_000, "output": 8000}}},
        }
        config = {"model": "stand-in/scripted", "provider": {"stand-in": provider}}
        self.sandbox.write(".config/opencode/opencode.json", config)
        switches = ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "CLAUDE_CODE", "EXTERNAL_SKILLS"]
        self.sandbox.variables |= {f"OPENCODE_DISABLE_{switch}": "1" for switch in [*switches, "SHARE"]}
        # It tries to install its plugin package, and goes on when that fails.
        self.sandbox.variables |= {"npm_config_registry": MODEL_URL, "npm_config_fetch_retries": "0"}

    def arguments(self, prompt, options, goes_on):
        return ["run", *options, *(["--continue"] if goes_on else []), prompt]
