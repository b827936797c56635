// What a verdict from sheets costs, beside one request for each trial, and a replay beside a bm25 run.
// Usage: npm run bench:sheets -- <suite whose answers are stored> [<two sets, as in a,b>]

import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { groupBy } from "../src/base/tally.js";
import { PACKAGE_ROOT } from "../src/files/locations.js";
import { countTokens } from "../src/models/tokens.js";
import { sum } from "../src/stats/sample.js";
import { loadSuite } from "../src/suite/load.js";
import { forecastSuite, runSuite } from "../src/suite/run-suite.js";
import { whole } from "../src/text/format.js";

const ROUNDS = 9;
const [given = "suite.yaml", sets] = process.argv.slice(2);
const file = resolve(process.env.INIT_CWD ?? ".", given);
const suiteOf = (model: string): ReturnType<typeof loadSuite> =>
  loadSuite(file, { models: [model], sets: sets?.split(",") });
const scratch = mkdtempSync(join(tmpdir(), "tooltrial-"));

const suite = suiteOf("agent");
const { trials } = await runSuite(suite, { replayOnly: true });
const [sheets] = await forecastSuite({ ...suite, answers: scratch, sheets: scratch });
const replies = [...groupBy(trials, ({ set, order }) => `${set}/${order}`).values()].map((some) =>
  some
    .map(({ chosen: tool, second, why }, at) => JSON.stringify({ id: String(123_456 + at * 7919), tool, second, why }))
    .join("\n"),
);
const answers = sum(await Promise.all(replies.map(countTokens)));
// An endpoint's forecast counts the tools and one request for each trial, and sends nothing.
const [alone] = await forecastSuite(
  { ...suiteOf("anthropic:any"), orders: suite.readings ?? suite.orders, k: [1] },
  { cache: false },
);
const ours = (sheets?.tokens ?? 0) + answers;
console.log(`${sheets?.sheets} sheets hold ${whole(sheets?.tokens ?? 0)} tokens, and their answers ${whole(answers)}.`);
console.log(
  `${whole(alone?.requests ?? 0)} requests hold ${whole(alone?.tokens ?? 0)}. The ratio is 1/${((alone?.tokens ?? 0) / ours).toFixed(1)}.`,
);

function secondsOf(model: string): number {
  const args = ["bench", file, "--model", model, "--out", join(scratch, "out"), ...(sets ? ["--sets", sets] : [])];
  const started = performance.now();
  const { status, stderr } = spawnSync(process.execPath, [join(PACKAGE_ROOT, "dist/cli/bin.js"), ...args], {
    encoding: "utf8",
  });
  if (status !== 0) throw new Error(stderr);
  return (performance.now() - started) / 1000;
}
const ratios = Array.from({ length: ROUNDS }, () => secondsOf("agent") / secondsOf("bm25")).sort((a, b) => a - b);
const [least, median, most] = [0, ROUNDS >> 1, ROUNDS - 1].map((at) => ratios[at]?.toFixed(2));
console.log(`A replay takes ${median} times as long as a bm25 run (${least} to ${most}, in ${ROUNDS} rounds).`);
rmSync(scratch, { recursive: true });
