// A gate passes only on what the judge saw and scored.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { applyGates, evaluate, loadSuite, runSuite, summarize } from "../../src/index.js";
import { calling, standInEndpoint } from "../support/endpoint.js";
import { folder } from "../support/folder.js";
import { inProcess } from "../support/in-process.js";
import { scriptedJudge, toolOf } from "../support/scripted-judge.js";
import { SHOP } from "../support/shop.js";

const many = Array.from({ length: 8 }, (_, copy) =>
  SHOP["cases.csv"]
    .split("\n")
    .slice(1)
    .join("\n")
    .replace(/^(\w+),([^,]*)/gm, `$1-${copy},$2 ${copy}`),
).join("");
const FILES = { ...SHOP, "cases.csv": `id,prompt,expected\n${many}` };
const bench = (files, ...args) => {
  const cwd = folder({ ...FILES, ...files });
  return inProcess(["bench", "--sets", "original,new", "--out", "out", ...args], { cwd }).then((result) => ({
    ...result,
    cwd,
  }));
};

it("passes no generated suite whose set, judged on every case with lost tools as wrong, would fail", async () => {
  const tool = fc.record({
    cases: fc.integer({ min: 1, max: 25 }),
    fate: fc.constantFrom("kept", "kept", "kept", "dropped", "schema", "spoilt"),
  });
  const judge = await scriptedJudge({
    kind: "agent",
    facts: async () => ({ defaultView: "compact", ignoresOrder: true }),
  }).openJudge();
  const outcomes = new Set();
  await fc.assert(
    fc.asyncProperty(
      fc.array(tool, { minLength: 3, maxLength: 7 }),
      fc.constantFrom(0.1, 0.3),
      async (drawn, maxLoss) => {
        const plan = [{ cases: 30, fate: "kept" }, { cases: 1, fate: "kept" }, ...drawn];
        const prompts = (at) => Array.from({ length: plan[at].cases }, (_, index) => `<${at}.${index}>`);
        const before = plan.map((_, at) => toolOf(`t${at}`, prompts(at).join()));
        const changes = {
          kept: {},
          spoilt: { description: "x" },
          schema: { inputSchema: { type: "object", description: "x" } },
        };
        const after = before.flatMap((each, at) =>
          plan[at].fate === "dropped" ? [] : { ...each, ...changes[plan[at].fate] },
        );
        const cases = plan.flatMap((_, at) => prompts(at).map((prompt) => ({ prompt, expected: `t${at}` })));
        const surfaces = [
          { name: "old", tools: before },
          { name: "new", tools: after },
        ];
        const summary = summarize(await evaluate({ surfaces, cases, judge, settings: { orders: 1 } }));
        const share = (...fates) =>
          plan.reduce((sum, each) => sum + (fates.includes(each.fate) ? each.cases : 0), 0) / cases.length;

        const { status } = applyGates(summary, { maxLoss });
        outcomes.add(status);
        if (share("dropped", "spoilt") > maxLoss || share("dropped") > 0 || share("schema") > 0)
          expect(status).not.toBe("passed");
        if (share("dropped", "schema") > 0)
          expect(applyGates(summary, { failOnWorse: true }).status).not.toBe("passed");
        if (share("kept") === 1) expect(status).toBe("passed");
        expect(summary.warnings.some(({ code }) => code === "dropped-cases")).toBe(share("dropped") > 0);
      },
    ),
    { numRuns: 60 },
  );
  expect(outcomes.size).toBe(3);
});

describe("a change that the judge did not see", () => {
  const hiding = {
    "descriptions/new/track.md": "---\nparameters:\n  id:\n    description: x\n---\nFinds a parcel, and its delivery.",
  };

  it("is warned of, gets no bound, and leaves --max-loss undecided until the view shows it", async () => {
    const { code, stdout, stderr } = await bench(hiding, "--max-loss", "10");
    expect([code, stderr]).toEqual([
      2,
      expect.stringContaining('the schemas of track. To have them judged, use "view: full"'),
    ]);
    expect(stdout).toContain('Warning: In "new", bm25 did not see');
    expect(stdout).not.toContain("at most");
    expect(await bench(hiding, "--max-loss", "10", "--view", "full")).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("at most"),
    });
  });

  const ownTools = JSON.stringify([{ prompt: "parcel", expected: "track", tools: JSON.parse(SHOP["tools.json"]) }]);
  const reworded = { "descriptions/new/track.md": "Finds a parcel, and its delivery." };
  const fourth = JSON.stringify([
    ...JSON.parse(SHOP["tools.json"]),
    toolOf("zoo", "Lions."),
    toolOf("zoo_too", "Lions."),
  ]);
  it.each([
    ["the server's instructions", { ...reworded, "descriptions/new/_set.md": "Never refund." }, []],
    ["the descriptions of track", { "descriptions/new/track.md": "---\nname: find\n---\nx" }, ["--view", "names"]],
    [
      "the schemas of the tools that cases bring",
      { ...hiding, "suite.yaml": `models: [bm25]\ncases: ${ownTools}` },
      [],
    ],
    [
      "zoo, which no case was offered",
      {
        "descriptions/new/zoo.md": "Lions and more.",
        "tools.json": fourth,
        "suite.yaml": `${SHOP["suite.yaml"]}shortlist: 2`,
      },
      [],
    ],
  ])("may be to %s", async (part, files, flags) => {
    const { warnings } = JSON.parse((await bench(files, "--json", ...flags)).stdout);
    expect(warnings).toContainEqual(
      expect.objectContaining({ code: "hidden-by-view", message: expect.stringContaining(part) }),
    );
  });
});

