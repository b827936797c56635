// The judge `agent`: a reader of a sheet says which tool it would call.

import { UserError } from "../../base/errors.js";
import { compareText } from "../../base/values.js";
import {
  type FullJudge,
  isPseudoTool,
  NONE_TOOL,
  type Offer,
  type Question,
  type Ranking,
  type RankOptions,
  withDefaults,
} from "../judge.js";
import { openAsker, type SheetWriter } from "./asker.js";
import type { Desk } from "./desk.js";
import { askingOf, dataBlock, hashOf, type Topic } from "./sheet.js";

const RULES = [
  'Then one line for each request, in order: {"id":"<its id>","tool":"<a name from the list>"}',
  `"tool" is "${NONE_TOOL.name}" if you would call none of these tools.`,
  "Name the tool that does the job. Pass over any call that would only look around first, such as one that finds an id.",
  'Only if you are really torn between two tools, add the other as "second".',
  'If you are torn, or if one sentence of the text settles it against a tool that would otherwise fit, add "why", in under 20 words.',
];

export function chooseTopic({ tools: offered, view, instructions = "" }: Offer, seed: number): Topic {
  // `none` is always an answer, so offering it changes nothing that is shown.
  const tools = offered
    .filter((tool) => !isPseudoTool(tool))
    .map(({ name, description, inputSchema }) => ({ name, description, ...(view === "full" && { inputSchema }) }));
  const byName = tools.toSorted((a, b) => compareText(a.name, b.name));
  return {
    kind: "choose",
    view,
    shown: hashOf(["choose", seed, view, instructions, byName], 16),
    choices: [...tools.map(({ name }) => name), NONE_TOOL.name],
    title: "Which tool would you call?",
    role: "You are an assistant that has the tools below.",
    blocks: () => [
      dataBlock("The server's instructions", instructions ? [instructions] : []),
      dataBlock("Tools", tools),
    ],
    rules: RULES,
  };
}

export function agentJudge(name: string, desk: Desk, writer?: SheetWriter): FullJudge {
  const topics = new WeakMap<Offer, Topic>();
  const { answerTo, ...abilities } = openAsker(name, desk, writer, (question) => {
    const topic = topics.get(question.offer) ?? chooseTopic(question.offer, desk.options.seed);
    topics.set(question.offer, topic);
    return askingOf(topic, question);
  });

  async function rank(question: Question, { before = [] }: RankOptions): Promise<Ranking> {
    const { tool = "", second, why, arguments: args = {}, place, model } = answerTo(question);
    const { tools } = question.offer;
    const unknown = [tool, second].find(
      (each) => each !== undefined && each !== NONE_TOOL.name && !tools.some((one) => one.name === each),
    );
    if (unknown !== undefined)
      throw new UserError(`its sheet had no tool "${unknown}". Delete the line to have it asked again.`, { place });
    if (before.includes(tool))
      throw new Error(
        `The reader named the look around ${tool}, and a sheet cannot see what would follow. Take it out of "before", or use another judge.`,
      );
    const call =
      tool === NONE_TOOL.name ? undefined : { name: tool, arguments: args, argumentsText: JSON.stringify(args) };
    const scores = tools.map((each) => Number(each.name === tool));
    return { scores, probabilities: scores, conduct: { call, noCall: !call, second, why, model }, cached: true };
  }

  const method =
    "Under each tool order, a reader with a fresh context named its choice for many requests in one reply.";
  return withDefaults({
    ...abilities,
    name,
    kind: "agent",
    rank,
    facts: async () => ({ defaultView: "full" }),
    traits: { method },
  });
}
