// The default control checks that a judge reads descriptions: it repeats a sample of one set's trials with the
// descriptions swapped between tools.

import { Tally } from "../base/tally.js";
import { compareText } from "../base/values.js";
import { sha256 } from "../files/json.js";
import { NONE_TOOL } from "../judges/judge.js";
import { sum } from "../stats/sample.js";
import type { Case } from "./cases.js";
import { workOf } from "./forecast.js";
import { type Bench, type Job, listJobs } from "./job.js";
import { type Block, type OfferedTool, swapDescriptions, viewFor } from "./plan.js";
import { CONTROL_SET, type RunModel } from "./results.js";

/** The share of the run's tokens that the control may add. We promise a quarter, and leave room for rough estimates. */
const BUDGET = 0.23;
const MOST_CASES = 300;
/** No test can reach 5% on fewer groups of cases. */
export const FEWEST_GROUPS = 6;

export interface Control {
  described?: RunModel["control"];
  jobs: Job[];
  /** False when no language model is asked, so that it is over at once. */
  slow?: boolean;
}

const hashOf = (text: string): string => sha256(`control/${text}`);
const skipped = (reason: string): Control => ({ described: { skipped: reason }, jobs: [] });

/** Rivals and `none` keep their text. Tools are taken by name, so that every order swaps alike. */
function swapBlock({ settings, view }: Bench, block: Block): Block[] {
  const fixed = new Set([...settings.rivals, NONE_TOOL].map(({ name }) => name));
  const ours = block.tools
    .filter(({ originalName }) => !fixed.has(originalName))
    .sort((a, b) => compareText(hashOf(a.originalName), hashOf(b.originalName)));
  const swapped = new Map(swapDescriptions(ours).map((tool) => [tool.originalName, tool]));
  const textOf = ({ definition }: OfferedTool): string => definition.description ?? "";
  if (viewFor(block, view) === "names" || new Set(ours.map(textOf)).size < 2) return [];
  const tools = block.tools.map((tool) => swapped.get(tool.originalName) ?? tool);
  const cases = block.cases.filter(({ expected }) => expected?.some((name) => swapped.has(name)));
  return cases.length ? [{ ...block, set: CONTROL_SET, tools, cases }] : [];
}

/** Takes the set with the most text, since swapping descriptions that are empty or alike would show nothing. */
function swapWordiest(bench: Bench, blocks: Block[]): { set: string; swapped: Block[] } | undefined {
  const lengths = new Tally();
  for (const { set, tools } of blocks.filter(({ order }) => order === 0)) {
    lengths.add(set, sum(tools.map(({ definition }) => definition.description?.length ?? 0)));
  }
  for (const [set] of [...lengths].sort(([, a], [, b]) => b - a)) {
    const swapped = blocks.flatMap((block) => (block.set === set && block.order < 2 ? swapBlock(bench, block) : []));
    if (swapped.length) return { set, swapped };
  }
  return undefined;
}

/** Depends on the whole run's jobs and on nothing cached, so that every shard and every repeat draws the same sample. */
export async function planControl(bench: Bench, jobs: Job[]): Promise<Control> {
  const { checkJudge } = bench.settings;
  if (typeof checkJudge !== "string" || bench.judge.sheets) return { jobs: [] };
  const gateNeedsIt = checkJudge === "gate" && bench.judge.kind !== "agent";
  if (!gateNeedsIt && bench.judge.cost.price !== "free")
    return skipped("its requests may cost money. --check-judge checks it.");
  const wordiest = swapWordiest(bench, [...new Set(jobs.map(({ block }) => block))]);
  if (!wordiest) return skipped("no case has it choose between tools with different descriptions.");
  const { set, swapped } = wordiest;

  // Cases that share a tool list are drawn together, since each list is paid for once.
  const drawn = swapped
    .filter(({ order }) => order === 0)
    .flatMap((block) => {
      const list = hashOf(JSON.stringify(block.tools.map(({ originalName }) => originalName).sort()));
      return block.cases.map((each) => ({ each, key: list + hashOf(each.prompt) }));
    })
    .sort((a, b) => compareText(a.key, b.key))
    .slice(0, MOST_CASES)
    .map(({ each }) => each);
  const jobsFor = (cases: Case[], orders: number): Job[] => {
    const chosen = new Set(cases);
    return listJobs(swapped, bench.view)
      .filter(({ block, testCase }) => block.order < orders && chosen.has(testCase))
      .map((job) => ({ ...job, testCase: { ...job.testCase, arguments: undefined } }));
  };
  const rankings = jobs.filter(({ testCase }) => testCase.expected);
  const budget = BUDGET * (await workOf(bench, rankings));
  const affords = async (some: Job[]): Promise<boolean> => (await workOf(bench, some)) <= budget;
  const control = (some: Job[]): Control => ({ described: { set }, jobs: some, slow: budget > 0 });

  const whole = jobsFor(drawn, 2);
  if (gateNeedsIt || (await affords(whole))) return control(whole);
  // A binary search for the most cases that fit the budget under one order.
  let [enough, tooMany] = [0, drawn.length + 1];
  while (tooMany - enough > 1) {
    const count = (enough + tooMany) >> 1;
    if (await affords(jobsFor(drawn.slice(0, count), 1))) enough = count;
    else tooMany = count;
  }
  const sample = drawn.slice(0, enough);
  const tooFew = enough < drawn.length && new Set(sample.map(({ group }) => group)).size < FEWEST_GROUPS;
  return tooFew
    ? skipped("that would add over a quarter to this run. --check-judge checks it.")
    : control(jobsFor(sample, 1));
}