describe("with two saved surfaces", () => {
  const [refund, track, invoice] = JSON.parse(SHOP["tools.json"]);
  const compare = (head, { more = "", cases = FILES["cases.csv"] }, ...flags) => {
    const suite = `sets: [{ name: original, surface: tools.json }, { name: new, surface: new.json }]\nmodels: [bm25]\ncases: cases.csv\n${more}`;
    return bench({ "suite.yaml": suite, "new.json": JSON.stringify(head), "cases.csv": cases }, ...flags);
  };
  const labelled = (name) => ({ cases: FILES["cases.csv"].replaceAll(",refund\n", `,${name}\n`) });

  it("a rename whose cases were relabelled passes only if the new tool gets them right", async () => {
    const [kept, spoilt] = [refund.description, "x"].map((description) => [
      { ...refund, name: "repay", description },
      track,
      invoice,
    ]);
    expect(await compare(kept, labelled("repay"), "--fail-on", "worse")).toMatchObject({ code: 0 });
    expect(await compare(spoilt, labelled("repay"), "--fail-on", "worse")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("old|new"),
    });
    expect(await compare(spoilt, labelled("refund|repay"), "--fail-on", "worse")).toMatchObject({ code: 1 });
  });

  it("new tools that a shortlist keeps from every case leave --max-loss undecided", async () => {
    const head = [
      refund,
      track,
      invoice,
      ...["zoo", "zoo_too", "zoo_three"].map((name) => toolOf(name, "Lions and tigers.")),
    ];
    const { code, stderr } = await compare(head, { more: "shortlist: 3" }, "--max-loss", "10");
    expect([code, stderr]).toEqual([2, expect.stringContaining("which no case was offered")]);
  });

  it("explain runs although the other surface lacks a case's tool", async () => {
    const { cwd } = await compare([track, invoice], labelled("refund"));
    const { code, stdout } = await inProcess(["explain", "--tool", "track", "--json"], { cwd });
    expect(code).toBe(0);
    expect(JSON.parse(stdout).sentences.map(({ set, effect }) => [set, effect])).toEqual([
      ...Array(2).fill(["original", expect.closeTo(1 / 6)]),
      ...Array(2).fill(["new", 1 / 4]),
    ]);
  });
});

it("a set that drops tools does not pass, and says why", async () => {
  const { code, stderr } = await bench(
    { "descriptions/new/_set.md": "---\ntools: [track, invoice]\n---\n" },
    "--fail-on",
    "worse",
  );
  expect([code, stderr]).toEqual([2, expect.stringMatching(/128 failed or missing trials.*lacks tools/)]);
});

it("two identical sets are sent to the folder, and not to more cases", async () => {
  const { stdout } = await bench({ "descriptions/new/track.md": "" });
  expect(stdout).toContain("Edit descriptions/new first.");
  expect(stdout).not.toContain("would settle");
});

it("bench, lint and diff count the same tokens", async () => {
  const files = { "descriptions/new/refund.md": "Money for broken goods.", "descriptions/new/_set.md": "Be kind." };
  const { stdout, cwd } = await bench(files, "--json");
  const { arms, comparisons } = JSON.parse(stdout);
  const run = async (...args) => (await inProcess(args, { cwd })).stdout;
  const reworded = ["--surface", "tools.json", "--description-set", "new"];
  writeFileSync(join(cwd, "new.json"), await run("--print-surface", ...reworded));
  const { before, after } = JSON.parse(await run("diff", "tools.json", "new.json", "--format", "json")).tokens;
  expect(arms.map(({ surfaceTokens }) => surfaceTokens)).toEqual([before, after]);
  expect(comparisons[0].surfaceTokenChange).toBe(after / before - 1);
  expect(await run("lint", ...reworded)).toMatch(new RegExp(`^whole surface +${after}$`, "m"));
});

