// Runs the real `tune` on made-up servers, with a judge that every change of wording shakes and a scripted writer.

import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Tuning, tuneSuite } from "../../src/improve/tune.js";
import type { Judge } from "../../src/judges/judge.js";
import { createRandom } from "../../src/stats/random.js";
import { mean, sum } from "../../src/stats/sample.js";
import { loadSuite } from "../../src/suite/load.js";

const TOOLS = ["ant", "bee", "cat", "dog", "eel", "fox"];
const CASES_PER_TOOL = 20;
/** In standard deviations of the noise: how far the right tool leads, and how much a helpful rewrite adds. */
const LEAD = 1.5;
const HELPFUL = "Plainly";
/** The share of the noise that a rewrite draws anew. */
const SHAKEN = 0.5;

export interface TuningRates {
  /** Shares of all runs. */
  wroteASet: number;
  better: number;
  /** Mean changes, over the runs that wrote a set. */
  trainingGain: number;
  testGain: number;
}

function judgeOf(world: string, helps: boolean): Judge {
  const noise = (...keys: unknown[]): number => createRandom(JSON.stringify([world, ...keys])).normal();
  return {
    name: "shaken",
    traits: { fingerprint: world, method: "By simulation." },
    facts: async () => ({ defaultView: "compact", contextTokens: 100_000, ignoresOrder: true }),
    cost: { price: "unknown", countTokens: async (text) => text.length, promptTokens: async () => 1 },
    async rank({ offer, messages }) {
      const prompt = messages.at(-1)?.content ?? "";
      const scores = offer.tools.map(({ name, description = "" }) => {
        const lead = prompt.endsWith(`${TOOLS.indexOf(name)}`) ? LEAD * (description.includes(HELPFUL) ? 2 : 1) : 0;
        return lead + Math.sqrt(1 - SHAKEN) * noise(name, prompt) + Math.sqrt(SHAKEN) * noise(description, prompt);
      });
      const total = sum(scores.map(Math.exp));
      return { scores, probabilities: scores.map((score) => Math.exp(score) / total) };
    },
    writing: {
      async write(prompt, { seed }) {
        // As the second reader, it finds no rule lost.
        const entryOf = (tool: string): unknown =>
          prompt.startsWith("# Compare")
            ? []
            : `${helps ? HELPFUL : "Vaguely"} does ${Math.round(1e6 * noise(tool, seed))}.`;
        return { text: JSON.stringify(Object.fromEntries(TOOLS.map((tool) => [tool, entryOf(tool)]))), cut: false };
      },
    },
  };
}

async function tuneOnce(world: string, helps: boolean): Promise<Tuning> {
  const folder = mkdtempSync(join(tmpdir(), "tooltrial-"));
  const tools = TOOLS.map((name) => ({ name, description: `Does ${name}.`, inputSchema: { type: "object" } }));
  const cases = TOOLS.flatMap((expected, tool) =>
    Array.from({ length: CASES_PER_TOOL }, (_, task) => ({ prompt: `${world}-${task}-${tool}`, expected })),
  );
  const suite = { surface: "tools.json", models: ["shaken"], orders: 1, cases };
  try {
    writeFileSync(join(folder, "tools.json"), JSON.stringify(tools));
    writeFileSync(join(folder, "suite.yaml"), JSON.stringify(suite));
    const options = { into: "tuned", cache: false, openJudge: async () => judgeOf(world, helps) };
    return (await tuneSuite(loadSuite(join(folder, "suite.yaml"), { writer: "shaken" }), options)).result;
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** `helps` gives a writer whose rewrites are truly better, and otherwise one that only adds noise. */
export async function simulateTuning(runs: number, helps: boolean): Promise<TuningRates> {
  const results: Tuning[] = [];
  for (let run = 0; run < runs; run++) results.push(await tuneOnce(`world${run}`, helps));
  const written = results.filter(({ folder }) => folder);
  return {
    wroteASet: written.length / runs,
    better: results.filter(({ verdict }) => verdict === "better").length / runs,
    trainingGain: mean(written.map(({ training }) => training.after - training.before)),
    testGain: mean(written.map(({ summary }) => summary?.comparisons[0]?.delta ?? 0)),
  };
}
