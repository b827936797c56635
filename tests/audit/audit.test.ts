import { join } from "node:path";
import { expect, it } from "vitest";
import { findCollisions } from "../../src/audit/collisions.js";
import { improving } from "../support/improving.js";
import { REPO, tooltrial } from "../support/program.js";
import { claudeTurn, failing, jsonl } from "../support/transcripts.js";

const tool = (name, description, more = {}) => ({
  name,
  description,
  inputSchema: { type: "object", properties: { id: { type: "string" } }, ...more },
});
const UNUSED = { $defs: Object.fromEntries(Array.from({ length: 40 }, (_, at) => [`Thing${at}`, { type: "string" }])) };
const TOOLS = {
  web: [
    tool("web_click", "Clicks an element."),
    tool("web_screenshot", "Takes a screenshot of the page."),
    tool("web_go", "Opens an address."),
    tool("web_find", "Searches the page."),
  ],
  chrome: [
    tool("click", "Click on the element."),
    tool("takeScreenshot", "Take a screenshot."),
    tool("trace", "Records a trace."),
  ],
  notes: [
    tool("find_notes", "Searches notes by their title.", UNUSED),
    tool("add_note", "Writes a note. ".repeat(300), UNUSED),
  ],
};
/** It answers nothing but the list, so a call would fail. */
const listing = (name) => ({
  command: process.execPath,
  args: [join(REPO, "benchmarks/hosts/server.mjs"), `${name}.json`],
});
const MEMORY = {
  command: process.execPath,
  args: [join(REPO, "node_modules/@modelcontextprotocol/server-memory/dist/index.js")],
};

const host = (more = {}, files = {}) =>
  improving({
    ...Object.fromEntries(
      Object.entries(TOOLS).map(([name, tools]) => [`${name}.json`, JSON.stringify({ name, tools })]),
    ),
    ".mcp.json": JSON.stringify({
      mcpServers: { ...Object.fromEntries(Object.keys(TOOLS).map((name) => [name, listing(name)])), ...more },
    }),
    ...files,
  });

it("gives each server's tokens, waste and cuts, the collisions, and a command that makes the saving", async () => {
  const { json, run } = host({ memory: MEMORY, off: { command: "nothing", disabled: true } });
  const { servers, collisions, changes, tokens, disabled } = await json("audit");
  const [notes] = servers;
  expect([servers.map(({ name, tools }) => `${name} ${tools}`), disabled]).toEqual([
    ["notes 2", "memory 9", "web 4", "chrome 3"],
    ["off"],
  ]);
  expect(tokens).toBe(servers.reduce((total, each) => total + each.tokens, 0));
  expect(notes.findings).toMatchObject([{ rule: "description-cut", place: { tool: "add_note" } }]);
  expect(collisions.map(({ a, b }) => `${a.server} ${a.tool} ${b.server} ${b.tool}`).sort()).toEqual([
    "web web_click chrome click",
    "web web_screenshot chrome takeScreenshot",
  ]);

  const [{ command, saves }] = changes;
  expect([command, saves]).toEqual(["tooltrial serve --compact-schemas --", notes.waste]);
  const served = await run(
    "--print-surface",
    ...command.split(" ").slice(2),
    process.execPath,
    ...listing("notes").args,
  );
  const lint = await improving({ "s.json": served.stdout }).run("lint", "--surface", "s.json", "--format", "json");
  expect(JSON.parse(lint.stdout).surfaces[0].tokens).toBe(notes.tokens - saves);
});

it("fits a screen of 80 by 24, and lets a server that fails or hangs cost only its own row", async () => {
  const { cwd } = host({
    hangs: { command: process.execPath, args: ["-e", "setInterval(() => {}, 1000)"] },
    // biome-ignore lint/suspicious/noTemplateCurlyInString: the syntax that users type
    unset: { command: "node", env: { KEY: "${NOT_SET_ANYWHERE}" } },
  });
  const { stdout, code } = await tooltrial(["audit", "--start-timeout", "4"], { cwd, env: { COLUMNS: "80" } });
  const lines = stdout.trimEnd().split("\n");
  expect([code, lines.length <= 24, lines.filter((line) => line.length > 80)], stdout).toEqual([0, true, []]);
  expect(stdout).toMatch(
    /^9 tools of 3 servers.*\nnotes +2 +[\d,]+ +\d+ +█+░+\n.*hangs could not be listed.*unset could not be listed.*why hangs and unset/s,
  );
});

it("adds what was used, counts a replayed call once, and groups failures", async () => {
  const turns = Array.from({ length: 50 }, (_, at) =>
    claudeTurn(
      `Request ${at}`,
      at < 3
        ? ["mcp__notes__find_notes", { id: `note-${at}` }, failing(`No such note: note-${at}`)]
        : ["mcp__web__web_go"],
    ),
  ).flat();
  const refused = claudeTurn(
    "No",
    ["mcp__web__web_go", {}, failing("Denied."), { toolDenialKind: "permission-rule" }],
    ["mcp__gone__x"],
  );
  const { json } = host({}, { "logs/a.jsonl": jsonl(turns), "logs/b.jsonl": jsonl([...turns, ...refused]) });
  const { servers, usage, changes } = await json("audit", "--from", "logs/a.jsonl", "logs/b.jsonl");
  expect(servers[1].byTool.filter(({ calls }) => calls)).toMatchObject([{ tool: "web_go", calls: 48, failures: 0 }]);
  expect(usage).toMatchObject({
    elsewhere: ["gone"],
    failures: [{ server: "notes", calls: 3, parameter: "id", message: "No such note: …" }],
  });
  expect(changes.map(({ command }) => command)).toEqual(
    expect.arrayContaining(["claude mcp remove chrome", expect.stringContaining("--tools find_notes")]),
  );
});

it("writes a suite in which the other servers are rivals", async () => {
  const { run, json } = host(
    {},
    { "web-trial/cases.csv": "prompt,expected\nClick the element,web_click\nRecord a trace,chrome__trace\n" },
  );
  expect((await run("audit", "--suite-for", "web")).stdout).toContain("tooltrial bench web-trial/suite.yaml");
  expect((await json("bench", "web-trial/suite.yaml", "--model", "bm25")).rivals).toEqual(
    expect.arrayContaining(["chrome__click", "notes__add_note", "Bash"]),
  );
  expect((await run("audit", "--suite-for", "wep")).stderr).toContain('there is no server "wep"');
});

it("pairs each tool of a server with itself in a copy of that server", () => {
  const found = findCollisions(["a", "b"].map((name) => ({ name, tools: TOOLS.web })));
  expect(found.map(({ a, b }) => a.tool === b.tool)).toEqual(Array(4).fill(true));
});
