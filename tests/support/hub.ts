import { createHash } from "node:crypto";
import { vi } from "vitest";
import { sha256 } from "../../src/files/json.js";
import { folder } from "./folder.js";
import { sendJson, standIn } from "./stand-in.js";

function entryOf([path, content]) {
  const bytes = Buffer.from(content);
  const oid = createHash("sha1").update(`blob ${bytes.length}\0`).update(bytes).digest("hex");
  const lfs = /\.(gguf|safetensors|bin)$/.test(path) ? { oid: sha256(bytes) } : undefined;
  return { type: "file", path, size: bytes.length, oid, lfs };
}

export function sendFile(request, response, bytes) {
  const start = Number(/bytes=(\d+)-/.exec(request.headers.range ?? "")?.[1] ?? 0);
  if (start > 0 && start >= bytes.length) return response.writeHead(416).end();
  return response.writeHead(start ? 206 : 200, { "content-length": bytes.length - start }).end(bytes.subarray(start));
}

/**
 * A hub that holds these files in every repository, listed two to a page, and an empty cache; both are put in the
 * environment. Each function pushed to `faults` answers one request for a large file.
 */
export async function standInHub(files: Record<string, string | Uint8Array>) {
  const faults = [];
  const server = await standIn((request, response) => {
    const url = new URL(request.url, server.url);
    if (url.pathname.startsWith("/api/models/")) {
      const start = Number(url.searchParams.get("cursor"));
      const entries = Object.entries(files).map(entryOf);
      const more =
        start + 2 < entries.length ? { link: `<${server.url}${url.pathname}?cursor=${start + 2}>; rel="next"` } : {};
      return sendJson(response, entries.slice(start, start + 2), 200, more);
    }
    const path = decodeURIComponent(url.pathname.split("/resolve/main/")[1]);
    const answer = (!path.endsWith(".json") && faults.shift()) || sendFile;
    return answer(request, response, Buffer.from(files[path]));
  });
  const cache = folder();
  vi.stubEnv("HF_ENDPOINT", server.url);
  vi.stubEnv("HF_TOKEN", "");
  vi.stubEnv("TOOLTRIAL_CACHE", cache);
  const downloads = () => server.requests.filter(({ url }) => /\.(gguf|safetensors|bin)$/.test(url));
  return { ...server, faults, cache, downloads };
}
