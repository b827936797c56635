import { describe, expect, it } from "vitest";
import { compare } from "../../benchmarks/hosts/compare.js";
import { generate } from "../../benchmarks/hosts/generate.js";
import { searchIn } from "../../benchmarks/hosts/programs.js";
import { CLAUDE_CODE_SEARCH } from "../../src/judges/host-search/claude-code.js";
import { CODEX_SEARCH } from "../../src/judges/host-search/codex.js";

const tool = (name, more = {}) => ({ name, description: "An okapi.", inputSchema: { type: "object" }, ...more });

describe.each([CLAUDE_CODE_SEARCH, CODEX_SEARCH])("the real $label", (host) => {
  it.each(["a", "b"])("returns what our rules do, in their order, on generated server %s", async (seed) => {
    const all = await compare(host, generate(seed, 60));
    expect(all.filter(({ real }) => real.length === host.returns).length).toBeGreaterThan(20);
    expect(all.filter(({ sameOrder }) => !sameOrder)).toEqual([]);
  });

  it("searches the tools that our rules do, and never an app-only one", async () => {
    const tools = [
      tool("plain"),
      tool("up_front", { _meta: { "anthropic/alwaysLoad": true } }),
      tool("string_root", { inputSchema: { type: "string" } }),
      tool("odd_parameter", { inputSchema: { type: "object", properties: { "a b": { type: "string" } } } }),
      tool("union_root", { inputSchema: { type: "object", anyOf: [{ required: ["a"] }, { required: ["b"] }] } }),
    ];
    const hidden = tool("app_only", { _meta: { ui: { visibility: ["app"] } } });
    const { found } = await searchIn(host.id, { name: "zoo", tools: [...tools, hidden] }, ["okapi"]);
    const scores = host.index({ name: "zoo", tools }).scores("okapi");
    const ours = tools.filter((_, at) => scores[at] > 0).map(({ name }) => host.nameOf("zoo", name));
    expect(found[0].toSorted()).toEqual(ours.toSorted());
    expect(ours).toHaveLength(host.id === "codex" ? 5 : 2);
  });
});
