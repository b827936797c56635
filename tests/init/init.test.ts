import { execFileSync } from "node:child_process";
import { appendFileSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parseMarkdown } from "../../src/files/front-matter.js";
import { commandHoldsNoSecret, headersHoldNoSecret, urlHoldsNoSecret } from "../../src/init/source.js";
import { toolFile } from "../../src/init/templates.js";
import { toolFileStem, toolFiles, wordingFor } from "../../src/surface/file-names.js";
import { loadSet } from "../../src/surface/load-set.js";
import { applySet } from "../../src/surface/reword.js";
import { git } from "../support/action.js";
import { folder } from "../support/folder.js";
import { REPO, tooltrial } from "../support/program.js";

const SERVER = `
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
const { tools, instructions } = JSON.parse(readFileSync(new URL("tools.json", import.meta.url), "utf8"));
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const hello = { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "s", version: "1" }, instructions };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result: method === "initialize" ? hello : { tools } }));
}`;

const listing = (suffix = "") =>
  JSON.stringify({
    instructions: `Be brief${suffix}`,
    tools: [
      {
        name: "lookup",
        description: `Fetches: a record\n---\nby key${suffix}`,
        inputSchema: {
          type: "object",
          properties: { key: { type: "string", description: `Its primary key${suffix}` } },
        },
      },
      { name: "../odd/name", inputSchema: { type: "object" } },
    ],
  });

const project = (more = {}) => folder({ "my server/main.mjs": SERVER, "my server/tools.json": listing(), ...more });
const COMMAND = ["--", "node", "my server/main.mjs"];
const read = (...path) => readFileSync(join(...path), "utf8");
const everyFile = (root) =>
  Object.fromEntries(
    readdirSync(root, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => [join(entry.parentPath, entry.name), read(entry.parentPath, entry.name)]),
  );

/** Runs a command that init printed, through a shell, from another folder. */
const runPrinted = (line) =>
  JSON.parse(execFileSync("sh", ["-c", line], { cwd: folder(), encoding: "utf8", stdio: "pipe" }));
const servedBy = (stdout) =>
  runPrinted(
    /claude mcp add \S+ -- (.*)/.exec(stdout)[1].replace(" --descriptions ", " --print-surface --descriptions "),
  );
function benchedBy(stdout, cwd) {
  const program = /tooltrial stands for: (.*)/.exec(stdout)?.[1] ?? "tooltrial";
  const line = `${program} ${/^ +tooltrial (bench.*)$/m.exec(stdout)[1]} --model bm25 --json`;
  return JSON.parse(execFileSync("sh", ["-c", line], { cwd, encoding: "utf8", stdio: "pipe" }));
}

describe("from a live server", async () => {
  const cwd = project();
  const trial = join(cwd, "my trial");
  const setFile = join(trial, "descriptions/candidate/lookup.md");
  const { code, stdout } = await tooltrial(["init", "--out", "my trial", ...COMMAND], { cwd });

  test("writes a set that changes nothing, and prints a line that serves it from anywhere", () => {
    expect(code).toBe(0);
    const served = servedBy(stdout);
    const { toolsHash, descriptionsHash } = JSON.parse(read(trial, "surface.json"));
    expect(served).toMatchObject({ descriptionSet: "candidate", toolsHash, descriptionsHash });
    expect(served.tools.map((tool) => tool.source.file)).toEqual([
      "candidate/%2E.%2Fodd%2Fname.md",
      "candidate/lookup.md",
    ]);
  });

  test("names the suite as the server names itself, and writes no path of this machine into it", () => {
    expect(read(trial, "suite.yaml")).toMatch(/^name: s /);
    expect(read(trial, "suite.yaml")).not.toContain(REPO);
  });

  test("has git ignore the scratch files of a folder that it makes, and of no other", async () => {
    git(cwd, "init", "-q");
    const scratch = ["reports/a/report.md", "cases-brief.md", "cases-answer-taken.csv", "tuned-answer.json"];
    const asked = [...scratch, "cases.csv", "answers/original.a.jsonl", "descriptions/candidate/short-answer.md"];
    expect(
      git(trial, "check-ignore", ...asked)
        .trim()
        .split("\n"),
    ).toEqual(scratch);
    const root = project();
    await tooltrial(["init", ...COMMAND], { cwd: root });
    expect(existsSync(join(root, ".gitignore"))).toBe(false);
  });

  test("starts a suite on the user's agent, beside the host's own tools, and prints short commands", () => {
    expect(read(trial, "suite.yaml")).toMatch(
      /^models: \[agent, host:claude-code, host:codex\]\nrivals:\n +- \{ host: claude-code \}/m,
    );
    expect(stdout.match(/^ +tooltrial .*/gm).map((line) => line.trim())).toEqual([
      "tooltrial cases 'my trial/suite.yaml'",
      "tooltrial bench 'my trial/suite.yaml'",
    ]);
  });

  test("writes a brief with the tools' names and none of their wording", () => {
    expect(read(trial, "cases-brief.md")).toContain("lookup(key?: string)");
    expect(read(trial, "cases-brief.md")).not.toMatch(/Fetches|primary key|Be brief/);
  });

  test("its bench command compares the sets, and warns of each replaced text that has changed", () => {
    appendFileSync(join(trial, "cases.csv"), 'a,a,"Find the customer",lookup\n');
    writeFileSync(setFile, `${read(setFile).replace(/description: *\n/, "description: An id\n")}Finds a customer.\n`);
    appendFileSync(join(trial, "descriptions/candidate/_set.md"), "Be kind.\n");
    const stale = (summary) => JSON.stringify(summary.warnings).match(/has changed since/g) ?? [];

    const summary = benchedBy(stdout, cwd);
    expect(summary.arms.map((arm) => [arm.set, arm.metrics["recall@1"].value])).toEqual([
      ["original", 0],
      ["candidate", 1],
    ]);
    expect(stale(summary)).toHaveLength(0);
    writeFileSync(join(cwd, "my server/tools.json"), listing(" now"));
    expect(stale(benchedBy(stdout, cwd))).toHaveLength(3);
  });

  test("run again, it adds a set and changes no file", async () => {
    const before = everyFile(trial);
    const again = await tooltrial(["init", "--out", "my trial", "--description-set", "short", ...COMMAND], { cwd });
    expect(again.stdout).toMatch(/Wrote 3 files of the set.\n.*Kept.*suite.yaml[\s\S]*--sets original,short/);
    expect(everyFile(trial)).toMatchObject(before);
  });

  test("refuses to mix in another server's tools", async () => {
    const before = everyFile(trial);
    expect(await tooltrial(["init", "--root", "."], { cwd: trial })).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/other tools.*--out/),
    });
    expect(everyFile(trial)).toEqual(before);
  });
});

