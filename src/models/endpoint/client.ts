// Requests to an API of either kind: how many at once, how long, and how often.

import { UserError } from "../../base/errors.js";
import { createLimit } from "../../base/limit.js";
import { fetchUrl } from "../../base/network.js";
import type { JsonObject } from "../../base/values.js";
import { parseObject } from "../../files/json.js";
import { failedToConnect, LONGEST_WAIT_MS, PassingFault, pause, retrying } from "../http.js";
import type { ModelOptions } from "../options.js";
import { FUNDS_REMEDY, faultOf, type HttpAnswer, RateLimit } from "./faults.js";
import type { Server } from "./server.js";

const DEFAULT_CONCURRENCY = 4;
const DEFAULT_TIMEOUT_MS = 120_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;
const TRIES = 5;
/** After a rate limit that names no wait. Doubled at each try, it outlasts a limit by the minute. */
const FIRST_GUESS_MS = 4000;

export interface EndpointClient {
  server: Server;
  address: string;
  concurrency: number;
  /** A POST, or a GET when there is no body. A `UserError` means that every request will fail alike. */
  request(path: string, body: JsonObject | undefined, signal?: AbortSignal): Promise<JsonObject>;
  /** How many were sent, retries included. */
  posts(): number;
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
  let [posts, answers] = [0, 0];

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

  async function tryOnce(
    path: string,
    body: JsonObject | undefined,
    limits: number,
    signal?: AbortSignal,
  ): Promise<JsonObject> {
    while (Date.now() < quietUntil) await pause(quietUntil - Date.now(), signal);
    signal?.throwIfAborted();
    if (body) {
      budget?.take();
      posts++;
    }
    const sent = await sendInTime(path, body, signal);
    const answer = sent.status < 300 ? parseObject(sent.text) : undefined;
    if (answer && !answer.error) {
      answers++;
      return answer;
    }
    const guessMs = server.timesItsLimits ? undefined : FIRST_GUESS_MS * 2 ** Math.min(limits, TRIES - 2);
    const fault = faultOf(sent, server, guessMs);
    const waitMs = fault instanceof PassingFault ? fault.waitMs : undefined;
    if (waitMs && waitMs <= LONGEST_WAIT_MS) quietUntil = Math.max(quietUntil, Date.now() + waitMs);
    throw fault;
  }

  /** A rate limit uses up no tries while other requests get through, since this one's turn will come. */
  function keepTrying(path: string, body: JsonObject | undefined, signal?: AbortSignal): Promise<JsonObject> {
    let [limits, seen, isMoving] = [0, answers, false];
    return retrying({ tries: dryRun ? 1 : TRIES, signal, advanced: () => isMoving }, () =>
      tryOnce(path, body, limits, signal).catch((error: unknown) => {
        [isMoving, seen] = [error instanceof RateLimit && answers > seen, answers];
        if (error instanceof RateLimit) limits = isMoving ? 1 : limits + 1;
        throw error;
      }),
    ).catch((cause: unknown) => {
      throw cause instanceof PassingFault ? lastingFault(cause, body !== undefined, 2 * limits > TRIES) : cause;
    });
  }

  /** A limit that lasts stops the run. Going on would ignore it, and lose one trial after another. */
  function lastingFault(cause: PassingFault, isPost: boolean, mostlyLimits: boolean): Error {
    const stop = (how: string, remedy: string): Error =>
      new UserError(`${address} ${how} (${cause.message}). ${remedy}`, { cause });
    if (isPost && (cause.waitMs ?? 0) > LONGEST_WAIT_MS)
      return stop("will take no more requests for now", "Run again later.");
    if (!isPost || !mostlyLimits || !(cause instanceof RateLimit))
      return new Error(`${address} did not answer (${cause.message})`, { cause });
    if (cause.waitMs === undefined) return stop("keeps refusing and names no wait, as at a spend cap", FUNDS_REMEDY);
    return stop("keeps refusing at its rate limit", "Run again later, or raise that limit.");
  }

  async function request(path: string, body: JsonObject | undefined, signal?: AbortSignal): Promise<JsonObject> {
    server.checkReady?.();
    return limit(() => keepTrying(path, body, signal), signal);
  }

  return { server, address, concurrency, request, posts: () => posts };
}
