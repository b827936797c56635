import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { launchChromium } from "../../scripts/chromium.js";
import { renderHtml } from "../../src/report/html/render.js";
import { readRun } from "../../src/report/read-run.js";
import { summarize } from "../../src/score/summarize.js";
import { folder } from "../support/folder.js";
import { madeUpRun, right, wordyRun } from "../support/made-up-run.js";
import { REPO, tooltrial } from "../support/program.js";

let browser: Awaited<ReturnType<typeof launchChromium>>;
beforeAll(async () => {
  browser = await launchChromium();
});
afterAll(() => browser.close());

/** Opens a run's report. `faults` collects errors, and requests for anything but the file. */
async function open(run) {
  const file = join(folder(), "report.html");
  writeFileSync(file, renderHtml(run, summarize(run)));
  const [page, url, faults] = [await browser.newPage(), pathToFileURL(file).href, []];
  page.setDefaultTimeout(100_000);
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => faults.push(message.text()));
  page.on("request", (request) => request.url() !== url && faults.push(request.url()));
  await page.goto(url);
  return { page, faults };
}

describe("report.html of a real run", () => {
  let opened: Awaited<ReturnType<typeof open>>;
  beforeAll(async () => {
    opened = await open(await readRun([join(REPO, "tests/report/fixtures/run-v1")]));
  });

  it("has every part, and needs nothing else", async () => {
    const { page, faults } = opened;
    const ids = await page.locator("section").evaluateAll((sections) => sections.map(({ id }) => id));
    expect(ids.join(" ")).toBe(
      "verdict changes findings judges failures flips wording differences scores tools calls transcripts method confusion",
    );
    expect(await page.locator("#scores h3").allTextContents()).toEqual([
      "recall@k with bm25",
      "evidence-recall@k with bm25",
      "Spread across tool orders, recall@1",
      "Token cost of the whole surface",
    ]);
    expect(await page.locator("#wording").innerText()).toContain("Answers how or what questions about the notes.");
    expect(await page.content()).not.toMatch(/NaN|undefined/);
    expect(faults).toEqual([]);
  });

  it("plots a gain right of zero and a loss left of it", async () => {
    const sideOf = (metric) =>
      opened.page.locator("#differences tr", { hasText: metric }).evaluate((row) => {
        const [dot, zero] = ["circle", ".zero"].map((mark) => row.querySelector(mark).getBoundingClientRect());
        return Math.sign(dot.x + dot.width / 2 - zero.x);
      });
    expect([await sideOf("probability"), await sideOf("ndcg@10")]).toEqual([1, -1]);
  });

  it("searches the cases that flipped, and opens a transcript", async () => {
    const { page } = opened;
    await page.locator("#flips input").fill("CACHING plain");
    expect(await page.locator("#flips tbody tr:visible").allInnerTexts()).toEqual([
      expect.stringContaining("lost 100"),
    ]);
    expect(await page.locator("#flips output").innerText()).toBe("1 of 2");
    const transcript = page.locator("details", { hasText: "follows a timeout" });
    await transcript.locator("summary").click();
    expect(await transcript.innerText()).toContain("relevant: timeouts.md and retries.md");
  });

  it("follows light and dark, and fits a phone", async () => {
    const { page } = opened;
    const textIsLighter = async (colorScheme) => {
      await page.emulateMedia({ colorScheme });
      const red = (colour) => Number(/\d+/.exec(colour)[0]);
      const [text, ground] = await page.locator("body").evaluate((body) => {
        const { color, backgroundColor } = getComputedStyle(body);
        return [color, backgroundColor];
      });
      return red(text) > red(ground);
    };
    expect([await textIsLighter("light"), await textIsLighter("dark")]).toEqual([false, true]);
    await page.setViewportSize({ width: 375, height: 700 });
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(375);
  });
});

it("opens with an agent's broken requests under the edit, on a phone too, and ends with the matrices", async () => {
  const out = folder();
  await tooltrial(["bench", "memory", "--out", out], { cwd: folder() });
  const { page, faults } = await open(await readRun([out]));
  const ids = await page.locator("section").evaluateAll((sections) => sections.map(({ id }) => id));
  expect([ids[0], ids[1], ids.at(-1)]).toEqual(["changes", "verdict", "confusion"]);
  expect(await page.locator("#changes ins").innerText()).toContain("For debugging only");
  expect(await page.locator(".move", { hasText: "Is your memory empty?" }).innerText()).toMatch(
    /^broken.*Its reason: .*debugging only.*read_graph → search_nodes.*Runner-up: read_graph/s,
  );
  await page.setViewportSize({ width: 375, height: 700 });
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(375);
  expect(faults).toEqual([]);
});

it("lists every failing case of one set with what was chosen, and searches them", async () => {
  const { page } = await open(
    madeUpRun(
      { a: (index, order) => right(index % 2 || (index === 0 && order), `t${index}`) },
      { cases: 1000, orders: 2 },
    ),
  );
  expect(await page.locator("#failures [data-item]").count()).toBe(500);
  await page.locator("#failures input").fill("t0");
  expect(await page.locator("#failures [data-item]:visible").allInnerTexts()).toEqual([
    expect.stringMatching(/prompt 0.*alpha.*t0 \(1 of 2\)/s),
  ]);
});

it("names the columns of every confusion matrix, in one order", async () => {
  const { page } = await open(
    madeUpRun({ a: (index) => right(index % 2, "zeta"), b: (index) => right(index % 2, index % 4 ? "beta" : "") }),
  );
  const heads = await page
    .locator(".matrix thead")
    .evaluateAll((all) => all.map((head) => [...head.querySelectorAll("span")].map((name) => name.textContent)));
  expect(heads).toEqual(Array(2).fill(["alpha", "beta", "zeta", "(another, or a tie)"]));
});

it("shows users' text as text", async () => {
  const text = `</title></script>"'><marquee data-x="`;
  const { page, faults } = await open(wordyRun(text, 4));
  expect(await page.locator("marquee, [data-x]").count()).toBe(0);
  expect(await page.locator("h1").innerText()).toBe(text);
  expect(faults).toEqual([]);
});
