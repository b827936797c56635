import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { launchChromium } from "../../../scripts/chromium.js";
import { createSurfacePage } from "../../../src/mcp/http/page.js";
import { echoSurface } from "../../support/echo-surface.js";
import { INITIALIZE, servingHttp } from "../../support/http.js";

const MARKUP = `</pre><img src=x onerror="document.title='taken'"> & more`;

async function browse(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  const browser = await launchChromium();
  onTestFinished(() => browser.close().then(() => void server.close()));
  const origin = `http://127.0.0.1:${server.address().port}`;
  const page = await browser.newPage({ viewport: { width: 380, height: 700 } });
  await page.goto(`${origin}/any/path`);
  return { page, origin };
}

test("shows the surface as it is now, with others' text as text", async () => {
  const properties = { [MARKUP]: { type: ["string", "null"], description: MARKUP, default: MARKUP }, anything: true };
  const tools = [{ name: "x".repeat(200), title: MARKUP, description: MARKUP, inputSchema: { properties } }];
  const surface = await echoSurface({ setName: MARKUP, provider: { listTools: () => tools, instructions: MARKUP } });
  const components = () => ({ spool: { status: "degraded", detail: MARKUP } });
  const { page } = await browse(createSurfacePage(surface, { components }));

  expect(await page.title()).toBe(`Surface: ${MARKUP}`);
  expect(await page.locator("img").count()).toBe(0);
  expect(await page.locator("article .text").allTextContents()).toEqual([MARKUP, MARKUP, ""]);
  expect(await page.getByRole("heading", { name: "Health" }).textContent()).toBe("Health: degraded");
  // Long words wrap only if the policy let the style through.
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(380);

  tools.push({ name: "late", inputSchema: {} });
  await surface.catalog.refresh();
  await page.reload();
  expect(await page.locator("article").count()).toBe(2);
});

test("a browser lets a page shake hands only if its origin was named", async () => {
  const { page, origin } = await browse((_request, response) => response.end("A page."));
  const shakeHands = ({ url }) =>
    page.evaluate(
      ([url, body]) =>
        fetch(url, { method: "POST", body, headers: { "content-type": "application/json" } }).then(
          (response) => response.headers.get("mcp-session-id"),
          () => "refused",
        ),
      [url, JSON.stringify(INITIALIZE)],
    );
  expect(await shakeHands(await servingHttp())).toBe("refused");
  expect(await shakeHands(await servingHttp({ allowedOrigins: [origin] }))).toMatch(/^[\da-f-]{36}$/);
});
