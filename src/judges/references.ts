// The one table from a reference, such as `blend:small`, to a judge. A judge's code is loaded only when it is opened.

import { UserError } from "../base/errors.js";
import { nearestName } from "../base/suggest.js";
import type { Logger } from "../catalog/provider.js";
import type { ModelOptions } from "../models/options.js";
import { endpointModel, guessAtHub, LOCAL_FORMS, NAMED_MODELS, namesModel } from "../models/store/reference.js";
import { CLAUDE_CODE } from "./claude-code/own-tools.js";
import type { FullJudge, JudgeKind, Traits } from "./judge.js";
import type { SheetWriter } from "./sheets/asker.js";
import type { Desk } from "./sheets/desk.js";

export interface JudgeOptions extends ModelOptions {
  /** False keeps `search` and `blend` from reading and writing their parts' answers on disk. */
  cache?: boolean;
  log?: Logger;
  /** What a host calls the server, as in `mcp__<server>__<tool>`. */
  serverName?: string;
  /** Opens the suite's sheets and answers. */
  desk?(): Promise<Desk>;
  /** The writer of the run's `agent:<writer>`, which writes a host's queries too. */
  queryWriter?: SheetWriter;
}

/** One row of the table: what is known of a judge from its reference alone. */
export interface JudgeFamily extends Pick<Traits, "host" | "pairsOrders"> {
  /** Fits its references. The group, if there is one, is the model after the colon. */
  pattern: RegExp;
  /** Fits its names in stored trials, where those may be looser than its references. */
  storedNames?: RegExp;
  kind: JudgeKind;
  /** For help and messages: what it is, and how its references are written. */
  label: string;
  forms: string[];
  /** True when it is asked over an HTTP API, and so takes request fields. */
  isEndpoint?: boolean;
  /** True when it has `sheets`, and so replays what the suite stores. */
  hasSheets?: boolean;
  open(reference: string, model: string | undefined, options: JudgeOptions): Promise<FullJudge>;
}

const SEARCH: JudgeFamily = {
  pattern: /^search(?::(.*))?$/,
  kind: "search",
  label: "a search",
  forms: ["search", "search:<embedding model>"],
  async open(reference, model, options) {
    const embedder = await (await import("../models/embeddings/open.js")).openEmbedder(model, options);
    return (await import("./search.js")).searchJudge(reference, embedder);
  },
};

const LOCAL: JudgeFamily = {
  pattern: new RegExp(`^(?:hf:|(?:${[...NAMED_MODELS.keys()].join("|")})$)|\\.gguf$`),
  kind: "local",
  label: "a local model",
  forms: [LOCAL_FORMS],
  async open(reference, _model, options) {
    const file = await (await import("../models/store/resolve.js")).resolveModel(reference, options);
    return (await import("./local/judge.js")).openLocalJudge(reference, file, options);
  },
};

export const BLEND: JudgeFamily = {
  pattern: /^blend(?::(.*))?$/,
  kind: "local",
  label: "a search with a local model",
  forms: ["blend", "blend:<model>"],
  pairsOrders: true,
  async open(reference, given, options) {
    const model = given ?? "small";
    if (endpointModel(model)) {
      throw new UserError(
        `blend needs the probabilities of a local model, such as blend:small. Use ${model} by itself.`,
      );
    }
    const local = await LOCAL.open(model, undefined, options);
    const search = await SEARCH.open("search", undefined, options);
    const reader = options.cache === false ? local : (await import("./cached.js")).cachedJudge(local, options);
    return (await import("./blend.js")).blendJudge(reference, search, reader);
  },
};

/** A reply to a sheet is far longer than a call. */
export const SHEET_TIMEOUT_MS = 600_000;

export const AGENT = "agent";
export const SEARCH_JUDGES: string[] = [`host:${CLAUDE_CODE}`, "host:codex"];

function deskFor(name: string, { desk }: JudgeOptions): Promise<Desk> {
  if (desk) return desk();
  throw new UserError(`${name} keeps its answers beside a suite. Run it with "tooltrial bench" or runSuite.`);
}

/** The writer that `agent:<writer>` names. Nothing for any other judge. */
export function sheetWriterOf(
  judge: string,
  { requestTimeoutMs = SHEET_TIMEOUT_MS, ...options }: JudgeOptions,
): SheetWriter | undefined {
  const reference = /^agent:(.+)$/.exec(judge)?.[1]?.trim();
  if (!reference) return undefined;
  const family = familyOf(reference);
  if (!family || family.hasSheets || family.kind === "search" || family.pairsOrders)
    throw new UserError(`${reference} cannot answer sheets. After "${AGENT}:", name ${WRITERS}.`);
  return { reference, budget: options.budget, open: () => openJudge(reference, { ...options, requestTimeoutMs }) };
}

