// A wrapped server of either era, made to take the requests of both.

import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../base/errors.js";
import { isObject, type JsonObject, objectAt } from "../../base/values.js";
import { settlesWithin } from "../../catalog/ceiling.js";
import { type Channel, type RequestOptions, RPC_CODE, RpcError } from "../../catalog/relay.js";
import { merged } from "../../json/exact.js";
import { encodeHeader, type HeaderParameter, headerParameters, headerValues } from "../param-headers.js";
import type { Peer } from "../peer.js";
import {
  ACKNOWLEDGED,
  isStatelessRequest,
  LISTEN,
  LISTS,
  META,
  STATELESS_VERSION,
  withMeta,
  withoutMeta,
} from "../versions.js";

const ENVELOPE = [META.version, META.capabilities, META.client, META.logLevel];
/** Errors that the stateless revision forbids. */
const OLD_CODE = { notFound: -32002, visitFirst: -32042 };

const MAX_ROUNDS = 50;
/** The pause before a retry that answers no question, which is how a busy server says "later". */
const RETRY_MS = 250;
const [RELISTEN_MS, LONGEST_RELISTEN_MS] = [1000, 30_000];
const ACKNOWLEDGEMENT_MS = 1000;

/** Whether the user has agreed to open each page that the error lists. */
async function agreesToVisit({ data }: RpcError, host: Channel, options?: RequestOptions): Promise<boolean> {
  const pages = isObject(data) && Array.isArray(data.elicitations) ? data.elicitations.filter(isObject) : [];
  const ask = (page: JsonObject): Promise<unknown> =>
    host.request("elicitation/create", page, options).then(({ action }) => action, String);
  return pages.length > 0 && (await Promise.all(pages.map(ask))).every((action) => action === "accept");
}

/**
 * A server of the revisions that begin with `initialize`. A request of those passes as it came. A stateless one loses
 * what the handshake has said already, and gets its errors in today's terms.
 */
export function sessionServer(peer: Peer, host: Channel): Channel {
  async function translate(method: string, params: JsonObject, options?: RequestOptions): Promise<JsonObject> {
    for (;;) {
      try {
        return await peer.request(method, params, options);
      } catch (error) {
        if (!(error instanceof RpcError) || !Object.values(OLD_CODE).includes(error.code)) throw error;
        // Such a server has not run the request, and expects it again once the user has been there.
        if (error.code === OLD_CODE.visitFirst && (await agreesToVisit(error, host, options))) continue;
        const code = error.code === OLD_CODE.notFound ? RPC_CODE.invalidParams : RPC_CODE.internalError;
        throw new RpcError(code, error.message, error.data);
      }
    }
  }
  return {
    request: (method, params, options) =>
      params && isStatelessRequest(params)
        ? translate(method, withoutMeta(params, ENVELOPE), options)
        : peer.request(method, params, options),
    notify: (method, params) => void peer.notify(method, params),
  };
}

/** What each request says in place of a handshake. */
export function envelopeOf({ capabilities = {}, clientInfo }: JsonObject): JsonObject {
  return { [META.version]: STATELESS_VERSION, [META.capabilities]: capabilities, [META.client]: clientInfo };
}

/**
 * A server of the stateless revision. A request of that revision passes as it came. Any other is given what the older
 * ones promise: the server's questions go to `host` as requests, and its changes as notifications.
 */
export class StatelessServer implements Channel {
  readonly #envelope: JsonObject;
  readonly #subscriptions = new Map<unknown, AbortController>();
  #headerParameters = new Map<unknown, HeaderParameter[]>();

  constructor(
    private readonly peer: Peer,
    hello: JsonObject,
    private readonly host: Channel,
  ) {
    this.#envelope = envelopeOf(hello);
  }

  async followChanges(greeting: JsonObject): Promise<void> {
    const capabilities = objectAt(greeting, "capabilities");
    const changing = Object.entries(LISTS).filter(([, list]) => objectAt(capabilities, list).listChanged);
    if (changing.length === 0) return;
    await settlesWithin(ACKNOWLEDGEMENT_MS, this.#listen(Object.fromEntries(changing.map(([key]) => [key, true]))));
  }

  /** Over HTTP, a call repeats in headers the arguments that its tool's schema marks. */
  learnHeaders(tools: unknown[]): void {
    const listed = tools.filter(isObject);
    this.#headerParameters = new Map(listed.map(({ name, inputSchema }) => [name, headerParameters(inputSchema)]));
  }

  request(method: string, params?: JsonObject, options?: RequestOptions): Promise<JsonObject> {
    return isStatelessRequest(params) ? this.#send(method, params, options) : this.#translate(method, params, options);
  }

  notify(method: string, params?: JsonObject): void {
    // The server asks for the roots whenever it needs them.
    if (method !== "notifications/roots/list_changed") void this.peer.notify(method, params);
  }

  #send(method: string, params?: JsonObject, options?: RequestOptions): Promise<JsonObject> {
    const marked = method === "tools/call" ? this.#headerParameters.get(params?.name) : undefined;
    if (!marked?.length) return this.peer.request(method, params, options);
    const values = headerValues(marked, objectAt(params, "arguments"));
    const headers = Object.fromEntries(values.map(([name, value]) => [name, encodeHeader(String(value))]));
    return this.peer.request(method, params, { ...options, headers });
  }

