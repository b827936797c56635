import { existsSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, it } from "vitest";
import { loadSuite } from "../../src/index.js";
import { appendCases } from "../../src/suite/append-cases.js";
import { visibleText } from "../../src/text/escape.js";
import { DIALECTS } from "../../src/usage/records.js";
import { readTranscripts } from "../../src/usage/transcripts.js";
import { saying, standInEndpoint } from "../support/endpoint.js";
import { folder } from "../support/folder.js";
import { blockIn, improving } from "../support/improving.js";
import { inProcess } from "../support/in-process.js";
import { tooltrial } from "../support/program.js";
import { toolsWith } from "../support/sheets.js";
import { claudeLine, claudeTurn, failing, jsonl } from "../support/transcripts.js";

const [TRACK, REFUND] = ["mcp__mine__track", "mcp__mine__refund"];

/** A test of masking passes `tooltrial`, since a process remembers the secrets that it has seen. */
function shop(records, files = {}, start = inProcess) {
  const project = improving(
    {
      "tools.json": toolsWith(),
      "suite.yaml": "name: shop\nsurface: tools.json\ncases: cases.csv\n",
      "logs/a.jsonl": jsonl(records.flat()),
      ...files,
    },
    start,
  );
  return { ...project, from: (...flags) => project.json("cases", "--from", "logs", ...flags) };
}

async function turnsIn(files) {
  const turns = [];
  const reading = await readTranscripts([folder(files)], {}, (turn) => turn.request && turns.push(turn));
  return { turns, ...reading };
}

it("takes only what a person typed", async () => {
  const { turns } = await turnsIn({
    "a.jsonl": jsonl([
      claudeLine("user", "<command-name>/clear</command-name>"),
      claudeLine("user", "A skill's body", { isMeta: true }),
      claudeLine("user", "A summary", { isCompactSummary: true }),
      claudeLine("user", "From a hook", { origin: { kind: "hook" } }),
      claudeLine("user", [{ type: "text", text: "<system-reminder>Mind.</system-reminder>\nFirst" }]),
      { type: "attachment", attachment: { type: "queued_command", prompt: "Second" } },
    ]),
    "a/subagents/agent-1.jsonl": jsonl([claudeLine("user", "A model wrote this", { isSidechain: true })]),
  });
  expect(turns.map(({ request }) => request)).toEqual(["First", "Second"]);
});

const event = (payload) => ({ type: "event_msg", payload });
const OLDER_CODEX = jsonl([
  { type: "session_meta", payload: {} },
  event({ type: "user_message", message: "Pay it back" }),
  event({
    type: "mcp_tool_call_end",
    call_id: "a",
    invocation: { server: "mine", tool: "refund" },
    result: { Err: "user rejected MCP tool call" },
  }),
]);

/** One frame of one block that is stored as it is. */
function zstd(text) {
  const head = Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0, 0x58, 0, 0, 0]);
  head.writeUIntLE((Buffer.byteLength(text) << 3) | 1, 6, 3);
  return Buffer.concat([head, Buffer.from(text)]);
}

it.each([
  ["a.jsonl", OLDER_CODEX],
  ["a.jsonl.zst", zstd(OLDER_CODEX)],
  ["b.jsonl", Buffer.from(`\ufeff${OLDER_CODEX.replaceAll("\n", "\r\n")}`, "utf16le")],
])("reads Codex's older history from %s", async (name, content) => {
  expect((await turnsIn({ [name]: content })).turns).toMatchObject([
    { host: "Codex", request: "Pay it back", steps: [{ name: REFUND, refusal: "rejected" }] },
  ]);
});

it("counts what it passes over, with the first place of each", async () => {
  const { passedOver, requests } = await turnsIn({
    "a.jsonl": `${jsonl([...claudeTurn("Hi", [TRACK]), { type: "novel" }, { type: "novel" }])}{"type":"us`,
    "b.jsonl.zst": zstd(OLDER_CODEX).subarray(0, 60),
    "history.jsonl": '{"display":"Hi"}\n',
  });
  expect([requests, passedOver]).toMatchObject([
    1,
    [
      { what: "a file with no conversation that can be made out", count: 2 },
      { what: 'the record "novel"', count: 2, first: expect.stringMatching(/a\.jsonl:4$/) },
      { what: expect.stringContaining("cannot be read to its end") },
      { what: "a line that is cut off, or no JSON", first: expect.stringMatching(/a\.jsonl:6$/) },
    ],
  ]);
});

