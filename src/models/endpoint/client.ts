// Requests to an API of either kind: how many at once, how long, how often, and what a failure means.

import { UserError } from "../../base/errors.js";
import { createLimit } from "../../base/limit.js";
import { fetchUrl } from "../../base/network.js";
import { isObject, type JsonObject } from "../../base/values.js";
import { parseObject } from "../../files/json.js";
import {
  failedToConnect,
  isPassingStatus,
  LONGEST_WAIT_MS,
  PassingFault,
  pause,
  retryAfterMs,
  retrying,
} from "../http.js";
import type { ModelOptions } from "../options.js";
import type { Server } from "./server.js";

const DEFAULT_CONCURRENCY = 4;
const DEFAULT_TIMEOUT_MS = 120_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;
const TRIES = 5;

const OUT_OF_FUNDS_CODES: unknown[] = ["enforced_spend_limit_reached", "insufficient_quota"];
const OUT_OF_FUNDS = /credit balance is too low|reached your [\w ]*API usage limits/i;
const FUNDS_REMEDY = "Add credit or raise the account's spend limit, then run again.";

interface HttpAnswer {
  status: number;
  headers: Headers;
  text: string;
}

/** What a server says of a failure. */
interface Complaint {
  /** Its own words. */
  reason: string;
  /** The part of the request at fault, where it names one apart from its words. */
  param?: string;
  code?: unknown;
}

/** The server understood a request and will not answer it. */
export class RejectedRequest extends Error {
  override name = "RejectedRequest";
  readonly status: number;
  readonly reason: string;
  readonly param?: string;

  constructor(address: string, status: number, { reason, param }: Complaint) {
    super(`${address} rejected the request (HTTP ${status}: ${reason})`);
    this.status = status;
    this.reason = reason;
    this.param = param;
  }
}

/** A 429 with no `Retry-After`. */
class UntimedLimit extends PassingFault {}

export interface EndpointClient {
  server: Server;
  address: string;
  concurrency: number;
  /** A POST, or a GET when there is no body. A `UserError` means that every request will fail alike. */
  request(path: string, body: JsonObject | undefined, signal?: AbortSignal): Promise<JsonObject>;
  /** How many were sent, retries included. */
  posts(): number;
}

function complaintIn(text: string, { key }: Server): Complaint {
  const withoutKey = (said: string): string => (key ? said.replaceAll(key, "[key]") : said);
  const tidy = (said: unknown): string =>
    withoutKey(typeof said === "string" ? said : JSON.stringify(said))
      .replace(/\s+/g, " ")
      .trim()
      .slice(0, 400);
  // Gemini puts its error in a list.
  const { error, message, detail } = parseObject(text.trim().replace(/^\[(.*)\]$/s, "$1")) ?? {};
  if (!isObject(error)) return { reason: tidy(error ?? message ?? detail ?? text) };
  return {
    reason: tidy(error.message ?? error),
    param: error.param ? tidy(error.param) : undefined,
    code: isObject(error.details) ? error.details.error_code : error.code,
  };
}

function faultOf({ status, headers, text }: HttpAnswer, server: Server): Error {
  const { address, key, keyVariable } = server;
  // Servers answer a wrong key by quoting parts of it, so their words are left out.
  if (status === 401)
    return new UserError(`${address} wants ${key ? "another" : "a"} key (HTTP 401). Set ${keyVariable}.`);
  if (status < 400) return new UserError(`${address} has moved (HTTP ${status}). Give --base-url its new address.`);
  const complaint = complaintIn(text, server);
  const said = `HTTP ${status}: ${complaint.reason}`;
  if (status === 402 || OUT_OF_FUNDS_CODES.includes(complaint.code) || OUT_OF_FUNDS.test(complaint.reason)) {
    return new UserError(`${address} will take no more requests (${said}). ${FUNDS_REMEDY}`);
  }
  // llama-server reports an input that is too long as its own failure.
  if (!isPassingStatus(status) || (status === 500 && /too large to process/.test(text))) {
    return new RejectedRequest(address, status, complaint);
  }
  const waitMs = retryAfterMs(headers);
  return status === 429 && waitMs === undefined ? new UntimedLimit(said) : new PassingFault(said, waitMs);
}

export function openClient(server: Server, options: ModelOptions): EndpointClient {
  const { concurrency = DEFAULT_CONCURRENCY, requestTimeoutMs = DEFAULT_TIMEOUT_MS, budget, dryRun } = options;
  if (!Number.isInteger(concurrency) || concurrency < 1)
    throw new UserError("Concurrency must be a whole number from 1.");
  if (!(requestTimeoutMs > 0)) throw new UserError("The time allowed for a request must be more than 0.");
  const { address } = server;
  const timeoutMs = Math.min(Math.ceil(requestTimeoutMs), LONGEST_TIMER_MS);
  const limit = createLimit(concurrency);
  /** When one request is told to wait, all do. */
  let quietUntil = 0;
  let posts = 0;

  async function sendInTime(path: string, body: JsonObject | undefined, signal?: AbortSignal): Promise<HttpAnswer> {
    const controller = new AbortController();
    const abort = (): void => controller.abort(new Error(`no answer in ${requestTimeoutMs / 1000} s`));
    const timer = setTimeout(abort, timeoutMs);
    signal?.addEventListener("abort", abort);
    try {
      const response = await fetchUrl(address + path + server.query, {
        method: body ? "POST" : "GET",
        body: body && JSON.stringify(body),
        headers: { "content-type": "application/json", ...server.headers },
        // The key must not follow a redirect.
        redirect: "manual",
        signal: controller.signal,
      });
      return { status: response.status, headers: response.headers, text: await response.text() };
    } catch (error) {
      return failedToConnect(controller.signal.reason ?? error);
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
    }
  }

  async function tryOnce(path: string, body: JsonObject | undefined, signal?: AbortSignal): Promise<JsonObject> {
    while (Date.now() < quietUntil) await pause(quietUntil - Date.now(), signal);
    signal?.throwIfAborted();
    if (body) {
      budget?.take();
      posts++;
    }
    const sent = await sendInTime(path, body, signal);
    if (sent.status >= 300) {
      const fault = faultOf(sent, server);
      const waitMs = fault instanceof PassingFault ? fault.waitMs : undefined;
      if (waitMs && waitMs <= LONGEST_WAIT_MS) quietUntil = Math.max(quietUntil, Date.now() + waitMs);
      throw fault;
    }
    const answer = parseObject(sent.text);
    // Gateways report their upstream's failure with a status of 200.
    if (answer && !answer.error) return answer;
    throw new PassingFault(`${answer ? "" : "not JSON: "}${complaintIn(sent.text, server).reason}`);
  }

  async function request(path: string, body: JsonObject | undefined, signal?: AbortSignal): Promise<JsonObject> {
    server.checkReady?.();
    try {
      return await limit(
        () => retrying({ tries: dryRun ? 1 : TRIES, signal }, () => tryOnce(path, body, signal)),
        signal,
      );
    } catch (cause) {
      if (body && cause instanceof UntimedLimit && server.timesItsLimits) {
        const message = `${address} keeps refusing and names no wait, as at a spend cap (${cause.message}).`;
        throw new UserError(`${message} ${FUNDS_REMEDY}`, { cause });
      }
      throw cause instanceof PassingFault
        ? new Error(`${address} did not answer (${cause.message})`, { cause })
        : cause;
    }
  }

  return { server, address, concurrency, request, posts: () => posts };
}
