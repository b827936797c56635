import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { findSchemaFault } from "../../../src/catalog/validate.js";
import { argumentsGrammar } from "../../../src/judges/local/grammar/grammar.js";
import { loadLlama } from "../../../src/models/local/llama.js";
import { createRandom } from "../../../src/stats/random.js";
import { sentenceWriter } from "../../support/gbnf.js";

const { llama } = await loadLlama();

/** Asks llama.cpp's own grammar engine. */
async function acceptor(schema) {
  const grammar = await llama.createGrammar({ grammar: `root ::= arguments\n${argumentsGrammar(schema)}` });
  return (value) => grammar._testText(typeof value === "string" ? value : JSON.stringify(value));
}

const object = (properties, required = []) => ({ type: "object", properties, required });
const range = (min, max) => fc.tuple(fc.integer({ min, max }), fc.integer({ min: 2, max: Math.max(3, max) }));
const key = fc.constantFrom("a", "ab", "path", "items", 'say "x"', "back\\slash", "é", "x-y", "$top", "limit");

const { anyObject } = fc.letrec((tie) => ({
  anyObject: fc
    .uniqueArray(fc.tuple(key, tie("anySchema"), fc.boolean()), { maxLength: 8, selector: ([name]) => name })
    .map((entries) => ({
      ...object(
        Object.fromEntries(entries),
        entries.flatMap(([name, , required]) => (required ? [name] : [])),
      ),
      additionalProperties: false,
    })),
  anySchema: fc.oneof(
    { maxDepth: 2 },
    fc.constantFrom({ type: "string" }, { type: "boolean" }, { type: ["integer", "null"] }, { type: "number" }, {}),
    range(-1200, 1200).map(([low, span]) => ({ type: "integer", minimum: low, exclusiveMaximum: low + span })),
    range(-300, 300).map(([low, span]) => ({ type: "number", exclusiveMinimum: low / 8, maximum: (low + span) / 8 })),
    range(0, 3).map(([least, span]) => ({ type: "string", minLength: least, maxLength: least + span })),
    fc.uniqueArray(fc.oneof(fc.string(), fc.integer()), { minLength: 1 }).map((values) => ({ enum: values })),
    fc.constantFrom({ $ref: "#/$defs/tree" }, { allOf: [{ $ref: "#/definitions/size" }, { maximum: 7 }] }),
    fc
      .tuple(tie("anySchema"), range(0, 2))
      .map(([items, [least, span]]) => ({ type: "array", items, minItems: least, maxItems: least + span })),
    fc.array(tie("anySchema"), { minLength: 1, maxLength: 2 }).map((prefixItems) => ({ type: "array", prefixItems })),
    fc.array(tie("anySchema"), { minLength: 1, maxLength: 3 }).map((anyOf) => ({ anyOf })),
    tie("anySchema").map((additionalProperties) => ({ type: "object", additionalProperties })),
    tie("anyObject"),
  ),
}));

const DEFINITIONS = {
  $defs: {
    tree: object({ label: { type: "string" }, children: { type: "array", items: { $ref: "#/$defs/tree" } } }, [
      "label",
    ]),
  },
  definitions: { size: { type: "integer", minimum: 2, maximum: 50 } },
};

