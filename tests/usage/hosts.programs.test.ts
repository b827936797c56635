import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { loadSuite } from "../../src/index.js";
import { blockIn, improving } from "../support/improving.js";
import { claudeTranscripts, codexTranscripts, SERVER } from "./sessions.js";

const TURNS = [
  [
    "Where has my tea got to?",
    { search: "lists orders" },
    { tool: "list-orders" },
    { search: "parcel" },
    { tool: "track_parcel", input: { id: 7 } },
  ],
  ["And the other?", { search: "reads one order" }, { tool: "get_order", input: { id: 8 } }],
  [
    "Has the kettle shipped?",
    { search: "courier" },
    { search: "parcel" },
    { tool: "track_parcel", input: { id: "nine" } },
    { tool: "track_parcel", input: { id: 9 } },
  ],
  [
    "Something is off with my teapot",
    { search: "cancels" },
    { tool: "cancel_order", input: { id: 5 } },
    { search: "reads one order" },
    { tool: "get_order", input: { id: 5 } },
  ],
  ["List all orders in the export", { shell: "ls" }],
];

it.each([
  ["Claude Code", claudeTranscripts, [["rejected", "switched"]]],
  // Nobody can be asked in `codex exec`, so the call is stopped and not rejected.
  ["Codex", codexTranscripts, []],
])(
  "what the real %s wrote becomes cases that run, and is counted by audit",
  async (host, converse, refusals) => {
    const config = JSON.stringify({ mcpServers: { "my-shop": { command: process.execPath, args: [SERVER] } } });
    const { cwd, json, read } = improving({
      ".mcp.json": config,
      "suite.yaml": JSON.stringify({ name: "s", server: [process.execPath, SERVER], cases: "cases.csv" }),
    });
    const from = await converse(join(cwd, "host"), TURNS);
    const cases = () => loadSuite(join(cwd, "suite.yaml")).cases;

    const first = await json("cases", "--from", from);
    expect(first).toMatchObject({ read: { files: 1, requests: 5, passedOver: [] }, servers: { taken: ["my_shop"] } });
    expect(cases().slice(0, 2)).toMatchObject([
      { prompt: TURNS[0][0], expected: ["track_parcel"], before: ["list-orders"], queries: ["parcel"], messages: [] },
      {
        prompt: "And the other?",
        expected: ["get_order"],
        messages: [
          { role: "user", content: TURNS[0][0] },
          { role: "assistant", content: "Done." },
        ],
      },
    ]);
    expect(read("cases.csv")).toContain("observed-");
    expect(first.added[0].notes).toBe(`observed in ${host}`);

    const [{ file, answer }] = first.sheets;
    const troubled = blockIn(read(file), "Requests");
    expect(troubled.map(({ trouble }) => trouble)).toEqual([
      ["bad-arguments", "retried", "search-missed"],
      ...refusals,
      ["shell"],
    ]);
    const labels = {
      "Has the": { expected: ["track_parcel"] },
      Somethi: { expected: "get_order" },
      "List al": "list-orders",
    };
    writeFileSync(
      join(cwd, answer),
      JSON.stringify(Object.fromEntries(troubled.map(({ id, request }) => [id, labels[request.slice(0, 7)]]))),
    );
    expect((await json("cases", "--from", from)).sheets).toBeUndefined();
    expect(cases().find(({ prompt }) => prompt === TURNS[2][0])).toMatchObject({
      expected: ["track_parcel"],
      queries: ["courier", "parcel"],
    });
    expect(cases().at(-1).expected).toEqual(["list-orders"]);

    const before = readFileSync(join(cwd, "cases.csv"));
    expect([(await json("cases", "--from", from)).added, readFileSync(join(cwd, "cases.csv"))]).toEqual([[], before]);
    expect((await json("bench", "--model", "bm25")).cases).toBe(cases().length);

    const { servers, usage } = await json("audit", "--from", from);
    const counts = Object.fromEntries(servers[0].byTool.map(({ tool, calls, failures }) => [tool, [calls, failures]]));
    expect(counts).toEqual({ "list-orders": [1, 0], track_parcel: [3, 1], get_order: [2, 0], cancel_order: [1, 0] });
    expect(usage.failures).toMatchObject([{ server: "my-shop", tool: "track_parcel", parameter: "id", calls: 1 }]);
  },
  180_000,
);
