import { isObject, type JsonObject } from "../base/values.js";
import { APP_NAME, APP_VERSION } from "../files/locations.js";
import type { Caller } from "../surface/call-event.js";
import type { HostView } from "../surface/host-view.js";

export function initializeResult({ relay, onlyWraps, instructions }: HostView, protocolVersion: string): JsonObject {
  const own = { protocolVersion, serverInfo: { name: APP_NAME, version: APP_VERSION } };
  if (relay && onlyWraps) return { ...own, ...relay.greeting, instructions };
  const capabilities = { ...(relay?.greeting.capabilities as JsonObject | undefined), tools: { listChanged: true } };
  return { ...own, protocolVersion: relay?.greeting.protocolVersion ?? protocolVersion, capabilities, instructions };
}

export function callerOf(transport: Caller["transport"], { clientInfo }: JsonObject): Caller {
  const { name, version } = isObject(clientInfo) ? clientInfo : ({} as JsonObject);
  const text = (value: unknown): string | undefined => (typeof value === "string" ? value : undefined);
  return { transport, clientName: text(name), clientVersion: text(version) };
}
