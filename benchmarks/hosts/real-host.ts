// Runs a real host, which sees an empty home, a made-up key and no network but an API that we play.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync } from "node:fs";
import { createServer } from "node:http";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import type { HostSearch } from "../../src/judges/host-search/rules.js";

// biome-ignore lint/suspicious/noExplicitAny: the hosts' requests, of which we read a few fields.
export type Json = any;
export type Event = { type: string; [field: string]: unknown };

const PORT = 8471;
const URL_INSIDE = `http://127.0.0.1:${PORT}`;
const BRIDGE = fileURLToPath(new URL("../../tests/support/loopback-only.mjs", import.meta.url));

/** What points Codex at our API. */
export const CODEX_STAND_IN: string[] = [
  // Or else it waits for seconds at each exit, to send figures over a network that it does not have.
  ...["-c", "analytics.enabled=false"],
  ...["-c", "model_provider=standin", "-c"],
  `model_providers.standin={name="standin",base_url="${URL_INSIDE}/v1",env_key="OPENAI_API_KEY"}`,
];

/** A reply of the Messages API that makes these calls, or says "Done." if there are none. */
export function claudeReply(id: string, calls: { id: string; name: string; input: unknown }[]): Event[] {
  return [
    { type: "message_start", message: { id, role: "assistant", content: [], usage: {} } },
    ...(calls.length ? calls : [undefined]).flatMap((call, index) => {
      const [content_block, delta] = call
        ? [
            { type: "tool_use", ...call, input: {} },
            { type: "input_json_delta", partial_json: JSON.stringify(call.input) },
          ]
        : [
            { type: "text", text: "" },
            { type: "text_delta", text: "Done." },
          ];
      return [
        { type: "content_block_start", index, content_block },
        { type: "content_block_delta", index, delta },
        { type: "content_block_stop", index },
      ];
    }),
    { type: "message_delta", delta: { stop_reason: calls.length ? "tool_use" : "end_turn" }, usage: {} },
    { type: "message_stop" },
  ];
}

/** A reply of the Responses API with these items. */
export function codexReply(items: object[]): Event[] {
  return [
    { type: "response.created", response: { id: "reply" } },
    ...items.map((item) => ({ type: "response.output_item.done", item })),
    { type: "response.completed", response: { id: "reply" } },
  ];
}

/** Runs the host to its end. Its home and its working folder are `home` and `cwd` in `root`. */
export async function runHost(
  host: HostSearch["id"],
  root: string,
  args: string[],
  reply: (request: Json) => Event[],
): Promise<void> {
  const path = join(homedir(), ".cache/tooltrial-tests", host, "node_modules/.bin", host === "codex" ? host : "claude");
  if (!existsSync(path)) throw new Error(`No copy of ${host} for the tests: run .ci/install-test-tools.`);
  const [home, cwd, socket] = [join(root, "home"), join(root, "cwd"), join(root, "api")];
  const api = createServer(async (request, response) => {
    const body = await text(request);
    if (!/^\/v1\/(messages\?|responses$)/.test(request.url ?? "")) return void response.writeHead(404).end();
    const events = reply(JSON.parse(body));
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(""));
  });
  try {
    for (const folder of [home, cwd]) mkdirSync(folder, { recursive: true });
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
    const inside = [...namespace, process.execPath, BRIDGE, `${PORT}`, socket, path, ...args];
    const child = spawn("unshare", inside, { cwd, env, stdio: ["ignore", "pipe", "pipe"] });
    const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
    if (code !== 0) throw new Error(`${host} ended with status ${code}:\n${stdout}${stderr}`);
  } finally {
    api.close().closeAllConnections();
  }
}
