// Times `tooltrial report` on a made-up bare trials.csv. Usage: npm run bench:report [-- <rows>]

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { PACKAGE_ROOT } from "../src/files/locations.js";
import { createRandom } from "../src/stats/random.js";

const [MODELS, SETS, ORDERS, TOOLS, PARAPHRASES] = [2, 5, 4, 40, 5];
const cases = Math.ceil(Number(process.argv[2] ?? 500_000) / (MODELS * SETS * ORDERS));

function makeRows(): string[] {
  const random = createRandom("report-speed");
  return Array.from({ length: MODELS * SETS * cases * ORDERS }, (_, index) => {
    const [arm, id] = [Math.floor(index / ORDERS / cases), Math.floor(index / ORDERS) % cases];
    const rank = random.next() < 0.7 + (arm % SETS) * 0.003 ? 1 : 2 + random.int(6);
    const chosen = `tool_${(id + rank - 1) % TOOLS}`;
    const names = [
      `model-${Math.floor(arm / SETS)}`,
      `set-${arm % SETS}`,
      `case-${id}`,
      `task-${Math.floor(id / PARAPHRASES)}`,
    ];
    return [...names, index % ORDERS, rank, random.next() / rank, chosen].join(",");
  });
}

function time(label: string, args: string[]): void {
  const start = performance.now();
  execFileSync(process.execPath, [join(PACKAGE_ROOT, "dist/cli/bin.js"), "report", ...args], { stdio: "ignore" });
  console.log(`${label}: ${((performance.now() - start) / 1000).toFixed(1)} s`);
}

const folder = mkdtempSync(join(tmpdir(), "tooltrial-"));
try {
  const [file, out, rows] = [join(folder, "trials.csv"), join(folder, "out"), makeRows()];
  const megabytes = (path: string): string => `${(statSync(path).size / 1e6).toFixed(1)} MB`;
  writeFileSync(file, `model,set,case,group,order,rank,probability,chosen\n${rows.join("\n")}\n`);
  console.log(
    `${rows.length} rows, ${megabytes(file)}: ${MODELS} models, ${SETS} sets, ${cases} cases, ${ORDERS} orders`,
  );
  time("report --json", [file, "--json"]);
  time("report --out", [file, "--out", out]);
  console.log(`report.html: ${megabytes(join(out, "report.html"))}`);
} finally {
  rmSync(folder, { recursive: true, force: true });
}
