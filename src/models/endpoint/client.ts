import { UserError } from "../../base/errors.js";
import { createLimit } from "../../base/limit.js";
import { isObject, type JsonObject } from "../../base/values.js";
import { parseObject } from "../../files/json.js";
import {
  isHttpUrl,
  isPassingStatus,
  LONGEST_WAIT_MS,
  networkReason,
  PassingFault,
  pause,
  publicUrl,
  retryAfterMs,
  retrying,
} from "../http.js";
import type { ModelOptions } from "../options.js";

const DEFAULT_CONCURRENCY = 4;
const DEFAULT_TIMEOUT_MS = 120_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;
const TRIES = 5;

/** The server understood a request and will not answer it. */
export class RejectedRequest extends Error {
  override name = "RejectedRequest";
  readonly status: number;
  /** The server's own words. */
  readonly reason: string;

  constructor(address: string, status: number, reason: string) {
    super(`${address} rejected the request (HTTP ${status}: ${reason})`);
    this.status = status;
    this.reason = reason;
  }
}

export interface EndpointClient {
  /** The base URL, with nothing secret in it. */
  address: string;
  concurrency: number;
  /** A POST, or a GET when there is no body. A `UserError` means that no request will fare better. */
  request(path: string, body: JsonObject | undefined, signal?: AbortSignal): Promise<JsonObject>;
}

function readBaseUrl(given: string | undefined): URL {
  const text = (given ?? process.env.OPENAI_BASE_URL ?? "").trim();
  const example = "as in http://localhost:8080/v1 or https://api.openai.com/v1";
  if (!text)
    throw new UserError(`An openai: model needs a server. Give --base-url or set OPENAI_BASE_URL, ${example}.`);
  if (!isHttpUrl(text)) throw new UserError(`The base URL must begin with http:// or https://, ${example}.`);
  const url = new URL(text);
  if (url.username || url.password)
    throw new UserError("Take the password out of the base URL, and set OPENAI_API_KEY.");
  url.pathname = url.pathname.replace(/\/+$/, "").replace(/\/(chat\/completions|embeddings)$/, "") || "/v1";
  return url;
}

function readKey(): string {
  const key = process.env.OPENAI_API_KEY?.trim() ?? "";
  // `fetch` would quote such a key in its error.
  if (/[^ -~]/.test(key)) throw new UserError("OPENAI_API_KEY holds characters that no key has. Set it again.");
  return key;
}

export function openClient(options: ModelOptions): EndpointClient {
  const { concurrency = DEFAULT_CONCURRENCY, requestTimeoutMs = DEFAULT_TIMEOUT_MS } = options;
  if (!Number.isInteger(concurrency) || concurrency < 1)
    throw new UserError("Concurrency must be a whole number from 1.");
  if (!(requestTimeoutMs > 0)) throw new UserError("The time allowed for a request must be more than 0.");
  const base = readBaseUrl(options.baseUrl);
  const address = publicUrl(base.href);
  const key = readKey();
  const headers = { "content-type": "application/json", ...(key && { authorization: `Bearer ${key}` }) };
  const limit = createLimit(concurrency);
  /** When one request is told to wait, all do. */
  let quietUntil = 0;

  function reasonIn(text: string): string {
    const { error, message, detail } = parseObject(text) ?? {};
    const said = (isObject(error) ? (error.message ?? error) : error) ?? message ?? detail ?? text;
    const reason = typeof said === "string" ? said : JSON.stringify(said);
    return (key ? reason.replaceAll(key, "[key]") : reason).replace(/\s+/g, " ").trim().slice(0, 400);
  }

  function faultOf({ status, headers: answered }: Response, text: string): Error {
    // llama-server reports an input that is too long as its own failure.
    if (isPassingStatus(status) && !(status === 500 && /too large to process/.test(text))) {
      const waitMs = retryAfterMs(answered);
      if (waitMs && waitMs <= LONGEST_WAIT_MS) quietUntil = Math.max(quietUntil, Date.now() + waitMs);
      return new PassingFault(`HTTP ${status}: ${reasonIn(text)}`, waitMs);
    }
    // Servers answer a wrong key by quoting parts of it, so their words are left out.
    if (status === 401)
      return new UserError(`${address} wants ${key ? "another" : "a"} key (HTTP 401). Set OPENAI_API_KEY.`);
    if (status < 400) return new UserError(`${address} has moved (HTTP ${status}). Give --base-url its new address.`);
    return new RejectedRequest(address, status, reasonIn(text));
  }

  async function send(
    path: string,
    body: JsonObject | undefined,
    signal: AbortSignal | undefined,
  ): Promise<JsonObject> {
    while (Date.now() < quietUntil) await pause(quietUntil - Date.now(), signal);
    signal?.throwIfAborted();
    const controller = new AbortController();
    const abort = (): void => controller.abort(new Error(`no answer in ${requestTimeoutMs / 1000} s`));
    const timer = setTimeout(abort, Math.min(requestTimeoutMs, LONGEST_TIMER_MS));
    signal?.addEventListener("abort", abort);
    const sent = { method: body ? "POST" : "GET", body: body && JSON.stringify(body), headers };
    const { response, text } = await fetch(`${address}${path}${base.search}`, {
      ...sent,
      redirect: "manual",
      signal: controller.signal,
    })
      .then(async (response) => ({ response, text: await response.text() }))
      .catch((error: unknown) => {
        throw new PassingFault(networkReason(error));
      })
      .finally(() => {
        clearTimeout(timer);
        signal?.removeEventListener("abort", abort);
      });
    if (!response.ok) throw faultOf(response, text);
    const answer = parseObject(text);
    // Gateways report their upstream's failure with a status of 200.
    if (!answer || answer.error) throw new PassingFault(`${answer ? "" : "not JSON: "}${reasonIn(text)}`);
    return answer;
  }

  return {
    address,
    concurrency,
    request: (path, body, signal) =>
      limit(() => retrying({ tries: TRIES, signal }, () => send(path, body, signal)), signal).catch(
        (cause: unknown) => {
          throw cause instanceof PassingFault
            ? new Error(`${address} did not answer (${cause.message})`, { cause })
            : cause;
        },
      ),
  };
}
