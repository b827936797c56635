// Puts searches to a real host, which sees an empty home, a made-up key and no network but an API that we play.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { homedir, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import type { HostSearch, SearchedServer } from "../../src/judges/host-search/rules.js";

// biome-ignore lint/suspicious/noExplicitAny: the hosts' requests, of which we read a few fields.
type Json = any;
type Event = { type: string; [field: string]: unknown };

interface Program {
  path: string;
  args(server: string, file: string, model?: string): string[];
  /** A model's reply that makes these searches at once, or ends the turn if there are none. */
  reply(queries: string[], limit?: number): Event[];
  /** The names that the nth search returned, best first. */
  found(request: Json, n: number): string[];
}

const PORT = 8471;
const URL_INSIDE = `http://127.0.0.1:${PORT}`;
const here = (path: string) => fileURLToPath(new URL(path, import.meta.url));
const SERVER = here("server.mjs");

const PROGRAMS: Record<HostSearch["id"], Program> = {
  "claude-code": {
    path: "claude-code/node_modules/.bin/claude",
    args: (server, file, model = "sonnet") => [
      ...["-p", "Search.", "--model", model, "--no-session-persistence", "--strict-mcp-config", "--mcp-config"],
      JSON.stringify({ mcpServers: { [server]: { command: process.execPath, args: [SERVER, file] } } }),
    ],
    reply: (queries, limit) => [
      { type: "message_start", message: { id: `msg_${queries.length}`, role: "assistant", content: [], usage: {} } },
      ...(queries.length ? queries : [undefined]).flatMap((query, index) => {
        const [content_block, delta] =
          query === undefined
            ? [
                { type: "text", text: "" },
                { type: "text_delta", text: "Done." },
              ]
            : [
                { type: "tool_use", id: `search_${index}`, name: "ToolSearch", input: {} },
                { type: "input_json_delta", partial_json: JSON.stringify({ query, max_results: limit }) },
              ];
        return [
          { type: "content_block_start", index, content_block },
          { type: "content_block_delta", index, delta },
          { type: "content_block_stop", index },
        ];
      }),
      { type: "message_delta", delta: { stop_reason: queries.length ? "tool_use" : "end_turn" }, usage: {} },
      { type: "message_stop" },
    ],
    found({ messages }, n) {
      const { content } = messages
        .flatMap((message: Json) => message.content)
        .find((block: Json) => block.tool_use_id === `search_${n}`);
      return Array.isArray(content) ? content.flatMap((block) => block.tool_name ?? []) : [];
    },
  },
  codex: {
    path: "codex/node_modules/.bin/codex",
    args: (server, file, model = "gpt-5.5") => [
      ...["exec", "--ephemeral", "--skip-git-repo-check", "-s", "read-only", "-m", model],
      ...["-c", "model_provider=standin", "-c"],
      `model_providers.standin={name="standin",base_url="${URL_INSIDE}/v1",env_key="OPENAI_API_KEY"}`,
      "-c",
      `mcp_servers={"${server}"={command="${process.execPath}",args=${JSON.stringify([SERVER, file])},required=true}}`,
      "Search.",
    ],
    reply: (queries, limit) => [
      { type: "response.created", response: { id: "reply" } },
      ...queries.map((query, n) => ({
        type: "response.output_item.done",
        item: { type: "tool_search_call", call_id: `search_${n}`, execution: "client", arguments: { query, limit } },
      })),
      { type: "response.completed", response: { id: "reply" } },
    ],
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
  const path = join(homedir(), ".cache/tooltrial-tests", program.path);
  if (!existsSync(path)) throw new Error(`No copy of ${host} for the tests: run .ci/install-test-tools.`);
  const root = mkdtempSync(join(tmpdir(), "hosts-"));
  const [home, cwd, file, socket] = [join(root, "home"), join(root, "cwd"), join(root, "tools"), join(root, "api")];
  const requests: Json[] = [];
  const api = createServer(async (request, response) => {
    const body = await text(request);
    if (!/^\/v1\/(messages\?|responses$)/.test(request.url ?? "")) return void response.writeHead(404).end();
    const events = program.reply(requests.push(JSON.parse(body)) === 1 ? queries : [], limit);
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(""));
  });
  try {
    for (const folder of [home, cwd]) mkdirSync(folder);
    writeFileSync(file, JSON.stringify(server));
    await once(api.listen(socket), "listening");
    const env = {
      PATH: `${dirname(process.execPath)}:/usr/sbin:/usr/bin:/bin`,
      HOME: home,
      ANTHROPIC_API_KEY: "made-up",
      ANTHROPIC_BASE_URL: URL_INSIDE,
      // A copy that tries to reach its makers, and cannot, treats schemas otherwise than its docs say.
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      OPENAI_API_KEY: "made-up",
    };
    const namespace = [process.getuid?.() === 0 ? "-n" : "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"];
    const bridge = [process.execPath, here("../../tests/support/loopback-only.mjs"), `${PORT}`, socket];
    const args = [...namespace, ...bridge, path, ...program.args(server.name, file, model)];
    const child = spawn("unshare", args, { cwd, env, stdio: ["ignore", "pipe", "pipe"] });
    const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
    if (code !== 0) throw new Error(`${host} ended with status ${code}:\n${stdout}${stderr}`);
    return { found: queries.map((_, n) => program.found(requests[1], n)), requests };
  } finally {
    api.close().closeAllConnections();
    rmSync(root, { recursive: true, force: true, maxRetries: 3 });
  }
}
