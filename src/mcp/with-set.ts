import { randomUUID } from "node:crypto";
import { messageOf } from "../base/errors.js";
import { isObject, type JsonObject, objectAt } from "../base/values.js";
import type { Logger } from "../catalog/provider.js";
import { RPC_CODE } from "../catalog/relay.js";
import { errorResult } from "../catalog/results.js";
import type { ToolDefinition } from "../catalog/tool.js";
import { plainText } from "../files/terminal.js";
import { wordingFor } from "../surface/file-names.js";
import { nameMatcher } from "../surface/filter.js";
import { applySet, rewordTools } from "../surface/reword.js";
import { type DescriptionSet, isEmptySet } from "../surface/set.js";
import { formatProblem } from "../surface/surface.js";
import { isStatelessRequest } from "./versions.js";

/** What the server transports of every SDK version have in common. */
export interface ServerSideTransport {
  start(): Promise<void>;
  send(message: never, options?: never): Promise<void>;
  onmessage?(message: never, extra?: never): void;
}

/** What the servers of every SDK version have in common. */
export interface ConnectableServer {
  connect(transport: never): Promise<void>;
}

/** What a v2 `McpServer` is asked about a tool, by name, before a call reaches its transport. */
interface CheckedServer {
  toolInputSchemaJson?(name: string): unknown;
  resolveScopeChallenge?: ScopeCheck;
}

type ScopeCheck = (context: { request: JsonObject }) => unknown;

export interface WithSetOptions {
  /** Hears once of each thing in the set that has no effect. By default it goes to standard error. */
  log?: Pick<Logger, "warn">;
}

/** What listing the tools has taught. It is kept by set, since a stateless HTTP server has a transport per request. */
interface Learnt {
  defaults: Map<string, JsonObject>;
  warnings: Set<string>;
}

const learntBySet = new WeakMap<DescriptionSet, Learnt>();
const STDERR = { warn: (message: string): void => console.warn(`tooltrial: ${plainText(message)}`) };

function learntOf(set: DescriptionSet): Learnt {
  const learnt = learntBySet.get(set) ?? { defaults: new Map(), warnings: new Set() };
  learntBySet.set(set, learnt);
  return learnt;
}

function rewordPage(page: JsonObject, isWhole: boolean, set: DescriptionSet, log: Pick<Logger, "warn">): JsonObject {
  // What matches nothing on one page may match on another.
  const { tools, problems } = (isWhole ? applySet : rewordTools)(page.tools as ToolDefinition[], set);
  const { defaults, warnings } = learntOf(set);
  for (const tool of tools) defaults.set(tool.originalName, tool.defaults);
  for (const warning of [...set.problems, ...problems].map(formatProblem)) {
    if (!warnings.has(warning)) log.warn(warning);
    warnings.add(warning);
  }
  return { ...page, tools: tools.map((tool) => tool.definition) };
}

/** The call as the server knows it, or nothing when the set hides that name. */
function originalCall(params: JsonObject, set: DescriptionSet): JsonObject | undefined {
  const shown = String(params.name);
  const isOffered = (name: string): boolean => !set.filter || nameMatcher(set.filter.patterns)(name);
  // The listed names first, since a file's name may hold only a hash of its tool's.
  const name = [...learntOf(set).defaults.keys(), ...set.tools.keys(), shown].find(
    (each) => (wordingFor(set, each)?.name ?? each) === shown && isOffered(each),
  );
  if (name === undefined) return undefined;
  const written = [...(wordingFor(set, name)?.parameters ?? [])].filter(([, each]) => each.default !== undefined);
  const defaults =
    learntOf(set).defaults.get(name) ?? Object.fromEntries(written.map(([key, each]) => [key, each.default]));
  if (Object.keys(defaults).length === 0 || !isObject(params.arguments ?? {})) return { ...params, name };
  return { ...params, name, arguments: { ...defaults, ...(params.arguments as JsonObject | undefined) } };
}

/** Which of the set's defaults a tool gets depends on its schema, and a host may call it without listing it. */
function awaitsListing({ method, params }: JsonObject, set: DescriptionSet): boolean {
  const name = method === "tools/call" && isObject(params) && originalCall(params, set)?.name;
  if (typeof name !== "string" || learntOf(set).defaults.has(name)) return false;
  const parameters = [...(set.parameters?.values() ?? []), ...(wordingFor(set, name)?.parameters.values() ?? [])];
  return parameters.some((each) => each.default !== undefined);
}

function unknownTool(params: JsonObject): JsonObject {
  const result = errorResult(`Unknown tool "${params.name}".`);
  return isStatelessRequest(params) ? { ...result, resultType: "complete" } : result;
}

/** Scopes are required by a tool's own name, so a renamed one would otherwise be called unchecked. */
function byOriginalName(check: ScopeCheck, set: DescriptionSet): ScopeCheck {
  return (context) => {
    const { request } = context;
    if (request.method !== "tools/call") return check(context);
    const params = originalCall(objectAt(request, "params"), set);
    return params && check({ ...context, request: { ...request, params } });
  };
}

