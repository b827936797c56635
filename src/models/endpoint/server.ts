// Where an API is, and the key that it gets.

import { UserError } from "../../base/errors.js";
import { isLoopback } from "../../base/network.js";
import { isHttpUrl, publicUrl } from "../http.js";
import type { ModelOptions } from "../options.js";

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

const ANTHROPIC_ORIGIN = "https://api.anthropic.com";
const ANTHROPIC_VERSION = "2026-10-21";
const OPENAI_ORIGIN = "https://api.openai.com";

/** A stranger's suite could name their own server to collect the key, so the user must allow the host. */
function checkKeyMayGo(url: URL, keyVariable: string, keyHosts: string[]): void {
  const { origin, protocol, hostname, host, port } = url;
  // `host` has a port unless that is the default. Another port may be another service.
  const names = [host, `${hostname}:${port || (protocol === "https:" ? 443 : 80)}`];
  if (isLoopback(hostname) || keyHosts.some((each) => names.includes(each.trim().toLowerCase()))) return;
  throw new UserError(
    `${keyVariable} would be sent to ${origin}. If you trust that server, add --send-key-to ${host}; ` +
      `if it needs no key, unset ${keyVariable}.`,
  );
}

function headerIn(variable: string): string {
  const value = process.env[variable]?.trim() ?? "";
  // `fetch` would quote such a value in its error.
  if (/[^ -~]/.test(value)) throw new UserError(`${variable} holds characters that cannot be sent. Set it again.`);
  return value;
}

/** `home` is the origin that the key belongs to, and `example` ends a sentence about the base URL. */
function serverAt(
  base: string,
  { keyVariable, home, example }: Record<"keyVariable" | "home" | "example", string>,
  { baseUrl, keyHosts }: ModelOptions,
): Server {
  if (!isHttpUrl(base)) throw new UserError(`The base URL must begin with http:// or https://, ${example}.`);
  const url = new URL(base);
  if (url.username || url.password)
    throw new UserError(`Take the password out of the base URL, and set ${keyVariable}.`);
  const key = headerIn(keyVariable);
  if (key && baseUrl?.trim() && keyHosts && url.origin !== home) checkKeyMayGo(url, keyVariable, keyHosts);
  const headers: Server["headers"] = key ? { authorization: `Bearer ${key}` } : {};
  return { address: publicUrl(base).replace(/\/+$/, ""), query: url.search, keyVariable, key, headers };
}

export function openAiServer(options: ModelOptions): Server {
  const example = `as in http://localhost:8080/v1 or ${OPENAI_ORIGIN}/v1`;
  const base = (options.baseUrl ?? process.env.OPENAI_BASE_URL ?? "").trim();
  if (!base)
    throw new UserError(`An openai: model needs a server. Give --base-url or set OPENAI_BASE_URL, ${example}.`);
  const server = serverAt(base, { keyVariable: "OPENAI_API_KEY", home: OPENAI_ORIGIN, example }, options);
  const address = server.address.replace(/\/(chat\/completions|responses|embeddings)$/, "");
  return { ...server, address: address === new URL(base).origin ? `${address}/v1` : address };
}

export function anthropicServer(options: ModelOptions): Server {
  const [home, keyVariable] = [ANTHROPIC_ORIGIN, "ANTHROPIC_API_KEY"];
  const base = options.baseUrl?.trim() || process.env.ANTHROPIC_BASE_URL?.trim() || home;
  const server = serverAt(base, { keyVariable, home, example: `as in http://localhost:8080 or ${home}` }, options);
  const isHome = new URL(base).origin === home;
  // It goes only where the key may go.
  const workspace = server.key && headerIn("ANTHROPIC_WORKSPACE_ID");
  return {
    ...server,
    address: `${server.address.replace(/\/v1(\/messages)?$/, "")}/v1`,
    headers: {
      "anthropic-version": ANTHROPIC_VERSION,
      ...(workspace && { "anthropic-workspace-id": workspace }),
      ...server.headers,
    },
    namesAreExact: isHome,
    timesItsLimits: true,
    checkReady() {
      if (server.key || !isHome) return;
      throw new UserError(`${home} needs a key. Set ${keyVariable}, or give --base-url a server of your own.`);
    },
  };
}
