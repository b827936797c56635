import { isObject, type JsonObject } from "../../base/values.js";
import { LISTEN } from "../versions.js";

/** We send these for ourselves, and they carry nothing of any host's. */
const OWN_REQUESTS: ReadonlySet<unknown> = new Set([
  "initialize",
  "server/discover",
  "ping",
  "tools/list",
  "logging/setLevel",
  LISTEN,
]);

/**
 * The requests that a server may still be working on, which tell whose a question or log message of its can be. Only the
 * server's own answer takes a request off the list: one that was cancelled, timed out or cut off may go on for ever.
 */
export class Unanswered {
  readonly #origins = new Map<number, object | undefined>();
  /** The methods that this server has sent while it had no request. Any later one may be as unrelated. */
  readonly #sentUnprompted = new Set<string>();
  hasHadRequests = false;

  noteSent({ id, method }: JsonObject, origin?: object): void {
    if (id === undefined || method === undefined || OWN_REQUESTS.has(method)) return;
    this.#origins.set(Number(id), origin);
    this.hasHadRequests = true;
  }

  noteReceived({ id, method, result }: JsonObject): void {
    // A call that becomes a task is answered at once, and goes on.
    if (method === undefined && !(isObject(result) && result.task)) this.#origins.delete(Number(id));
  }

  /** The origin of the only request that can have led to the message which has just come. */
  originOf(method: string): object | undefined {
    if (this.#origins.size === 0 && this.hasHadRequests) this.#sentUnprompted.add(method);
    if (this.#origins.size !== 1 || this.#sentUnprompted.has(method)) return undefined;
    return this.#origins.values().next().value;
  }
}
