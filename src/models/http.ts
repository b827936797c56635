import { setTimeout as sleep } from "node:timers/promises";
import { isUserError } from "../base/errors.js";
import { networkReason } from "../base/network.js";

/** A failure that another try may not meet. */
export class PassingFault extends Error {
  override name = "PassingFault";
  /** The wait that the server asked for. */
  readonly waitMs?: number;

  constructor(message: string, waitMs?: number) {
    super(message);
    this.waitMs = waitMs;
  }
}

export function isPassingStatus(status: number): boolean {
  return status === 408 || status === 429 || (status >= 500 && status !== 501);
}

/** `Retry-After` as seconds or as a date, or the finer `retry-after-ms` that some APIs send. */
export function retryAfterMs(headers: Headers, now: number = Date.now()): number | undefined {
  const exact = Number(headers.get("retry-after-ms") || Number.NaN);
  if (exact >= 0) return exact;
  const value = headers.get("retry-after")?.trim();
  if (!value) return undefined;
  const waitMs = Number.isNaN(Number(value)) ? Date.parse(value) - now : Number(value) * 1000;
  return Number.isNaN(waitMs) ? undefined : Math.max(0, waitMs);
}

/** A request that got no whole answer may be tried again, unless a setting is at fault. */
export function failedToConnect(error: unknown): never {
  throw isUserError(error) ? error : new PassingFault(networkReason(error));
}

/** An address fit for a message: a password or a signed query stays out. */
export function publicUrl(url: string): string {
  const { origin, pathname } = new URL(url);
  return origin + pathname.replace(/\/$/, "");
}

export function isHttpUrl(text: string): boolean {
  return /^https?:\/\//i.test(text) && URL.canParse(text);
}

export async function pause(ms: number, signal: AbortSignal | undefined): Promise<void> {
  await sleep(ms, undefined, { signal }).catch(() => signal?.throwIfAborted());
}

export interface RetryOptions {
  tries: number;
  signal?: AbortSignal;
  /** Whether the try that just failed made progress, as a download may. The count of tries then starts again. */
  advanced?(): boolean;
}

const FIRST_WAIT_MS = 250;
/** A server that asks for more than this is out of quota, not busy. */
export const LONGEST_WAIT_MS = 120_000;

/** Tries `work` again after each `PassingFault`, waiting as long as the server asks or else ever longer. */
export async function retrying<T>({ tries, signal, advanced }: RetryOptions, work: () => Promise<T>): Promise<T> {
  for (let failures = 1; ; failures++) {
    try {
      return await work();
    } catch (error) {
      signal?.throwIfAborted();
      if (advanced?.()) failures = 1;
      if (!(error instanceof PassingFault) || failures >= tries) throw error;
      const waitMs = error.waitMs ?? FIRST_WAIT_MS * 2 ** (failures - 1) * (1 + Math.random() / 4);
      if (waitMs > LONGEST_WAIT_MS) {
        throw new PassingFault(`${error.message}, and a request to wait ${Math.ceil(waitMs / 1000)} s`, waitMs);
      }
      await pause(waitMs, signal);
    }
  }
}
