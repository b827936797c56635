import { formatPlace, UserError } from "../base/errors.js";
import { MAX_ARGUMENT_TOKENS } from "../judges/judge.js";
import { writesCalls } from "./cases.js";
import { type Bench, type Job, needsExactRanks, unanswered } from "./job.js";
import { depthOf } from "./results.js";

const CHARS_PER_TOKEN = 4;
/** About what the opening of a reply and the names' branches cost, in prompt tokens. */
const RANKING_COST = 25;
/** About what writing one call costs, in prompt tokens. */
const CALL_COST = 150;

/** A host gives one choice and runs nothing. */
function checkHostCanJudge({ judge, settings }: Bench, jobs: Job[]): void {
  const episode = jobs.find(({ testCase }) => testCase.relevant)?.testCase;
  if (episode) {
    const message = `a case with "relevant" calls tools, and ${judge.name} may run none. Move it to a suite for another judge.`;
    throw new UserError(message, { place: episode.place });
  }
  if (needsExactRanks(settings) || (depthOf(settings.metric.trim().toLowerCase()) ?? 1) > 1) {
    throw new UserError(
      `${judge.name} gives only its first choice, so ${settings.metric} cannot decide. Put "metric: recall@1" in the suite.`,
    );
  }
}

function tooLong({ judge, facts }: Bench, { block, testCase, question }: Job, needed: number): UserError {
  const remedies = [
    ...(facts.ranksInParts ? [] : ["use the judge blend, which reads a surface in pages"]),
    ...(testCase.expected && !testCase.tools ? ['add "shortlist: 10" (or fewer) to the suite'] : []),
    'offer fewer tools with "tools"',
    ...(question.offer.view === "full" && !writesCalls(testCase) ? ['use "view: compact"'] : []),
    "choose a model with a longer context",
  ];
  return new UserError(
    `The set "${block.set}" (${block.tools.length} tools, ${question.offer.view} view) with the case at ` +
      `${formatPlace(testCase.place)} needs ${needed} tokens, and the context of ${judge.name} holds ` +
      `${facts.contextTokens}. Nothing is cut: ${remedies.join(", or ")}.`,
  );
}

/** Refuses a prompt that the model cannot hold. Gives each job's rough cost, from which time left is reckoned. */
export async function preflight(bench: Bench, jobs: Job[]): Promise<number[]> {
  const { contextTokens, ranksInParts } = bench.facts;
  if (bench.judge.traits.host) checkHostCanJudge(bench, jobs);
  const costs: number[] = [];
  let lastPaid: Job | undefined;
  for (const job of jobs) {
    bench.signal?.throwIfAborted();
    if (unanswered(bench, job).length === 0) {
      costs.push(0);
      continue;
    }
    if (contextTokens === undefined || (ranksInParts && !writesCalls(job.testCase))) {
      costs.push(1);
      continue;
    }
    const { testCase, question } = job;
    const promptTokens = await bench.judge.cost.promptTokens(question);
    const needed = promptTokens + (writesCalls(testCase) ? MAX_ARGUMENT_TOKENS : 0);
    if (needed > contextTokens) throw tooLong(bench, job, needed);

    const reading = lastPaid?.block === job.block ? testCase.prompt.length / CHARS_PER_TOKEN : promptTokens;
    const calls = testCase.relevant ? bench.settings.steps : Number(writesCalls(testCase));
    costs.push(reading + RANKING_COST + calls * CALL_COST);
    lastPaid = job;
  }
  return costs;
}
