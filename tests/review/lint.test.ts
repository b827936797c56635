import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { lintSuite } from "../../src/review/lint/suite.js";
import { lintSurface } from "../../src/review/lint/surface.js";
import { folder } from "../support/folder.js";
import { inProcess } from "../support/in-process.js";
import { tooltrial } from "../support/program.js";

const tool = (name, description, inputSchema = {}) => ({
  name,
  description,
  inputSchema: { type: "object", ...inputSchema },
});
const saved = (tools, rest = {}) => JSON.stringify({ tools, ...rest }, null, 1);
const brief = ({ findings }) =>
  findings.map(({ severity, rule, place }) => `${severity} ${rule} ${place.tool ?? ""}`.trim());

function lint(tools, { files = {}, choice = {}, instructions = "", ...options } = {}) {
  const baseDir = folder({ "tools.json": saved(tools, { instructions }), ...files });
  return lintSurface({ baseDir, surface: "tools.json", ...choice }, options);
}

const NOTES = [tool("list_notes", "List the notebook's pages."), tool("read_note", "Read one note.")];

describe("host limits", () => {
  test("are warnings for every host, and errors for a named one", async () => {
    const tools = [tool("long", `${"x".repeat(2048)}Never delete.`)];
    const report = await lint(tools);
    expect(brief(report)).toEqual(["warning description-cut long"]);
    expect(report.findings[0].fix).toContain('"Never delete."');
    expect(brief(await lint(tools, { hosts: ["claude-code-2.1.295"] }))).toEqual(["error description-cut long"]);
    expect(brief(await lint(tools, { hosts: ["claude-code"] }))).toEqual([]);
    expect(brief(await lint([tool("long", "x".repeat(2048))]))).toEqual([]);
  });

  test("cut instructions too", async () => {
    expect(brief(await lint(NOTES, { instructions: "x".repeat(4097) }))).toEqual(["warning instructions-cut"]);
  });

  test.each([
    ["claude-code", 128 - "mcp__notes__".length],
    ["cursor", 60 - "notes".length],
  ])("count the server's name for %s", async (host, room) => {
    const tools = [tool("a".repeat(room), "Fits."), tool("b".repeat(room + 1), "Over.")];
    expect(brief(await lint(tools, { hosts: [host], serverName: "notes" }))).toEqual([
      `error name-too-long ${tools[1].name}`,
    ]);
  });

  test("count tools", async () => {
    const tools = Array.from({ length: 129 }, (_, index) => tool(`t${index}`, `Step ${index}.`));
    expect(brief(await lint(tools, { hosts: ["vscode"] }))).toEqual(["error too-many-tools"]);
    expect(brief(await lint(tools.slice(1), { hosts: ["vscode"] }))).toEqual([]);
    expect(brief(await lint(tools, { hosts: ["cursor"] }))).toEqual([]);
  });

  test("say what Codex keeps from the model", async () => {
    const taking = (name, n) => tool(name, `Does ${name}.`, { properties: { n: { type: "integer", ...n } } });
    const tools = [
      taking("hidden", { description: "How many.", default: 20 }),
      taking("told", { description: "By default 20.", default: 20, maximum: Number.MAX_SAFE_INTEGER }),
      taking("large", { description: "x".repeat(5000) }),
    ];
    const instructions = "# Notes\nKeeps notes.";
    expect(brief(await lint(tools, { hosts: ["codex"], instructions })).sort()).toEqual([
      "error parameter-text-dropped large",
      "warning instructions-unseen",
      "warning keyword-dropped hidden",
    ]);
    expect(brief(await lint(tools, { instructions }))).toEqual(["warning parameter-text-dropped large"]);
  });

  test("a union at the root is flattened by Claude Code, and refused by the API", async () => {
    const tools = [tool("either", "Takes one.", { oneOf: [{ required: ["a"] }, { required: ["b"] }] })];
    expect(brief(await lint(tools, { hosts: ["claude-code", "claude-code-2.1.295"] }))).toEqual([]);
    expect(brief(await lint(tools, { hosts: ["anthropic-api"] }))).toEqual(["error schema-root-union either"]);
  });

  test.each([
    ["page[size]", { type: "integer" }, "claude-code", "invalid-parameter-name", '"page[size]"'],
    ["x".repeat(65), { type: "integer" }, "anthropic-api", "invalid-parameter-name", "xxx"],
    ["span", { type: "array", items: [{}, {}] }, "claude-code", "invalid-schema", "span.items must be one schema"],
    ["size", { maximum: 9, exclusiveMaximum: true }, "claude-code", "invalid-schema", "size.exclusiveMaximum"],
    ["deep", { properties: { n: { type: "int" } } }, "claude-code", "invalid-schema", "deep.properties.n.type"],
    ["rows", { anyOf: [{ type: "array", items: { type: "array" } }] }, "vscode", "array-without-items", "0.items"],
    ["lost", { items: { $ref: "#/$defs/Row" } }, "cursor", "dangling-ref", "#/$defs/Row"],
  ])("the parameter %s as %j is refused by %s", async (name, schema, host, rule, detail) => {
    const tools = [tool("t", "One.", { properties: { [name]: { description: "Told.", ...schema } } })];
    const report = await lint(tools, { hosts: [host] });
    expect(brief(report)).toEqual([`error ${rule} t`]);
    expect(report.findings[0].message).toContain(detail);
    expect(brief(await lint(tools))).toEqual([`warning ${rule} t`]);
    if (host !== "cursor") expect(brief(await lint(tools, { hosts: ["cursor"] }))).toEqual([]);
  });

  test("a schema's data and its parameters' names are not read as schemas", async () => {
    const properties = {
      shape: { description: "Told.", default: { type: "array" }, examples: [{ $ref: "#/nowhere" }] },
      items: { $ref: "#/definitions/row" },
    };
    const rest = { $schema: "http://json-schema.org/draft-07/schema#", definitions: { row: { type: "string" } } };
    expect(brief(await lint([tool("t", "One.", { properties, ...rest })]))).toEqual([]);
  });

  test("what MCP forbids is always an error, and what it only advises against a warning", async () => {
    const tools = [
      tool("a b", "One."),
      tool("list", "Two.", { type: "array" }),
      tool("either", "Three.", { anyOf: [{}] }),
    ];
    expect(brief(await lint(tools))).toEqual([
      "error schema-root-type list",
      "warning invalid-name a b",
      "warning schema-root-union either",
    ]);
  });
});

