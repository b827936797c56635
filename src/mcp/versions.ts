import { type JsonObject, objectAt } from "../base/values.js";
import { merged } from "../json/exact.js";

// The revisions that begin with `initialize`: the SDK's own list, which a test compares.
// Importing it would load every protocol schema at start-up.
export const LATEST_PROTOCOL_VERSION = "2025-11-25";
export const PROTOCOL_VERSIONS: readonly string[] = [
  LATEST_PROTOCOL_VERSION,
  "2025-06-18",
  "2025-03-26",
  "2024-11-05",
  "2024-10-07",
];

export function agreeVersion(requested: unknown): string {
  return PROTOCOL_VERSIONS.find((version) => version === requested) ?? LATEST_PROTOCOL_VERSION;
}

/** The revision with no handshake and no session: each request says in its `_meta` who sends it. */
export const STATELESS_VERSION = "2026-07-28";

const PREFIX = "io.modelcontextprotocol/";
export const META = {
  version: `${PREFIX}protocolVersion`,
  capabilities: `${PREFIX}clientCapabilities`,
  client: `${PREFIX}clientInfo`,
  logLevel: `${PREFIX}logLevel`,
  server: `${PREFIX}serverInfo`,
  subscription: `${PREFIX}subscriptionId`,
} as const;

export const STATELESS_CODE = {
  headerMismatch: -32020,
  missingCapability: -32021,
  unsupportedVersion: -32022,
} as const;

export const LISTEN = "subscriptions/listen";
export const ACKNOWLEDGED = "notifications/subscriptions/acknowledged";

/** What a server may ask a host, and the capability by which a host allows it. */
export const QUESTIONS: ReadonlyMap<string, string> = new Map([
  ["roots/list", "roots"],
  ["sampling/createMessage", "sampling"],
  ["elicitation/create", "elicitation"],
]);

export const EVERY_HOST_CAPABILITY: Readonly<Record<string, JsonObject>> = {
  roots: { listChanged: true },
  sampling: {},
  elicitation: { form: {}, url: {} },
};

export function isStatelessRequest(params: JsonObject | undefined): boolean {
  return objectAt(params, "_meta")[META.version] !== undefined;
}

/** Of the handshake of either side, as `HostLink` and `Relay` give it. */
export function isStateless(greeting: JsonObject | undefined): boolean {
  return greeting?.protocolVersion === STATELESS_VERSION;
}

export function withMeta(holder: JsonObject | undefined, fields: JsonObject): JsonObject {
  return merged(holder, { _meta: merged(objectAt(holder, "_meta"), fields) });
}

export function withoutMeta(holder: JsonObject, keys: readonly string[]): JsonObject {
  const given = objectAt(holder, "_meta");
  if (Object.keys(given).every((key) => keys.includes(key))) return merged(holder, { _meta: undefined });
  const meta: JsonObject = merged(given, {});
  for (const key of keys) delete meta[key];
  return merged(holder, { _meta: meta });
}

/** The lists whose changes a host can listen for: the key of its filter, and the server's capability. */
export const LISTS = { toolsListChanged: "tools", promptsListChanged: "prompts", resourcesListChanged: "resources" };
