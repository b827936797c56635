// Clients that do as little as they can, so that the server is what is measured.
import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { Agent, request } from "node:http";
import { createInterface } from "node:readline";

interface Message {
  id?: number;
  method?: string;
  params?: object;
  result?: { tools?: unknown[]; content?: { text?: string }[] };
}

export type Client = (method: string, params?: object) => Promise<Message["result"]>;

const GREETING = { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "bench", version: "1" } };
const FILLER = "x".repeat(200);
const encode = (message: Message): string => JSON.stringify({ jsonrpc: "2.0", ...message });

async function shakeHands(send: (message: Message) => Promise<Message>): Promise<Client> {
  let id = 0;
  const client: Client = async (method, params) => (await send({ id: id++, method, params })).result;
  await client("initialize", GREETING);
  await send({ method: "notifications/initialized" });
  return client;
}

export function stdioClient(child: ChildProcessWithoutNullStreams): Promise<Client> {
  const waiting = new Map<unknown, (answer: Message) => void>();
  // A server that has gone shows as a missing answer.
  child.stdin.on("error", () => {});
  createInterface(child.stdout)
    .on("line", (line) => {
      const answer: Message = JSON.parse(line);
      waiting.get(answer.id)?.(answer);
      waiting.delete(answer.id);
    })
    .on("close", () => {
      for (const settle of waiting.values()) settle({});
    });
  return shakeHands(
    (message) =>
      new Promise((resolve) => {
        if (message.id === undefined) resolve({});
        else waiting.set(message.id, resolve);
        child.stdin.write(`${encode(message)}\n`);
      }),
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
export async function makeCalls(lanes: Client[], count: number): Promise<number> {
  const started = performance.now();
  let left = count;
  const work = async (client: Client): Promise<void> => {
    while (left-- > 0) {
      const text = `${callsMade++} ${FILLER}`;
      const result = await client("tools/call", { name: "echo", arguments: { text } });
      if (result?.content?.[0]?.text !== text) throw new Error(`A call failed: ${JSON.stringify(result)}`);
    }
  };
  await Promise.all(lanes.map(work));
  return count / ((performance.now() - started) / 1000);
}
