import type { ServerResponse } from "node:http";
import { backlogOf } from "../back-pressure.js";
import { LATEST_PROTOCOL_VERSION } from "../versions.js";
import type { HttpLimits } from "./limits.js";
import { STREAM_TYPE } from "./wire.js";

/** A response as server-sent events. Its headers go out with the first event or heartbeat, or on `begin`. */
export class EventStream {
  readonly response: ServerResponse;
  readonly #unreadBytes: number;
  readonly #nextId?: () => string;

  /** With `nextId`, events get ids, by which a client can ask for the rest of a stream that broke. */
  constructor(response: ServerResponse, { heartbeatMs, unreadBytes }: HttpLimits, nextId?: () => string) {
    this.response = response;
    this.#nextId = nextId;
    this.#unreadBytes = unreadBytes;
    const heartbeat = setInterval(() => this.#write(": still here\n\n"), heartbeatMs);
    response.on("close", () => clearInterval(heartbeat));
  }

  get isOpen(): boolean {
    return !this.response.writableEnded && !this.response.destroyed;
  }

  backlog(): Promise<unknown> | undefined {
    return this.isOpen ? backlogOf(this.response) : undefined;
  }

  begin(): void {
    if (this.response.headersSent) return;
    this.response.writeHead(200, {
      "content-type": STREAM_TYPE,
      "cache-control": "no-store, no-transform",
      "x-accel-buffering": "no",
    });
    this.response.flushHeaders();
    // An event that holds only an id. Clients of earlier revisions would take it for a broken message.
    if (this.#nextId && this.response.req.headers["mcp-protocol-version"] === LATEST_PROTOCOL_VERSION)
      this.response.write(`id: ${this.#nextId()}\ndata: \n\n`);
  }

  /** `data` is one line. */
  send(data: string, event = "message"): void {
    this.#write(`event: ${event}\n${this.#nextId ? `id: ${this.#nextId()}\n` : ""}data: ${data}\n\n`);
  }

  end(): void {
    if (!this.isOpen) return;
    this.begin();
    this.response.end();
  }

  #write(text: string): void {
    if (!this.isOpen) return;
    this.begin();
    if (this.response.writableLength > this.#unreadBytes) this.response.destroy();
    else this.response.write(text);
  }
}