describe("wording", () => {
  test("missing descriptions", async () => {
    const properties = { bare: { type: "string" }, told: { description: "Told." }, mode: { enum: ["a"] }, page: {} };
    const report = await lint([tool("mute", " "), tool("half", "Lists by page.", { properties })]);
    expect(brief(report)).toEqual(["warning missing-parameter-description half", "warning missing-description mute"]);
    expect(report.findings[0].message).toBe('nothing says what "bare" is for.');
  });

  test("references to a tool that is hidden, renamed or absent", async () => {
    const tools = [...NOTES, tool("edit_note", "Run list_notes, then read_note. To remove one, use `drop_note`.")];
    const files = { "short/read_note.md": "---\nname: open\n---\n" };
    const report = await lint(tools, { files, choice: { tools: ["*_note"], descriptions: "short" } });
    expect(report.findings.map(({ rule }) => rule)).toEqual(["hidden-tool", "renamed-tool", "absent-tool"]);
    expect(report.findings[1].fix).toBe('Write "open".');
  });

  test("ordinary words, parameters and enum values are no references", async () => {
    const properties = { note_id: { description: "Or use sort_notes.", enum: ["sort_notes"] } };
    const tools = [
      tool("search", "Find."),
      tool("edit_note", "Use note_id from a search; try max_connections.", { properties }),
    ];
    expect(brief(await lint(tools, { choice: { tools: ["edit_note"] } }))).toEqual([]);
  });

  test.each([
    ["get_page", "Fetch a page of the company wiki.", "load_doc", "Fetch a page of the company wiki.", true],
    ["get_page", "Fetch a page of the company wiki.", "load_doc", "Fetches one page from the company's wiki", true],
    [
      "list_keys",
      "List all keys stored in a named vault.",
      "list_secrets",
      "List all secrets stored in a named vault.",
      false,
    ],
    ["stats", "Give size figures for a big SQL table.", "stats_db", "Give size figures for a big SQL database.", false],
    [
      "stats",
      "Give size figures for one big old SQL table now.",
      "totals",
      "Give size figures for one big old SQL table.",
      true,
    ],
    [
      "get_order",
      "Get order details with line items. Fails when the order is not found.",
      "get_line_item",
      "Get line item details. Fails when the order or the item is not found.",
      false,
    ],
    [
      "a_1",
      "Fetch a page of the big company wiki by title.",
      "a_2",
      "Fetch a page of the big company wiki by title; see a_1.",
      false,
    ],
    [
      "x",
      "Get teams. Limited to what current credentials reach.",
      "y",
      "Get users. Limited to what current credentials reach.",
      false,
    ],
  ])("%s (%s) and %s (%s) read alike: %s", async (a, aText, b, bText, alike) => {
    expect(brief(await lint([tool(a, aText), tool(b, bText)]))).toEqual(alike ? [`warning reads-alike ${a}`] : []);
  });
});

