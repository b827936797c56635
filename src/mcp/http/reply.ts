import type { IncomingMessage, ServerResponse } from "node:http";
import { EventStream } from "./event-stream.js";
import type { HttpLimits } from "./limits.js";
import { accepts, isRequest, JSON_TYPE, type Posted, STREAM_TYPE, sendJson } from "./wire.js";

/**
 * The response to one POST's requests. It is plain JSON when the answers come soon and nothing comes before them, and
 * an event stream otherwise.
 */
export class Reply {
  /** Absent when the client takes only JSON. */
  stream?: EventStream;
  #response: ServerResponse;
  readonly #streamOn: (response: ServerResponse) => EventStream;
  readonly #isBatch: boolean;
  readonly #takesJson: boolean;
  readonly #answers: string[] = [];
  #waitingFor: number;

  /** With a `name`, each event's id is `<name>:<number>`, and the reply can be resumed. */
  constructor(request: IncomingMessage, response: ServerResponse, posted: Posted, limits: HttpLimits, name?: string) {
    let events = 0;
    this.#streamOn = (each) => new EventStream(each, limits, name ? () => `${name}:${++events}` : undefined);
    this.stream = accepts(request, STREAM_TYPE) ? this.#streamOn(response) : undefined;
    this.#response = response;
    this.#isBatch = posted.isBatch;
    this.#takesJson = accepts(request, JSON_TYPE);
    this.#waitingFor = posted.messages.filter(isRequest).length;
  }

  /** Whether the client can want nothing more of it: it has the answers, or it left before any event. */
  get isOver(): boolean {
    return this.#waitingFor <= 0 && (this.#response.writableEnded || !this.#response.headersSent);
  }

  /** Settles one of the requests: with its answer as JSON, or with none if it was cancelled. */
  settle(answer?: string, status = 200): void {
    if (answer !== undefined) this.#answers.push(answer);
    this.#waitingFor--;
    this.#finish(status);
  }

  /** Goes on in `response`, with which the client has asked for the rest. */
  resume(response: ServerResponse): void {
    this.stream?.end();
    this.#response = response;
    this.stream = this.#streamOn(response);
    this.stream.begin();
    this.#finish(200);
  }

  #finish(status: number): void {
    if (this.#waitingFor > 0 || this.#response.destroyed) return;
    const answers = this.#answers;
    if (this.stream && (this.#response.headersSent || (!this.#takesJson && status === 200) || answers.length === 0)) {
      for (const each of answers) this.stream.send(each);
      this.stream.end();
    } else if (answers.length === 0) {
      this.#response.writeHead(202).end();
    } else {
      sendJson(this.#response, this.#isBatch ? `[${answers.join(",")}]` : answers.join(""), status);
    }
  }
}
