// Lints a suite that is wrong in every way, so that each rule is shown in the words that `lint` really uses.

import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import type { JsonObject } from "../../src/base/values.js";
import type { LintFinding } from "../../src/review/lint/finding.js";
import { lintSuite } from "../../src/review/lint/suite.js";
import { lintSurface } from "../../src/review/lint/surface.js";
import { HOSTS, type Host, LIMITS_AS_OF } from "../../src/surface/host-limits.js";
import { code, codes, page, prose, table } from "./markdown.js";

const TEXT = { type: "string", description: "Some text." };

function tool(name: string, description: string, properties: JsonObject = {}, more: JsonObject = {}): JsonObject {
  return { name, description, inputSchema: { type: "object", properties, ...more } };
}

const FAULTY_SERVER = {
  instructions: "Be brief. ".repeat(500),
  tools: [
    tool("has space", "Has a space in its name."),
    { name: "no_object", description: "Takes text.", inputSchema: { type: "string" } },
    { ...tool("null_title", "Has a null field."), title: null },
    tool("long_text", "Goes on. ".repeat(500)),
    tool(`long_${"name_".repeat(11)}`, "Has a long name."),
    tool("root_union", "Takes either.", {}, { anyOf: [{ required: ["a"] }, { required: ["b"] }] }),
    tool("odd_parameters", "Takes odd values.", {
      "a b": TEXT,
      list: { ...TEXT, type: "array" },
      size: { ...TEXT, type: "float" },
      owner: { $ref: "#/$defs/user" },
    }),
    tool("bounded", "Takes a size.", { size: { type: "integer", description: "How many.", maximum: 50 } }),
    tool("large_schema", "Takes much.", { text: { type: "string", description: "Goes on. ".repeat(600) } }),
    tool("paged", "Lists a page. Pass the `cursor` parameter for the next.", {
      order: { ...TEXT, description: "One of asc or desc." },
    }),
    tool("undescribed", "", { query: { type: "string" } }),
    tool("create_issue", "Opens a ticket in the tracker. To change one, use the update_issue tool."),
    tool("fetch_a", "Returns the record with this id from the store."),
    tool("fetch_b", "Returns the record with this id from the store."),
    { type: "web_search_20250305" },
    ...Array.from({ length: 130 }, (_, at) => tool(`filler${at}`, `Filler${at}.`)),
  ],
};

const NOTES_SERVER = [
  tool("find_notes", "Finds notes.", { query: TEXT, limit: { type: "integer" }, tag: TEXT }, { required: ["query"] }),
  tool("read_note", "Reads a note. Use find_notes first, and list_tags for tags."),
  tool("list_tags", "Lists tags."),
];

/** A saved list with a repeated name is refused outright, so only a live server shows that rule. */
const REPEATING_SERVER = `import { createInterface } from "node:readline";
const serverInfo = { name: "repeating", version: "1" };
const results = {
  initialize: { protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo },
  "tools/list": { tools: ${JSON.stringify([tool("twice", "Is listed once."), tool("twice", "Comes again.")])} },
};
for await (const line of createInterface(process.stdin)) {
  const { id, method } = JSON.parse(line);
  const answer = results[method] ? { result: results[method] } : { error: { code: -32601, message: "Unknown" } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
}`;

const FILES: Record<string, string> = {
  "repeating.mjs": REPEATING_SERVER,
  "faulty.json": JSON.stringify(FAULTY_SERVER),
  "notes.json": JSON.stringify(NOTES_SERVER),
  "wasteful.json": JSON.stringify([
    tool("ping", "Pings.", {}, { $defs: Object.fromEntries([..."abcdef"].map((name) => [name, TEXT])) }),
  ]),
  "descriptions/applied/list_tags.md": "---\noriginal: Shows tags.\n---\nLists tags.",
  "descriptions/empty/_set.md": "",
  "descriptions/lone/_set.md": "---\ntools: [read_note]\n---\n",
  "descriptions/schema/find_notes.md": "---\nparameters: { query: { description: Other text. } }\n---\n",
  "descriptions/faulty/_set.md": "---\ntools: [find_notes, read_note]\n---\n",
  "descriptions/faulty/find_note.md": "Finds.",
  "descriptions/faulty/read_note.txt": "Reads.",
  "descriptions/faulty/find_notes.md": `---
name: search_notes
title: ""
colour: red
original: Looks for notes.
parameters:
  query: { hidden: true }
  tag: { hidden: true }
  limit: { default: many }
  limits: { description: How many. }
---
Finds notes by \`tag\`, as in "Where did I write about my holiday?"`,
  "empty.csv": "prompt,expected\n",
  "quote.csv": 'prompt,expected\n"Open the first,read_note\nOpen the second",read_note\n',
  "sets.yaml": `surface: notes.json
sets: [original, empty, lone, faulty]
margin: 0.02
cases:
  - empty.csv
  - quote.csv
  - { prompt: "Where did I write about my holiday?", expected: find_notes }
  - { prompt: Call read_note, expected: read_note, before: [nothing] }
  - { prompt: Show it, expected: read_note }
  - { prompt: Show it, expected: read_note }
  - { prompt: Show it, expected: find_notes }
  - { prompt: Open it, expected: read_notes }
  - { prompt: Look it up, expected: find_notes, arguments: { querry: it } }
  - { prompt: Find and read it, expected_tools: [find_notes, read_note] }
  - { prompt: Which note is oldest?, relevant: [first.md] }`,
  "filtered.yaml": `surface: notes.json
sets: [original, schema]
view: compact
tools: [find_notes, read_note]
cases: [{ prompt: What labels are there?, expected: list_tags }, { prompt: Look it up, expected: find_notes }]`,
};

