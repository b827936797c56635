import { describe, expect, it } from "vitest";
import { CLAUDE_CODE_SEARCH } from "../../src/judges/host-search/claude-code.js";
import { CODEX_SEARCH } from "../../src/judges/host-search/codex.js";

const tool = (name, description = "", more = {}) => ({ name, description, inputSchema: { type: "object" }, ...more });
const PARAMETERS = {
  type: "object",
  properties: { herd: { description: "savanna", enum: ["plains"], properties: { foal: {} } } },
};

describe("Claude Code's search", () => {
  const indexOf = (...tools) => CLAUDE_CODE_SEARCH.index({ name: "big_zoo", instructions: "walrus", tools });
  const index = indexOf(
    tool("get_zebra", "The striped ﬁsh of a café: read-only, c++, stripe_count.", {
      title: "Titled",
      inputSchema: PARAMETERS,
      _meta: { "anthropic/searchHint": "striped horse" },
    }),
    tool("getCamel-v2"),
    tool("feed.yak", "horse"),
    tool("up_front", "horse", { _meta: { "anthropic/alwaysLoad": true } }),
  );

  it.each([
    ["a word of a name", "ZEBRA", [8, 0, 0, 0]],
    ["the inside of a word, as case and hyphens do not split", "camel", [0, 5, 0, 0]],
    ["a whole name", "get_zebra", [6, 0, 0, 0]],
    ["a whole name of one word", "getcamel-v2", [0, 12, 0, 0]],
    ["a piece across words", "t_zeb", [2, 0, 0, 0]],
    ["a name as the server spells it", "feed.yak", [0, 0, 6, 0]],
    ["no name as the host spells it", "feed_yak", [0, 0, 0, 0]],
    ["the server's name", "zoo", [8, 8, 8, 0]],
    ["a hint above a description", "horse", [2, 0, 1, 0]],
    ["a hint and a description together", "striped", [3, 0, 0, 0]],
    ["a repeated word each time", "horse horse", [4, 0, 2, 0]],
    ["stop words, compounds and ligatures", "the read-only only fish", [4, 0, 0, 0]],
    ["no stem or part of a description's word", "horses stripe", [0, 0, 0, 0]],
    ["no word that ends outside ASCII letters", "café c++ horse,", [0, 0, 0, 0]],
    ["no title, parameter or instructions", "titled herd savanna walrus", [0, 0, 0, 0]],
    ["only tools with every required word", "+horse +yak get", [0, 0, 9, 0]],
    ["only the tool with a full name", " MCP__big_zoo__feed_yak ", [0, 0, 1, 0]],
    ["a loaded tool by its full name", "mcp__big_zoo__up_front", [0, 0, 0, 1]],
    ["every tool whose full name starts so", "mcp__big_zoo__get", [1, 1, 0, 0]],
    ["nothing for no words", " ", [0, 0, 0, 0]],
  ])("scores %s", (_, query, scores) => expect(index.scores(query)).toEqual(scores));

  it("reads 4,096 characters of a description", () => {
    const long = indexOf(tool("t", `${"x ".repeat(2045)}okapis tapir`));
    expect([long.scores("okapis"), long.scores("tapir")]).toEqual([[1], [0]]);
  });

  it("leaves out the tools that the host drops, but not one whose union it flattens", () => {
    const roots = [
      { type: "string" },
      {},
      { type: "object", properties: { "a b": {} } },
      { type: "object", oneOf: [] },
    ];
    const tools = [
      ...["n".repeat(114), "n".repeat(115), "a.b", "a_b"].map((name) => tool(name, "okapi")),
      ...roots.map((inputSchema, at) => tool(`t${at}`, "okapi", { inputSchema })),
    ];
    expect(indexOf(...tools).scores("okapi")).toEqual([1, 0, 1, 0, 0, 0, 0, 1]);
  });

  it("scores the host's own tools, and gives a query that names one to it alone", () => {
    expect(Object.fromEntries(index.ownScores("jupyter notebook"))).toEqual({ NotebookEdit: 12.5 });
    expect([[...index.ownScores("read").keys()], index.scores("read")]).toEqual([["Read"], [0, 0, 0, 0]]);
  });

  it("breaks ties with its own tools first, then as a dictionary would", () => {
    const order = ["Monitor", "WebFetch", "mcp__s__a_b", "mcp__s__a-b", "mcp__s__aa", "mcp__s__B", "mcp__s__c"];
    expect(order.toReversed().sort(CLAUDE_CODE_SEARCH.breakTie)).toEqual(order);
  });

  it("says which words a tool lacks", () => {
    expect(index.lacks("Get Zebras +Horse, striped Zebras", 0)).toEqual(["Zebras", "+Horse,"]);
    expect(index.lacks("mcp__big_zoo__get_zebra", 0)).toEqual([]);
  });
});

