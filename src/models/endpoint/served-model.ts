import { isUserError, messageOf, UserError } from "../../base/errors.js";
import { isObject, type JsonObject } from "../../base/values.js";
import { canonicalJson, sha256 } from "../../files/json.js";
import type { ModelOptions } from "../options.js";
import type { EndpointClient } from "./client.js";
import { RejectedRequest } from "./faults.js";

async function listModels(client: EndpointClient, { signal, dryRun }: ModelOptions): Promise<JsonObject | undefined> {
  try {
    return await client.request("/models", undefined, signal);
  } catch (cause) {
    signal?.throwIfAborted();
    // Not every server lists its models, and a key may be allowed to use one but not to list them.
    if (cause instanceof RejectedRequest || (isUserError(cause) && cause.message.includes("HTTP 401"))) return {};
    if (isUserError(cause)) throw cause;
    if (dryRun) return undefined;
    throw new UserError(`${messageOf(cause)}. Check that the server is running, and the base URL.`, { cause });
  }
}

/**
 * Checks that the server is there, and gives a hash of what it says that it serves under this name: "" in a dry run
 * that finds it down. llama-server answers to any name, so the name alone would let one model's cached answers pass
 * for another's.
 */
export async function identifyModel(client: EndpointClient, model: string, options: ModelOptions): Promise<string> {
  const listing = client.server.namesAreExact ? {} : await listModels(client, options);
  if (!listing) return "";
  const listed = Array.isArray(listing.data) ? listing.data.filter(isObject) : [];
  const named = listed.find((each) => each.id === model || each.id === `${model}:latest`);
  const { id, root, meta, owned_by, created } = named ?? (listed.length === 1 ? listed[0] : {}) ?? {};
  // Ollama's `created` is when the model was last pulled, so it tells versions apart. Elsewhere it is just the time now.
  const pulled = owned_by === "library" ? [created] : [];
  return sha256(canonicalJson([client.address + client.server.query, model, id, root, meta, ...pulled]));
}

/** A wrong model name or base URL fails every request alike, so it stops the run. */
export function explainRejection(cause: unknown): never {
  if (!(cause instanceof RejectedRequest) || ![403, 404, 405, 501].includes(cause.status)) throw cause;
  const remedy = "Check the model's name, your access to it, and the base URL, which usually ends in /v1.";
  throw new UserError(`${cause.message}. ${remedy}`, { cause });
}
