// Has the real hosts hold a conversation with a scripted model, so that they write real transcripts.

import { join } from "node:path";
import { CODEX_STAND_IN, claudeReply, codexReply, runHost } from "../../benchmarks/hosts/real-host.js";
import { REPO } from "../support/program.js";

export const SERVER = join(REPO, "tests/usage/orders-server.mjs");

/** Each turn is a request, and then the model's steps: `{ search }`, `{ shell }` or `{ tool, input }`. */
async function converse(host, root, turns, argsFor, replyTo) {
  let count = 0;
  for (const [at, [prompt, ...steps]] of turns.entries())
    await runHost(host, root, argsFor(prompt, at > 0), () => replyTo(steps.shift(), `${host}_${++count}`));
}

export async function claudeTranscripts(root, turns) {
  const entry = (...args) => ({ command: process.execPath, args: [SERVER, ...args] });
  const allowed = ["list-orders", "get_order", "track_parcel"].map((name) => `mcp__my_shop__${name}`);
  const argsFor = (prompt, goesOn) => [
    ...["-p", prompt, "--model", "sonnet", ...(goesOn ? ["--continue"] : []), "--permission-mode", "default"],
    ...["--permission-prompt-tool", "mcp__person__permit", "--allowedTools", allowed.join(), "--strict-mcp-config"],
    ...["--mcp-config", JSON.stringify({ mcpServers: { "my.shop": entry(), person: entry("person") } })],
  ];
  const callOf = ({ search, shell, tool, input = {} }) =>
    search
      ? { name: "ToolSearch", input: { query: search } }
      : shell
        ? { name: "Bash", input: { command: shell } }
        : { name: `mcp__my_shop__${tool}`, input };
  await converse("claude-code", root, turns, argsFor, (step, id) =>
    claudeReply(`msg_${id}`, step ? [{ id, ...callOf(step) }] : []),
  );
  return join(root, "home/.claude/projects");
}

export async function codexTranscripts(root, turns, flags = []) {
  const argsFor = (prompt, goesOn) => [
    ...["exec", "--skip-git-repo-check", "-s", "read-only", "-m", "gpt-5.5", ...CODEX_STAND_IN, ...flags],
    ...["-c", `mcp_servers={"my-shop"={command="${process.execPath}",args=["${SERVER}"],required=true}}`],
    ...(goesOn ? ["resume", "--last"] : []),
    prompt,
  ];
  const itemOf = ({ search, shell, tool, input = {} }) =>
    search
      ? { type: "tool_search_call", execution: "client", arguments: { query: search } }
      : shell
        ? { type: "function_call", name: "exec_command", arguments: JSON.stringify({ cmd: shell }) }
        : {
            type: "function_call",
            namespace: "mcp__my_shop",
            name: tool.replace("-", "_"),
            arguments: JSON.stringify(input),
          };
  const done = { type: "message", role: "assistant", content: [{ type: "output_text", text: "Done." }] };
  await converse("codex", root, turns, argsFor, (step, call_id) =>
    codexReply([step ? { call_id, ...itemOf(step) } : done]),
  );
  return join(root, "home/.codex/sessions");
}