describe("the grammar of arguments", () => {
  it("allows only what the schema allows, and llama.cpp reads it the same way", async () => {
    await fc.assert(
      fc.asyncProperty(anyObject, fc.integer(), async (generated, seed) => {
        const schema = { ...generated, ...DEFINITIONS };
        const write = sentenceWriter(argumentsGrammar(schema), createRandom(seed));
        const texts = Array.from({ length: 8 }, () => write("arguments"));
        for (const text of texts) expect(await findSchemaFault(schema, JSON.parse(text)), text).toBeUndefined();
        expect((await acceptor(schema))(texts[0]), texts[0]).toBe(true);
      }),
      { numRuns: 60 },
    );
  });

  it("allows exactly the whole numbers within bounds", async () => {
    await fc.assert(
      fc.asyncProperty(
        range(-1200, 1200),
        fc.array(fc.integer({ min: -1300, max: 2500 })),
        async ([low, span], others) => {
          const high = low + span;
          const accepts = await acceptor(object({ n: { type: "integer", minimum: low, maximum: high } }));
          for (const n of [low - 1, low, low + 1, high - 1, high, high + 1, ...others]) {
            expect(accepts({ n }), `${n}`).toBe(n >= low && n <= high);
          }
        },
      ),
    );
  });

  it.each([3, 9])("keeps optional properties optional among %i", async (count) => {
    const names = Array.from({ length: count }, (_, index) => `p${index}`);
    const accepts = await acceptor(
      object(Object.fromEntries(names.map((name) => [name, { type: "integer" }])), ["p1"]),
    );
    fc.assert(
      fc.property(fc.subarray(names.filter((name) => name !== "p1")), (chosen) => {
        const optional = Object.fromEntries(chosen.map((name) => [name, 1]));
        expect([accepts({ p1: 1, ...optional }), accepts(optional)]).toEqual([true, false]);
      }),
    );
  });

  it.each([
    ["any order of a few properties", object({ a: {}, b: {} }, ["a"]), '{"b": 1, "a": 2}', '{"a": 1, "a": 2}'],
    ["fractions within bounds", object({ p: { type: "number", minimum: 0, maximum: 1 } }), { p: 0.25 }, { p: 1.5 }],
    [
      "a draft 4 open bound",
      object({ p: { type: "integer", minimum: 0, exclusiveMinimum: true } }),
      { p: 1 },
      { p: 0 },
    ],
    [
      "a recursive reference",
      { $ref: "#/$defs/tree", ...DEFINITIONS },
      { label: "a", children: [{ label: "b", children: [] }] },
      { label: "a", children: [{}] },
    ],
    ["a reference to a sibling", object({ a: { enum: ["x"] }, b: { $ref: "#/properties/a" } }), { b: "x" }, { b: "y" }],
    [
      "a reference to itself",
      object({ a: { anyOf: [{ $ref: "#/properties/a" }, { type: "null" }] } }),
      { a: null },
      { a: 1 },
    ],
    [
      "a choice of required properties",
      { ...object({ id: {}, url: {} }), oneOf: [{ required: ["id"] }, { required: ["url"] }] },
      { url: 1 },
      {},
    ],
    [
      "lists of lists",
      object({ m: { type: "array", items: { type: "array", items: { type: "integer" } } } }),
      { m: [[1, 2], []] },
      { m: [1] },
    ],
    ["a bound on lists", object({ m: { type: "array" } }), { m: Array(16).fill(1) }, { m: Array(17).fill(1) }],
    ["a huge maxLength", object({ s: { type: "string", maxLength: 65536 } }), { s: "a\nb" }, { s: 1 }],
    ["types that JSON lacks", { type: "dict", properties: { x: { type: "float" } } }, { x: 1.5 }, { y: 1 }],
    ["no parameters", { type: "object" }, {}, { a: 1 }],
  ])("handles %s", async (_name, schema, good, bad) => {
    const accepts = await acceptor(schema);
    expect([accepts(good), accepts(bad)]).toEqual([true, false]);
  });

  it("writes a grammar that loads for any JSON given as a schema", async () => {
    const keyword = fc.constantFrom(
      ..."type enum const items prefixItems properties required $ref anyOf allOf minimum maximum minItems maxLength additionalProperties".split(
        " ",
      ),
    );
    const junk = fc.dictionary(
      keyword,
      fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constantFrom("number", "array", "object", "#")),
    );
    await fc.assert(
      fc.asyncProperty(junk, async (schema) => {
        expect((await acceptor(object({ x: schema })))({})).toBe(true);
      }),
      { numRuns: 300 },
    );
  });
});