describe("a judge that pays for each rank", () => {
  /** It calls "decoy" first. The right tool is second, or last once it is reworded. */
  async function paid(keys, ...flags) {
    const endpoint = await standInEndpoint(({ tools }) => {
      const place = ({ function: { description } }) => Number(description);
      return calling(tools.toSorted((a, b) => place(a) - place(b))[0].function.name);
    });
    const tools = ["decoy", "right", "c", "d", "e", "f"].map((name, at) => toolOf(name, `${at}`));
    const cases = Array.from({ length: 12 }, (_, index) => ({ prompt: `p${index}`, expected: "right" }));
    const suite = {
      surface: "tools.json",
      models: ["openai:m"],
      "base-url": endpoint.baseUrl,
      k: [1],
      orders: 1,
      cases,
      ...keys,
    };
    const files = {
      "tools.json": JSON.stringify(tools),
      "descriptions/new/right.md": "9",
      "suite.yaml": JSON.stringify(suite),
    };
    const result = await bench(files, "--no-cache", "--json", ...flags);
    return { ...result, summary: JSON.parse(result.stdout), posts: endpoint.posts };
  }

  it("is asked as deep as the deciding metric reads", async () => {
    const { code, summary } = await paid({ metric: "recall@3", orders: 2 }, "--fail-on", "worse");
    expect([code, summary.metrics]).toEqual([1, ["recall@1", "recall@3", "probability"]]);
  });

  it("is asked by explain for no rank that the metric does not read", async () => {
    const { cwd, posts } = await paid({ k: [1, 3] });
    const before = posts().length;
    const { stderr } = await inProcess(["explain", "--tool", "right", "--no-cache"], { cwd });
    expect(stderr).toContain("Taking out 1 sentence, in 24 trials.");
    expect(posts().length - before).toBe(12 * 3 + 24);
  });

  it("gives the same mrr whatever k is, when that decides", async () => {
    for (const k of [[1], [1, 3]]) {
      const { summary } = await paid({ metric: "mrr", k });
      expect(summary.arms.map(({ metrics }) => metrics.mrr.value)).toEqual([0.5, expect.closeTo(1 / 6)]);
    }
  });

  it("pays once for each rank down to the right tool under mrr, within its forecast", async () => {
    const { cwd, posts } = await paid({ metric: "mrr" });
    expect(posts()).toHaveLength(12 * 2 + 12 * 5);
    const { stdout } = await inProcess(["bench", "--sets", "original,new", "--dry-run", "--json", "--no-cache"], {
      cwd,
    });
    expect(JSON.parse(stdout).models).toMatchObject([{ requests: 24, mostRequests: 24 * 5 }]);
  });

  it("supports no deeper metric in report, also from a run of 0.1.0", async () => {
    const { cwd, posts } = await paid({});
    expect(posts()).toHaveLength(24);
    const file = join(cwd, "out/run.json");
    const older = JSON.stringify(JSON.parse(readFileSync(file, "utf8")), (key, value) =>
      /^(rankDepth|surfaceTokens)$/.test(key) ? undefined : value,
    );
    for (const record of [readFileSync(file), older]) {
      writeFileSync(file, record);
      const refused = await inProcess(["report", "out", "--metric", "recall@3"], { cwd });
      expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining("was asked for only 1 rank") });
      expect(JSON.parse((await inProcess(["report", "out", "--k", "1,3", "--json"], { cwd })).stdout).metrics).toEqual([
        "recall@1",
        "probability",
      ]);
    }
  });
});

it("a judge of one's own that heeds only the depth is asked deeper under mrr", async () => {
  const tools = [..."abcdef"].map((name) => toolOf(name, name));
  async function rank({ offer }, { depth }) {
    const scores = offer.tools.map(({ name }) => Math.max(0, depth - "abcdef".indexOf(name)));
    return { scores, probabilities: scores.map(() => 1 / 6) };
  }
  const { trials } = await evaluate({
    surfaces: [{ name: "only", tools }],
    cases: [{ prompt: "Go", expected: "d" }],
    judge: { name: "own", traits: { paysPerRank: true }, rank },
    settings: { k: [1], orders: 1, metric: "mrr" },
  });
  expect(trials).toMatchObject([{ rank: 4 }]);
});

it("a judge's broken answer is a failed trial that is not cached, and the judge is closed once", async () => {
  const suite = loadSuite(join(folder(SHOP), "suite.yaml"), { orders: 1 });
  const fingerprint = `broken/${folder()}`;
  let closed = 0;
  const broken = scriptedJudge({
    fingerprint,
    rank: async () => ({ scores: [], probabilities: [] }),
    close: async () => void closed++,
  });
  expect(summarize(await runSuite(suite, broken)).arms[0]).toMatchObject({ errors: 12, metrics: {} });
  expect(closed).toBe(1);
  expect(summarize(await runSuite(suite, scriptedJudge({ fingerprint }))).arms[0].errors).toBe(0);
});
