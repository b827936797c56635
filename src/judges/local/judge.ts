import { sha256 } from "../../files/json.js";
import { chatWith } from "../../models/local/chat.js";
import type { Work } from "../../models/local/context.js";
import { type Language, LocalModel } from "../../models/local/model.js";
import type { Need } from "../../models/local/trie.js";
import type { ModelFile, ModelOptions } from "../../models/options.js";
import { sum } from "../../stats/sample.js";
import { bestFirst } from "../bm25.js";
import {
  type FullJudge,
  MOST_LOOKS,
  type Offer,
  PLACEHOLDER,
  type Question,
  type Ranking,
  type RankOptions,
  WRITING_TEMPERATURE,
  withDefaults,
} from "../judge.js";
import { chooseForms, type Forms } from "./forms.js";
import { makeMove, wantsToCall } from "./move.js";
import { type Prompt, PromptBuilder } from "./prompt.js";

/** Raise it with any change to a prompt's text, the grammar or the arithmetic: it retires cached trials. */
const METHOD_VERSION = 4;

const CHARS_PER_TOKEN = 4;
/** What the form adds to each tool and to each request. */
const FORM_TOKENS = 8;

/** The tool list once, and each request with the branches of the names. No model is loaded to count them. */
function roughTokens(questions: Question[]): number {
  const { tools = [], view, instructions = "" } = questions[0]?.offer ?? {};
  const shown = tools.map((tool) => (view === "full" ? JSON.stringify(tool) : tool.name + (tool.description ?? "")));
  const asked = questions.map(({ messages }) => messages.map(({ content }) => content).join());
  const texts = [...shown, ...asked];
  const characters = instructions.length + sum(texts.map(({ length }) => length));
  return characters / CHARS_PER_TOKEN + FORM_TOKENS * texts.length + (tools.length * asked.length) / 2;
}

/** With `until`, only the head of the ranking is read. A look around is taken out of it, so it must be known too. */
function needOf({ tools }: Offer, { only, until, before = [], depth }: RankOptions): Need {
  const placesOf = (names: string[]): number[] => tools.flatMap(({ name }, at) => (names.includes(name) ? at : []));
  const named = only ?? (until && [...until, ...before]);
  const wanted = named && new Set(placesOf(named));
  const sought = until && placesOf(until.filter((name) => !before.includes(name)));
  return { isWanted: wanted && ((path) => wanted.has(path)), head: sought && { depth: depth + before.length, sought } };
}

/** With what the speed benchmark needs to see. */
export interface LocalJudge extends FullJudge {
  work(): Work;
  language(): Promise<Language>;
}

/** A GGUF model as a judge. It is loaded on first use, and a context is made only to rank or to write a call. */
export async function openLocalJudge(name: string, file: ModelFile, options: ModelOptions = {}): Promise<LocalJudge> {
  const model = new LocalModel(file, options);
  let prepared: Promise<{ forms: Forms; builder: PromptBuilder }> | undefined;
  const prepare = (): NonNullable<typeof prepared> => {
    prepared ??= model
      .language()
      .then(({ template, vocabulary }) => ({ forms: chooseForms(template), builder: new PromptBuilder(vocabulary) }));
    return prepared;
  };
  const promptOf = async (question: Question): Promise<Prompt> => {
    const { forms, builder } = await prepare();
    return builder.build(question.exchanges?.length ? forms.call : forms[question.offer.view], question);
  };

  async function score({ segments, paths, longest }: Prompt, offer: Offer, options: RankOptions): Promise<Ranking> {
    const { signal } = options;
    if (paths.length < 2) return { scores: paths.map(() => 0), probabilities: paths.map(() => 1) };
    const need = needOf(offer, options);
    const { scores, unread } = await model.use(async (session) => {
      await session.begin(segments, longest, signal);
      return session.score(paths, signal, need);
    }, signal);
    // Below an unread branch the order is not known, so those tools tie.
    const known = need.head ? scores.map((each) => Math.max(each, unread)) : scores;
    return { scores: known, probabilities: scores.map(Math.exp) };
  }

  function declines(prompt: Prompt, signal: AbortSignal | undefined): Promise<boolean> {
    return model.use(async (session) => {
      await session.begin(prompt.segments, prompt.longest, signal);
      return !(await wantsToCall(session, prompt, { mayStop: true, signal }));
    }, signal);
  }

  /** Lets the model look around, or decline to call. It needs the `full` view, whose prompt alone is a real chat. */
  async function act(given: Question, options: RankOptions): Promise<Ranking> {
    const { before = [], mayStop, signal } = options;
    const { contextTokens } = await model.language();
    for (let [question, prompt] = [given, await promptOf(given)]; ; ) {
      const { offer, exchanges = [] } = question;
      const ranking = await score(prompt, offer, options);
      const noCall = mayStop ? await declines(prompt, signal) : undefined;
      const looks = exchanges.map((each) => each.name);
      const top = bestFirst(offer, ranking.scores)[0]?.name ?? "";
      const goesOn = !noCall && before.includes(top) && !looks.includes(top) && looks.length < MOST_LOOKS;
      question = { ...question, exchanges: [...exchanges, { name: top, arguments: {}, result: PLACEHOLDER }] };
      const next = goesOn && (await promptOf(question));
      if (!next || next.longest > contextTokens) return { ...ranking, conduct: { looks, noCall } };
      prompt = next;
    }
  }

  const judge = withDefaults({
    name,
    rank: async (question, options) =>
      question.offer.view === "full" && (options.before || options.mayStop)
        ? act(question, options)
        : score(await promptOf(question), question.offer, options),
    kind: "local",
    facts: async () => ({
      defaultView: (await prepare()).forms.defaultView,
      contextTokens: (await model.language()).contextTokens,
    }),
    traits: {
      method: "Ranks come from each name's exact probability when the reply is held to the offered names.",
      fingerprint: sha256(`local/${METHOD_VERSION}/${file.sha256}`),
      fileHash: file.sha256,
      prunes: true,
    },
    cost: {
      price: "free",
      work: async (questions) => roughTokens(questions),
      countTokens: async (text) => (await model.language()).vocabulary.count(text),
      promptTokens: async (question) => (await promptOf(question)).longest,
      tokensEvaluated: () => model.work.tokens,
    },
    calls: {
      async move(question, request) {
        const { forms, builder } = await prepare();
        const prompt = builder.build(forms.call, question, true);
        return model.use((session) => makeMove(session, prompt, question, request), request.signal);
      },
    },
    writing: {
      async write(content, { seed, ...reply }) {
        const sampling = { temperature: WRITING_TEMPERATURE, seed };
        const { text, cut } = await chatWith(model).reply([{ role: "user", content }], { ...reply, sampling });
        return { text, cut };
      },
    },
    close: () => model.close(),
  });
  return { ...judge, work: () => ({ ...model.work }), language: () => model.language() };
}
