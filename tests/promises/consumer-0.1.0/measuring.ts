// A program written against 0.1.0: suites, a judge of its own, and results. Never edit it to suit a later API.

import assert from "node:assert/strict";
import * as api from "tooltrial";

// 0.1.0 exported no name for a judge, so programs reached its type through the option that takes one.
type OpenJudge = NonNullable<api.RunOptions["openJudge"]>;
type Judge = Awaited<ReturnType<OpenJudge>>;

let [ranked, closed] = [0, 0];
const judge: Judge = {
  name: "mine",
  fingerprint: "mine/1",
  fileHash: "0",
  method: "By name.",
  concurrency: 2,
  instant: false,
  paysPerRank: true,
  facts: async () => ({ defaultView: "compact", contextTokens: 100_000 }),
  countTokens: async (text) => text.length,
  promptTokens: async ({ offer, messages }) => offer.tools.length + messages.length,
  async rank({ offer }, { depth, signal }) {
    assert.ok(depth === 3 && !signal?.aborted);
    ranked++;
    const scores = offer.tools.map(({ name }) => Number(name === "rt_grep"));
    return { scores, probabilities: scores };
  },
  async move({ exchanges }, { mayStop, sampling }) {
    assert.ok(!exchanges?.length && !mayStop && !sampling);
    const call = { name: "rt_grep", arguments: { pattern: "x" }, argumentsText: '{"pattern":"x"}' };
    return { call, promptTokens: 5, replyTokens: 1 };
  },
  tokensEvaluated: () => ranked,
  close: async () => void closed++,
};

/** A wrapper calls every member of the judge that it is given, so none may become optional. */
const wrapped = (inner: Judge): Judge => ({
  name: inner.name,
  fingerprint: inner.fingerprint.concat("/wrapped"),
  method: inner.method.trim(),
  concurrency: inner.concurrency + 0,
  paysPerRank: inner.paysPerRank,
  facts: () => inner.facts(),
  countTokens: (text) => inner.countTokens(text),
  promptTokens: (question) => inner.promptTokens(question),
  rank: (question, options) => inner.rank(question, options),
  move: (question, options) => inner.move(question, options),
  tokensEvaluated: () => inner.tokensEvaluated(),
  close: () => inner.close(),
});

const overrides: api.SuiteOverrides = { sets: ["original", "short"], models: ["mine"], view: "compact", orders: 2 };
const loaded: api.Suite = api.loadSuite("suite.yaml", overrides);
const place = loaded.placeOf("cases");
const suite: api.Suite = {
  name: loaded.name,
  file: loaded.file,
  source: loaded.source,
  tools: loaded.tools,
  descriptions: loaded.descriptions,
  sets: loaded.sets.map(({ name }) => ({ name })),
  models: loaded.models.map(({ reference, baseDir }) => ({ reference, baseDir })),
  view: loaded.view,
  k: loaded.k,
  orders: loaded.orders,
  seed: 1,
  metric: "recall@1",
  margin: 0.02,
  rivals: [{ place, tool: { name: "rival", description: "Another.", inputSchema: { type: "object" } } }],
  steps: 1,
  resultChars: 100,
  temperature: 0,
  allow: [],
  items: [],
  cases: [
    { id: "a", group: "a", prompt: "Find x", messages: [], expected: ["rt_grep"], arguments: { pattern: "x" }, place },
    { id: "b", group: "b", prompt: "List it", messages: [], expected: ["rt_glob"], place },
  ],
  warnings: [],
  placeOf: loaded.placeOf,
};

let progress = "";
const options: api.RunOptions = {
  cache: false,
  threads: 1,
  signal: new AbortController().signal,
  onDownload: ({ label, doneBytes }) => assert.fail(`${label} ${doneBytes}`),
  onProgress({ model, done, total }) {
    progress = `${model} ${done}/${total}`;
  },
  async openJudge(reference, { baseDir, threads }) {
    assert.deepEqual([reference, baseDir, threads], ["mine", process.cwd(), 1]);
    return wrapped(judge);
  },
};
const run: api.Run = await api.runSuite(suite, options);
const record: api.RunRecord = run.record;
const trials: api.Trial[] = run.trials;
const episodes: api.Episode[] = run.episodes;
assert.deepEqual([trials.length, ranked, record.cost.tokensEvaluated, progress], [8, 8, 8, "mine 8/8"]);
assert.deepEqual([record.sets.map(({ name }) => name), record.rivals], [["original", "short"], ["rival"]]);
assert.deepEqual([episodes.length, episodes[0].calls[0].outcome, closed > 0], [4, "unrun", true]);

const summaryOptions: api.SummaryOptions = { baseline: "short", k: [1], metric: "recall@1", margin: 0.05 };
const summary: api.Summary = api.summarize({ record, trials, episodes }, summaryOptions);
const arm: api.Arm = summary.arms[0];
const comparison: api.Comparison = summary.comparisons[0];
assert.deepEqual([arm.metrics["recall@1"].value, arm.metrics.arguments.value, arm.errors], [0.5, 1, 0]);
assert.deepEqual([comparison.set, comparison.delta, comparison.verdict], ["original", 0, "unclear"]);
const gates: api.Gates = { failOnWorse: true, maxLoss: 0.01 };
const gate: api.GateResult = api.applyGates(summary, gates);
assert.deepEqual([gate.status, gate.reasons.length], ["failed", 1]);

await api.writeRun("written", run, summary);
assert.deepEqual(api.summarize(await api.readRun(["written"]), summaryOptions).comparisons, summary.comparisons);

const shard = await api.runSuite(suite, { ...options, checkJudge: true, shard: { index: 1, count: 2 } });
assert.deepEqual([shard.trials.length, shard.record.sets.at(-1)?.name], [6, "(swapped)"]);
const plain = api.summarize(await api.runSuite(api.loadSuite("suite.yaml")));
assert.deepEqual(
  plain.arms.map(({ model, set }) => `${model} ${set}`),
  ["bm25 original", "bm25 short"],
);
