// The transport of revision 2024-11-05: one stream carries all that we send, and the client posts to an address named in it.
import type { IncomingMessage, ServerResponse } from "node:http";
import type { JsonObject } from "../../base/values.js";
import { formatMessage } from "../../json/exact.js";
import type { Transport } from "../peer.js";
import { EventStream } from "./event-stream.js";
import type { HttpLimits } from "./limits.js";
import type { Sessions } from "./sessions.js";
import { assertRoomFor, isRequest, type Routes, readPosted } from "./wire.js";

const STREAM_PATH = "/sse";
const MESSAGES_PATH = "/messages";

class SseTransport implements Transport {
  onmessage?: Transport["onmessage"];
  onclose?: () => void;
  #closed = false;

  constructor(readonly stream: EventStream) {
    stream.response.on("close", () => this.close());
  }

  async start(): Promise<void> {}

  async send(message: JsonObject): Promise<void> {
    this.stream.send(formatMessage(message));
  }

  backlog(): Promise<unknown> | undefined {
    return this.stream.backlog();
  }

  async close(): Promise<void> {
    if (this.#closed) return;
    this.#closed = true;
    this.stream.end();
    this.onclose?.();
  }
}

export function legacySseRoutes(sessions: Sessions, limits: HttpLimits): Routes {
  async function listen(_request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { id, transport } = await sessions.open(new SseTransport(new EventStream(response, limits)), response);
    transport.stream.send(`${MESSAGES_PATH}?sessionId=${id}`, "endpoint");
  }

  async function post(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { messages } = await readPosted(request, limits.bodyBytes);
    const id = new URLSearchParams(request.url?.split("?")[1]).get("sessionId") ?? "";
    const { transport, connection } = sessions.use(id, SseTransport, response);
    assertRoomFor(messages.filter(isRequest).length, (await connection).openRequests(), limits.openRequests);
    response.writeHead(202).end();
    for (const message of messages) transport.onmessage?.(message);
  }

  return { [STREAM_PATH]: { GET: listen }, [MESSAGES_PATH]: { POST: post } };
}
