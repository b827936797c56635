// Times `explain` beside a plain `bench` of the same suite, with `search`. Usage: npm run bench:explain -- <suite>...
// Each figure is the median of three rounds. The first `explain` must embed each shortened description, which a
// repeated `bench` never has to do.

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { cacheFolder, PACKAGE_ROOT } from "../src/files/locations.js";
import { median } from "../src/stats/sample.js";
import { markdownTable } from "../src/text/tables.js";

const ROUNDS = 3;
/** Each list of commands starts with no vector cached, and each command finds those of the ones before it. */
const SEQUENCES: Record<string, string[]>[] = [
  {
    "bench, first": ["bench"],
    "bench, again": ["bench"],
    "explain, after bench": ["explain"],
    "explain, again": ["explain"],
  },
  { "explain, first": ["explain"] },
  { 'explain --tool "*", first': ["explain", "--tool", "*"] },
];

const scratch = mkdtempSync(join(tmpdir(), "tooltrial-"));

function time(args: string[], cache: string): { seconds: number; sentences?: number } {
  const command = [
    join(PACKAGE_ROOT, "dist/cli/bin.js"),
    ...args,
    "--model",
    "search",
    "--json",
    "--out",
    join(scratch, "out"),
  ];
  const env = { ...process.env, TOOLTRIAL_CACHE: cache };
  const start = performance.now();
  const printed = execFileSync(process.execPath, command, {
    env,
    encoding: "utf8",
    stdio: "pipe",
    maxBuffer: Infinity,
  });
  return { seconds: (performance.now() - start) / 1000, sentences: JSON.parse(printed).sentences?.length };
}

function timeRound(suite: string): (ReturnType<typeof time> & { label: string })[] {
  return SEQUENCES.flatMap((sequence) => {
    const cache = mkdtempSync(join(scratch, "cache-"));
    for (const kept of ["models", "hashes"]) symlinkSync(join(cacheFolder(), kept), join(cache, kept), "junction");
    return Object.entries(sequence).map(([label, args]) => ({ label, ...time([...args, suite], cache) }));
  });
}

try {
  for (const suite of process.argv.length > 2 ? process.argv.slice(2) : ["workspace"]) {
    // This fetches the model, if need be.
    time(["bench", suite], cacheFolder());
    const rounds = Array.from({ length: ROUNDS }, () => timeRound(suite));
    const secondsAt = (at: number): number => median(rounds.map((round) => round[at]?.seconds ?? 0));
    const rows = (rounds[0] ?? []).map(({ label, sentences }, at) => [
      ...[label, `${sentences ?? ""}`, secondsAt(at).toFixed(1)],
      ...[0, 1].map((plain) => (secondsAt(at) / secondsAt(plain)).toFixed(2)),
    ]);
    console.log(markdownTable([[suite, "sentences", "seconds", "in first runs", "in repeated runs"], ...rows]));
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
