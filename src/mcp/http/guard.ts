import { createHash, timingSafeEqual } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { UserError } from "../../base/errors.js";
import { isLoopback } from "../../base/network.js";
import { SESSION_HEADER } from "./streamable.js";
import { HttpError } from "./wire.js";

const TOKEN_VARIABLE = "TOOLTRIAL_TOKEN";

export interface GuardOptions {
  /** Required of every request as `Authorization: Bearer <token>`. Any address but loopback must have one. */
  token?: string;
  /** Names, besides loopback's, by which clients reach us, such as a proxy's. */
  allowedHosts?: readonly string[];
  /** Web pages, as in `https://app.example.com`, that may call us from a browser. */
  allowedOrigins?: readonly string[];
}

/** Throws an `HttpError` for a request that may not pass. False means that it has answered a browser's preflight. */
export type Guard = (request: IncomingMessage, response: ServerResponse) => boolean;

/** The name in `name[:port]`, or "" if that is not its form. */
function nameOf(host: string): string {
  return /^([\w.-]+|\[[\da-f:.]+\])(:\d+)?$/.exec(host.toLowerCase())?.[1] ?? "";
}

function readHost(host: string): string {
  if (nameOf(host)) return nameOf(host);
  throw new UserError(`"${host}" is not a host name. Give --allow-host a name such as mcp.example.com.`);
}

function readOrigin(origin: string): string {
  const url = URL.canParse(origin) ? new URL(origin) : undefined;
  if (url?.host) return `${url.protocol}//${url.host}`;
  throw new UserError(`"${origin}" is not an origin. Give --allow-origin one such as https://app.example.com.`);
}

function digest(text: string): Buffer {
  return createHash("sha256").update(text).digest();
}

function shareWith(origin: string, response: ServerResponse): void {
  response.setHeader("access-control-allow-origin", origin);
  response.setHeader("access-control-expose-headers", `${SESSION_HEADER}, www-authenticate`);
  response.setHeader("vary", "origin");
}

function answerPreflight({ headers }: IncomingMessage, response: ServerResponse): void {
  response.setHeader("access-control-allow-methods", "GET, POST, DELETE");
  response.setHeader("access-control-allow-headers", headers["access-control-request-headers"] ?? "");
  response.writeHead(204).end();
}

/** `address` is the one that we are about to listen on. */
export function createGuard(address: string, options: GuardOptions): Guard {
  const token = options.token?.trim();
  if (!token && !isLoopback(address)) {
    throw new UserError(
      `Other machines can reach ${address}, so it needs a token. Set ${TOKEN_VARIABLE} to a long random text, ` +
        "which clients send as a bearer token, or leave out --host.",
    );
  }
  const expected = token ? digest(token) : undefined;
  const hosts = new Set(options.allowedHosts?.map(readHost));
  const origins = new Set(options.allowedOrigins?.map(readOrigin));
  // We cannot know the names of a public address. There the token stops a page that has rebound its name to us.
  const takesAnyHost = !isLoopback(address) && hosts.size === 0;

  return (request, response) => {
    const { host = "", origin, authorization = "" } = request.headers;
    const name = nameOf(host);
    if (!(takesAnyHost || isLoopback(name) || hosts.has(name))) {
      throw new HttpError(403, "This Host is not allowed. If the name is yours, serve with --allow-host <name>.");
    }
    if (origin !== undefined && origins.has(origin)) {
      shareWith(origin, response);
      if (request.method === "OPTIONS") {
        answerPreflight(request, response);
        return false;
      }
    } else if (origin !== undefined && !isLoopback(nameOf(origin.replace(/^https?:\/\//, "")))) {
      throw new HttpError(403, "This Origin is not allowed. If the page is yours, serve with --allow-origin <origin>.");
    }
    if (expected && !timingSafeEqual(expected, digest(/^bearer +(.*)$/i.exec(authorization)?.[1] ?? ""))) {
      const headers = { "www-authenticate": 'Bearer realm="tooltrial"' };
      throw new HttpError(401, `Send "Authorization: Bearer <token>" with the server's ${TOKEN_VARIABLE}.`, {
        headers,
      });
    }
    return true;
  };
}