it.each([
  ['"type":"user"', '"type":"human"', "cannot be made out"],
  ['"message"', '"body"', "cannot be made out"],
  ['"tool_use"', '"invocation"', "cannot be made out"],
  ['"sessionId"', '"thread"', "no transcript of Claude Code or Codex"],
])("refuses a format in which %s has become %s", async (old, now, error) => {
  await expect(turnsIn({ "a.jsonl": jsonl(claudeTurn("Hi", [TRACK])).replaceAll(old, now) })).rejects.toThrow(error);
});

it("follows no link out of the folder that it is given", async () => {
  const root = folder({ "given/a.jsonl": OLDER_CODEX, "private/b.jsonl": OLDER_CODEX });
  symlinkSync(join(root, "private"), join(root, "given/folder"));
  symlinkSync(join(root, "private/b.jsonl"), join(root, "given/b.jsonl"));
  expect((await readTranscripts([join(root, "given")], {}, () => {})).files).toBe(1);
});

it("reads any record without failing", () => {
  const key = fc.constantFrom(
    "type",
    "payload",
    "message",
    "content",
    "item",
    "attachment",
    "result",
    "tools",
    "arguments",
    "name",
    "text",
  );
  const word = fc.constantFrom(
    "user",
    "assistant",
    "attachment",
    "event_msg",
    "response_item",
    "item_completed",
    "McpToolCall",
    "tool_use",
    "tool_result",
    "tool_search_output",
    "function_call",
  );
  const { object } = fc.letrec((tie) => ({
    object: fc.dictionary(key, tie("value")).chain((some) => word.map((type) => ({ ...some, type }))),
    value: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(word, fc.constantFrom(null, 1, true)),
      tie("object"),
      fc.array(tie("object"), { maxLength: 2 }),
    ),
  }));
  fc.assert(
    fc.property(object, (record) =>
      DIALECTS.every(({ read }) => read(record).every((said) => Object.keys(said).length === 1)),
    ),
    { numRuns: 500 },
  );
});

it("masks secrets in the file and in the brief, and says so before it writes", async () => {
  const token = `ghp_${"a1B2".repeat(9)}`;
  const { run, read, cwd } = shop(
    [
      claudeTurn(`Find my parcel, with ${token} and then hunter2hunter2`, [TRACK, { password: "hunter2hunter2" }]),
      claudeTurn("Pay me back", [REFUND, { api_key: "sesame-opens-9" }, failing("Invalid arguments: sesame-opens-9")]),
    ],
    {},
    tooltrial,
  );
  const { stdout, stderr } = await run("cases", "--from", "logs", "--json");
  expect(stderr).toMatch(/About to write 1 request .* to cases\.csv, which may be committed/);
  const written = [stdout, read("cases.csv"), read(JSON.parse(stdout).brief)].join();
  expect(read("cases.csv")).toContain("with [masked] and then [masked]");
  expect(written).not.toMatch(/ghp_|sesame|hunter2/);
  expect(existsSync(join(cwd, "tooltrial-sheets/suite/labels/.gitignore"))).toBe(true);
});

it("tells the suite's server from another that has a tool of the same name, unless --server says", async () => {
  const records = [
    claudeTurn("Where is my parcel?", ["mcp__plugin_kit_shop__track"]),
    claudeTurn("Play the next song", ["mcp__music__pause"], ["mcp__music__track"]),
  ];
  const found = await shop(records).from();
  expect([found.servers, found.added.map(({ prompt }) => prompt)]).toEqual([
    { taken: ["plugin_kit_shop"], others: ["music"] },
    ["Where is my parcel?"],
  ]);
  expect((await shop(records).from("--server", "music")).added).toMatchObject([{ prompt: "Play the next song" }]);
});

it("keeps an earlier turn only where it is needed, and spells a request by name for the suite", async () => {
  const loaded = { content: [{ type: "tool_reference", tool_name: TRACK }] };
  const { added } = await shop([
    claudeTurn("What did I buy last week?", "Order 4711, a kettle."),
    claudeTurn(
      "Tell me where that parcel has got to",
      ["ToolSearch", { query: `select:${TRACK}` }, loaded],
      [TRACK, { id: 4711 }],
    ),
    claudeTurn("I want money back for order 12", [REFUND, { id: 12 }]),
  ]).from();
  expect(added.map(({ messages }) => messages?.at(-1).content)).toEqual(["Order 4711, a kettle.", undefined]);
  expect(added[0]["search-query"]).toEqual(["select:mcp__shop__track"]);
});

