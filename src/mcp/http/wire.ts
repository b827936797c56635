import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from "node:http";
import { isObject, type JsonObject } from "../../base/values.js";
import { RPC_CODE } from "../../catalog/relay.js";
import { parseExact } from "../../json/exact.js";
import type { RequestId } from "../peer.js";

export const JSON_TYPE = "application/json";
export const STREAM_TYPE = "text/event-stream";

const REFUSED_CODE = -32000;

/** A request that we turn away. Its message is for the client. */
export class HttpError extends Error {
  readonly status: number;
  readonly code: number;
  readonly headers?: OutgoingHttpHeaders;

  constructor(status: number, message: string, more: { code?: number; headers?: OutgoingHttpHeaders } = {}) {
    super(message);
    this.status = status;
    this.code = more.code ?? REFUSED_CODE;
    this.headers = more.headers;
  }
}

export function sendJson(response: ServerResponse, json: string, status = 200, headers?: OutgoingHttpHeaders): void {
  const length = Buffer.byteLength(json);
  response.writeHead(status, {
    "content-type": JSON_TYPE,
    "content-length": length,
    "cache-control": "no-store",
    ...headers,
  });
  response.end(json);
}

export function sendError(response: ServerResponse, { status, code, message, headers }: HttpError): void {
  sendJson(response, JSON.stringify({ jsonrpc: "2.0", id: null, error: { code, message } }), status, headers);
}

export function accepts({ headers }: IncomingMessage, type: string): boolean {
  const accept = (headers.accept ?? "*/*").toLowerCase();
  return accept.includes(type) || accept.includes("*/*");
}

export function isRequest(message: JsonObject): message is JsonObject & { id: RequestId } {
  return typeof message.method === "string" && message.id !== undefined;
}

function isMessage(value: unknown): value is JsonObject {
  if (!isObject(value) || value.jsonrpc !== "2.0") return false;
  const hasId = typeof value.id === "string" || typeof value.id === "number";
  if (typeof value.method === "string") return hasId || value.id === undefined;
  return (hasId && isObject(value.result)) || isObject(value.error);
}

function readBody(request: IncomingMessage, limit: number): Promise<string> {
  return new Promise((resolve, reject) => {
    let chunks: Buffer[] = [];
    let size = 0;
    // The rest is read and thrown away: closing now would cost the client our answer.
    const refuse = (): void => {
      chunks = [];
      request.removeAllListeners("data").resume();
      reject(new HttpError(413, `The body is over the limit of ${limit} bytes.`));
    };
    request.on("data", (chunk: Buffer) => {
      size += chunk.length;
      if (size > limit) refuse();
      else chunks.push(chunk);
    });
    request.on("end", () => resolve(Buffer.concat(chunks).toString()));
    request.on("error", () => reject(new HttpError(400, "The body was cut short.")));
    if (Number(request.headers["content-length"]) > limit) refuse();
  });
}

/** What one POST carries. */
export interface Posted {
  messages: JsonObject[];
  /** Sent as a list, which revisions before 2025-06-18 allow. */
  isBatch: boolean;
}

export async function readPosted(request: IncomingMessage, limit: number): Promise<Posted> {
  // A web page can send any other type without asking first.
  if (!/^application\/json\s*(;|$)/i.test(request.headers["content-type"] ?? "")) {
    throw new HttpError(415, `Content-Type must be ${JSON_TYPE}.`);
  }
  const text = await readBody(request, limit);
  let body: unknown;
  try {
    body = parseExact(text.startsWith("\ufeff") ? text.slice(1) : text, { keepsParts: true });
  } catch {
    throw new HttpError(400, "The body is not JSON.", { code: RPC_CODE.parseError });
  }
  const messages: unknown[] = Array.isArray(body) ? body : [body];
  if (messages.length === 0 || !messages.every(isMessage)) {
    throw new HttpError(400, "The body is not a JSON-RPC 2.0 message.", { code: RPC_CODE.invalidRequest });
  }
  return { messages, isBatch: Array.isArray(body) };
}

export function assertRoomFor(requests: number, open: number, limit: number): void {
  if (requests === 0 || open + requests <= limit) return;
  throw new HttpError(429, `A session may have ${limit} requests open. Wait for an answer.`, {
    headers: { "retry-after": "1" },
  });
}

/** What answers each path, by method. */
export type Routes = Record<string, Record<string, Route>>;

export type Route = (request: IncomingMessage, response: ServerResponse) => void | Promise<void>;
