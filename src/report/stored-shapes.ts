// What a report relies on in `run.json` and `episodes.jsonl`. Fields that a later version adds are let through.

import { RUN_SCHEMA } from "../bench/results.js";
import type { JsonSchema } from "../catalog/tool.js";
import { VIEWS } from "../judges/judge.js";
import { noUsage } from "../models/spending.js";

const text: JsonSchema = { type: "string" };
const number: JsonSchema = { type: "number", minimum: 0 };
const count: JsonSchema = { type: "integer", minimum: 1, maximum: 1_000_000 };
const anyObject: JsonSchema = { type: "object" };
const listOf = (items: JsonSchema, minItems = 0): JsonSchema => ({ type: "array", items, minItems });
const mapOf = (values: JsonSchema): JsonSchema => ({ type: "object", additionalProperties: values });

function shape(required: Record<string, JsonSchema>, optional: Record<string, JsonSchema> = {}): JsonSchema {
  return { type: "object", required: Object.keys(required), properties: { ...required, ...optional } };
}

const shard = shape({ index: count, count });
const controlTrial = shape({ model: text, case: text, order: number }, { set: text, rank: count, error: text });
const usage = shape({ model: text, ...Object.fromEntries(Object.keys(noUsage()).map((key) => [key, number])) });
const tool = shape({ name: text, inputSchema: anyObject });

export const RECORD_SHAPE: JsonSchema = shape(
  {
    schema: { const: RUN_SCHEMA },
    suite: text,
    startedAt: text,
    planHash: text,
    k: listOf({ type: "integer", minimum: 1 }),
    metric: text,
    margin: number,
    sets: listOf(
      shape(
        { name: text, tools: mapOf(tool), leftOut: listOf(text) },
        {
          instructions: text,
          files: mapOf(text),
          surfaceTokens: number,
          unoffered: listOf(text),
          outside: mapOf(text),
        },
      ),
      1,
    ),
    models: listOf(
      shape(
        { name: text, view: { enum: VIEWS }, method: text, descriptionTokens: mapOf(number) },
        {
          control: shape({}, { set: text, skipped: text }),
          rankDepth: number,
          readings: count,
          search: shape({ host: text, returns: count, serverName: text }),
          host: text,
          answeredBy: listOf(text),
        },
      ),
      1,
    ),
    cases: listOf(
      shape(
        { id: text, group: text, prompt: text },
        {
          expected: listOf(text),
          relevant: listOf(text),
          forbidden: listOf(text),
          queries: listOf(text),
          arguments: anyObject,
          match: mapOf(anyObject),
          place: shape({ file: text }),
        },
      ),
      1,
    ),
    rivals: listOf(text),
    warnings: listOf(shape({ code: text, message: text })),
    cost: shape(
      { seconds: number, tokensEvaluated: number, cachedTrials: number },
      { controlTokens: number, usage: listOf(usage) },
    ),
  },
  {
    rerun: shape({ suite: text, flags: mapOf(text) }),
    controlTrials: listOf(controlTrial),
    confirmations: listOf(controlTrial),
    untested: listOf(text),
    rivalTools: listOf(tool),
    shard,
    shards: listOf(shard),
    shortlist: shape({ size: number, groups: listOf(listOf(text)) }),
  },
);

const call = shape(
  { tool: text, argumentsText: text, outcome: text, result: text, resultChars: number, items: listOf(text) },
  { arguments: anyObject },
);

export const EPISODE_SHAPE: JsonSchema = shape({
  model: text,
  set: text,
  case: text,
  order: number,
  calls: listOf(call),
  tokens: number,
});
