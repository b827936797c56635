import { RUN_SCHEMA, type Run } from "../../src/bench/results.js";

/** Makes a trial right, or wrong in favour of the tool `other`. */
export const right = (isRight, other = "beta") => (isRight ? {} : { rank: 2, probability: 0.2, chosen: other });

/**
 * A run whose trials are right unless `sets[name](case index, order, model)` says otherwise. It returns the trial's
 * changed fields, or null for no trial.
 */
export function madeUpRun(
  sets,
  { cases = 40, orders = 1, models = ["m"], model = {}, caseOf = () => ({}), record = {} } = {},
): Run {
  const list = Array.from({ length: cases }, (_, index) => ({
    id: `c${index}`,
    group: `c${index}`,
    prompt: `prompt ${index}`,
    expected: ["alpha"],
    ...caseOf(index),
  }));
  const trialsOf = (model, set) =>
    list.flatMap(({ id, group, expected }, index) =>
      Array.from({ length: orders }, (_, order) => {
        const changes = sets[set](index, order, model);
        const usual = expected ? { rank: 1, probability: 0.9, chosen: expected[0], expected } : { chosen: "search" };
        return changes ? [{ model, set, case: id, group, order, ...usual, ...changes }] : [];
      }).flat(),
    );
  const names = Object.keys(sets);
  const descriptionTokens = Object.fromEntries(names.map((name, index) => [name, index ? 60 : 100]));
  return {
    record: {
      schema: RUN_SCHEMA,
      version: "0.0.0",
      suite: "made-up",
      startedAt: "2026-01-02T03:04:05.000Z",
      planHash: "plan",
      k: [1, 3],
      orders,
      seed: 1,
      metric: "recall@1",
      margin: 0.02,
      sets: names.map((name, index) => ({ name, tools: {}, leftOut: [], surfaceTokens: index ? 160 : 200 })),
      models: models.map((name) => ({
        name,
        view: "compact",
        method: "Made up.",
        orderFixed: true,
        descriptionTokens,
        chance: 0.25,
        ...model,
      })),
      cases: list,
      rivals: [],
      warnings: [],
      cost: { seconds: 1, tokensEvaluated: 10, cachedTrials: 0 },
      ...record,
    },
    trials: models.flatMap((model) => names.flatMap((set) => trialsOf(model, set))),
    episodes: [],
  };
}

export const failed = { rank: undefined, probability: undefined, chosen: "", error: "HTTP 500" };

export function madeUpCall(tool, args, changes = {}) {
  const written = { tool, arguments: args, argumentsText: JSON.stringify(args), valid: true };
  return { ...written, outcome: "answered", result: "found", resultChars: 5, items: [], ...changes };
}

/** A run that holds `text` wherever a user's words can stand. */
export function wordyRun(text, cases) {
  const caseOf = (index) => ({ id: `${index}${text}`, prompt: text, expected: [`${index % 500}${text}`] });
  const sets = { [text]: (index) => right(index % 2, text), b: (index) => right(index % 3, text) };
  const run = madeUpRun(sets, { cases, caseOf, record: { suite: text, warnings: [{ code: "x", message: text }] } });
  for (const [at, set] of run.record.sets.entries()) {
    for (const [name] of run.record.cases.map(({ expected }) => expected)) {
      set.tools[name] = { name, description: `${text} ${at}`, inputSchema: {} };
    }
  }
  run.episodes = run.trials.map((trial) => ({
    ...trial,
    tokens: 1,
    calls: [madeUpCall(text, { [text]: text }, { result: text })],
  }));
  return run;
}