function changeServer(server: ConnectableServer & CheckedServer, set: DescriptionSet, log: Pick<Logger, "warn">): void {
  const connect = server.connect.bind(server);
  const [schemaOf, check] = [server.toolInputSchemaJson?.bind(server), server.resolveScopeChallenge];
  server.connect = (transport) => {
    changeTransport(transport, set, log);
    return connect(transport);
  };
  if (schemaOf) server.toolInputSchemaJson = (name) => schemaOf(String(originalCall({ name }, set)?.name));
  if (check) server.resolveScopeChallenge = byOriginalName(check, set);
}

function changeTransport(transport: ServerSideTransport, set: DescriptionSet, log: Pick<Logger, "warn">): void {
  type Carry<Result> = (message: JsonObject, more?: unknown) => Result;
  const send = transport.send.bind(transport) as Carry<Promise<void>>;
  const start = transport.start.bind(transport);
  const rewrites = new Map<unknown, (result: JsonObject) => JsonObject>();

  // A set is swapped between runs, so a host must not keep what it changes.
  const fresh = (result: JsonObject): JsonObject =>
    result.ttlMs && !isEmptySet(set) ? { ...result, ttlMs: 0 } : result;
  const isWhole = (params: JsonObject, page: JsonObject): boolean =>
    params.cursor === undefined && typeof page.nextCursor !== "string";

  /** By id: who waits for the answers to our own requests, which the host never sees. */
  const ownRequests = new Map<unknown, (answer: JsonObject) => void>();
  const listFor = async (deliver: Carry<void>, call: JsonObject, extra?: unknown): Promise<void> => {
    const { _meta } = objectAt(call, "params");
    const cursors = new Set<unknown>([undefined]);
    for (const cursor of cursors) {
      const request = { jsonrpc: "2.0", id: randomUUID(), method: "tools/list", params: { _meta, cursor } };
      const answer = await new Promise<JsonObject>((resolve) => {
        ownRequests.set(request.id, resolve);
        receive(deliver, request, extra);
      });
      ownRequests.delete(request.id);
      cursors.add(objectAt(answer, "result").nextCursor ?? undefined);
    }
  };

  const receive = (deliver: Carry<void>, message: JsonObject, extra?: unknown): void => {
    const { id, method } = message;
    const params = isObject(message.params) ? message.params : {};
    if (method === "notifications/cancelled") rewrites.delete(params.requestId);
    if (method === "initialize" || method === "server/discover")
      rewrites.set(id, (result) => fresh(set.instructions ? { ...result, instructions: set.instructions } : result));
    if (method === "tools/list") rewrites.set(id, (page) => fresh(rewordPage(page, isWhole(params, page), set, log)));
    const call = method === "tools/call" && typeof params.name === "string" ? originalCall(params, set) : params;
    if (call) deliver(call === params ? message : { ...message, params: call }, extra);
    else send({ jsonrpc: "2.0", id, result: unknownTool(params) }).catch(() => {});
  };
  const reword = (message: JsonObject): JsonObject => {
    const rewrite = "method" in message ? undefined : rewrites.get(message.id);
    if (!rewrite) return message;
    rewrites.delete(message.id);
    try {
      return isObject(message.result) ? { ...message, result: rewrite(message.result) } : message;
    } catch (error) {
      log.warn(messageOf(error));
      return { jsonrpc: "2.0", id: message.id, error: { code: RPC_CODE.internalError, message: messageOf(error) } };
    }
  };

  transport.send = async (message: JsonObject, sendOptions?: unknown) => {
    const take = "method" in message ? undefined : ownRequests.get(message.id);
    return take ? take(reword(message)) : send(reword(message), sendOptions);
  };
  // A server sets `onmessage` just before it starts its transport.
  transport.start = () => {
    const deliver = transport.onmessage as Carry<void>;
    const listings = new Map<unknown, Promise<void>>();
    transport.onmessage = (message: JsonObject, extra?: unknown) => {
      if (awaitsListing(message, set)) {
        const forget = (): boolean => listings.delete(message.id);
        listings.set(message.id, listFor(deliver, message, extra).finally(forget));
      }
      // A cancellation must not overtake its call.
      const listing = listings.get(objectAt(message, "params").requestId ?? ("method" in message && message.id));
      if (listing) void listing.then(() => receive(deliver, message, extra));
      else receive(deliver, message, extra);
    };
    return start();
  };
}

/**
 * Applies a set to a server of any SDK version, or to whichever server is then connected to a transport. It changes
 * what it is given, and returns it.
 *
 * ```ts
 * const set = loadSet({ descriptionSet: "terse" });
 * serveStdio(() => withSet(buildServer(), set));
 * createMcpHandler(() => withSet(buildServer(), set));
 * await server.connect(withSet(new StdioServerTransport(), set));
 * ```
 */
export function withSet<T extends ServerSideTransport | ConnectableServer>(
  target: T,
  set: DescriptionSet,
  { log = STDERR }: WithSetOptions = {},
): T {
  if (!("start" in target && "send" in target)) {
    changeServer(target as ConnectableServer, set, log);
    return target;
  }
  const transport: ServerSideTransport & { setScopeChallengeResolver?(check: ScopeCheck): void } = target;
  const setCheck = transport.setScopeChallengeResolver?.bind(transport);
  if (setCheck) transport.setScopeChallengeResolver = (check) => setCheck(byOriginalName(check, set));
  changeTransport(transport, set, log);
  return target;
}