describe("Codex's search", () => {
  const index = CODEX_SEARCH.index({
    name: "zoo",
    instructions: "First line.\nA walrus.",
    tools: [
      tool("get_zebra", `The keeper’s café in 中文, at example.com. ${"x ".repeat(9000)}Skies`, {
        title: "Titled",
        inputSchema: PARAMETERS,
        _meta: { "anthropic/searchHint": "horse" },
      }),
      tool("getCamel"),
      tool("feed-yak", "", { _meta: { "anthropic/alwaysLoad": true } }),
    ],
  });

  it.each([
    ["whole names", "GET_ZEBRA getcamel", [0, 1]],
    ["no part of a name in snake or camel case", "zebra camel", []],
    ["part of a name with hyphens, whatever alwaysLoad says", "yak", [2]],
    ["no name as the model calls it", "mcp__zoo__get_zebra", []],
    ["the server's name", "zoo", [0, 1, 2]],
    ["every line of the instructions", "walrus", [0, 1, 2]],
    ["a title", "titles", [0]],
    ["a parameter's name", "herd", [0]],
    ["no nested name, parameter's text, enum or hint", "foal savanna plains horse", []],
    ["the end of a long description, by Porter2's stems", "sky", [0]],
    ["a possessive", "keepers", [0]],
    ["a word without its accent, in punctuation", "+(cafe),", [0]],
    ["one Chinese character", "文", [0]],
    ["no half of a dotted word", "example", []],
    ["no stop word", "the in at", []],
  ])("matches %s", (_, query, found) =>
    expect(index.scores(query).flatMap((score, at) => (score > 0 ? at : []))).toEqual(found),
  );

  it("joins the words around a line break after a character outside ASCII, in the instructions too", () => {
    const tools = [tool("t1", "yak\nelk — emu\ngnu"), tool("t2", "emu\ngnu")];
    const { scores } = CODEX_SEARCH.index({ name: "zoo", instructions: "owl\nbat", tools });
    const found = ["elk", "gnu", "emugnu", "bat"].map((query) => scores(query).findIndex(Boolean));
    expect(found).toEqual([0, 1, 0, 1]);
  });

  it("scores by BM25 among the host's own nine tools, and counts a repeated word each time", () => {
    const small = CODEX_SEARCH.index({ name: "zoo", tools: [tool("t1", "okapi okapi tapir")] });
    // Three forms of the name, three words and the server's name, beside the 417 terms of the host's own tools.
    const expected = (Math.log(1 + 9.5 / 1.5) * 2 * 2.2) / (2 + 1.2 * (0.25 + (0.75 * 7) / 42.4));
    expect(small.scores("okapi")[0]).toBeCloseTo(expected, 10);
    expect(small.scores("okapi okapis")[0]).toBeCloseTo(2 * expected, 10);
    expect([...small.ownScores("delegate").keys()]).toEqual(["spawn_agent"]);
  });

  it("says which words a tool lacks, stop words aside", () => {
    expect(index.lacks("Find the Zebra, herds", 0)).toEqual(["Find", "Zebra"]);
  });
});

it("names a tool as each host does", () => {
  expect(CLAUDE_CODE_SEARCH.nameOf("my-zoo", "a.b-c")).toBe("mcp__my-zoo__a_b-c");
  expect(CODEX_SEARCH.nameOf("my-zoo", "a.b-c")).toBe("mcp__my_zoo__a_b_c");
});
