import type { JsonObject } from "../../base/values.js";
import { canonicalJson, sha256 } from "../../files/json.js";
import { openClient } from "../../models/endpoint/client.js";
import { identifyModel } from "../../models/endpoint/served-model.js";
import { anthropicServer, openAiServer } from "../../models/endpoint/server.js";
import type { ModelOptions } from "../../models/options.js";
import { type EndpointModel, endpointModel } from "../../models/store/reference.js";
import { type FullJudge, type Question, WRITING_TEMPERATURE, withDefaults } from "../judge.js";
import { anthropicDialect } from "./anthropic.js";
import { openCompletions } from "./completions.js";
import type { Dialect } from "./dialect.js";
import { checkRequestFields } from "./fields.js";
import { openAiDialect } from "./openai.js";
import { type Ask, callable, forecastRanking, rankByCalls } from "./ranking.js";
import { type ChatPrompt, chatPrompt, type Showing } from "./request.js";

const APIS = {
  openai: { serverOf: openAiServer, dialectOf: openAiDialect },
  anthropic: { serverOf: anthropicServer, dialectOf: anthropicDialect },
};

function methodOf({ temperature, alwaysMayStop }: Dialect, fields: JsonObject): string {
  const conditions = [
    "after any looks that the case allows",
    ...(alwaysMayStop ? ["free to answer in words"] : []),
    ...("temperature" in fields ? [] : [temperature]),
    ...(Object.keys(fields).length ? [`with the user's ${Object.keys(fields).sort().join(" and ")}`] : []),
  ];
  return (
    `The first rank is the tool that the model called, ${conditions.join(", ")}; each lower rank is the tool that it ` +
    "called when asked again without those above; a probability is 1 for the first choice and 0 for the rest."
  );
}

/** A model behind an HTTP API, judged by the tool calls that it really makes. */
export async function openEndpointJudge(name: string, options: ModelOptions): Promise<FullJudge> {
  const { api, model } = endpointModel(name) as EndpointModel;
  const fields = options.requestFields ?? {};
  checkRequestFields(name, fields);
  const server = APIS[api].serverOf(options);
  const dialect = APIS[api].dialectOf(fields);
  const client = openClient(server, options);
  const identity = await identifyModel(client, model, options);
  const { complete, usage } = openCompletions(client, dialect, model, fields);

  const stops = ({ mayStop = false }: { mayStop?: boolean }): boolean => mayStop || dialect.alwaysMayStop;
  const promptOf = (question: Question, showing: Showing): ChatPrompt =>
    chatPrompt(question, showing, dialect.longestName);
  /** A call can be written only with the schemas in view. */
  const movePrompt = ({ offer, ...rest }: Question, mayStop: boolean): ChatPrompt =>
    promptOf({ ...rest, offer: { ...offer, view: "full" } }, { tools: callable(offer.tools, mayStop) });

  return withDefaults({
    name,
    kind: "agent",
    facts: async () => ({ defaultView: "full" }),
    traits: {
      method: methodOf(dialect, fields),
      concurrency: client.concurrency,
      // A dry run may not know which model the server has.
      fingerprint: identity ? `${api}/${dialect.version}/${identity}/${sha256(canonicalJson(fields))}` : undefined,
      paysPerRank: true,
    },
    rank(question, given) {
      const mayStop = stops(given);
      const ask: Ask = (asked, showing) => complete(promptOf(asked, showing), { mayStop, signal: given.signal });
      return rankByCalls(ask, question, { ...given, mayStop });
    },
    calls: {
      async move(question, given) {
        const mayStop = stops(given);
        const asking = { ...given, mayStop, mayBeEmpty: Boolean(question.exchanges?.length) };
        const { calls, written: _words, ...spent } = await complete(movePrompt(question, mayStop), asking);
        return calls[0] ? { ...spent, call: calls[0] } : spent;
      },
    },
    writing: {
      async write(content, { maxTokens, seed, signal }) {
        const question: Question = { offer: { view: "full", tools: [] }, messages: [{ role: "user", content }] };
        const sampling = { temperature: WRITING_TEMPERATURE, seed };
        const asking = { mayStop: true, sampling, signal, leastRoom: maxTokens };
        const reply = await complete(promptOf(question, question.offer), asking);
        return { ...reply.written, model: reply.model };
      },
    },
    cost: {
      price: "paid",
      promptTokens: (question) => promptOf(question, question.offer).tokens(),
      async forecast(question, given) {
        const mayStop = stops(given);
        if (!("depth" in given))
          return { requests: 1, mostRequests: 1, tokens: await movePrompt(question, mayStop).tokens() };
        return forecastRanking((tools) => promptOf(question, { tools }).tokens(), question, { ...given, mayStop });
      },
      usage,
      prepare: async () => server.checkReady?.(),
    },
  });
}