it("counts what it leaves out, adds nothing twice, and brings back no row that was removed", async () => {
  const { from, cwd, read } = shop([
    ...[1, 1, 2, 3].map((at) => claudeTurn(`Where is parcel ${at}?`, [TRACK])),
    claudeTurn("Mend the build", ...Array(4).fill(["Read"]), [REFUND]),
    claudeTurn("Call the refund tool", [REFUND]),
    claudeTurn("A log. ".repeat(400), [REFUND]),
  ]);
  const first = await from("--per-tool", "2");
  expect([first.added.length, first.leftOut]).toEqual([
    2,
    { known: 1, enough: 1, indirect: 1, "quotes-name": 1, "too-long": 1 },
  ]);
  expect((await from("--per-tool", "2")).added).toEqual([]);
  writeFileSync(join(cwd, "cases.csv"), read("cases.csv").replace(/.*parcel 1.*\n/, ""));
  expect((await from()).added).toMatchObject([{ prompt: "Where is parcel 3?" }]);
});

it("keeps labels while transcripts grow, asks again only for the rest, and refuses a label that fits no tool", async () => {
  const troubled = (prompt) => claudeTurn(prompt, [REFUND, {}, failing("The user doesn't want to proceed")], [TRACK]);
  const { from, run, read, cwd } = shop(["One thing", "Two things", "Three things"].map(troubled));
  const [{ file, answer }] = (await from()).sheets;
  const [one, two] = blockIn(read(file), "Requests");
  expect(one.trouble).toEqual(["rejected", "switched"]);
  writeFileSync(join(cwd, answer), `{\n"${one.id}": {"expected": ["trak"]}}`);
  expect((await run("cases", "--from", "logs")).stderr).toContain(`${answer}:2: there is no tool "trak"`);

  writeFileSync(join(cwd, answer), JSON.stringify({ [one.id]: { expected: ["track"], arguments: { id: [] } } }));
  expect((await run("cases", "--from", "logs")).stderr).toContain('"id" must be of type');

  writeFileSync(
    join(cwd, answer),
    JSON.stringify({ [one.id]: { expected: ["track"], arguments: { id: 1 } }, [two.id]: "skip" }),
  );
  writeFileSync(join(cwd, "logs/b.jsonl"), jsonl(troubled("Four things")));
  const second = await from();
  expect(second).toMatchObject({
    added: [{ arguments: { id: 1 }, notes: expect.stringContaining("model-labelled") }],
    leftOut: { skipped: 1 },
  });
  expect(blockIn(read(second.brief), "Requests").map(({ request }) => request)).toEqual([
    "Three things",
    "Four things",
  ]);
  writeFileSync(join(cwd, second.sheets[0].answer), "{}");
  const third = await from();
  expect([third.troubled, existsSync(join(cwd, third.sheets[0].answer))]).toEqual([2, false]);
});

it("shows a named writer only the shell's turns that share words with a tool, and asks it once", async () => {
  const server = await standInEndpoint(({ messages }) =>
    saying(JSON.stringify(Object.fromEntries(blockIn(messages[0].content, "Requests").map(({ id }) => [id, "skip"])))),
  );
  const { from } = shop([
    claudeTurn("Look up my parcel", ["Bash", { command: "curl courier.example" }]),
    claudeTurn("Rebase the branch", ["Bash", { command: "git rebase main" }]),
  ]);
  for (const _ of [1, 2])
    expect((await from("--writer", "openai:m", "--base-url", server.baseUrl)).leftOut).toEqual({ skipped: 1 });
  expect(server.posts().map(({ body }) => blockIn(body.messages[0].content, "Requests"))).toMatchObject([
    [{ request: "Look up my parcel" }],
  ]);
});

it("writes any observed case so that it reads back, in each format", async () => {
  const text = fc
    .array(
      fc.oneof(
        fc.constantFrom("=", "|", '"', ",", "\n", "[", "{", "- ", "'"),
        fc.string({ unit: "binary", maxLength: 3 }),
      ),
    )
    .map((parts) => visibleText(`${parts.join("")}x`));
  await fc.assert(
    fc.asyncProperty(fc.constantFrom("csv", "jsonl", "yaml"), text, text, async (kind, prompt, other) => {
      const cwd = folder({ "suite.yaml": `surface: tools.json\ncases: cases.${kind}` });
      const own = {
        id: "a",
        prompt,
        expected: ["track"],
        before: ["refund"],
        messages: [{ role: "user", content: other }],
      };
      await appendCases(join(cwd, `cases.${kind}`), [{ ...own, group: "a", "search-query": [other], notes: "" }]);
      expect(loadSuite(join(cwd, "suite.yaml")).cases).toMatchObject([{ ...own, queries: [other] }]);
    }),
  );
});

