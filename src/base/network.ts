// How a request leaves this machine: through the proxy that the environment names, if any.

import { BlockList, isIP } from "node:net";
import type { Dispatcher, RequestInit as UndiciInit } from "undici";
import { messageOf, UserError } from "./errors.js";

/** For a host's name or address, as in `URL.hostname`. */
export function isLoopback(name: string): boolean {
  return /^(localhost|(::ffff:)?127(\.\d{1,3}){3}|::1|\[::1\])$/.test(name);
}

function variable(name: string): string {
  return process.env[name.toLowerCase()]?.trim() || process.env[name]?.trim() || "";
}

/** Checked here, since the parser's own error would quote the password. */
function proxyIn(name: string): string {
  const value = variable(name);
  if (!value) return "";
  try {
    const { protocol, username, password, href } = new URL(value.includes("://") ? value : `http://${value}`);
    decodeURIComponent(username + password);
    if (/^https?:$/.test(protocol)) return href;
  } catch {}
  throw new UserError(
    `${name} must be an address such as http://proxy:8080, with any password percent-encoded. Mend or unset it.`,
  );
}

function isInRange(address: string, range: string): boolean {
  const [, network = "", bits] = /^(.+)\/(\d+)$/.exec(range) ?? [];
  const family = isIP(network);
  if (!family || family !== isIP(address) || Number(bits) > (family === 4 ? 32 : 128)) return false;
  const [list, type] = [new BlockList(), family === 4 ? "ipv4" : "ipv6"] as const;
  list.addSubnet(network, Number(bits), type);
  return list.check(address, type);
}

/** A name covers its subdomains, and a range only hosts that are written as addresses, as curl takes them. */
function isExempt({ protocol, hostname, port }: URL): boolean {
  const bare = hostname.replace(/^\[|\]$/g, "");
  const names = [bare, hostname, `${hostname}:${port || (protocol === "https:" ? 443 : 80)}`];
  const entries: string[] =
    variable("NO_PROXY")
      .toLowerCase()
      .match(/[^,\s]+/g) ?? [];
  const covers = (entry: string): boolean => names.some((name) => `.${name}`.endsWith(entry.replace(/^\*?\.?/, ".")));
  return entries.some((entry) => entry === "*" || covers(entry) || isInRange(bare, entry));
}

/** The proxy that a request goes through, with its variable. No other is read, since it may be meant for other programs. */
export function proxyFor(address: string | URL): { name: string; uri: string } | undefined {
  const url = new URL(address);
  if (isLoopback(url.hostname) || isExempt(url)) return undefined;
  const name = url.protocol === "https:" && variable("HTTPS_PROXY") ? "HTTPS_PROXY" : "HTTP_PROXY";
  const uri = proxyIn(name);
  return uri ? { name, uri } : undefined;
}

/** `fetch` says only "fetch failed", and keeps the reason in its causes. */
export function networkReason(error: unknown): string {
  const { cause, code } = (error ?? {}) as NodeJS.ErrnoException;
  return cause instanceof Error ? networkReason(cause) : messageOf(error) || (code ?? "no connection");
}

/** Callers set their own time limits. By default undici gives up on a response that is silent for five minutes. */
const PATIENT = { headersTimeout: 0, bodyTimeout: 0 };

class ProxyFault extends Error {}

type Agents = Pick<typeof import("undici"), "Agent" | "Pool" | "ProxyAgent">;

/** Routes each request by itself, since a redirect may lead to another scheme or host. */
function createDispatcher({ Agent, Pool, ProxyAgent }: Agents): Dispatcher {
  /** When a proxy hangs up, undici asks again at once and without end, unless the error is not one of its own. */
  const tunnelsFor = (name: string) =>
    class extends Pool {
      override connect(options: Dispatcher.ConnectOptions): Promise<Dispatcher.ConnectData> {
        return super
          .connect(options)
          .then((tunnel) => (tunnel.statusCode === 200 ? tunnel : refuse(tunnel)))
          .catch((error) => Promise.reject(new ProxyFault(`${networkReason(error)}, with a proxy set in ${name}`)));
      }
    };
  const refuse = ({ socket, statusCode }: Dispatcher.ConnectData): never => {
    socket.on("error", () => {}).destroy();
    throw new Error(`the proxy answered HTTP ${statusCode}`);
  };
  const byProxy = new Map<string, Dispatcher>();
  return new Agent(PATIENT).compose((direct) => (request, handler) => {
    const proxy = proxyFor(request.origin as string);
    if (!proxy) return direct(request, handler);
    const { name, uri } = proxy;
    const clientFactory = (origin: URL, options: object): Dispatcher => new (tunnelsFor(name))(origin, options);
    const agent = byProxy.get(uri) ?? new ProxyAgent({ ...PATIENT, uri, clientFactory });
    byProxy.set(uri, agent);
    return agent.dispatch(request, handler);
  });
}

let dispatcher: Dispatcher | undefined;

/** `fetch` for every request that we send. It honours HTTPS_PROXY, HTTP_PROXY and NO_PROXY, but not for loopback. */
export async function fetchUrl(url: string | URL, init: RequestInit = {}): Promise<Response> {
  // Loading undici makes its agent the whole process's, unless Node's own fetch has been loaded first.
  new Headers();
  const undici = await import("undici");
  dispatcher ??= createDispatcher(undici);
  try {
    // Node's own fetch may be of another version than this dispatcher.
    return (await undici.fetch(url, { ...(init as UndiciInit), dispatcher })) as unknown as Response;
  } catch (error) {
    const { cause } = error as Error;
    throw cause instanceof UserError || cause instanceof ProxyFault ? cause : error;
  }
}
