// Times the README's first command beside `blend` in another build, such as that of 0.2.0. Each runs from start to exit
// with an empty cache, and so fetches and converts its models.

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { PACKAGE_ROOT } from "../../src/files/locations.js";
import type { Summary } from "../../src/score/summary.js";
import { percent, whole } from "../../src/text/format.js";
import { markdownTable } from "../../src/text/tables.js";

const [other, ...rest] = process.argv.slice(2);
if (!other || rest.length) {
  console.error("Usage: npm run bench:first -- <the folder of another build>");
  process.exit(2);
}

function firstRun(root: string, model: string): { seconds: number; summary: Summary } {
  const cwd = mkdtempSync(join(tmpdir(), "tooltrial-"));
  const env = { ...process.env, TOOLTRIAL_CACHE: join(cwd, "cache") };
  const args = [join(root, "dist/cli/bin.js"), "bench", "starter", "--model", model, "--json"];
  const start = performance.now();
  try {
    const summary = JSON.parse(execFileSync(process.execPath, args, { cwd, env, encoding: "utf8" }));
    return { seconds: (performance.now() - start) / 1000, summary };
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}

// npm runs a script in the package's folder.
const [ours, theirs] = [
  firstRun(PACKAGE_ROOT, "small"),
  firstRun(resolve(process.env.INIT_CWD ?? ".", other), "blend"),
];
const rows = [ours, theirs].map(({ seconds, summary: { arms, cost } }) => [
  arms[0]?.model ?? "",
  arms.map(({ set, metrics }) => `${set} ${percent(metrics["recall@1"]?.value)}`).join(", "),
  whole(cost.tokensEvaluated + (cost.controlTokens ?? 0)),
  cost.seconds.toFixed(0),
  seconds.toFixed(0),
]);
console.log(`${cpus().length} cores of ${cpus()[0]?.model}, Node ${process.version}\n`);
console.log(markdownTable([["Judge", "recall@1", "Tokens", "Seconds of trials", "Seconds in all"], ...rows]));
console.log(`\nOurs takes ${(ours.seconds / theirs.seconds).toFixed(2)} times as long.`);
