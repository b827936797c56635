import type { ToolDefinition } from "../catalog/tool.js";
import type { Embedder, EmbedOptions } from "../models/embeddings/embedder.js";
import type { Forecast } from "../models/spending.js";
import { dots } from "../retrieval/vectors.js";
import { retrievalJudge, sharesOf, wordScores } from "./bm25.js";
import { type FullJudge, isNone, type Offer, type Question, type Ranking } from "./judge.js";

// These constants were chosen on the data that docs/measurements.md names.

/** What one point of BM25 adds to a cosine. Neither is rescaled by the other tools, so a score can say "nothing fits". */
const WORD_WEIGHT = 0.04;
/**
 * `none` wins when a request is this much nearer to an everyday topic than to any tool. A fixed score would not do: a
 * request about what a file says is far from "Read a file", and from everything else too. The lead is the lowest,
 * in steps of 0.05, that cost no suite over 5% of its right answers. It was set on the half of BFCL's irrelevance cases
 * that is not held out, with the other suites that are not, and the shipped `okf` and `finding-models`.
 */
const TOPIC_LEAD = 0.15;
const TOPICS =
  `arithmetic, algebra and equations, geometry, calculus, probability, physics, chemistry, biology, astronomy,
  history, politics and elections, geography and capital cities, religion, philosophy, psychology, law and court cases,
  health and medicine, exercise and diet, recipes and cooking, restaurants, travel and hotels, flights,
  driving directions and distances, the weather, animals and plants, football and other sports, board games and cards,
  video games, music, films and television, books and poems, art and museums, famous people, jokes,
  stocks and investments, loans and interest, currency exchange, shopping and prices, translation,
  greetings and small talk, the time and date`.split(/,\s+/);
/** A lead of this much makes a tool e times as likely. */
const TEMPERATURE = 0.1;
/** About 15 MB of vectors. One run may hold more. */
const MOST_REMEMBERED = 10_000;

/** Scores on the scale of `search`, with their probabilities. */
export function asRanking(scores: number[]): Ranking {
  const best = scores.reduce((most, score) => Math.max(most, score), -Infinity);
  return { scores, probabilities: sharesOf(scores.map((score) => Math.exp((score - best) / TEMPERATURE))) };
}

function embeddedText({ name, description = "" }: ToolDefinition, { view }: Offer): string {
  const words = name.replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2").replace(/[_.-]+/g, " ");
  return view === "names" ? words : `${words}: ${description}`;
}

/** The prompt, and the whole conversation if there is more of it: "Yes, do it" means nothing alone. */
function queriesOf({ messages }: Question): string[] {
  const turns = messages.flatMap(({ role, content }) => (role === "system" ? [] : content));
  return [...new Set([turns.at(-1) ?? "", turns.join("\n")])];
}

/** Every text whose vector these questions need, once. An offer in `seen` is passed over, and the others join it. */
function textsOf(questions: Question[], seen = new WeakSet<Offer>()): string[] {
  const offers = questions.flatMap(({ offer }) => (!seen.has(offer) && seen.add(offer) ? offer : []));
  const tools = offers.flatMap((offer) =>
    offer.tools.flatMap((tool) => (isNone(tool) ? TOPICS : embeddedText(tool, offer))),
  );
  return [...new Set([...tools, ...questions.flatMap(queriesOf)])];
}

/** Words and meaning, fused. It closes the embedder. */
export function searchJudge(name: string, embedder: Embedder): FullJudge {
  const remembered = new Map<string, Float32Array>();
  const byOffer = new WeakMap<Offer, Float32Array[]>();
  const [foreseen, foreseenOffers] = [new Set<string>(), new WeakSet<Offer>()];

  async function vectorsOf(texts: string[], options: EmbedOptions): Promise<Float32Array[]> {
    const missing = texts.filter((text) => !remembered.has(text));
    const known = texts.map((text) => remembered.get(text));
    if (missing.length === 0) return known as Float32Array[];
    const made = (await embedder.embed(missing, options)).values();
    const vectors = known.map((vector) => vector ?? (made.next().value as Float32Array));
    if (remembered.size + missing.length > MOST_REMEMBERED) remembered.clear();
    for (const [at, text] of texts.entries()) remembered.set(text, vectors[at] as Float32Array);
    return vectors;
  }

  async function scoresFor(offer: Offer, query: string, options: EmbedOptions): Promise<number[]> {
    const texts = (): string[] => offer.tools.filter((tool) => !isNone(tool)).map((tool) => embeddedText(tool, offer));
    const tools = byOffer.get(offer) ?? (await vectorsOf(texts(), options));
    byOffer.set(offer, tools);
    const [prompt] = (await vectorsOf([query], options)) as [Float32Array];
    const [cosines, words] = [dots(prompt, tools), wordScores(offer, query)];
    const topics = offer.tools.some(isNone) ? dots(prompt, await vectorsOf(TOPICS, options)) : [];
    let next = 0;
    return offer.tools.map((tool, at) =>
      isNone(tool)
        ? Math.max(...topics) - TOPIC_LEAD
        : (cosines[next++] as number) + WORD_WEIGHT * (words[at] as number),
    );
  }

  /** Each text is counted for the first questions that need it, unless its vector is on disk. */
  async function forecast(questions: Question[]): Promise<Forecast> {
    const due: string[] = [];
    for (const text of textsOf(questions, foreseenOffers)) {
      if (!foreseen.has(text) && text.trim() && !(await embedder.knows(text))) due.push(text);
      foreseen.add(text);
    }
    const requests = Math.ceil(due.length / embedder.batchSize);
    return { requests, mostRequests: requests, tokens: await embedder.countTokens(due.join("\n")) };
  }

  return retrievalJudge({
    name,
    traits: {
      method: `Tools are ranked by the prompt's words (BM25) and by its meaning (${embedder.name}), whatever their order.`,
    },
    cost: embedder.usage && {
      price: "paid",
      forecast: (question) => forecast([question]),
      usage: embedder.usage,
      prepare: async () => {},
    },
    ahead: { read: async (questions, options) => void (await vectorsOf(textsOf(questions), options)), forecast },
    async rank(question, { signal }) {
      const byQuery: number[][] = [];
      for (const query of queriesOf(question)) byQuery.push(await scoresFor(question.offer, query, { signal }));
      const [ofPrompt = [], ofAll] = byQuery;
      return asRanking(ofAll?.map((score, at) => (score + (ofPrompt[at] as number)) / 2) ?? ofPrompt);
    },
    close: () => embedder.close(),
  });
}
