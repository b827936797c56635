// Puts searches to a real host.

import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { HostSearch, SearchedServer } from "../../src/judges/host-search/rules.js";
import { CODEX_STAND_IN, claudeReply, codexReply, type Event, type Json, runHost } from "./real-host.js";

interface Program {
  args(server: string, file: string, model?: string): string[];
  /** A model's reply that makes these searches at once, or ends the turn if there are none. */
  reply(queries: string[], limit?: number): Event[];
  /** The names that the nth search returned, best first. */
  found(request: Json, n: number): string[];
}

const SERVER = fileURLToPath(new URL("server.mjs", import.meta.url));

const PROGRAMS: Record<HostSearch["id"], Program> = {
  "claude-code": {
    args: (server, file, model = "sonnet") => [
      ...["-p", "Search.", "--model", model, "--no-session-persistence", "--strict-mcp-config", "--mcp-config"],
      JSON.stringify({ mcpServers: { [server]: { command: process.execPath, args: [SERVER, file] } } }),
    ],
    reply: (queries, limit) =>
      claudeReply(
        `msg_${queries.length}`,
        queries.map((query, n) => ({ id: `search_${n}`, name: "ToolSearch", input: { query, max_results: limit } })),
      ),
    found({ messages }, n) {
      const { content } = messages
        .flatMap((message: Json) => message.content)
        .find((block: Json) => block.tool_use_id === `search_${n}`);
      return Array.isArray(content) ? content.flatMap((block) => block.tool_name ?? []) : [];
    },
  },
  codex: {
    args: (server, file, model = "gpt-5.5") => [
      ...["exec", "--ephemeral", "--skip-git-repo-check", "-s", "read-only", "-m", model],
      ...CODEX_STAND_IN,
      "-c",
      `mcp_servers={"${server}"={command="${process.execPath}",args=${JSON.stringify([SERVER, file])},required=true}}`,
      "Search.",
    ],
    reply: (queries, limit) =>
      codexReply(
        queries.map((query, n) => ({
          type: "tool_search_call",
          call_id: `search_${n}`,
          execution: "client",
          arguments: { query, limit },
        })),
      ),
    found: ({ input }, n) =>
      input
        .find((item: Json) => item.type === "tool_search_output" && item.call_id === `search_${n}`)
        .tools.flatMap((space: Json) => space.tools.map((tool: Json) => `${space.name}__${tool.name}`)),
  },
};

/** For each query, the names that the host gave the model. `requests` are all that the host sent to the API. */
export async function searchIn(
  host: HostSearch["id"],
  server: SearchedServer,
  queries: string[],
  { limit, model }: { limit?: number; model?: string } = {},
): Promise<{ found: string[][]; requests: Json[] }> {
  const program = PROGRAMS[host];
  const root = mkdtempSync(join(tmpdir(), "hosts-"));
  const [file, requests]: [string, Json[]] = [join(root, "tools"), []];
  try {
    writeFileSync(file, JSON.stringify(server));
    await runHost(host, root, program.args(server.name, file, model), (request) =>
      program.reply(requests.push(request) === 1 ? queries : [], limit),
    );
    return { found: queries.map((_, n) => program.found(requests[1], n)), requests };
  } finally {
    rmSync(root, { recursive: true, force: true, maxRetries: 3 });
  }
}