/** In the order that help lists them. */
const FAMILIES: JudgeFamily[] = [
  {
    pattern: /^agent(?::(.*))?$/,
    kind: "agent",
    label: "your own agent",
    forms: [AGENT, `${AGENT}:<writer>`],
    hasSheets: true,
    async open(name, _writer, options) {
      const [desk, writer] = [await deskFor(name, options), sheetWriterOf(name, options)];
      return (await import("./sheets/choose.js")).agentJudge(name, desk, writer);
    },
  },
  {
    pattern: /^host:(.*)$/,
    kind: "host",
    label: "a host's search",
    forms: SEARCH_JUDGES,
    hasSheets: true,
    async open(name, id = "", options) {
      const host = (await import("./host-search/search.js")).HOST_SEARCHES.get(id);
      if (!host)
        throw new UserError(`The rules by which "${id}" searches are not known. Name ${SEARCH_JUDGES.join(" or ")}.`);
      const { serverName = "server", queryWriter } = options;
      return (await import("./host-search/judge.js")).hostJudge(
        name,
        host,
        serverName,
        await deskFor(name, options),
        queryWriter,
      );
    },
  },
  {
    pattern: /^bm25$/,
    storedNames: /^bm25:/,
    kind: "search",
    label: "a search",
    forms: ["bm25"],
    open: async () => (await import("./bm25.js")).bm25Judge(),
  },
  SEARCH,
  BLEND,
  LOCAL,
  {
    pattern: /^claude-code(?::(.*))?$/,
    storedNames: /^claude-code\b/,
    kind: "agent",
    label: "an agent for each trial",
    forms: [CLAUDE_CODE, `${CLAUDE_CODE}:<model>`],
    host: CLAUDE_CODE,
    open: async (...given) => (await import("./claude-code/judge.js")).openClaudeCode(...given),
  },
  {
    pattern: /^(?:openai|anthropic):/,
    kind: "agent",
    label: "an agent for each trial",
    forms: ["anthropic:<model>", "openai:<model>"],
    isEndpoint: true,
    open: async (reference, _model, options) =>
      (await import("./endpoint/judge.js")).openEndpointJudge(reference, options),
  },
];

/** A local model is tried last, since `openai:model.gguf` is an endpoint's. */
const BY_PRECEDENCE = [...FAMILIES.filter((family) => family !== LOCAL), LOCAL];

/** Nothing for a reference that only a judge of one's own, or a look at the disk, can explain. */
export function familyOf(reference: string): JudgeFamily | undefined {
  return BY_PRECEDENCE.find(({ pattern }) => pattern.test(reference));
}

/** For stored trials that give a judge's name and nothing else. */
export function familyOfName(name: string): JudgeFamily | undefined {
  return FAMILIES.find(({ storedNames }) => storedNames?.test(name)) ?? familyOf(name);
}

/** Whether the judge is an endpoint or uses one, as `search:openai:<model>` does. */
export function reachesEndpoint(reference: string): boolean {
  const family = familyOf(reference);
  const model = family?.pattern.exec(reference)?.[1];
  return Boolean(family?.isEndpoint || (model && familyOf(model)?.isEndpoint));
}

const oneOf = (forms: string[]): string => [forms.slice(0, -1).join(", "), forms.at(-1)].filter(Boolean).join(" or ");
const formsOf = (fits: (family: JudgeFamily) => boolean): string[] =>
  FAMILIES.filter(fits).flatMap(({ forms }) => forms);
const kinds = [...new Set(FAMILIES.map(({ label }) => label))].map(
  (label) => `${label} (${oneOf(formsOf((family) => family.label === label))})`,
);

/** These are for help and messages. */
export const EVERY_JUDGE = `${kinds.slice(0, -1).join(", ")}, or ${kinds.at(-1)}`;
export const HOST_JUDGES: string = oneOf(FAMILIES.flatMap(({ host }) => host ?? []));
const oneAtATime = [HOST_JUDGES, ...formsOf(({ isEndpoint = false }) => isEndpoint)];
export const ONE_AT_A_TIME: string = oneOf(oneAtATime);
export const WRITERS: string = oneOf([...oneAtATime, LOCAL.label]);

/** The judge that a reference names. A local model is fetched if need be, but its weights are not loaded. */
export async function openJudge(reference: string, options: JudgeOptions = {}): Promise<FullJudge> {
  const family = familyOf(reference) ?? (namesModel(reference, options.baseDir) ? LOCAL : undefined);
  if (!family) {
    const plainForms = FAMILIES.flatMap(({ forms }) => forms).filter((form) => /^[\w-]+$/.test(form));
    const nearest = nearestName(reference, [...plainForms, ...NAMED_MODELS.keys()]);
    const guess = nearest ? ` Did you mean "${nearest}"?` : guessAtHub(reference);
    throw new UserError(`There is no judge "${reference}".${guess} Name ${EVERY_JUDGE}.`);
  }
  const model = family.pattern.exec(reference)?.[1]?.trim();
  if (model === "")
    throw new UserError(`"${reference}" names no model. Name one after the colon, or leave the colon out.`);
  return family.open(reference, model, options);
}