  async #translate(method: string, params: JsonObject = {}, options?: RequestOptions): Promise<JsonObject> {
    if (method === "ping") await this.#complete("server/discover", {}, options);
    else if (method === "logging/setLevel") this.#envelope[META.logLevel] = params.level;
    else if (method === "resources/subscribe") await this.#subscribe(params.uri);
    else if (method === "resources/unsubscribe") this.#unsubscribe(params.uri);
    else return this.#complete(method, params, options);
    return {};
  }

  /** Sends a request again with the host's answers, for as long as the server wants more. */
  async #complete(method: string, params: JsonObject, options: RequestOptions = {}): Promise<JsonObject> {
    const { signal } = options;
    let retry: JsonObject = {};
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const result = await this.#send(method, withMeta(merged(params, retry), this.#envelope), options);
      if (result.resultType !== "input_required") return result;
      const questions = Object.entries(objectAt(result, "inputRequests"));
      if (questions.length === 0) await sleep(RETRY_MS, undefined, { signal });
      const answers = await this.#askAll(questions, signal);
      retry = {
        inputResponses: answers.length > 0 ? Object.fromEntries(answers) : undefined,
        requestState: result.requestState,
      };
    }
    throw new Error(`The server still wanted input after ${MAX_ROUNDS} rounds of ${method}.`);
  }

  /** If one is refused, or the request is cancelled, the host is told that the others no longer matter. */
  async #askAll(questions: [string, unknown][], signal?: AbortSignal): Promise<[string, JsonObject][]> {
    signal?.throwIfAborted();
    const round = new AbortController();
    const stop = (): void => round.abort(signal?.reason ?? new Error("The request is over."));
    signal?.addEventListener("abort", stop);
    try {
      return await Promise.all(
        questions.map(async ([key, each]): Promise<[string, JsonObject]> => [key, await this.#ask(each, round.signal)]),
      );
    } finally {
      signal?.removeEventListener("abort", stop);
      stop();
    }
  }

  async #ask(question: unknown, signal?: AbortSignal): Promise<JsonObject> {
    const { method, params } = isObject(question) ? question : ({} as JsonObject);
    const given = isObject(params) ? params : undefined;
    // The older revision demands an id of a question that opens a page.
    const asked = given?.mode === "url" ? { elicitationId: randomUUID(), ...given } : given;
    try {
      return await this.host.request(String(method), asked, { signal });
    } catch (cause) {
      signal?.throwIfAborted();
      const message = `The server needs an answer to ${method}, which the host refused: ${messageOf(cause)}`;
      throw new Error(message, { cause });
    }
  }

  async #subscribe(uri: unknown): Promise<void> {
    this.#unsubscribe(uri);
    const controller = new AbortController();
    this.#subscriptions.set(uri, controller);
    await this.#listen({ resourceSubscriptions: [uri] }, controller.signal);
  }

  #unsubscribe(uri: unknown): void {
    this.#subscriptions.get(uri)?.abort(new Error("Unsubscribed."));
    this.#subscriptions.delete(uri);
  }

  /** Resolves once the server has agreed. A stream that it then ends, as a gateway's time limit does, is opened again. */
  #listen(notifications: JsonObject, signal?: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      let [hasAgreed, pauseMs] = [false, RELISTEN_MS];
      const onNotification = (method: string, params: JsonObject): void => {
        if (method !== ACKNOWLEDGED) this.host.notify(method, withoutMeta(params, [META.subscription]));
        // The tools may have changed while nobody listened.
        else if (hasAgreed && notifications.toolsListChanged) this.host.notify("notifications/tools/list_changed");
        [hasAgreed, pauseMs] = [true, RELISTEN_MS];
        resolve();
      };
      const keepOpen = async (): Promise<void> => {
        do {
          const params = { _meta: this.#envelope, notifications };
          await this.peer.request(LISTEN, params, { signal, onNotification }).then(() => resolve(), reject);
          await sleep(pauseMs, undefined, { signal, ref: false });
          pauseMs = Math.min(2 * pauseMs, LONGEST_RELISTEN_MS);
        } while (hasAgreed && this.peer.isOpen);
      };
      keepOpen().catch(reject);
    });
  }
}
