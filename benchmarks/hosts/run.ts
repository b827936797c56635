// How often our rules return the tools that the real Claude Code and Codex do. Run .ci/install-test-tools first.
// Usage: npx tsx benchmarks/hosts/run.ts [queries=1000] [seed=1] [--servers <folder>] [--host <id>] [--misses]
// With --servers, the servers are that folder's: each a folder with original.tools.json and queries.jsonl ({ query }).

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { CLAUDE_CODE_SEARCH } from "../../src/judges/host-search/claude-code.js";
import { CODEX_SEARCH } from "../../src/judges/host-search/codex.js";
import { type Comparison, compare } from "./compare.js";
import { generate, type Sample } from "./generate.js";

const QUERIES_A_SERVER = 100;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { servers: { type: "string" }, host: { type: "string" }, misses: { type: "boolean" } },
});
const [count, seed] = [Number(positionals[0] ?? 1000), positionals[1] ?? "1"];
if (!Number.isInteger(count) || count < 1) throw new Error("The number of queries must be a whole number above 0.");

function realServers(folder: string): Sample[] {
  return readdirSync(folder)
    .filter((name) => existsSync(join(folder, name, "queries.jsonl")))
    .map((name) => {
      const read = (file: string) => readFileSync(join(folder, name, file), "utf8").trim();
      const { tools, instructions } = JSON.parse(read("original.tools.json"));
      const lines = read("queries.jsonl").split("\n");
      return { server: { name, instructions, tools }, queries: lines.map((line) => JSON.parse(line).query) };
    });
}

const samples = values.servers
  ? realServers(values.servers)
  : Array.from({ length: Math.ceil(count / QUERIES_A_SERVER) }, (_, n) =>
      generate(`${seed}/${n}`, Math.min(QUERIES_A_SERVER, count - n * QUERIES_A_SERVER)),
    );

for (const host of [CLAUDE_CODE_SEARCH, CODEX_SEARCH].filter(({ id }) => id === (values.host ?? id))) {
  const all: Comparison[] = [];
  for (const sample of samples) all.push(...(await compare(host, sample)));
  const share = (test: (each: Comparison) => boolean) => {
    const { length } = all.filter(test);
    return `${length} (${((100 * length) / all.length).toFixed(1)}%)`;
  };
  console.log(
    `${host.label} ${host.version}, ${all.length} queries on ${samples.length} servers: ` +
      `the same tools for ${share(({ sameTools }) => sameTools)}, ` +
      `in the same order for ${share(({ sameOrder }) => sameOrder)}. ` +
      `The host returned a tool of its own for ${share(({ real }) => real.some((name) => !name.startsWith("mcp__")))}.`,
  );
  for (const { query, real, ours } of values.misses ? all.filter(({ sameOrder }) => !sameOrder) : []) {
    console.log(`  ${JSON.stringify(query)}\n    host: ${real.join(" ")}\n    ours: ${ours.join(" ")}`);
  }
}
