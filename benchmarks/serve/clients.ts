// Clients that do as little as they can, so that the server is what is measured.
import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { Agent, request } from "node:http";
import { stringifyExact } from "../../src/json/exact.js";
import { readLines } from "../../src/mcp/lines.js";
import { META, STATELESS_VERSION } from "../../src/mcp/versions.js";

interface Message {
  id?: number;
  method?: string;
  params?: object;
  result?: { tools?: unknown[]; content?: { text?: string }[] };
}

export type Client = (method: string, params?: object) => Promise<Message["result"]>;

const GREETING = { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "bench", version: "1" } };
const FILLER = "x".repeat(200);
const encode = (message: Message): string => stringifyExact({ jsonrpc: "2.0", ...message });

/** The revisions with a handshake, or 2026-07-28. */
export type Era = "old" | "new";

async function shakeHands(send: (message: Message) => Promise<Message>, era: Era = "old"): Promise<Client> {
  let id = 0;
  const _meta = { [META.version]: STATELESS_VERSION, [META.capabilities]: {}, [META.client]: GREETING.clientInfo };
  if (era === "new")
    return async (method, params) => (await send({ id: id++, method, params: { ...params, _meta } })).result;
  const client: Client = async (method, params) => (await send({ id: id++, method, params })).result;
  await client("initialize", GREETING);
  await send({ method: "notifications/initialized" });
  return client;
}

export function stdioClient(child: ChildProcessWithoutNullStreams, era?: Era): Promise<Client> {
  const waiting = new Map<unknown, (answer: Message) => void>();
  // A server that has gone shows as a missing answer.
  child.stdin.on("error", () => {});
  const onLine = (line: string): void => {
    const answer: Message = JSON.parse(line);
    waiting.get(answer.id)?.(answer);
    waiting.delete(answer.id);
  };
  readLines(child.stdout, { onLine, onTooLong() {} });
  child.stdout.on("close", () => {
    for (const settle of waiting.values()) settle({});
  });
  return shakeHands(
    (message) =>
      new Promise((resolve) => {
        if (message.id === undefined) resolve({});
        else waiting.set(message.id, resolve);
        child.stdin.write(`${encode(message)}\n`);
      }),
    era,
  );
}

/** One session on a socket of its own. */
export function httpClient(url: string): Promise<Client> {
  const headers: Record<string, string> = {
    "content-type": "application/json",
    accept: "application/json, text/event-stream",
  };
  const options = { method: "POST", agent: new Agent({ keepAlive: true }), headers };
  const address = new URL(url);
  return shakeHands(
    (message) =>
      new Promise((resolve, reject) => {
        const sent = request(address, options, (response) => {
          headers["mcp-session-id"] ??= String(response.headers["mcp-session-id"]);
          let body = "";
          response.setEncoding("utf8").on("data", (chunk) => {
            body += chunk;
          });
          response.on("end", () => resolve(body ? JSON.parse(body) : {}));
        });
        sent.on("error", reject).end(encode(message));
      }),
  );
}

let callsMade = 0;

/** Makes `count` calls, one at a time on each of `lanes`, and gives calls a second. A wrong answer throws. */
export async function makeCalls(lanes: Client[], count: number, long?: true): Promise<number> {
  const started = performance.now();
  let left = count;
  const work = async (client: Client): Promise<void> => {
    while (left-- > 0) {
      const text = `${callsMade++} ${FILLER}`;
      const result = await client("tools/call", { name: "echo", arguments: { text, long } });
      const echoed = result?.content?.[0]?.text ?? "";
      const isRight = long ? echoed.startsWith(text) && echoed.length > 1_000_000 : echoed === text;
      if (!isRight) throw new Error(`A call failed: ${JSON.stringify(result)?.slice(0, 500)}`);
    }
  };
  await Promise.all(lanes.map(work));
  return count / ((performance.now() - started) / 1000);
}
