import { UserError } from "../../base/errors.js";
import { fetchUrl } from "../../base/network.js";
import { failedToConnect, isPassingStatus, PassingFault, publicUrl, retryAfterMs } from "../http.js";
import type { TransferOptions } from "../options.js";

export const TRIES = 4;
const SILENCE_MS = 60_000;

/** An HTTP error that trying again will not mend. */
export class RefusedRequest extends UserError {
  readonly status: number;

  constructor(url: string, status: number) {
    super(`${publicUrl(url)} answered HTTP ${status}. Check the address, and your access to it.`);
    this.status = status;
  }
}

export interface Transfer {
  status: number;
  headers: Headers;
  body: AsyncIterable<Uint8Array>;
}

/** One GET. A connection that breaks or falls silent, before or during the body, is a `PassingFault`. */
export async function transfer<T>(
  url: string,
  headers: Record<string, string>,
  { signal, requestTimeoutMs = SILENCE_MS }: TransferOptions,
  consume: (transfer: Transfer) => Promise<T>,
): Promise<T> {
  signal?.throwIfAborted();
  const controller = new AbortController();
  const abort = (): void => controller.abort(new Error(`nothing came for ${requestTimeoutMs / 1000} s`));
  const silence = setTimeout(abort, requestTimeoutMs);
  signal?.addEventListener("abort", abort);
  async function* chunks(response: Response): AsyncGenerator<Uint8Array> {
    try {
      for await (const chunk of response.body ?? []) {
        silence.refresh();
        yield chunk;
      }
    } catch (error) {
      failedToConnect(error);
    }
  }
  try {
    // `fetch` drops the Authorization header when it is sent on to another origin, such as a hub's file store.
    const response = await fetchUrl(url, { headers, signal: controller.signal }).catch(failedToConnect);
    const { status } = response;
    if (isPassingStatus(status)) throw new PassingFault(`HTTP ${status}`, retryAfterMs(response.headers));
    if (!response.ok) throw new RefusedRequest(url, status);
    return await consume({ status, headers: response.headers, body: chunks(response) });
  } finally {
    clearTimeout(silence);
    signal?.removeEventListener("abort", abort);
    controller.abort();
  }
}
