// Times `audit` against the official SDK's client, which only lists the same servers, side by side.
// Usage: npm run bench:audit -- <a config of stdio servers under "mcpServers">

import { execFileSync } from "node:child_process";
import { dirname, join, resolve } from "node:path";
import { PACKAGE_ROOT } from "../src/files/locations.js";
import { median } from "../src/stats/sample.js";
import { markdownTable } from "../src/text/tables.js";

const REPEATS = 9;
const config = resolve(process.argv[2] ?? ".mcp.json");
const PEER = `import { readFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
const { mcpServers } = JSON.parse(readFileSync(${JSON.stringify(config)}, "utf8"));
await Promise.all(Object.values(mcpServers).map(async (entry) => {
  const client = new Client({ name: "peer", version: "1" });
  await client.connect(new StdioClientTransport({ ...entry, cwd: ${JSON.stringify(dirname(config))} }));
  await client.listTools();
  await client.close();
}));`;
const PROGRAMS = {
  "The SDK, listing": ["--input-type=module", "-e", PEER],
  audit: [join(PACKAGE_ROOT, "dist", "cli", "bin.js"), "audit", "--mcp-config", config],
};

const seconds = Object.keys(PROGRAMS).map((): number[] => []);
for (let repeat = 0; repeat < REPEATS; repeat++) {
  for (const [at, args] of Object.values(PROGRAMS).entries()) {
    const start = performance.now();
    execFileSync(process.execPath, args, { cwd: PACKAGE_ROOT, stdio: "ignore" });
    seconds[at]?.push((performance.now() - start) / 1000);
  }
}
const medians = seconds.map(median);
const rows = Object.keys(PROGRAMS).map((name, at) => [
  name,
  ...[1, medians[0] ?? 1].map((unit) => ((medians[at] ?? 0) / unit).toFixed(2)),
]);
console.log(markdownTable([["", "Seconds", "Ratio"], ...rows]));
