// Where an API is, and the key that it gets.

import { UserError } from "../../base/errors.js";
import { isLoopback } from "../../base/network.js";
import { isHttpUrl } from "../http.js";

export interface Server {
  /** The base URL, with nothing secret in it. */
  address: string;
  /** The base URL's query. It may choose the model, and may be secret. */
  query: string;
  keyVariable: string;
  /** Empty when there is none. */
  key: string;
  /** Sent with each request. They carry the key. */
  headers: Record<string, string>;
  /** True when a model's name says which model answers, so that the server need not be asked. */
  namesAreExact?: boolean;
  /** True when its rate limits always send `Retry-After`, so that a 429 without it means a spending cap. */
  timesItsLimits?: boolean;
  /** Throws if no request could be answered. It sends nothing. */
  checkReady?(): void;
}

export function parseBaseUrl(text: string, keyVariable: string, example: string): URL {
  if (!isHttpUrl(text)) throw new UserError(`The base URL must begin with http:// or https://, ${example}.`);
  const url = new URL(text);
  if (url.username || url.password)
    throw new UserError(`Take the password out of the base URL, and set ${keyVariable}.`);
  return url;
}

export function readKey(variable: string): string {
  const key = process.env[variable]?.trim() ?? "";
  // `fetch` would quote such a key in its error.
  if (/[^ -~]/.test(key)) throw new UserError(`${variable} holds characters that no key has. Set it again.`);
  return key;
}

/** A stranger's suite could name their own server to collect the key, so the user must allow the host. */
export function checkKeyMayGo(url: URL, keyVariable: string, keyHosts: string[]): void {
  const { origin, protocol, hostname, host, port } = url;
  // `host` has a port unless that is the default. Another port may be another service.
  const names = [host, `${hostname}:${port || (protocol === "https:" ? 443 : 80)}`];
  if (isLoopback(hostname) || keyHosts.some((each) => names.includes(each.trim().toLowerCase()))) return;
  throw new UserError(
    `${keyVariable} would be sent to ${origin}. If you trust that server, add --send-key-to ${host}; ` +
      `if it needs no key, unset ${keyVariable}.`,
  );
}
