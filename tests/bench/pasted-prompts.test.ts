import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { openJudge } from "../../src/judges/references.js";
import { findNearCopies } from "../../src/retrieval/near-copies.js";
import { lintSuite } from "../../src/review/lint/suite.js";
import { evaluate } from "../../src/suite/in-memory.js";
import { folder } from "../support/folder.js";
import { REPO, tooltrial } from "../support/program.js";

describe("a near copy", () => {
  const TRAIN = "When does the last train to Leeds leave tonight?";

  test.each([
    [TRAIN, TRAIN, true],
    [TRAIN, "Timetables. WHEN DOES THE LAST TRAIN\nTO LEEDS LEAVE TONIGHT", true],
    [TRAIN, "Timetables. When does the last train to York leave tonight?", true],
    [TRAIN, "Timetables, as in: when does the very last train to Leeds leave", true],
    [TRAIN, 'For "When does the last bus to Leeds leave today?"', true],
    [TRAIN, "Says when a train leaves, the last train of the night included.", false],
    [`I am stuck at the station with two heavy bags. ${TRAIN}`, `Timetables. ${TRAIN}`, true],
    ["Cancel my booking", 'Use it for "cancel my booking".', true],
    ["List open issues", "Use it to list open issues.", false],
    ["Get the weather for Oslo", "Use this to get the weather for a city.", false],
    ["List all the storage accounts in my project", "List all the storage accounts in a project. Gives names.", false],
    ["明日の大阪の天気を教えてください", "天気。例：明日の京都の天気を教えてください", true],
    ["查询天气预报", "按城市查询天气预报。", false],
    ["Email the landlord", "Sends mail. Examples:\n- Email the landlord\n- Others", true],
    ["明天北京会下雨吗", "工具。例如：明天北京会下雨吗", true],
    ["List open issues", "List open issues. Gives their titles.", false],
    ["?", "?", false],
  ])("of %j in %j: %s", (request, text, found) => {
    expect(findNearCopies([request], [text])).toEqual(found ? [{ request: 0, text: 0 }] : []);
  });

  test("is found among any other texts, with any one word changed or dropped", () => {
    const word = fc.stringMatching(/^[a-f]{2,3}$/);
    const prose = (minLength) => fc.array(word, { minLength, maxLength: 30 });
    const others = fc.array(prose(0).map((words) => words.join(" ")));
    fc.assert(
      fc.property(prose(8), prose(3), others, fc.nat(), fc.subarray(["zz"]), (request, lead, rest, at, put) => {
        const text = [...lead, ...request.toSpliced(at % request.length, 1, ...put), ...lead].join(" ");
        expect(findNearCopies([request.join(" ")], [...rest, text])).toContainEqual({ request: 0, text: rest.length });
      }),
    );
  });
});

const tools = ["fares", "times"].map((name) => ({
  name,
  description: `About ${name}.`,
  inputSchema: { type: "object", properties: { route: { type: "string", description: "The route." } } },
}));
const cases = [
  { id: "cost", prompt: "How much is a return ticket to the coast?", expected: "fares" },
  { id: "late", prompt: "Is anything still running after midnight on Sundays?", expected: "times" },
  { id: "dog", prompt: "Do I pay extra to bring a dog along?", expected: "fares" },
];

describe("a set that repeats the prompts", () => {
  const cwd = folder({
    "tools.json": JSON.stringify(tools, null, 1),
    "descriptions/honest/fares.md": "Gives the price of a ticket, single or return, and what a dog costs.",
    "descriptions/pasted/fares.md": `Prices. ${cases[0].prompt}`,
    "descriptions/pasted/times.md":
      "---\nparameters:\n  route:\n    description: As in, is anything running after midnight on Sundays\n---\n",
    "descriptions/pasted/_set.md": `Choose fares for "${cases[2].prompt}"`,
    "suite.yaml": JSON.stringify({ surface: "tools.json", sets: ["original", "honest", "pasted"], cases }),
  });

  test("gets one warning from bench, with each file and its cases", async () => {
    const { stdout } = await tooltrial(["bench", "suite.yaml", "--model", "bm25", "--json"], { cwd });
    expect(JSON.parse(stdout).warnings.filter(({ code }) => code === "prompt-in-description")).toMatchObject([
      {
        set: "pasted",
        message: expect.stringMatching(/3 cases.*fares\.md \(cost\).*times\.md \(late\).*_set\.md \(dog\)/),
      },
    ]);
  });

  test("gets a finding from lint in each file", async () => {
    const { findings } = await lintSuite(join(cwd, "suite.yaml"));
    const finding = (file, line, id) => ({
      rule: "prompt-in-description",
      place: { file: expect.stringContaining(join("pasted", file)), ...(line && { line }) },
      message: expect.stringContaining(`${id} (`),
    });
    expect(findings).toMatchObject([
      finding("fares.md", 1, "cost"),
      finding("times.md", 3, "late"),
      finding("_set.md", undefined, "dog"),
      { rule: "few-groups" },
    ]);
  });
});

test("evaluate warns of a surface in memory, once for a text that two share", async () => {
  const pasted = [{ ...tools[0], description: cases[0].prompt }, tools[1]];
  const surfaces = [
    { name: "a", tools },
    { name: "b", tools: pasted },
    { name: "c", tools: pasted, instructions: "Be brief." },
  ];
  const { record } = await evaluate({ surfaces, cases, judge: await openJudge("bm25", {}) });
  expect(record.warnings.filter(({ code }) => code === "prompt-in-description")).toMatchObject([
    { set: "b", message: expect.stringContaining("the text of fares (cost)") },
  ]);
});

test("lint names the saved surface's line when the text is the server's own", async () => {
  const saved = JSON.stringify([tools[1], { ...tools[0], description: cases[0].prompt }], null, 1);
  const cwd = folder({ "tools.json": saved, "suite.yaml": JSON.stringify({ surface: "tools.json", cases }) });
  const line = saved.split("\n").findIndex((each) => each.includes('"fares"')) + 1;
  expect((await lintSuite(join(cwd, "suite.yaml"))).findings).toMatchObject([
    { rule: "prompt-in-description", place: { file: expect.stringMatching(/tools\.json$/), line, tool: "fares" } },
    { rule: "few-groups" },
  ]);
});

test.each(["starter", "workspace", "okf"])("the shipped suite %s repeats no prompt", async (name) => {
  const { findings } = await lintSuite(join(REPO, "benchmarks", `${name}.yaml`));
  expect(findings.filter(({ rule }) => rule === "prompt-in-description")).toEqual([]);
});