const promptsOf = ({ added }) => added.map(({ prompt, expected, messages }) => [prompt, ...expected, messages?.length]);
const troubleOf = async ({ from, read }) =>
  blockIn(read((await from()).brief), "Requests").map(({ trouble }) => trouble.join());

it("masks a secret that the turn before, or any earlier one, gave to another server", async () => {
  const login = (password) => ["mcp__auth__login", { password }];
  const { from } = shop(
    [
      claudeTurn("Log in", login("Tr0ub4dor-horse9")),
      claudeTurn("Log in with sesame", login("sesame"), "Used Tr0ub4dor-horse9 too. Open orders: 7"),
      claudeTurn("undo it, pw=a", [REFUND, { id: 7 }]),
      claudeTurn("With pin=1 find my parcel, thanks", [TRACK]),
    ],
    {},
    tooltrial,
  );
  const { added } = await from();
  expect(added[0].messages.map(({ content }) => content)).toEqual([
    "Log in with [masked]",
    "Used [masked] too. Open orders: 7",
  ]);
  expect(added[1].prompt).toBe("With pin=[masked] find my parcel, thanks");
});

it("leaves out an unrelated turn that shares a small number with the call", async () => {
  const { from } = shop([
    claudeTurn("Write to my doctor", "Your visit is on 7 May."),
    claudeTurn("Where is the parcel of my latest order right now?", [TRACK, { id: 7 }]),
  ]);
  expect((await from()).added).toMatchObject([expect.not.objectContaining({ messages: expect.anything() })]);
});

it("keeps a request with its call across a summary, and counts what a subagent did", async () => {
  const [request, ...call] = claudeTurn("Pay me back", [REFUND]);
  const delegated = claudeTurn("Find it", [TRACK]).map((line) => ({ ...line, isSidechain: true }));
  const found = await shop([request, claudeLine("user", "So far…", { isCompactSummary: true }), call], {
    "logs/b.jsonl": jsonl(delegated),
  }).from();
  expect([promptsOf(found), found.leftOut]).toEqual([[["Pay me back", "refund", undefined]], { untyped: 1 }]);
});

it("has a label given where a call failed, however it said so, or a person spoke before it", async () => {
  const [request, ...steps] = claudeTurn("Pay me back", ["Read"], [REFUND]);
  steps.splice(2, 0, { type: "attachment", attachment: { type: "queued_command", prompt: "And buy milk" } });
  const project = shop([
    [request, ...steps],
    claudeTurn("Where is 700?", [TRACK]),
    claudeTurn("Where is 700?", [TRACK, {}, failing("No such order.")]),
    claudeTurn("Where is 8?", [TRACK, {}, { content: "Error: id is required" }]),
  ]);
  expect([await troubleOf(project), (await project.from()).added]).toEqual([
    ["interrupted", "failed", "bad-arguments"],
    [],
  ]);
});

it("takes no second server for one tool's name, and survives fields of any kind", async () => {
  const odd = { toString: 1 };
  const found = await shop([
    claudeTurn(
      "Where is my parcel?",
      ["ToolSearch", { query: odd }, { content: [{ tool_name: "mcp__shop__track" }] }],
      ["Bash", { command: odd }],
      ["mcp__shop__track"],
    ),
    claudeTurn("Play the next song", ["mcp__music__track"]),
    { type: odd },
  ]).from();
  expect([found.servers.taken, promptsOf(found)]).toEqual([["shop"], [["Where is my parcel?", "track", undefined]]]);
});

it("is not put off by empty sessions, and refuses transcripts in which nobody typed", async () => {
  const empty = jsonl([{ type: "session_meta", payload: {} }]);
  expect((await turnsIn({ "a.jsonl": OLDER_CODEX, "b.jsonl": empty, "c.jsonl": empty })).requests).toBe(1);
  const renamed = claudeTurn("Hi", [TRACK]).map((line) => ({ ...line, origin: { kind: "person" } }));
  await expect(turnsIn({ "a.jsonl": jsonl(renamed) })).rejects.toThrow("Nothing that a person typed");
});