test("any two tools that read alike alone also do among many others", async () => {
  const word = fc.constantFrom("page", "wiki", "fetch", "draft", "title", "team");
  const wording = fc.tuple(word, fc.array(word, { minLength: 3, maxLength: 8 }));
  let pairs = 0;
  await fc.assert(
    fc.asyncProperty(wording, fc.array(wording, { minLength: 1, maxLength: 4 }), async (first, rest) => {
      const [one, ...others] = [first, ...rest].map(([name, text], at) => tool(`t${at}_${name}`, text.join(" ")));
      const twinsOf = async (tools) => {
        const { findings } = await lint([one, ...tools]);
        return findings.find(({ place }) => place.tool === one.name)?.message.match(/t\d_\w+/g) ?? [];
      };
      const alone = await Promise.all(others.map((other) => twinsOf([other])));
      expect(await twinsOf(others)).toEqual(alone.flat());
      pairs += alone.flat().length;
    }),
    { numRuns: 80 },
  );
  expect(pairs).toBeGreaterThan(5);
});

test("lint lets a signal through while it works", async () => {
  const stop = new AbortController();
  const tools = Array.from({ length: 300 }, (_, index) => tool(`t${index}`, `Step ${index}.`));
  setImmediate(() => stop.abort(new Error("Stopped.")));
  await expect(lint(tools, { signal: stop.signal })).rejects.toThrow("Stopped.");
});

describe("a set", () => {
  test("with misspelt, stale and unread files", async () => {
    const files = {
      "sets/new/list_note.md": "Misspelt.",
      "sets/new/list_notes.md.txt": "Saved by Notepad.",
      "sets/new/read_note.md": "---\noriginal: Older text.\nparameters:\n  limt: { description: x }\n---\nOpen a note.",
    };
    const report = await lint(NOTES, { files, choice: { descriptions: "sets", descriptionSet: "new" } });
    expect(brief(report)).toEqual([
      "error unknown-tool",
      "error unknown-parameter",
      "error unread-file",
      "warning stale-original",
    ]);
    expect(report.findings[1].place).toEqual({ file: expect.stringMatching(/read_note\.md$/), line: 4 });
  });

  test("that is really the folder of sets", async () => {
    const report = await lint(NOTES, { files: { "sets/new/read_note.md": "Open." }, choice: { descriptions: "sets" } });
    expect(brief(report)).toEqual(["warning empty-set"]);
  });
});

