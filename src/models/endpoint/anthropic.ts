import type { Anthropic } from "@anthropic-ai/sdk";
import { UserError } from "../../base/errors.js";
import { fetchUrl } from "../../base/network.js";
import { publicUrl } from "../http.js";
import type { ModelOptions } from "../options.js";
import { checkKeyMayGo, hiding, parseBaseUrl, readAnswer, readKey, type Server } from "./server.js";

const KEY_VARIABLE = "ANTHROPIC_API_KEY";
const OWN_ORIGIN = "https://api.anthropic.com";

/** The SDK with nothing taken from the environment or from disk, and with retries left to the caller. */
async function openSdk(address: string, key: string): Promise<Anthropic> {
  const { Anthropic } = await import("@anthropic-ai/sdk");
  // No option keeps these out, and they may hold another credential.
  const { ANTHROPIC_CUSTOM_HEADERS } = process.env;
  delete process.env.ANTHROPIC_CUSTOM_HEADERS;
  try {
    return new Anthropic({
      baseURL: address,
      // Without a key it would look for tokens and profiles, so it gets one that is never sent.
      apiKey: key || "unsent",
      defaultHeaders: key ? {} : { authorization: null, "x-api-key": null },
      webhookKey: null,
      maxRetries: 0,
      logLevel: "off",
      openTelemetry: false,
      fetch: (url, init) => fetchUrl(String(url), { ...init, redirect: "manual" }),
    });
  } finally {
    if (ANTHROPIC_CUSTOM_HEADERS !== undefined) Object.assign(process.env, { ANTHROPIC_CUSTOM_HEADERS });
  }
}

export function anthropicServer({ baseUrl, keyHosts }: ModelOptions): Server {
  const given = baseUrl?.trim();
  const text = given || process.env.ANTHROPIC_BASE_URL?.trim() || OWN_ORIGIN;
  const url = parseBaseUrl(text, KEY_VARIABLE, `as in http://localhost:8080 or ${OWN_ORIGIN}`);
  const address = `${publicUrl(url.href).replace(/(\/v1(\/messages)?)?\/*$/, "")}/v1`;
  const key = readKey(KEY_VARIABLE);
  const isOwn = url.origin === OWN_ORIGIN;
  if (key && given && keyHosts && !isOwn) checkKeyMayGo(url, KEY_VARIABLE, keyHosts);
  let sdk: Promise<Anthropic> | undefined;
  return {
    address,
    query: url.search,
    keyVariable: KEY_VARIABLE,
    hasKey: key !== "",
    namesAreExact: isOwn,
    timesItsLimits: true,
    withoutKey: hiding(key),
    checkReady() {
      if (key || !isOwn) return;
      throw new UserError(`${OWN_ORIGIN} needs a key. Set ${KEY_VARIABLE}, or give --base-url a server of your own.`);
    },
    async send(path, body, signal, timeout) {
      sdk ??= openSdk(address, key);
      const { APIError } = await import("@anthropic-ai/sdk");
      const request = { method: body ? "post" : "get", path: path + url.search, body, signal, timeout } as const;
      try {
        return await readAnswer(await (await sdk).request(request).asResponse());
      } catch (error) {
        if (!(error instanceof APIError)) throw error;
        const { status, headers, error: said, message, cause } = error;
        if (!status) throw cause ?? error;
        return { status, headers, text: said ? JSON.stringify(said) : message };
      }
    },
  };
}
