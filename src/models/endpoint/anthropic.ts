import { UserError } from "../../base/errors.js";
import { publicUrl } from "../http.js";
import type { ModelOptions } from "../options.js";
import { checkKeyMayGo, parseBaseUrl, readKey, type Server } from "./server.js";

const KEY_VARIABLE = "ANTHROPIC_API_KEY";
const API_VERSION = "2026-10-21";
const OWN_ORIGIN = "https://api.anthropic.com";

export function anthropicServer({ baseUrl, keyHosts }: ModelOptions): Server {
  const given = baseUrl?.trim();
  const text = given || process.env.ANTHROPIC_BASE_URL?.trim() || OWN_ORIGIN;
  const url = parseBaseUrl(text, KEY_VARIABLE, `as in http://localhost:8080 or ${OWN_ORIGIN}`);
  const address = `${publicUrl(url.href).replace(/(\/v1(\/messages)?)?\/*$/, "")}/v1`;
  const key = readKey(KEY_VARIABLE);
  const isOwn = url.origin === OWN_ORIGIN;
  if (key && given && keyHosts && !isOwn) checkKeyMayGo(url, KEY_VARIABLE, keyHosts);
  return {
    address,
    query: url.search,
    keyVariable: KEY_VARIABLE,
    key,
    headers: { "anthropic-version": API_VERSION, ...(key && { authorization: `Bearer ${key}` }) },
    namesAreExact: isOwn,
    timesItsLimits: true,
    checkReady() {
      if (key || !isOwn) return;
      throw new UserError(`${OWN_ORIGIN} needs a key. Set ${KEY_VARIABLE}, or give --base-url a server of your own.`);
    },
  };
}
