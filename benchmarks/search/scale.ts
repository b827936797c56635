// Times rt_search through the built server over stdio, on trees of growing size, while a client keeps pinging.
// The peer is one ripgrep pass over the same tree. Usage: npm run bench:search -- [file counts]

import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { rgPath } from "@vscode/ripgrep";
import { PACKAGE_ROOT } from "../../src/files/locations.js";
import { createRandom } from "../../src/stats/random.js";
import { median } from "../../src/stats/sample.js";
import { terminalTable } from "../../src/text/tables.js";
import type { Client } from "../serve/clients.js";
import { ourCommand, withFolder, withServer } from "../serve/servers.js";

const LINES_PER_FILE = 60;
const QUERIES = [
  "where the tool list is sorted",
  "read a file as text",
  "what happens when a call times out",
  "compare two sets",
  "report an error with its line",
];

const pathOf = (file: number): string => `area${file % 20}/part${file % 1000}/module${file}.ts`;

/** Runs of real source lines, each file with a name of its own, so that the vocabulary grows with the tree. */
function growTree(root: string, from: number, to: number): number {
  const source = join(PACKAGE_ROOT, "src");
  const names = readdirSync(source, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".ts"));
  const lines = names.sort().flatMap((name) => readFileSync(join(source, name), "utf8").split("\n"));
  const random = createRandom(from);
  let bytes = 0;
  for (let file = from; file < to; file++) {
    const start = random.int(lines.length - LINES_PER_FILE);
    const text = `function unit${file.toString(36)}x() {}\n${lines.slice(start, start + LINES_PER_FILE).join("\n")}\n`;
    mkdirSync(dirname(join(root, pathOf(file))), { recursive: true });
    writeFileSync(join(root, pathOf(file)), text);
    bytes += Buffer.byteLength(text);
  }
  return bytes;
}

async function timed(work: () => unknown): Promise<number> {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

async function search(client: Client, query: string): Promise<string> {
  const result = await client("tools/call", { name: "rt_search", arguments: { query } });
  const text = result?.content?.[0]?.text ?? "";
  if (!/^area\d/.test(text)) throw new Error(`"${query}" found nothing: ${text}`);
  return text;
}

async function pingUntil(client: Client, work: Promise<unknown>): Promise<number[]> {
  const done = work.then(() => true);
  const waits: number[] = [];
  do waits.push(await timed(() => client("ping")));
  while (!(await Promise.race([done, sleep(20, false)])));
  return waits;
}

function measure(root: string, spool: string, files: number): Promise<Record<string, string>> {
  return withServer(ourCommand("stdio", spool, ["--root", root]), async (server) => {
    const client = await server.connect();
    const idleMiB = server.residentMiB();
    const first = timed(() => search(client, "first query of a new server"));
    const pings = await pingUntil(client, first);
    const grownMiB = server.residentMiB() - idleMiB;
    const later: number[] = [];
    for (const query of QUERIES) later.push(await timed(() => search(client, query)));
    const laterMs = median(later);

    writeFileSync(join(root, pathOf(files - 1)), `// zanzibar${files}\n`);
    const edited = await search(client, `zanzibar${files}`);
    const grep = await timed(() => spawnSync(rgPath, ["--count", "timeout", "."], { cwd: root, stdio: "ignore" }));
    return {
      "first query": `${((await first) / 1000).toFixed(1)} s`,
      "later query": `${laterMs.toFixed(0)} ms`,
      "later/first": `${((100 * laterMs) / (await first)).toFixed(1)}%`,
      "later/ripgrep": (laterMs / grep).toFixed(1),
      "memory added": `${grownMiB.toFixed(0)} MiB`,
      "slowest ping": `${Math.max(...pings).toFixed(0)} ms of ${pings.length}`,
      "edit found": edited.startsWith(pathOf(files - 1)) ? "yes" : "NO",
    };
  });
}

const counts = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [12_500, 25_000, 50_000];
if (!counts.every((count, at) => Number.isInteger(count) && count > (counts[at - 1] ?? 0))) {
  console.error("Give rising file counts, as in: npm run bench:search -- 1000 2000");
  process.exit(2);
}

await withFolder(async (folder) => {
  const root = join(folder, "tree");
  const rows: Record<string, string>[] = [];
  let bytes = 0;
  for (const [at, files] of counts.entries()) {
    bytes += growTree(root, counts[at - 1] ?? 0, files);
    // Files under two seconds old are read again by every query.
    await sleep(2000);
    const figures = await measure(root, join(folder, "spool"), files);
    rows.push({ files: `${files}`, text: `${(bytes / 2 ** 20).toFixed(0)} MiB`, ...figures });
  }
  console.log(terminalTable([Object.keys(rows[0] ?? {}), ...rows.map(Object.values)]));
  if (rows.some((row) => row["edit found"] !== "yes")) process.exitCode = 1;
});
