import { expect, test } from "vitest";
import { createGuard } from "../../../src/mcp/http/guard.js";
import { httpClient, servingHttp } from "../../support/http.js";

const path = "/api/mcp/surface";
const PATHS = ["/mcp", "/sse", "/messages", "/api/mcp/health", path];

test.each([
  [200, { host: "localhost:1234" }],
  [200, { host: "[::1]" }],
  [200, { host: "Proxy.test:443" }],
  [403, { host: "other.test" }],
  [403, { host: "127.0.0.1.other.test" }],
  [403, { host: "other.test@localhost" }],
  [200, { origin: "http://localhost:6274" }],
  [200, { origin: "https://app.test" }],
  [403, { origin: "http://app.test" }],
  [403, { origin: "http://localhost.other.test" }],
  [403, { origin: "null" }],
])("answers %i to %j", async (status, headers) => {
  const { raw } = await servingHttp({ allowedHosts: ["proxy.test"], allowedOrigins: ["https://app.test/"] });
  expect((await raw({ path, headers })).status).toBe(status);
});

test("only a page that was named may read the answers", async () => {
  const { raw } = await servingHttp({ allowedOrigins: ["https://app.test"], token: "sesame" });
  const preflight = (origin) =>
    raw({ method: "OPTIONS", headers: { origin, "access-control-request-headers": "authorization" } });
  expect(await preflight("https://app.test")).toMatchObject({
    status: 204,
    headers: { "access-control-allow-origin": "https://app.test", "access-control-allow-headers": "authorization" },
  });
  expect((await preflight("http://localhost:1")).headers).not.toHaveProperty("access-control-allow-origin");
});

test("a token is asked for on every path", async () => {
  const { raw, url } = await servingHttp({ token: "sesame\n" });
  for (const each of PATHS) {
    for (const authorization of ["", "Bearer ", "Bearer sesam", "sesame"]) {
      expect((await raw({ path: each, headers: { authorization } })).status).toBe(401);
    }
  }
  for (const legacy of [false, true]) {
    const client = await httpClient(url, { legacy, headers: { authorization: "Bearer sesame" } });
    expect(await client.ping()).toEqual({});
  }
});

test.each([undefined, "", " "])("does not listen beyond loopback with the token %j", async (token) => {
  await expect(servingHttp({ host: "0.0.0.0", token })).rejects.toThrow(/Set TOOLTRIAL_TOKEN/);
});

test("beyond loopback any Host passes with the token, unless hosts are named", () => {
  const request = { headers: { host: "other.test", authorization: "Bearer sesame" } };
  expect(createGuard("0.0.0.0", { token: "sesame" })(request, {})).toBe(true);
  expect(() => createGuard("0.0.0.0", { token: "sesame", allowedHosts: ["mine.test"] })(request, {})).toThrow(/Host/);
});

test("listens on loopback when the host is blank", async () => {
  expect((await servingHttp({ host: "" })).url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/mcp$/);
});

test("names the remedy for a bad setting", async () => {
  const { url } = await servingHttp();
  await expect(servingHttp({ port: Number(new URL(url).port) })).rejects.toThrow(/in use.*--port/);
  await expect(servingHttp({ port: Number.NaN })).rejects.toThrow(/0 to 65535/);
  await expect(servingHttp({ allowedOrigins: ["*"] })).rejects.toThrow(/not an origin/);
  await expect(servingHttp({ allowedHosts: ["https://a.test"] })).rejects.toThrow(/not a host name/);
});
