// The SDK's transport keeps the stream of a cancelled request open for ever and buffers without limit for a client that
// does not read, so it cannot hold our bounds. It also parses what it carries, which a proxy must not.
import type { IncomingMessage, ServerResponse } from "node:http";
import { isObject, type JsonObject } from "../../base/values.js";
import { RPC_CODE } from "../../catalog/relay.js";
import { exactMember, formatMessage, stringifyExact } from "../../json/exact.js";
import type { Routing, Transport } from "../peer.js";
import { EventStream } from "./event-stream.js";
import type { HttpLimits } from "./limits.js";
import { Reply } from "./reply.js";
import { assertRoomFor, HttpError, isRequest, type Posted } from "./wire.js";

const HELD_LIMIT = 100;

/** One Streamable HTTP session. */
export class StreamableTransport implements Transport {
  onmessage?: Transport["onmessage"];
  onclose?: () => void;
  /** By the text of each request's id. */
  readonly #replies = new Map<string, { id: unknown; reply: Reply }>();
  /** By name, oldest first: the replies that a client whose stream broke may come back for. */
  readonly #resumable = new Map<string, Reply>();
  readonly #listening = new Set<EventStream>();
  /** Messages that wait for the client to open a stream. It has none just after the handshake. */
  #held: JsonObject[] = [];
  #posts = 0;
  #greeted = false;
  #closed = false;

  constructor(private readonly limits: HttpLimits) {}

  async start(): Promise<void> {}

  /** A POST. A client that hangs up has not cancelled: its requests run on. */
  receive(request: IncomingMessage, response: ServerResponse, posted: Posted): void {
    const ids = posted.messages.filter(isRequest).map((message) => exactMember(message, "id"));
    assertRoomFor(ids.length, this.#replies.size, this.limits.openRequests);
    const keys = ids.map((id) => stringifyExact(id));
    if (keys.some((key, index) => this.#replies.has(key) || keys.indexOf(key) < index)) {
      throw new HttpError(400, "A request with this id is still open.");
    }
    if (ids.length > 0) {
      const name = String(++this.#posts);
      const reply = new Reply(request, response, posted, this.limits, name);
      this.#keep(name, reply);
      for (const id of ids) this.#replies.set(stringifyExact(id), { id, reply });
      // A client need never open a stream of its own, and a server may be waiting for its answer.
      if (reply.stream && this.#held.length > 0) this.#release(reply.stream, isRequest);
    } else {
      response.writeHead(202).end();
    }
    for (const message of posted.messages) {
      this.onmessage?.(message);
      if (message.method === "notifications/cancelled" && isObject(message.params))
        this.#settle(exactMember(message.params, "requestId"));
    }
  }

  /** A GET: the rest of a reply whose stream broke, or else a stream for what belongs to no request. */
  listen(response: ServerResponse): void {
    const [name = ""] = String(response.req.headers["last-event-id"] ?? "").split(":");
    const broken = this.#resumable.get(name);
    if (broken) {
      broken.resume(response);
      return;
    }
    const stream = new EventStream(response, this.limits);
    this.#listening.add(stream);
    response.on("close", () => this.#listening.delete(stream));
    stream.begin();
    this.#release(stream, () => true);
  }

  async send(message: JsonObject, { relatedRequestId }: Routing = {}): Promise<void> {
    if (message.method === undefined) {
      this.#settle(message.id, formatMessage(message));
      // The first answer is to `initialize`. If that failed, the client will not come back.
      if (!this.#greeted && message.error) await this.close();
      this.#greeted = true;
      return;
    }
    const related = this.#replies.get(stringifyExact(relatedRequestId))?.reply.stream;
    const stream = related?.isOpen ? related : [...this.#listening].at(-1);
    if (stream) stream.send(formatMessage(message));
    else if (this.#held.length < HELD_LIMIT && message.method !== "notifications/progress") this.#held.push(message);
    else if (isRequest(message)) throw new Error("The host has no stream open on which to ask it.");
  }

  backlog(): Promise<unknown> | undefined {
    for (const stream of [...this.#listening, ...[...this.#replies.values()].map(({ reply }) => reply.stream)]) {
      const cleared = stream?.backlog();
      if (cleared) return cleared;
    }
    return undefined;
  }

  async close(): Promise<void> {
    if (this.#closed) return;
    this.#closed = true;
    const error = { code: RPC_CODE.internalError, message: "The session ended before this request was answered." };
    for (const { id } of this.#replies.values()) this.#settle(id, formatMessage({ jsonrpc: "2.0", id, error }));
    for (const stream of this.#listening) stream.end();
    this.onclose?.();
  }

  /** Also forgets the replies that are over, and the oldest of too many that nobody came back for. */
  #keep(name: string, reply: Reply): void {
    for (const [earlier, { isOver }] of this.#resumable) {
      if (isOver || this.#resumable.size >= 2 * this.limits.openRequests) this.#resumable.delete(earlier);
    }
    this.#resumable.set(name, reply);
  }

  #settle(id: unknown, answer?: string): void {
    const key = stringifyExact(id);
    this.#replies.get(key)?.reply.settle(answer);
    this.#replies.delete(key);
  }

  #release(stream: EventStream, wanted: (message: JsonObject) => boolean): void {
    for (const message of this.#held.filter(wanted)) stream.send(formatMessage(message));
    this.#held = this.#held.filter((message) => !wanted(message));
  }
}
