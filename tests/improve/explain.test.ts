import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { explainSuite } from "../../src/improve/explain.js";
import { loadSuite } from "../../src/index.js";
import { folder } from "../support/folder.js";
import { tooltrial } from "../support/program.js";
import { scriptedJudge } from "../support/scripted-judge.js";
import { PLANTED, SHOP } from "../support/shop.js";

async function explain(args, files = {}) {
  const cwd = folder({ ...SHOP, ...files });
  return { cwd, ...(await tooltrial(["explain", "--out", "out", ...args], { cwd })) };
}

describe("explain", () => {
  it("says what each sentence earns, steals and costs, and agrees with a run without it", async () => {
    const files = { "descriptions/cut/track.md": "Finds a parcel. Gives the day of delivery. Never guess a number." };
    const { stdout, cwd } = await explain(["suite.yaml", "--sets", "greedy", "--tool", "track", "--json"], files);
    const { sentences } = JSON.parse(stdout);
    const stolen = ["r1", "r2", "r3", "r4"];
    expect(sentences).toMatchObject([
      { set: "greedy", tool: "track", text: "Finds a parcel.", gained: ["t1", "t2"], lost: [], effect: 2 / 12 },
      { text: "Gives the day of delivery.", gained: ["t3", "t4"], tokens: 7 },
      { text: PLANTED, gained: [], lost: stolen, stolen },
      { text: "Never guess a number.", effect: 0 },
    ]);
    const { comparisons } = JSON.parse((await tooltrial(["bench", "--sets", "cut,greedy", "--json"], { cwd })).stdout);
    expect(sentences[2].effect).toBeCloseTo(comparisons[0].delta, 12);
    expect(readFileSync(join(cwd, "out/explain.json"), "utf8")).toBe(stdout);
  });

  it("without --tool covers the tools in the top findings, and leads with the sentence at fault", async () => {
    const { stdout } = await explain(["--sets", "original,greedy"]);
    expect(stdout.split("\n")[0]).toBe(
      `The costliest sentence is in track, in "greedy", at -33.3 points: "${PLANTED}"`,
    );
    expect(stdout.match(/^\w+, in "\w+"/gm)).toEqual(['track, in "greedy"', 'refund, in "greedy"']);
    expect(stdout).toContain('steals "I want my money back" from refund');
    expect(stdout).toContain("a sentence with no effect may still be an instruction that matters");
  });

  it("withholds the cases that state a test split, and their groups, unless they are asked for", async () => {
    const marks = { r1: "test,money", r2: ",money", r3: "train,", t1: "test," };
    const rows = SHOP["cases.csv"].trim().split("\n").slice(1);
    const marked = rows.map((row) => `${row},${marks[row.slice(0, 2)] ?? ","}\n`);
    const files = { "cases.csv": `id,prompt,expected,split,group\n${marked.join("")}` };
    const stolenIn = ({ sentences }) => sentences.find(({ text }) => text === PLANTED).stolen;

    const { stdout, cwd } = await explain(["--sets", "greedy", "--json"], files);
    expect(JSON.parse(stdout).scored).toBe(9);
    expect(stolenIn(JSON.parse(stdout))).toEqual(["r3", "r4"]);
    for (const output of [stdout, readFileSync(join(cwd, "out/explain.html"), "utf8")]) {
      expect(output).not.toMatch(/I want my money back|The item is broken|Where is my parcel/);
    }
    const asked = await explain(["--sets", "original,greedy", "--split", "test", "--json"], files);
    expect(stolenIn(JSON.parse(asked.stdout))).toEqual(["r1", "r2"]);
  });

  it("has nothing to start from when nothing is wrong", async () => {
    expect(await explain([])).toMatchObject({ code: 0, stdout: expect.stringContaining("Name a tool with --tool") });
  });

  it.each([
    [["--tool", "trak"], 'No set offers a tool "trak". Did you mean "track"?'],
    [["--view", "names"], "shows no description"],
    [["--model", "bm25,search"], "Give --model once"],
  ])("refuses %j", async (args, message) => {
    expect(await explain(args)).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining(message) });
  });

  it("tries every order with a judge that order may move, and scores no failed trial as an effect", async () => {
    const rank = async ({ offer }) => {
      if (!JSON.stringify(offer).includes("Shows tax.")) throw new Error("down");
      const scores = offer.tools.map((_, at) => -at);
      return { scores, probabilities: scores.map(() => 1 / 3) };
    };
    const { openJudge, asked } = scriptedJudge({ rank });
    const suite = loadSuite(join(folder(SHOP), "suite.yaml"));
    const { sentences, warnings } = await explainSuite(suite, { openJudge, cache: false, tools: ["invoice"] });
    expect(new Set(asked.map(({ offer }) => offer.tools.map(({ name }) => name).join())).size).toBe(4);
    expect(sentences.map(({ effect }) => effect)).toEqual([0, null]);
    expect(warnings).toMatchObject([{ code: "failed-trials", message: expect.stringContaining("48 trials") }]);
  });

  it("concludes nothing when every trial fails", async () => {
    const { openJudge } = scriptedJudge({ rank: () => Promise.reject(new Error("down")) });
    const suite = loadSuite(join(folder(SHOP), "suite.yaml"), { orders: 1 });
    await expect(explainSuite(suite, { openJudge, cache: false })).rejects.toThrow(
      "Every trial failed. One said: down",
    );
  });

  it("keeps a shortlist's groups when a sentence goes", async () => {
    const tools = ["a", "b", "c", "d"].map((name, at) => ({
      name,
      description: `${at < 2 ? "Red" : "Blue"} things. ${at % 2 ? "Odd" : "Even"}.`,
    }));
    const cases = tools.map(({ name }) => ({ prompt: "x", expected: name }));
    const root = folder({
      "t.json": JSON.stringify(tools),
      "s.yaml": JSON.stringify({ surface: "t.json", shortlist: 2, cases }),
    });
    const { openJudge, asked } = scriptedJudge();
    await explainSuite(loadSuite(join(root, "s.yaml")), { openJudge, cache: false, tools: ["*"] });
    expect(
      new Set(
        asked.map(({ offer }) =>
          offer.tools
            .map(({ name }) => name)
            .sort()
            .join(),
        ),
      ).size,
    ).toBe(2);
  });
});
