import type { ServerResponse } from "node:http";
import type { HttpLimits } from "./limits.js";
import { STREAM_TYPE } from "./wire.js";

/** A response as server-sent events. Its headers go out with the first event or heartbeat, or on `begin`. */
export class EventStream {
  readonly response: ServerResponse;
  readonly #unreadBytes: number;

  constructor(response: ServerResponse, { heartbeatMs, unreadBytes }: HttpLimits) {
    this.response = response;
    this.#unreadBytes = unreadBytes;
    const heartbeat = setInterval(() => this.#write(": still here\n\n"), heartbeatMs);
    response.on("close", () => clearInterval(heartbeat));
  }

  get isOpen(): boolean {
    return !this.response.writableEnded && !this.response.destroyed;
  }

  begin(): void {
    if (this.response.headersSent) return;
    this.response.writeHead(200, {
      "content-type": STREAM_TYPE,
      "cache-control": "no-store, no-transform",
      "x-accel-buffering": "no",
    });
    this.response.flushHeaders();
  }

  /** `data` is one line. */
  send(data: string, event = "message"): void {
    this.#write(`event: ${event}\ndata: ${data}\n\n`);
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