test.each([
  ["a command", [...COMMAND, "--token", "hunter"], /^surface: surface.json$/m],
  ["a host's config", ["--mcp-config", ".mcp.json"], /^mcp-config: ..\/.mcp.json$/m],
])("copies no secret from %s", async (_source, flags, key) => {
  const server = { command: "node", args: ["my server/main.mjs", "hunter"], env: { KEY: "hunter" } };
  const cwd = project({ ".mcp.json": JSON.stringify({ mcpServers: { crm: server } }) });
  const { stdout } = await tooltrial(["init", "--out", "trial", ...flags], { cwd });
  expect(JSON.stringify(everyFile(join(cwd, "trial")))).not.toContain("hunter");
  expect(read(cwd, "trial/suite.yaml")).toMatch(key);
  expect(servedBy(stdout).tools).toHaveLength(2);
});

test("prints a line that starts a package's script, beside a folder of the script's name", async () => {
  const scripts = { mcp: 'node "my server/main.mjs"' };
  const cwd = project({ "package.json": JSON.stringify({ scripts }), "mcp/notes.txt": "" });
  const { stdout } = await tooltrial(["init", "--out", "trial", "--", "npm", "run", "-s", "mcp"], { cwd });
  expect(stdout).toContain(" -- npm run -s mcp\n");
  expect(servedBy(stdout).tools).toHaveLength(2);
});

test("carries --upstream-cwd into the suite and the printed line", async () => {
  const cwd = project();
  const { stdout } = await tooltrial(["init", "--upstream-cwd", "my server", "--", "node", "main.mjs"], { cwd });
  expect(read(cwd, "suite.yaml")).toMatch(/^cwd: my server$/m);
  expect(servedBy(stdout).tools).toHaveLength(2);
});

