import type { JsonObject } from "../base/values.js";
import type { HostLink } from "../catalog/relay.js";
import type { Peer, RequestId } from "./peer.js";

/** News of the whole connection, which belongs to no request. */
const UNRELATED = /list_changed$|^notifications\/resources\/updated$/;

export interface GatedHostLink extends HostLink {
  /** Sends what was held back during the handshake. */
  release(): void;
}

export function createHostLink(peer: Peer, greeting: JsonObject): GatedHostLink {
  let held: (() => void)[] | undefined = [];
  const whenReady = (send: () => void): void => void (held ? held.push(send) : send());
  // A server's request does not say which call caused it. Over HTTP it rides on the newest open one, because a host
  // need not have opened a stream of its own. All of them are this host's.
  const carrier = (method: string): RequestId | undefined =>
    UNRELATED.test(method) ? undefined : peer.openRequests().at(-1);
  return {
    greeting,
    request: (method, params, options) =>
      new Promise((resolve) =>
        whenReady(() => resolve(peer.request(method, params, { ...options, relatedRequestId: carrier(method) }))),
      ),
    notify: (method, params) => whenReady(() => peer.notify(method, params, { relatedRequestId: carrier(method) })),
    release() {
      const waiting = held ?? [];
      held = undefined;
      for (const send of waiting) send();
    },
  };
}
