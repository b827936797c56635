import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { PACKAGE_ROOT } from "../../src/files/locations.js";

export interface SearchCase {
  id?: string;
  prompt: string;
  relevant: string[];
}

/** Writes a suite in which bm25 passes each prompt to rt_search as it stands, and prints its path. */
export function writeSearchSuite(out: string, name: string, cases: SearchCase[], keys: object): void {
  const suite = {
    name,
    ...keys,
    tools: ["rt_search"],
    descriptions: join(PACKAGE_ROOT, "descriptions"),
    models: ["bm25"],
    k: [1, 3, 10, 20],
    orders: 1,
    steps: 1,
    cases: `${name}.jsonl`,
  };
  mkdirSync(out, { recursive: true });
  writeFileSync(join(out, suite.cases), cases.map((each) => `${JSON.stringify(each)}\n`).join(""));
  writeFileSync(join(out, `${name}.yaml`), stringify(suite));
  console.log(join(out, `${name}.yaml`));
}
