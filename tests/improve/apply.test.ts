import { rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { blockIn, improving } from "../support/improving.js";
import { inProcess } from "../support/in-process.js";
import { REPO, tooltrial } from "../support/program.js";

const SERVER = `import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";
const server = new McpServer({ name: "garden", version: "1" }, { instructions: "Mind the roses." });
const bed = z.string().describe("The bed.");
const nothing = () => ({ content: [] });
server.registerTool("water", { description: "Waters.", inputSchema: { bed, litres: z.number().describe("Litres.") } }, nothing);
server.registerTool("weed", { description: "Weeds.", inputSchema: { bed } }, nothing);
await server.connect(new StdioServerTransport());`;

async function garden(set, start = inProcess) {
  const project = improving({ "server.mjs": SERVER }, start);
  symlinkSync(join(REPO, "node_modules"), join(project.cwd, "node_modules"));
  expect((await project.run("init", "--", process.execPath, "server.mjs")).code).toBe(0);
  const write = (file, text) => writeFileSync(join(project.cwd, file), text);
  for (const [name, edit] of Object.entries(set)) {
    const file = `descriptions/candidate/${name}.md`;
    write(file, edit(project.read(file)));
  }
  const apply = async (...flags) => {
    const { stdout, stderr, code } = await project.run("apply", "candidate", "--json", ...flags);
    return { ...JSON.parse(stdout || "{}"), code, stderr };
  };
  return {
    ...project,
    write,
    apply,
    edit: (old, now) =>
      write(
        "server.mjs",
        project.read("server.mjs").replace(old, () => now),
      ),
  };
}

it("writes each old and new text, says what still differs, and ends with a fresh snapshot and no stale original", async () => {
  const { apply, edit, read, run } = await garden(
    {
      _set: (file) => `${file}Mind the tulips.`,
      water: (file) =>
        `${file.replace("Litres.\n    description:", "Litres.\n    description: How much.")}Gives "water".\n\`\`\`\nSlowly.`,
    },
    tooltrial,
  );
  const first = await apply();
  expect(first).toMatchObject({
    code: 2,
    schema: "tooltrial/waiting/v1",
    sheets: [{ kind: "apply", file: first.brief }],
    warnings: [],
  });
  const texts = blockIn(read(first.brief), "Texts");
  expect(texts).toEqual([
    { tool: "(instructions)", part: "instructions", old: "Mind the roses.", new: "Mind the tulips." },
    { tool: "water", part: "description", old: "Waters.", new: 'Gives "water".\n```\nSlowly.' },
    { tool: "water", part: "parameter litres", old: "Litres.", new: "How much." },
  ]);
  expect(first.refreshed).toBeUndefined();

  for (const each of texts) edit(JSON.stringify(each.old), JSON.stringify(each.new.replace("How much.", "How  much.")));
  const { stdout } = await run("apply", "candidate");
  expect(stdout).toMatch(/in 1 place:\n- water: parameter litres \(only in spacing\)\n\nsurface\.json was refreshed/);

  edit("How  much.", "How much.");
  expect(await apply()).toMatchObject({ code: 0, schema: "tooltrial/applying/v1", differences: [], warnings: [] });
  expect(read("surface.json")).toBe((await run("--print-surface", "--", process.execPath, "server.mjs")).stdout);
  const linted = await run("lint", "--surface", "surface.json", "--description-set", "candidate", "--format", "json");
  expect(JSON.parse(linted.stdout).findings.map(({ rule }) => rule)).toEqual(["already-applied"]);
});

it("notices when an edit to a shared text reaches a tool that the set leaves alone", async () => {
  const { apply, edit } = await garden({
    water: (file) => file.replace("bed.\n    description:", "bed.\n    description: What to water."),
  });
  edit("The bed.", "What to water.");
  expect((await apply()).warnings).toEqual([
    { code: "other-text-changed", message: expect.stringContaining("changed in weed.") },
  ]);
});

it("keeps apart what can break a caller and what a library writes, and knows a rename and a removal once they are made", async () => {
  const { apply, edit, read, write } = await garden({
    _set: () => "---\ntools: [water]\ncompact-schemas: true\n---\n",
    water: () => "---\nname: pour\nparameters: { litres: { hidden: true, default: 2 } }\n---\n",
  });
  const brief = read((await apply()).brief);
  expect(blockIn(brief, "Changes that can break a caller")).toMatchObject([
    { tool: "water", part: "name", new: "pour" },
    { tool: "water", part: "parameter litres, to be always 2", new: null },
    { tool: "weed", part: "name", new: null },
  ]);
  expect(blockIn(brief, "Parts of schemas to drop")).toMatchObject([{ tool: "water", old: ["/$schema"] }]);
  edit('"water"', '"pour"');
  edit(/, litres: [^}]*/, "");
  edit(/.*"weed".*/, "");
  expect((await apply()).differences).toMatchObject([{ tool: "pour", kind: "waste" }]);
  write("descriptions/candidate/_set.md", "---\ntools: [water]\n---\n");
  expect((await apply()).code).toBe(0);
});