describe("a suite", () => {
  const suite = (keys, cases) =>
    lintSuite(
      join(
        folder({
          "tools.json": saved([...NOTES, tool("edit_note", "Change a note.")]),
          "descriptions/new/read_note.md": "Open a note.",
          "descriptions/copy/read_note.md": "Read one note.",
          "suite.yaml": `surface: tools.json\ncases: cases.csv\n${keys}`,
          "cases.csv": cases,
        }),
        "suite.yaml",
      ),
    );
  const SOUND =
    "prompt,expected\nWhat do I have?,list_notes\nShow it,read_note\nFix the typo,edit_note\n" +
    "Anything saved?,list_notes\nLet me see it,read_note\nReword that,edit_note\n";

  test("that is sound has no findings, and costs for each set", async () => {
    const report = await suite("sets: [original, new]", SOUND);
    expect(report.findings).toEqual([]);
    expect(report.tools.filter((each) => each.tool === "read_note")).toMatchObject([
      { set: "original" },
      { set: "new" },
    ]);
  });

  test("with unknown names, uncovered tools and repeated prompts", async () => {
    const rows = ["Show it,read_note", "show  it.,read_note", "Show it,list_notes", "Fix it,edit_notes"];
    const { findings } = await suite("", `prompt,expected\n${rows.join("\n")}`);
    expect(findings).toMatchObject([
      { rule: "unknown-expected", severity: "error", place: { line: 5 }, fix: 'Did you mean "edit_note"?' },
      { rule: "uncovered-tool", message: expect.stringContaining("edit_note,") },
      { rule: "repeated-prompt", place: { line: 3 } },
      { rule: "conflicting-prompt", place: { line: 4 } },
      { rule: "few-groups" },
    ]);
  });

  test("gets bench's own warnings, each with a fix", async () => {
    const { findings } = await suite(
      "sets: [original, copy]\nflavour: x\nmargin: 0.02",
      `${SOUND}Run read_note,read_note`,
    );
    expect(findings).toMatchObject([
      { rule: "unknown-key", place: { line: 4 }, message: 'the key "flavour" is ignored.' },
      { rule: "tiny-margin", place: { line: 5 } },
      { rule: "prompt-quotes-name" },
      { rule: "identical-surfaces" },
    ]);
    expect(findings.filter(({ fix }) => !fix)).toEqual([]);
  });

  test("whose evidence cases cannot run", async () => {
    const { findings } = await suite("", "prompt,relevant\nWhere?,a.md");
    expect(findings).toMatchObject([
      { rule: "unrunnable-evidence", place: { line: 2 }, fix: expect.stringContaining("live") },
      { rule: "few-groups" },
    ]);
  });
});

describe("tooltrial lint", () => {
  const cwd = folder({
    "tools.json": saved([...NOTES, tool("mute", "")]),
    "bad.json": saved([tool("list", "One.", { type: "array" })]),
  });
  const run = (line, start = tooltrial) => start(["lint", ...line.split(" ")], { cwd });

  test("prints tokens per tool, then each finding with its place, rule and fix", async () => {
    const { code, stdout } = await run("--surface tools.json");
    expect(code).toBe(0);
    expect(stdout).toMatchInlineSnapshot(`
      "tokens (o200k_base)  original
      list_notes                 22
      read_note                  20
      mute                       15
      whole surface              57

      tools.json:18: mute: warning: there is no description. [missing-description]
        Say what it does and when to use it, in the server or in a set's mute.md.

      0 errors, 1 warning.
      "
    `);
  });

  test.each([
    ["--surface bad.json", 1, ""],
    ["--surface tools.json --fail-on warning", 1, ""],
    ["--surface tools.json --fail-on warning --ignore missing-description:mute", 0, ""],
    ["--surface tools.json --host curser", 2, 'Did you mean "cursor"?'],
    ["suite.yaml --surface tools.json", 2, "not both"],
  ])("%s exits with %i", async (line, code, message) => {
    expect(await run(line, inProcess)).toMatchObject({ code, stderr: expect.stringContaining(message) });
  });

  test("finds nothing in our own tools", async () => {
    const report = JSON.parse((await run("--format json")).stdout);
    expect(report).toMatchObject({ schema: "tooltrial/lint/v1", findings: [] });
    expect(report.tools.map((each) => each.tool)).toContain("rt_search");
  });
});
