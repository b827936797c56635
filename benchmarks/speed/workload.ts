import { UserError } from "../../src/base/errors.js";
import { type Job, listJobs } from "../../src/bench/job.js";
import type { Question } from "../../src/judges/judge.js";
import { chooseForms } from "../../src/judges/local/forms.js";
import { PromptBuilder } from "../../src/judges/local/prompt.js";
import type { Language } from "../../src/models/local/model.js";
import { planPasses } from "../../src/models/local/trie.js";
import { loadSuite } from "../../src/suite/load.js";
import { openSets } from "../../src/suite/open-sets.js";
import { planSuite } from "../../src/suite/run-suite.js";

export interface Task {
  question: Question;
  /** The same prompt for the peer, with the reply begun up to the name. */
  tokens: number[];
  toolListTokens: number;
  /** The size of each batch that the ranking needs after the tool list. */
  batches: number[];
}

/** The trials of one set under one order. */
export interface Round {
  /** Spread evenly over the cases, and not the same ones in each round. */
  tasks: Task[];
  cases: number;
}

export interface Workload {
  rounds: Round[];
  /** The text that ends a name, and a call. */
  nameEnd: string;
  callEnd: string;
}

/** `count` cases for each set and order of a suite, in the full view. */
export async function readWorkload(file: string, count: number, { template, vocabulary }: Language): Promise<Workload> {
  const suite = loadSuite(file);
  const open = await openSets(suite);
  const { blocks } = planSuite(suite, open);
  await open.close();
  if (blocks.some(({ cases }) => cases.length < 4))
    throw new UserError("needs at least four cases that share their tools.", { place: { file } });

  const form = chooseForms(template).full;
  const builder = new PromptBuilder(vocabulary);
  const toTask = ({ question }: Job): Task => {
    const { segments, paths } = builder.build(form, question);
    return {
      question,
      tokens: vocabulary.encode(form.render(vocabulary.shieldAll(question), true) + form.beforeName),
      toolListTokens: segments.flat().length,
      batches: planPasses(paths).map((pass) => pass.tokens.length),
    };
  };
  const rounds = blocks.map((block, shift): Round => {
    const jobs = listJobs([block], "full");
    const chosen = jobs.filter((_, index) => ((index + shift) * count) % jobs.length < count);
    return { tasks: chosen.map(toTask), cases: jobs.length };
  });
  return { rounds, nameEnd: form.afterName.charAt(0), callEnd: "</tool_call>" };
}
