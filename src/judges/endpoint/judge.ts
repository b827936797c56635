import type { ToolDefinition } from "../../catalog/tool.js";
import { parseObject } from "../../files/json.js";
import { openClient } from "../../models/endpoint/client.js";
import { identifyModel } from "../../models/endpoint/served-model.js";
import type { ModelOptions } from "../../models/options.js";
import { countTokens } from "../../models/tokens.js";
import { type FullJudge, NONE_TOOL, type Question, type RankOptions } from "../judge.js";
import { estimateTokens, openCompletions } from "./completions.js";
import { chatPrompt } from "./request.js";

const METHOD =
  "The first rank is the tool that the model called, at temperature 0 where the server allows it; each lower rank is " +
  "the tool that it called when asked again without those above; a probability is 1 for the first choice and 0 for the rest.";

/** A model behind an OpenAI-compatible server, judged by the tool calls that it really makes. */
export async function openEndpointJudge(name: string, model: string, options: ModelOptions): Promise<FullJudge> {
  const client = openClient(options);
  const identity = await identifyModel(client, model, options.signal);
  const { complete, tokensEvaluated } = openCompletions(client, model);

  /** Best first. It ends early where the model calls none of the tools that are left. */
  async function choicesFor(question: Question, { depth, signal }: RankOptions): Promise<ToolDefinition[]> {
    const chosen: ToolDefinition[] = [];
    let left = question.offer.tools;
    while (chosen.length < depth && left.length > 1) {
      const prompt = chatPrompt(question, left);
      const { call } = await complete(prompt, { mayStop: false, signal });
      const tool = call ? prompt.toolNamed(call.name) : left.find((each) => each.name === NONE_TOOL.name);
      if (!tool) break;
      chosen.push(tool);
      left = left.filter((each) => each !== tool);
    }
    return chosen;
  }

  return {
    name,
    fingerprint: `openai/1/${identity}`,
    method: METHOD,
    concurrency: client.concurrency,
    paysPerRank: true,
    facts: async () => ({ defaultView: "full" }),
    countTokens,
    promptTokens: (question) => estimateTokens(chatPrompt(question, question.offer.tools)),
    async rank(question, rankOptions) {
      const { tools } = question.offer;
      const chosen = await choicesFor(question, rankOptions);
      return {
        scores: tools.map((tool) => (chosen.includes(tool) ? chosen.length - chosen.indexOf(tool) : 0)),
        probabilities: tools.map((tool) => (chosen.length ? Number(tool === chosen[0]) : 1 / tools.length)),
      };
    },
    async move(question, callOptions) {
      const prompt = chatPrompt({ ...question, offer: { ...question.offer, view: "full" } }, question.offer.tools);
      const { call, ...spent } = await complete(prompt, callOptions);
      if (!call) return spent;
      const { argumentsText } = call;
      const args = argumentsText.trim() === "" ? {} : parseObject(argumentsText);
      return {
        ...spent,
        call: { name: prompt.toolNamed(call.name)?.name ?? call.name, arguments: args, argumentsText },
      };
    },
    tokensEvaluated,
    close: async () => {},
  };
}
