import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { terminalTable } from "../../src/text/tables.js";
import { withFolder } from "../serve/servers.js";
import { generateSpool } from "./generate.js";

const BIN = fileURLToPath(new URL("../../dist/cli/bin.js", import.meta.url));
const SPOOLS = [
  { runs: 1, callsEach: 100_000, csv: false },
  { runs: 1, callsEach: 1_000_000, csv: true },
  { runs: 10_000, callsEach: 100, csv: false },
];

function timeReport(folder: string, calls: number, flags: string[]): string[] {
  const peakFile = join(folder, "peak.txt");
  const notePeak = `import { writeFileSync } from "node:fs";
    process.on("exit", () => writeFileSync(${JSON.stringify(peakFile)}, String(process.resourceUsage().maxRSS)));`;
  const probe = `--import=data:text/javascript,${encodeURIComponent(notePeak)}`;
  const started = performance.now();
  const summary = JSON.parse(String(execFileSync(process.execPath, [probe, BIN, "spool", folder, "--json", ...flags])));
  const seconds = (performance.now() - started) / 1000;
  if (summary.calls !== calls) throw new Error(`It read ${summary.calls} of ${calls} calls.`);
  return [seconds.toFixed(1), (Number(readFileSync(peakFile)) / 1024).toFixed(0)];
}

/** Time and peak memory of `tooltrial spool`. It needs 1 GB of temporary space. */
export async function streaming(): Promise<string> {
  const rows = [["", "lines", "runs", "MB", "seconds", "peak MiB"]];
  for (const { runs, callsEach, csv } of SPOOLS) {
    await withFolder(async (folder) => {
      const calls = runs * callsEach;
      const size = [calls, runs, Math.round(generateSpool(folder, runs, callsEach) / 1e6)].map(String);
      rows.push(["report", ...size, ...timeReport(folder, calls, [])]);
      if (csv) rows.push(["with --csv", ...size, ...timeReport(folder, calls, ["--csv", join(folder, "calls.csv")])]);
    });
  }
  return terminalTable(rows);
}
