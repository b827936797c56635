// Streamable HTTP in the stateless revision: each POST is one request, and hanging up cancels it.
import type { IncomingMessage, ServerResponse } from "node:http";
import { isObject, type JsonObject, objectAt } from "../../base/values.js";
import { CallCutOff, settlesWithin } from "../../catalog/ceiling.js";
import { RPC_CODE, RpcError } from "../../catalog/relay.js";
import { exactMember, formatMessage } from "../../json/exact.js";
import { envelopeFault, type StatelessHosts } from "../hosts/stateless-hosts.js";
import { decodeHeader, headerParameters, headerValues } from "../param-headers.js";
import { errorBody, type RequestId } from "../peer.js";
import { isStatelessRequest, LISTEN, META, STATELESS_CODE, STATELESS_VERSION } from "../versions.js";
import type { HttpLimits } from "./limits.js";
import { Reply } from "./reply.js";
import { HttpError, isRequest, type Posted, STREAM_TYPE } from "./wire.js";

const VERSION_HEADER = "mcp-protocol-version";
/** The member of `params` that `Mcp-Name` repeats. */
const NAMED_BY = new Map([
  ["tools/call", "name"],
  ["prompts/get", "name"],
  ["resources/read", "uri"],
]);
const STATUSES = new Map<unknown, number>([
  [RPC_CODE.methodNotFound, 404],
  ...Object.values(STATELESS_CODE).map((code): [number, number] => [code, 400]),
]);

export function isStatelessPost({ headers }: IncomingMessage, { messages }: Posted): boolean {
  return (
    headers[VERSION_HEADER] === STATELESS_VERSION ||
    messages.some((message) => isStatelessRequest(objectAt(message, "params")))
  );
}

function mismatch({ headers }: IncomingMessage, expected: [string, unknown][]): RpcError | undefined {
  const [name] =
    expected.find(([header, value]) => {
      const given = decodeHeader(headers[header]);
      return typeof value === "number" ? !given || Number(given) !== value : given !== String(value);
    }) ?? [];
  const message = `The header ${name} is missing, or does not say what the body says.`;
  return name === undefined ? undefined : new RpcError(STATELESS_CODE.headerMismatch, message);
}

function faultOf(request: IncomingMessage, method: string, params: JsonObject): RpcError | undefined {
  const fault = envelopeFault(params);
  if (fault?.code === RPC_CODE.invalidParams) return fault;
  const name = params[NAMED_BY.get(method) ?? ""];
  const expected = { "mcp-method": method, ...(typeof name === "string" && { "mcp-name": name }) };
  return (
    mismatch(request, [[VERSION_HEADER, objectAt(params, "_meta")[META.version]]]) ??
    fault ??
    mismatch(request, Object.entries(expected))
  );
}

export class StatelessEndpoint {
  readonly #open = new Map<Promise<void>, AbortController>();
  #isClosing = false;

  constructor(
    private readonly hosts: StatelessHosts,
    private readonly limits: HttpLimits,
  ) {}

  async post(request: IncomingMessage, response: ServerResponse, posted: Posted): Promise<void> {
    const [message = {}] = posted.messages;
    if (this.#isClosing) throw new HttpError(503, "The server is shutting down.");
    if (posted.isBatch || typeof message.method !== "string") {
      const reason = `Under MCP ${STATELESS_VERSION}, post one request or notification at a time.`;
      throw new HttpError(400, reason, { code: RPC_CODE.invalidRequest });
    }
    if (!isRequest(message)) {
      // Here an id means nothing outside its own POST, so no cancellation is passed on.
      if (message.method !== "notifications/cancelled")
        this.hosts.hear(message.method, isObject(message.params) ? message.params : undefined);
      return void response.writeHead(202).end();
    }
    const reply = new Reply(request, response, posted, this.limits);
    if (message.method === LISTEN && !reply.stream) throw new HttpError(406, `Accept must list ${STREAM_TYPE}.`);
    const controller = new AbortController();
    response.on("close", () => response.writableEnded || controller.abort(new Error("The host hung up.")));
    const answering = this.#answer(request, message, reply, controller.signal);
    this.#open.set(answering, controller);
    await answering.finally(() => this.#open.delete(answering));
  }

  /** Gives calls under way `graceMs` to finish. */
  async close(graceMs: number): Promise<void> {
    this.#isClosing = true;
    this.hosts.endSubscriptions();
    await settlesWithin(graceMs, Promise.allSettled(this.#open.keys()));
    for (const controller of this.#open.values()) controller.abort(new CallCutOff("The server is shutting down."));
    await this.hosts.close();
  }

  async #answer(request: IncomingMessage, message: JsonObject, reply: Reply, signal: AbortSignal): Promise<void> {
    const [id, method, params] = [
      exactMember(message, "id") as RequestId,
      String(message.method),
      objectAt(message, "params"),
    ];
    const notify = (news: string, details?: JsonObject): void =>
      reply.stream?.send(formatMessage({ jsonrpc: "2.0", method: news, params: details }));
    let fault = faultOf(request, method, params);
    try {
      if (method === "tools/call") fault ??= await this.#argumentFault(request, params);
      if (fault) throw fault;
      const result = await this.hosts.answer({ id, method, params, signal, notify });
      reply.settle(formatMessage({ jsonrpc: "2.0", id, result }));
    } catch (thrown) {
      const error = errorBody(thrown);
      reply.settle(formatMessage({ jsonrpc: "2.0", id, error }), fault ? 400 : STATUSES.get(error.code));
    }
  }

  async #argumentFault(request: IncomingMessage, params: JsonObject): Promise<RpcError | undefined> {
    const tool = (await this.hosts.surface()).tools().find(({ definition }) => definition.name === params.name);
    const marked = headerParameters(tool?.definition.inputSchema);
    return mismatch(request, headerValues(marked, objectAt(params, "arguments")));
  }
}
