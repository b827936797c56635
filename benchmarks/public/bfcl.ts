// Writes suites from the Berkeley Function Calling Leaderboard, in which each case brings its own tools.
// The data folder holds BFCL_v4_multiple.json, BFCL_v4_irrelevance.json and possible_answer/.

import { mkdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { stringify } from "yaml";
import { type BfclCase, readIrrelevance, readMultiple } from "./bfcl-data.js";

const [data, out] = process.argv.slice(2).map((path) => resolve(path));
if (!data || !out) {
  console.error("Usage: tsx benchmarks/public/bfcl.ts <data folder> <output folder>");
  process.exit(2);
}

const multiple = readMultiple(data);
const SUITES: Record<string, BfclCase[]> = {
  "bfcl-first-50": multiple.slice(0, 50),
  "bfcl-last-50": multiple.slice(-50),
  "bfcl-multiple": multiple,
  "bfcl-none": [...multiple.slice(-30), ...readIrrelevance(data).filter((_, index) => index % 8 === 0)],
};

mkdirSync(out, { recursive: true });
for (const [name, cases] of Object.entries(SUITES)) {
  writeFileSync(join(out, `${name}.jsonl`), cases.map((each) => `${JSON.stringify(each)}\n`).join(""));
  const file = join(out, `${name}.yaml`);
  writeFileSync(
    file,
    stringify({ name, sets: ["original"], models: ["small"], k: [1], orders: 1, cases: `${name}.jsonl` }),
  );
  console.log(file);
}
