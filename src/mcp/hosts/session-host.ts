import type { JsonObject } from "../../base/values.js";
import { type HostLink, methodNotFound } from "../../catalog/relay.js";
import type { Caller, Surface } from "../../surface/surface.js";
import type { IncomingRequest, Peer, RequestId } from "../peer.js";
import { agreeVersion, isStateless } from "../versions.js";
import { olderResult, olderTool } from "./older-shapes.js";
import { type ConnectionOptions, callerOf, Service } from "./service.js";

/** News of the whole connection, which belongs to no request. */
const UNRELATED = /list_changed$|^notifications\/resources\/updated$/;
/** How many messages may wait for a host that has been greeted and has yet to say `initialized`. */
const MOST_HELD = 1024;

interface GatedHostLink extends HostLink {
  /** Sends what was held back during the handshake. */
  release(): void;
}

/** Holds back what is sent to a host until it has finished its handshake. */
function createHostLink(peer: Peer, greeting: JsonObject): GatedHostLink {
  let held: (() => void)[] | undefined = [];
  const whenReady = (send: () => void): void => void (held ? held.push(send) : send());
  // Over HTTP a host need not have a stream of its own, so a server's message goes on that of the newest open request.
  // That may not be the call which caused it, but it is this same host's.
  const carrier = (method: string): RequestId | undefined =>
    UNRELATED.test(method) ? undefined : peer.openRequests().at(-1);
  return {
    greeting,
    request: (method, params, options) =>
      new Promise((resolve) =>
        whenReady(() => resolve(peer.request(method, params, { ...options, relatedRequestId: carrier(method) }))),
      ),
    notify: (method, params) => whenReady(() => peer.notify(method, params, { relatedRequestId: carrier(method) })),
    backlog() {
      // Keep reading while the host waits for our greeting: the server's answer to `initialize` may still be unread.
      if (!held || held.length < MOST_HELD || peer.openCount > 0) return peer.backlog();
      return new Promise<void>((resolve) => whenReady(resolve));
    },
    release() {
      const waiting = held ?? [];
      held = undefined;
      for (const send of waiting) send();
    },
  };
}

/** What a host is served once its handshake is over. */
interface Open {
  service: Service;
  surface: Surface;
  /** Whether the wrapped server is of the other era. */
  translates: boolean;
}

/** A host of the revisions that begin with `initialize`, whose `params` are `hello`. */
export class SessionHost {
  /** The answer to `initialize`. */
  readonly handshake: Promise<JsonObject>;
  readonly #link: GatedHostLink;
  readonly #caller: Caller;
  readonly #service: Promise<Service>;
  #opening?: Promise<Open>;

  /** Nothing is started until `after` settles. */
  constructor(shared: Surface, peer: Peer, hello: JsonObject, options: ConnectionOptions, after?: Promise<void>) {
    const asked = agreeVersion(hello.protocolVersion);
    const link = createHostLink(peer, { ...hello, protocolVersion: asked });
    const onChange = (wasAsked: boolean): void => void (wasAsked || link.notify("notifications/tools/list_changed"));
    this.#link = link;
    this.#caller = callerOf(options.transport, hello.clientInfo);
    this.#service = Promise.resolve(after).then(() => new Service(shared, link, options, onChange));
    this.#service
      .then(({ surface }) => surface)
      .then(
        (surface) => peer.isOpen && options.onSurface?.(surface),
        () => {},
      )
      .catch((error) => options.onFailure?.(error));
    this.handshake = this.#service.then(async (service) => {
      const greeting = await service.greeting();
      if (!isStateless(greeting)) return { ...greeting, protocolVersion: greeting.protocolVersion ?? asked };
      const { capabilities, serverInfo, instructions } = greeting;
      return { protocolVersion: asked, capabilities, serverInfo, instructions };
    });
  }

  async answer(request: IncomingRequest): Promise<JsonObject> {
    const { method, params, signal } = request;
    if (method !== "tools/call" && method !== "tools/list") {
      const { relay } = await (await this.#service).view;
      if (!relay) throw methodNotFound();
      await this.#whenReady();
      return relay.request(method, params, { signal });
    }
    const { service, surface, translates } = await this.#whenReady();
    if (method === "tools/list") {
      const page = await service.list();
      return translates ? { _meta: page._meta, tools: page.tools.map(olderTool) } : page;
    }
    const result = await service.call(request, this.#caller);
    if (!translates) return result;
    const tool = surface.definitions().find(({ name }) => name === params?.name);
    return olderResult(result, tool);
  }

  hear(method: string, params?: JsonObject): void {
    const heard =
      method === "notifications/initialized"
        ? this.#whenReady()
        : this.#service.then(async ({ view }) => (await view).relay?.notify(method, params));
    // A failure has been reported already, and is the answer to the host's next request.
    heard.catch(() => {});
  }

  async close(): Promise<void> {
    await (await this.#service).close();
  }

  #whenReady(): Promise<Open> {
    this.#opening ??= this.handshake.then(async () => {
      // One turn, so that the answer to the handshake leaves first even when a script sends everything at once.
      await new Promise(setImmediate);
      this.#link.release();
      const service = await this.#service;
      const translates = isStateless((await service.view).relay?.greeting);
      return { service, surface: await service.surface, translates };
    });
    return this.#opening;
  }
}
