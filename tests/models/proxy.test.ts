import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { inspect } from "node:util";
import { afterEach, beforeEach, expect, it, onTestFinished, vi } from "vitest";
import { fetchUrl, proxyFor } from "../../src/base/network.js";
import { sha256 } from "../../src/files/json.js";
import { openJudge } from "../../src/judges/references.js";
import { downloadFile } from "../../src/models/store/download.js";
import { openSurface } from "../../src/sources/open.js";
import { onlyVariables, standInEndpoint } from "../support/endpoint.js";
import { folder } from "../support/folder.js";
import { servingHttp } from "../support/http.js";
import { listen, portOf, proxyTo } from "../support/proxy.js";
import { standIn } from "../support/stand-in.js";

beforeEach(() => onlyVariables());
afterEach(() => vi.unstubAllEnvs());

const fileServer = () => standIn((_request, response) => response.end("weights"));
async function download(url) {
  const path = join(folder(), "file");
  await downloadFile({ url, path, sha256: sha256("weights") });
  return readFileSync(path, "utf8");
}

it.each(["HTTP_PROXY", "http_proxy"])("downloads through %s, and leaves the process's fetch alone", async (name) => {
  const proxy = await proxyTo(portOf(await fileServer()));
  onlyVariables({ http_proxy: "", [name]: proxy.url });
  expect(await download("http://models.test/file")).toBe("weights");
  await fetch((await fileServer()).url);
  expect(proxy.tunnels).toEqual(["models.test:80"]);
});

it("reaches loopback directly, and takes the proxy when a redirect leaves it", async () => {
  const store = await fileServer();
  const mirror = await standIn((_request, response) =>
    response.writeHead(302, { location: "http://models.test/file" }).end(),
  );
  const proxy = await proxyTo(portOf(store));
  onlyVariables({ HTTP_PROXY: proxy.url.replace("http://", "") });
  await openJudge("openai:m", { baseUrl: (await standInEndpoint(() => ({}))).baseUrl });
  expect(await download(`${store.url}/file`)).toBe("weights");
  expect(proxy.tunnels).toEqual([]);
  await fetchUrl(mirror.url, { headers: { authorization: "Bearer made-up" } });
  expect(proxy.tunnels).toEqual(["models.test:80"]);
  expect(store.requests.at(-1).headers).not.toHaveProperty("authorization");
});

it.each([
  ["NO_PROXY", "other.test, files.models.test", false],
  ["no_proxy", "models.test", false],
  ["NO_PROXY", ".models.test", false],
  ["NO_PROXY", "other.test,*", false],
  ["NO_PROXY", "dels.test", true],
])("heeds %s=%s", async (name, hosts, proxied) => {
  const server = await fileServer();
  const proxy = await proxyTo(portOf(server));
  onlyVariables({ HTTP_PROXY: proxy.url, [name]: hosts });
  // The made-up name leads to this machine, and no resolver is asked.
  const dns = (await import("node:dns")).default;
  const lookup = vi
    .spyOn(dns, "lookup")
    .mockImplementation(((_name, { all }, found) =>
      all ? found(null, [{ address: "127.0.0.1", family: 4 }]) : found(null, "127.0.0.1", 4)) as never);
  onTestFinished(() => lookup.mockRestore());
  expect(await download(`http://files.models.test:${portOf(server)}/file`)).toBe("weights");
  expect(proxy.tunnels.length > 0).toBe(proxied);
});

it.each([
  [(url) => url.replace("me:", "you:"), /407.*HTTP_PROXY/],
  [(url) => url.replace("http", "socks5"), /^HTTP_PROXY must be an address/],
  [(url) => url.replace("%40", "%/"), /^HTTP_PROXY must be an address/],
])("says what is wrong with a proxy, without its password: %#", async (spoil, said) => {
  onlyVariables({ HTTP_PROXY: spoil((await proxyTo(portOf(await fileServer()))).url) });
  const attempts = [
    download("http://models.test/file"),
    ...["openai:m", "anthropic:m"].map((judge) => openJudge(judge, { baseUrl: "http://models.test" })),
  ];
  for (const error of await Promise.all(attempts.map((attempt) => attempt.catch((thrown) => thrown)))) {
    expect(error.message).toMatch(said);
    expect(inspect(error, { depth: 9 })).not.toContain("made-up-p");
  }
});

it("checks only the variable that a request uses", async () => {
  const server = await fileServer();
  const proxy = await proxyTo(portOf(server));
  onlyVariables({ HTTP_PROXY: proxy.url, HTTPS_PROXY: "socks5://127.0.0.1:1" });
  expect(await download("http://models.test/file")).toBe("weights");
  onlyVariables({ HTTP_PROXY: "socks5://127.0.0.1:1", HTTPS_PROXY: proxy.url, NO_PROXY: "near.test" });
  expect(await download(`${server.url}/file`)).toBe("weights");
  expect(proxyFor("https://models.test")?.name).toBe("HTTPS_PROXY");
  expect(proxyFor("http://near.test")).toBeUndefined();
  onlyVariables({ HTTPS_PROXY: "socks5://127.0.0.1:1" });
  expect(proxyFor("http://models.test")).toBeUndefined();
});

it.each([
  ["192.0.2.0/24", "http://192.0.2.7:8080", true],
  ["192.0.2.0/25", "http://192.0.2.200", false],
  ["192.0.2.7", "https://192.0.2.7", true],
  ["2001:db8::/32", "http://[2001:db8::1]", true],
  ["2001:db8::1", "http://[2001:db8::1]", true],
  ["192.0.2.0/99, models.test/8, 192.0.2.0/", "http://192.0.2.7", false],
  ["0.0.0.0/0", "http://models.test", false],
  ["*.Models.test:443", "https://a.models.test", true],
  ["models.test:443", "http://models.test", false],
])("with NO_PROXY=%s, %s would be reached directly: %s", (hosts, url, direct) => {
  onlyVariables({ HTTP_PROXY: "http://127.0.0.1:1", NO_PROXY: hosts });
  expect(proxyFor(url) === undefined).toBe(direct);
});

it.each(["/mcp", "/sse"])("reaches a wrapped URL at %s through the proxy for its scheme", async (path) => {
  const token = "a-token-that-is-long-enough";
  const proxy = await proxyTo(portOf(await servingHttp({ token, allowedHosts: ["tools.test"] })));
  onlyVariables({ HTTP_PROXY: proxy.url });
  const headers = { Authorization: `Bearer ${token}` };
  const { catalog } = await openSurface({ server: `http://tools.test${path}`, headers });
  expect((await catalog.call("echo", { text: "hi" })).result.content).toEqual([{ type: "text", text: "hi" }]);
  await catalog.close();
  onlyVariables({ HTTPS_PROXY: proxy.url.replace("me:", "you:") });
  await expect(openSurface({ server: `https://tools.test${path}` })).rejects.toThrow(/407.*HTTPS_PROXY/);
  expect(new Set(proxy.tunnels)).toEqual(new Set(["tools.test:80", "tools.test:443"]));
});

it("gives up on a proxy that hangs up", async () => {
  let tunnels = 0;
  const port = await listen(
    createServer().on("connect", (_request, socket) => {
      tunnels++;
      socket.destroy();
    }),
  );
  onlyVariables({ HTTP_PROXY: `http://127.0.0.1:${port}` });
  await expect(fetchUrl("http://models.test", { signal: AbortSignal.timeout(3000) })).rejects.toThrow(/HTTP_PROXY/);
  expect(tunnels).toBe(1);
});
