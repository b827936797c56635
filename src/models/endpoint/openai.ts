import { UserError } from "../../base/errors.js";
import { publicUrl } from "../http.js";
import type { ModelOptions } from "../options.js";
import { checkKeyMayGo, parseBaseUrl, readKey, type Server } from "./server.js";

const KEY_VARIABLE = "OPENAI_API_KEY";
const OWN_ORIGIN = "https://api.openai.com";
const EXAMPLE = `as in http://localhost:8080/v1 or ${OWN_ORIGIN}/v1`;

export function openAiServer({ baseUrl, keyHosts }: ModelOptions): Server {
  const given = (baseUrl ?? process.env.OPENAI_BASE_URL ?? "").trim();
  if (!given)
    throw new UserError(`An openai: model needs a server. Give --base-url or set OPENAI_BASE_URL, ${EXAMPLE}.`);
  const url = parseBaseUrl(given, KEY_VARIABLE, EXAMPLE);
  url.pathname = url.pathname.replace(/\/+$/, "").replace(/\/(chat\/completions|embeddings)$/, "") || "/v1";
  const address = publicUrl(url.href);
  const key = readKey(KEY_VARIABLE);
  if (key && baseUrl && keyHosts && url.origin !== OWN_ORIGIN) checkKeyMayGo(url, KEY_VARIABLE, keyHosts);
  const headers: Server["headers"] = key ? { authorization: `Bearer ${key}` } : {};
  return { address, query: url.search, keyVariable: KEY_VARIABLE, key, headers };
}
