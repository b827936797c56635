import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { blockIn, guarding, improving } from "../support/improving.js";
import { inProcess } from "../support/in-process.js";
import { tooltrial } from "../support/program.js";
import { project, toolsWith } from "../support/sheets.js";

const FILLER = "Returns the result as a JSON object with the details.";
const RULE = "Über 500 EUR nur mit Freigabe.";
const TENANT = "The tenant. The tenant to use, as a string value.";
const tool = (name, description) => ({
  name,
  description,
  inputSchema: {
    type: "object",
    properties: {
      tenant: { type: "string", title: "Tenant", description: TENANT },
      id: { type: "string", description: "The id that a search gave." },
    },
    required: ["id"],
  },
});
const TOOLS = [
  tool("do_refund", `Pays money back. ${FILLER} ${RULE} Handles chargebacks.`),
  tool("do_track", `Finds a parcel. ${FILLER}`),
  tool("do_invoice", `Writes a receipt. ${FILLER}`),
];
const ASKS = { do_refund: "chargebacks", do_track: "parcel", do_invoice: "receipt" };
const ROWS = Object.entries(ASKS).flatMap(([name, ask]) =>
  ["train", "test"].flatMap((split) => [1, 2, 3].map((task) => `See ${ask} ${split}${task},${name},${split}\n`)),
);
const SHORT = {
  do_refund: `Pays back chargebacks. ${RULE}`,
  do_track: "Finds a parcel.",
  do_invoice: "Writes a receipt.",
};

const FILES = {
  "tools.json": JSON.stringify(TOOLS),
  "cases.csv": `prompt,expected,split\n${ROWS.join("")}`,
  "suite.yaml": "surface: tools.json\nmodels: [bm25]\ncases: cases.csv\n",
};
const trimming = (files) => improving(files, inProcess);
const shop = (files = {}) => trimming({ ...FILES, ...files });

it("compacts the schemas, has the text shortened by a writer that sees no case, and bounds the loss", async () => {
  const { follow, run, served } = improving(FILES, tooltrial);
  expect(await run("trim")).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/"compact-schemas: true".* saves \d+ of/),
  });
  const { pages, ...result } = await follow("trim --into other", { rewrite: SHORT, faultsIn: guarding([RULE]) });
  expect(pages.map(({ kind, text }) => [kind, /train\d|test\d/.test(text)])).toEqual([
    ["shorten", false],
    ["compare", false],
  ]);
  const { before, compacted, after } = result.surfaceTokens;
  expect([before > compacted, compacted > after, result.spared]).toEqual([true, true, 0]);
  expect(result.cuts[1]).toEqual({ tools: ["do_track"], text: TOOLS[1].description, now: SHORT.do_track, tokens: 11 });
  expect([result.summary.split, result.summary.comparisons[0]]).toMatchObject([
    { name: "test" },
    { cases: 9, delta: 0 },
  ]);
  const { do_track } = await served("other");
  expect([do_track.description, do_track.inputSchema.properties.tenant]).toEqual([
    SHORT.do_track,
    { type: "string", description: TENANT },
  ]);
  const { stdout } = await run("trim", "--answer", "other-answer.json", "--cut", "90");
  expect(stdout).toMatch(/^This saves \d+ of .* The loss is at most [\d.]+ points with bm25/);
  expect(stdout).toMatch(/Only \d+% of the text could go, and not 90%/);
});

it("keeps a rule in any language, whatever the reader blames on it, and with it the tool's other texts", async () => {
  const { follow, served } = shop();
  const rewrite = { ...SHORT, do_refund: { description: "Pays back chargebacks.", parameters: { tenant: "Whose." } } };
  const { attempts } = await follow("trim --view full", { rewrite, faultsIn: guarding([RULE], { causedMiss: true }) });
  expect(attempts.filter(({ tool }) => tool === "do_refund")).toMatchObject(
    Array(2).fill({ rule: "loses-rule", reason: `It loses "${RULE}".` }),
  );
  const { do_refund, do_track } = await served("trimmed");
  expect([do_refund.description, do_refund.inputSchema.properties.tenant.description, do_track.description]).toEqual([
    TOOLS[0].description,
    TENANT,
    SHORT.do_track,
  ]);
});