/** The first finding of each rule, without the folder's name. */
async function findingsByRule(): Promise<LintFinding[]> {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "tooltrial-lint-")));
  try {
    for (const [name, text] of Object.entries(FILES)) {
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      writeFileSync(join(folder, name), text);
    }
    const reports = [
      await lintSurface({ baseDir: folder, surface: "faulty.json" }),
      await lintSurface({ baseDir: folder, surface: "faulty.json" }, { hosts: ["codex"] }),
      await lintSurface({ baseDir: folder, surface: "wasteful.json" }),
      await lintSurface({ baseDir: folder, surface: "notes.json", descriptionSet: "applied" }),
      await lintSurface({ server: [process.execPath, join(folder, "repeating.mjs")] }),
      await lintSuite(join(folder, "sets.yaml")),
      await lintSuite(join(folder, "filtered.yaml")),
    ];
    const local = (text: string): string =>
      [relative(".", folder), folder].reduce((rest, path) => rest.replaceAll(join(path, "/"), ""), text);
    const findings = reports.flatMap((report) => report.findings);
    return [...new Map(findings.reverse().map((finding) => [finding.rule, finding])).values()]
      .map((finding) => ({ ...finding, message: local(finding.message), fix: local(finding.fix) }))
      .sort((a, b) => a.severity.localeCompare(b.severity, "en") || a.rule.localeCompare(b.rule, "en"));
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

function limitsOf(host: Host): string {
  const { textChars, name, tools, refusedAtRoot, parameterName, needsValidSchema, arraysNeedItems, sendsTo } = host;
  const limits = [
    textChars && `Descriptions and instructions are cut at ${textChars} characters.`,
    name && `The server's and the tool's name may have ${name.chars - name.added} characters together.`,
    tools && `Past ${tools} tools, it ${host.pastTools}.`,
    host.firstLineChars &&
      `Until it searches, the model sees ${host.firstLineChars} characters of the instructions' first line.`,
    host.droppedKeywords &&
      `Schemas lose ${codes(host.droppedKeywords)}, and over ${host.schemaBytes} bytes their parameters' text.`,
    refusedAtRoot?.length && `No ${codes(refusedAtRoot)} at a schema's root.`,
    parameterName && `Top-level parameters must match ${code(parameterName.source)}.`,
    needsValidSchema && "Schemas must be valid under JSON Schema 2020-12.",
    arraysNeedItems && "Every array needs `items`.",
    sendsTo && `The limits of ${code(sendsTo)} apply too${refusedAtRoot ? ", except those on a schema's root" : ""}.`,
  ];
  return limits.filter(Boolean).join(" ");
}

export async function lintReference(): Promise<string> {
  const rules = (await findingsByRule()).map(({ rule, severity, place, message, fix }) => [
    code(rule),
    severity,
    (place.tool ? `${code(place.tool)}: ` : "") + prose(message),
    prose(fix),
  ]);
  const hosts = HOSTS.map((host) => [code(host.id), prose(host.label), limitsOf(host)]);
  return page("Lint rules and host limits", "what [`lint`](../review.md#lint) says of a made-up faulty server", [
    "## Rules",
    "A warning about a host's limit becomes an error when `--host` names that host, except `instructions-unseen` and `keyword-dropped`, which are given only then. `unknown-key` is only a warning in a suite.",
    table(["Rule", "Severity", "Example", "Fix"], rules),
    "## Host limits",
    `As of ${LIMITS_AS_OF}. \`src/surface/host-limits.ts\` gives the source of each.`,
    table(["`--host`", "Host", "Limits"], hosts),
  ]);
}
