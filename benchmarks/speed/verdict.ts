// A whole verdict from the built program, beside llama-server sampling one call for each case, set and order.
// Ours is timed from start to exit with nothing cached, again before each peer. The server gets the full view. It
// makes only some of the calls, among them the first for each tool list, and its time is scaled to all.

import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { PACKAGE_ROOT } from "../../src/files/locations.js";
import type { Summary } from "../../src/score/summary.js";
import { mean, sum } from "../../src/stats/sample.js";
import { whole } from "../../src/text/format.js";
import { markdownTable } from "../../src/text/tables.js";
import { describePeer, type PeerSettings, startServer } from "./peer.js";
import type { Workload } from "./workload.js";

export async function timed<Result>(job: () => Promise<Result>): Promise<Result & { ms: number }> {
  const start = performance.now();
  return { ...(await job()), ms: performance.now() - start };
}

/** From the command's start to its exit, with nothing cached. */
async function runBench(args: string[]): Promise<{ tokens: number; ms: number }> {
  const out = mkdtempSync(join(tmpdir(), "tooltrial-speed-"));
  const command = [
    join(PACKAGE_ROOT, "dist/cli/bin.js"),
    "bench",
    ...args,
    "--orders",
    "4",
    "--no-cache",
    "--json",
    "--out",
    out,
  ];
  const run = (): Promise<{ stdout: string }> =>
    promisify(execFile)(process.execPath, command, { maxBuffer: Infinity });
  const { stdout, ms } = await timed(run).finally(() => rmSync(out, { recursive: true }));
  const { cost }: Summary = JSON.parse(stdout);
  return { tokens: cost.tokensEvaluated + (cost.controlTokens ?? 0), ms };
}

/** A round's first call reads the tool list. The calls after it stand for the round's other cases. */
async function sampleCalls(peer: PeerSettings, { rounds, callEnd }: Workload): Promise<number> {
  const longest = Math.max(...rounds.flatMap(({ tasks }) => tasks.map(({ tokens }) => tokens.length)));
  const server = await startServer(peer, longest + 512);
  let total = 0;
  for (const { tasks, cases } of rounds) {
    const times: number[] = [];
    for (const { tokens } of tasks) times.push((await timed(() => server.complete(tokens, callEnd))).ms);
    const [first = 0, ...rest] = times;
    total += first + (cases - 1) * mean(rest);
  }
  server.close();
  return total;
}

export async function timeVerdicts(
  suite: string,
  model: string,
  peers: PeerSettings[],
  workload: Workload,
): Promise<string> {
  const commands = ["search", `blend:${model}`].flatMap((judge) => [[judge], [judge, "--no-check-judge"]]);
  // This fetches the embedding model, which is no part of a verdict.
  await runBench([suite, "--model", "search"]);

  // A shared machine's speed drifts, so ours are timed before each peer and set against that one.
  const rows = commands.map((command) => [`--model ${command.join(" ")}`]);
  const [head, last] = [["A whole verdict"], ["llama-server"]];
  for (const peer of peers) {
    const ours = [];
    for (const command of commands) ours.push(await runBench([suite, "--model", ...command]));
    const theirs = await sampleCalls(peer, workload);
    if (peer === peers[0]) {
      for (const [at, { tokens }] of ours.entries()) rows[at]?.push(whole(tokens));
      head.push("Language-model tokens");
      last.push("");
    }
    for (const [at, { ms }] of ours.entries())
      rows[at]?.push(`${(ms / 1000).toFixed(1)} s, 1/${Math.floor(theirs / ms)}`);
    head.push(`Beside ${describePeer(peer)}`);
    last.push(`${(theirs / 1000).toFixed(0)} s`);
  }
  const [made, due] = [workload.rounds.map(({ tasks }) => tasks.length), workload.rounds.map(({ cases }) => cases)];
  return `${markdownTable([head, ...rows, last])}\nEach server made ${sum(made)} of its ${sum(due)} calls, and its time is scaled to all.`;
}
