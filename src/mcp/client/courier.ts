// The SDK's HTTP transports keep sessions, resume streams and follow redirects well, but they parse what they carry.
// So they carry a ticket for each message, and the message itself goes by way of their `fetch`.
import { EventSourceParserStream } from "eventsource-parser/stream";
import { fetchUrl } from "../../base/network.js";
import { type JsonObject, objectAt } from "../../base/values.js";
import type { Backlog } from "../../catalog/relay.js";
import { formatMessage, parseExact } from "../../json/exact.js";
import { isMessage } from "../lines.js";

/** An HTTP error in answer to a POST. */
export class StatusError extends Error {
  constructor(
    readonly status: number,
    body: string,
  ) {
    super(body);
  }
}

function messagesIn(text: string): JsonObject[] {
  try {
    return [parseExact(text, { keepsParts: true })].flat().filter(isMessage);
  } catch {
    return [];
  }
}

/** `message` for the SDK to send. It reads the method and name there, and then writes out only our own text. */
export function wrapMessage(message: JsonObject): JsonObject {
  return Object.defineProperty({ ...message }, "toJSON", { value: () => formatMessage(message) });
}

export class Courier {
  readonly #held = new Map<unknown, JsonObject[]>();
  #nextTicket = 0;

  /** No event stream is read while the host has a `backlog`. */
  constructor(private readonly backlog?: Backlog) {}

  /** The messages that a ticket from the SDK stands for. */
  redeem(carried: JsonObject): JsonObject[] {
    const { ticket } = objectAt(carried, "result" in carried ? "result" : "params");
    const messages = this.#held.get(ticket) ?? [];
    this.#held.delete(ticket);
    return messages;
  }

  readonly fetch = async (url: string | URL, init?: RequestInit): Promise<Response> => {
    const isPost = init?.method === "POST";
    const body = isPost ? JSON.parse(String(init.body)) : undefined;
    const response = await fetchUrl(url, { ...init, body, redirect: "manual" });
    if (isPost && response.status >= 400) throw new StatusError(response.status, await response.text());
    const type = response.headers.get("content-type") ?? "";
    if (!response.ok || !response.body) return response;
    if (/^application\/json/i.test(type)) return new Response(this.#ticketFor(await response.text()), response);
    return /^text\/event-stream/i.test(type) ? new Response(this.#ticketEvents(response.body), response) : response;
  };

  /** Text that holds no message is left for the SDK to judge. */
  #ticketFor(text: string): string {
    const messages = messagesIn(text);
    if (messages.length === 0) return text;
    const ticket = this.#nextTicket++;
    this.#held.set(ticket, messages);
    // The SDK resumes a stream that ends before it has carried an answer.
    const hasAnswer = messages.some(({ method }) => method === undefined);
    const body = hasAnswer ? { id: 0, result: { ticket } } : { method: "ticket", params: { ticket } };
    return JSON.stringify({ jsonrpc: "2.0", ...body });
  }

  #ticketEvents(body: ReadableStream<BufferSource>): ReadableStream<Uint8Array> {
    let out: TransformStreamDefaultController<string> | undefined;
    const field = (name: string, value?: string): string => (value === undefined ? "" : `${name}: ${value}\n`);
    const rewrite = new TransformStream<{ id?: string; event?: string; data: string }, string>({
      start(controller) {
        out = controller;
      },
      transform: async ({ id, event, data }) => {
        await this.backlog?.();
        const lines = this.#ticketFor(data).replaceAll("\n", "\ndata: ");
        out?.enqueue(`${field("id", id)}${field("event", event)}${field("data", lines)}\n`);
      },
    });
    return body
      .pipeThrough(new TextDecoderStream())
      .pipeThrough(new EventSourceParserStream({ onRetry: (ms) => out?.enqueue(field("retry", String(ms))) }))
      .pipeThrough(rewrite)
      .pipeThrough(new TextEncoderStream());
  }
}
