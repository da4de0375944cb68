// Prints the hooks that the Codex at argv[2] finds, as its /hooks screen gets them.
const { spawn } = require("node:child_process");
const { createInterface } = require("node:readline");

const codex = spawn(process.argv[2], ["app-server"], { stdio: ["pipe", "pipe", "ignore"] });
const requests = [
  { id: 1, method: "initialize", params: { clientInfo: { name: "tests", version: "1" } } },
  { method: "initialized" },
  { id: 2, method: "hooks/list", params: {} },
];
for (const request of requests) codex.stdin.write(`${JSON.stringify(request)}\n`);
createInterface({ input: codex.stdout }).on("line", (line) => {
  if (JSON.parse(line).id === 2) process.stdout.write(line, () => process.exit());
});
