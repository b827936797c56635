import { createServer } from "node:http";
import { join } from "node:path";
import { afterAll, expect, vi } from "vitest";
import { openCatalog } from "../../src/catalog/catalog.js";
import { resultText } from "../../src/catalog/results.js";
import plugin from "../../src/providers/finding-models/plugin.js";
import { folder } from "./folder.js";
import { REPO } from "./program.js";

export const SAMPLES = join(REPO, "benchmarks/samples/finding-models");

const closers = [];
afterAll(() => Promise.all(closers.splice(0).map((close) => close())));

/** The text of a valid file whose ids end in `number`. */
export function modelFile(number, name, extra = {}) {
  const digits = String(number).padStart(6, "0");
  const attributes = [{ oifma_id: `OIFMA_TEST_${digits}`, name: "size", type: "numeric" }];
  return JSON.stringify({ oifm_id: `OIFM_TEST_${digits}`, name, description: "A finding.", attributes, ...extra });
}

/** A local server. `answer` gets the path and the JSON body, and gives bytes, JSON or an HTTP status. */
export async function standIn(answer) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray()).toString();
    requests.push(request.url);
    const reply = await answer(request.url, body && JSON.parse(body));
    if (typeof reply === "number") response.writeHead(reply).end();
    else response.end(Buffer.isBuffer(reply) ? reply : JSON.stringify(reply));
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  closers.push(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}

/** The provider, on full text unless `options` say otherwise. It can never fall back on the real published index. */
export async function libraryOf(options, env = {}, cwd = folder()) {
  const warnings = [];
  const log = { info() {}, warn: (message) => warnings.push(message), error() {} };
  const { url } = await standIn(() => 404);
  const host = { root: cwd, cwd, log, env: { FINDINGMODEL_MANIFEST_URL: url, TOOLTRIAL_CACHE: folder(), ...env } };
  const catalog = await openCatalog([await plugin.create({ "search-mode": "full-text", ...options }, host)]);
  closers.push(catalog.close);
  const call = async (name, args) => {
    const { result } = await catalog.call(name, args);
    if (result.isError) throw new Error(resultText(result));
    return result.structuredContent;
  };
  const search = (query, more = {}) => call("search_finding_models", { query, ...more });
  return {
    warnings,
    health: () => catalog.health()["finding-models"],
    get: async (identifier) => (await call("get_finding_model", { identifier })).result,
    text: async (name, args) => resultText((await catalog.call(name, args)).result),
    count: () => call("count_finding_models", {}),
    search,
    names: async (query, more = {}) => (await search(query, more)).results.map(({ name }) => name),
    untilBuilt: () =>
      vi.waitFor(async () => expect((await search("anything")).note).toBeUndefined(), {
        timeout: 100_000,
        interval: 100,
      }),
  };
}