it("leaves a required parameter some text, and a tool that would not be shorter as it is", async () => {
  const { follow, served } = shop();
  const rewrite = { do_track: { parameters: { tenant: "", id: "" } }, do_invoice: `${TOOLS[2].description} And more.` };
  const { attempts } = await follow("trim --view full", { rewrite });
  expect(attempts).toMatchObject([{ outcome: "kept" }, { parameter: "id", rule: "empty" }, { outcome: "no-gain" }]);
  expect((await served("trimmed")).do_track.inputSchema.properties).toEqual({
    tenant: { type: "string" },
    id: TOOLS[1].inputSchema.properties.id,
  });
});

it("puts back the text that a training case needs, and no other", async () => {
  const { attempts, training } = await shop().follow("trim", { rewrite: { ...SHORT, do_track: "Finds it." } });
  expect(attempts.map(({ rule }) => rule)).toEqual([undefined, "loses-cases", undefined]);
  expect(training).toMatchObject({ before: 1, after: 1 });
});

it("puts nothing back for a test case, and says that it broke", async () => {
  const rows = ROWS.map((row) => row.replace("chargebacks train", "money train"));
  const { follow, run } = shop({ "cases.csv": `prompt,expected,split\n${rows.join("")}` });
  const { spared, summary } = await follow("trim --into other", { rewrite: { do_refund: `Pays money back. ${RULE}` } });
  expect([spared, summary.broken.length]).toEqual([0, 3]);
  expect((await run("trim", "--answer", "other-answer.json")).stdout).toContain("It breaks 3 test cases");
});

it("has the hosts judge before the agent, so that the agent reads one wording", async () => {
  const { follow, served } = trimming(
    project("", {
      "tools.json": JSON.stringify({
        instructions: `Be brief. ${FILLER}`,
        tools: JSON.parse(toolsWith({ refund: "Reimburses.", track: FILLER })),
      }),
      "suite.yaml": "surface: tools.json\nmodels: [agent, host:codex]\ncases: cases.csv\norders: 4\n",
    }),
  );
  const choose = ({ prompt }, { tools }) =>
    tools
      ? { tool: tools.find(({ description }) => description.includes(prompt.split(" ")[0])).name }
      : { query: prompt.split(" ")[0].replace("money", "reimburses") };
  const rewrite = { refund: "Deals with a money.", track: "Deals with a parcel.", "(instructions)": "Be brief." };
  const { pages, attempts, summary } = await follow("trim", { rewrite, choose });
  expect(attempts.map(({ outcome }) => outcome)).toEqual(["rejected", "kept", "kept"]);
  expect([pages.filter(({ kind }) => kind === "choose").length, summary.broken]).toEqual([8, []]);
  expect((await served("trimmed")).refund.description).toContain("Reimburses.");
});

it("divides a large surface among briefs, and takes each one's answer", async () => {
  const long = TOOLS.map((each) => ({ ...each, description: each.description + ` ${FILLER}`.repeat(500) }));
  const { follow, read } = shop({ "tools.json": JSON.stringify(long) });
  const rewrite = (page) => Object.fromEntries(blockIn(page, "The tools").map(({ name }) => [name, SHORT[name]]));
  const { pages, cuts } = await follow("trim", { rewrite });
  expect([pages.filter(({ kind }) => kind === "shorten").length, cuts.length]).toEqual([3, 3]);
  expect(read("tooltrial-sheets/suite/tasks/brief.md")).toMatch(/^# Hand out 3 tasks/);
});

it("writes compact schemas alone if the writer changes nothing, and no set if they save nothing", async () => {
  const { follow, read } = shop();
  expect((await follow("trim")).cuts).toEqual([]);
  expect(read("descriptions/trimmed/_set.md")).toContain("compact-schemas: true");
  const { cwd, ...again } = shop({ "descriptions/trimmed/_set.md": read("descriptions/trimmed/_set.md") });
  expect((await again.follow("trim --sets trimmed --into more")).verdict).toBe("unchanged");
  expect(existsSync(join(cwd, "descriptions/more"))).toBe(false);
});

it.each([
  [["--cut", "0.33"], {}, "--cut takes a percentage"],
  [["--view", "names"], {}, "shows no description"],
  [["--into", "../up"], {}, "../up"],
  [[], { "descriptions/trimmed/do_track.md": "Mine." }, "no set is ever overwritten"],
  [[], { "cases.csv": `prompt,expected,split\n${ROWS[0]}` }, "suite.yaml:3: there is 1 training case"],
  [
    [],
    { "tools.json": JSON.stringify(TOOLS).replace(RULE, RULE.repeat(4000)) },
    "do_refund has over 100,000 characters",
  ],
])("refuses %j, case %#", async (args, files, error) => {
  expect(await shop(files).run("trim", ...args)).toMatchObject({ code: 2, stderr: expect.stringContaining(error) });
});