it("overwrites neither a list that is not its own snapshot nor another server's, and refuses a set that does not fit", async () => {
  const { apply, read, write, run } = await garden({ weed: (file) => `${file}Pulls weeds.` });
  write("surface.json", read("surface.json").replaceAll('"name": "w', '"name": "x'));
  expect((await apply()).stderr).toContain("surface.json: this is a snapshot of other tools");
  write("surface.json", "[]");
  expect([(await apply()).differences.length, read("surface.json")]).toEqual([1, "[]"]);
  write("descriptions/candidate/wede.md", "Pulls.");
  expect(await apply()).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('wede.md:1: no tool is named "wede"'),
  });
  expect((await run("apply", "original")).stderr).toContain("changes nothing");
});

it("says that a blank set holds nothing to apply", async () => {
  expect(await (await garden({})).apply()).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("changes nothing"),
  });
});

it("says that a saved list cannot show an edit, and takes the server's command in its place", async () => {
  const { apply, edit, write } = await garden({ weed: (file) => `${file}Pulls weeds.` });
  write("suite.yaml", "surface: surface.json\ncases: cases.csv\n");
  edit("Weeds.", "Pulls weeds.");
  expect(await apply()).toMatchObject({ code: 2, warnings: [{ code: "not-live" }] });
  expect(await apply("--", process.execPath, "server.mjs")).toMatchObject({ code: 0, refreshed: "surface.json" });
});

it("follows renames in a chain", async () => {
  const { apply, edit } = await garden({ water: () => "---\nname: weed\n---\n", weed: () => "---\nname: pull\n---\n" });
  expect((await apply()).differences).toHaveLength(2);
  edit('"weed"', '"pull"');
  edit('"water"', '"weed"');
  expect(await apply()).toMatchObject({ code: 0, warnings: [] });
});

it("does not say that a set is in the source when what it hides was never there", async () => {
  const { run } = await garden({ water: () => "---\nparameters: { liters: { hidden: true } }\n---\n" });
  const { stdout } = await run("apply", "candidate");
  expect([stdout.includes("in the source"), stdout]).toEqual([false, expect.stringContaining("drops liters in water")]);
});

it("puts first what awaits approval, and notices other instructions, a looser schema and another server", async () => {
  const { apply, edit, read, run, cwd } = await garden({
    weed: () => '---\nnotes: ["To approve, since it drops: Weeds."]\n---\nDigs.',
  });
  expect((await run("apply", "candidate")).stdout).toMatch(/^Approve these first.*\n- weed: Weeds\./);
  expect(blockIn(read((await apply()).brief), "Texts")).toMatchObject([{ toApprove: ["Weeds."] }]);
  edit("Mind the roses.", "");
  edit("z.number()", "z.number().optional()");
  expect((await apply()).warnings).toMatchObject([{ message: expect.stringContaining("water and (instructions)") }]);
  rmSync(join(cwd, "descriptions/candidate/water.md"));
  edit('"water"', '"other"');
  expect([(await apply()).stderr, read("surface.json")]).toEqual([
    expect.stringContaining("of other tools"),
    expect.stringContaining('"water"'),
  ]);
});
