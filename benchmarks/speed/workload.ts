import { UserError } from "../../src/base/errors.js";
import { listJobs } from "../../src/bench/job.js";
import type { Question } from "../../src/judges/judge.js";
import { chooseForms } from "../../src/judges/local/forms.js";
import { PromptBuilder } from "../../src/judges/local/prompt.js";
import type { Language } from "../../src/models/local/model.js";
import { planPasses } from "../../src/models/local/trie.js";
import { loadSuite } from "../../src/suite/load.js";
import { planSuite } from "../../src/suite/run-suite.js";
import { openArms } from "../../src/suite/surfaces.js";

export interface Task {
  question: Question;
  /** The same prompt for the peer, with the reply begun up to the name. */
  tokens: number[];
  toolListTokens: number;
  /** The size of each batch that the ranking needs after the tool list. */
  batches: number[];
}

export interface Workload {
  tasks: Task[];
  /** The text that ends a name, and a call. */
  nameEnd: string;
  callEnd: string;
}

/** Cases spread evenly over a suite, under its first set and order, in the full view. */
export async function readWorkload(file: string, count: number, { template, vocabulary }: Language): Promise<Workload> {
  const suite = loadSuite(file);
  const arms = await openArms(suite);
  const jobs = listJobs(planSuite(suite, arms).plan.blocks.slice(0, 1), "full");
  await arms.close();
  if (jobs.length < 4) throw new UserError("needs at least four cases that share their tools.", { place: { file } });

  const form = chooseForms(template).full;
  const builder = new PromptBuilder(vocabulary);
  const chosen = jobs.filter((_, index) => (index * count) % jobs.length < count);
  const tasks = chosen.map(({ question }): Task => {
    const { segments, paths } = builder.build(form, question);
    return {
      question,
      tokens: vocabulary.encode(form.render(vocabulary.shieldAll(question), true) + form.beforeName),
      toolListTokens: segments.flat().length,
      batches: planPasses(paths).map((pass) => pass.tokens.length),
    };
  });
  return { tasks, nameEnd: form.afterName.charAt(0), callEnd: "</tool_call>" };
}