describe("tools whose names no file system holds alike", () => {
  const names = [
    "NUL",
    "aux.read",
    "Find",
    "find",
    "FIND",
    "Été",
    "été",
    "e\u0301te\u0301",
    "検".repeat(95),
    `${"検".repeat(95)}2`,
  ];
  const saved = JSON.stringify(names.map((name) => ({ name, description: "Old.", inputSchema: { type: "object" } })));
  const SET = "descriptions/candidate";
  const described = async (cwd) => {
    const { stdout, stderr } = await tooltrial(["--print-surface", "--surface", "t.json", "--descriptions", SET], {
      cwd,
    });
    expect(stderr).toBe("");
    return Object.fromEntries(JSON.parse(stdout).tools.map(({ name, description }) => [name, description]));
  };

  test("get portable files, each of which rewords its own tool", async () => {
    const cwd = folder({ "t.json": saved });
    expect(await tooltrial(["init", "--surface", "t.json"], { cwd })).toMatchObject({ code: 0 });
    const files = readdirSync(join(cwd, SET)).filter((file) => file !== "_set.md");
    expect(new Set(files.map((file) => file.normalize().toLowerCase())).size).toBe(names.length);
    expect(files.filter((file) => /^(nul|aux)\./i.test(file) || Buffer.byteLength(file) > 131)).toEqual([]);
    for (const file of files) appendFileSync(join(cwd, SET, file), file);
    expect(Object.values(await described(cwd)).sort()).toEqual(files.sort());
  });

  test("keep the files that they have", async () => {
    const cwd = folder({ "t.json": saved, [`${SET}/NUL.md`]: "Kept.", [`${SET}/Find.md`]: "Kept too." });
    await tooltrial(["init", "--surface", "t.json"], { cwd });
    expect(readdirSync(join(cwd, SET))).toHaveLength(names.length + 1);
    expect(await described(cwd)).toMatchObject({ NUL: "Kept.", Find: "Kept too.", find: "Old." });
  });

  test("a long name that was written whole still loads, also under a set that shortens it", async () => {
    const name = "検".repeat(60);
    const descriptions = folder({
      [`old/${name}.md`]: "---\ntitle: Old\n---\nOld.",
      "new/_set.md": "---\nextends: old\n---\n",
      [`new/${toolFileStem(name)}.md`]: "New.",
    });
    const { tools, problems } = applySet([{ name, inputSchema: {} }], loadSet({ descriptions, descriptionSet: "new" }));
    expect([tools[0].definition, problems]).toMatchObject([{ title: "Old", description: "New." }, []]);
  });

  test("whatever they are, each is found in its own file", () => {
    const part = fc.constantFrom("a", "A", "con", "%41", ".", "é", "É", "/", "_set", "\ud800", "長".repeat(50));
    const name = fc.array(part, { minLength: 1, maxLength: 3 }).map((parts) => parts.join(""));
    fc.assert(
      fc.property(fc.uniqueArray(name, { maxLength: 12 }), (all) => {
        const files = toolFiles(all);
        expect(new Set([...files.values()].map((file) => file.toLowerCase())).size).toBe(all.length);
        const descriptions = folder(Object.fromEntries(all.map((each, at) => [files.get(each), `Text ${at}`])));
        const set = loadSet({ descriptions });
        expect(all.map((each) => wordingFor(set, each)?.description)).toEqual(all.map((_, at) => `Text ${at}`));
      }),
    );
  });
});

test("carries the workspace, providers and the filter into the suite", async () => {
  const cwd = folder({ "code/a.txt": "" });
  const bundle = join(REPO, "benchmarks/samples/okf");
  const flags = ["--root", "code", "--provider", "okf", "--bundle", bundle, "--tools", "*_search"];
  const { stdout } = await tooltrial(["init", "--out", "trial", ...flags], { cwd });
  appendFileSync(join(cwd, "trial/cases.csv"), "a,a,files on a topic,rt_search\n");
  expect(servedBy(stdout).tools.map((tool) => tool.name)).toEqual(["okf_search", "rt_search"]);
  expect(benchedBy(stdout, cwd).arms).toHaveLength(2);
});

test.each([
  [["--", "node", "-e", "process.exit(3)"], /node/],
  [["--description-set", "original"], /cannot name a new set/],
  [["--description-set", "aux"], /Windows/],
  [["--description-set", "../up"], /cannot name a new set/],
  [["--out", join(REPO, "package.json")], /cannot be made.*--out/],
  [["node", "server.js"], /after "--"/],
])("%j is refused, and nothing is written", async (flags, message) => {
  const cwd = folder();
  expect(await tooltrial(["init", ...flags], { cwd })).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(message),
  });
  expect(readdirSync(cwd)).toEqual([]);
});

test.each([
  ["npx -y @scope/server-name@1.2 .", true],
  ["python -m my_server --stdio", true],
  ["npm run -s tools-server", true],
  ["server --config=.", true],
  ["server --api-key abc", false],
  ["server --token=abc", false],
  ["server -pabc", false],
  ["npx -y server-postgres postgres://me:abc@db/x", false],
  ["npx server abc", false],
  ["docker run -e KEY=abc image", false],
])("%s may be written to a file: %s", (line, safe) => {
  expect(commandHoldsNoSecret(line.split(" "), REPO)).toBe(safe);
});

test("a URL or header is written only when it has no room for a secret", () => {
  const urls = [
    "http://localhost:3000/api/mcp",
    "https://a:b@x.test/mcp",
    "https://x.test/mcp?k=1",
    "https://x.test/abc/sse",
  ];
  expect(urls.map(urlHoldsNoSecret)).toEqual([true, false, false, false]);
  expect(headersHoldNoSecret({ Authorization: `Bearer \${KEY}` })).toBe(true);
  expect(headersHoldNoSecret({ Authorization: "Bearer abc" })).toBe(false);
});

test("any description reads back from its file, whose body is blank", () => {
  const part = fc.oneof(
    fc.constantFrom("\n", "---", "\n---\n", ": ", "#", " ", "\r\n", '"'),
    fc.string({ unit: "grapheme" }),
  );
  const words = (text) => text.replace(/\s+/g, " ").trim();
  fc.assert(
    fc.property(fc.array(part), (parts) => {
      const description = parts.join("");
      const inputSchema = { properties: { list: { items: { properties: { id: { description } } } } } };
      const { data, body } = parseMarkdown(toolFile({ name: "a", description, inputSchema }), "a.md");
      expect([data.original, data.parameters["list.id"].original, body].map(words)).toEqual([
        words(description),
        words(description),
        "",
      ]);
    }),
    { numRuns: 300 },
  );
});
