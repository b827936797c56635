import { setMaxListeners } from "node:events";
import { request as httpRequest } from "node:http";
import { request as httpsRequest } from "node:https";
import { Readable } from "node:stream";

const BODILESS = [204, 205, 304];

/**
 * As much of `fetch` as the SDK's transports use, without its time limits: Node's own gives up on a response that is
 * silent for five minutes, which a long call or an idle event stream may well be. Redirects are left to the SDK.
 */
export function patientFetch(url: string | URL, init: RequestInit = {}): Promise<Response> {
  const request = new URL(url).protocol === "https:" ? httpsRequest : httpRequest;
  const { method, signal } = init;
  const headers = { "user-agent": "tooltrial", ...Object.fromEntries(new Headers(init.headers)) };
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const outgoing = request(url, { method, headers }, (incoming) => {
      const status = incoming.statusCode ?? 0;
      if (status < 200 || status > 599) return void outgoing.destroy(new Error(`HTTP status ${status}`));
      const received = Object.entries(incoming.headers).map(([name, value]): [string, string] => [name, `${value}`]);
      if (BODILESS.includes(status)) incoming.resume();
      // By default Node would read thousands of chunks ahead.
      const strategy = { highWaterMark: 4 };
      const body = BODILESS.includes(status) ? null : (Readable.toWeb(incoming, { strategy }) as ReadableStream);
      resolve(new Response(body, { status, statusText: incoming.statusMessage, headers: received }));
    });
    const abort = (): void => void outgoing.destroy();
    if (signal) {
      setMaxListeners(0, signal);
      signal.addEventListener("abort", abort);
    }
    outgoing.once("close", () => signal?.removeEventListener("abort", abort));
    outgoing.on("error", reject).end(init.body ?? undefined);
  });
}
