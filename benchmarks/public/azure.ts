// Writes suites that compare the Azure MCP server's wording before and after its maintainers rewrote it.
// The data folder holds before.tools.json and after.tools.json (tools/list results) and prompts.jsonl.

import { mkdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { stringify } from "yaml";

const [data, out] = process.argv.slice(2).map((path) => resolve(path));
if (!data || !out) {
  console.error("Usage: tsx benchmarks/public/azure.ts <data folder> <output folder>");
  process.exit(2);
}

const SUITES: Record<string, object> = {
  "azure-all": { models: ["bm25"] },
  "azure-kusto": { models: ["small"], tools: ["kusto_*"] },
  "azure-shortlist": { models: ["small"], tools: ["eventgrid_*", "keyvault_*", "kusto_*", "sql_*"], shortlist: 8 },
};

const sets = ["before", "after"].map((name) => ({ name, surface: join(data, `${name}.tools.json`) }));
mkdirSync(out, { recursive: true });
for (const [name, keys] of Object.entries(SUITES)) {
  const file = join(out, `${name}.yaml`);
  writeFileSync(file, stringify({ name, sets, ...keys, cases: join(data, "prompts.jsonl") }));
  console.log(file);
}
