import { describe, expect, test } from "vitest";
import { compareSchemas } from "../../src/review/schema/compare.js";

const object = (properties, rest = {}) => ({ type: "object", properties, ...rest });
const lines = (before, after) =>
  compareSchemas(before, after, "input").map(({ effect, path, message }) => `${effect} ${path}: ${message}`);
const effects = (before, after) => [...new Set(compareSchemas(before, after, "input").map((each) => each.effect))];

const [STRING, NUMBER, NULL] = [{ type: "string" }, { type: "number" }, { type: "null" }];
const variant = (kind, rest = {}) => object({ kind: { const: kind }, ...rest }, { required: ["kind"] });

describe("the narrower of two schemas, seen from both sides", () => {
  test.each([
    ["integer within number", NUMBER, { type: "integer" }],
    ["a type at all", {}, STRING],
    ["a shorter list of types", { type: ["string", "null"] }, STRING],
    ["OpenAPI's nullable", { ...STRING, nullable: true }, STRING],
    ["an optional value as anyOf", { anyOf: [STRING, NULL] }, STRING],
    ["a shorter enum", { enum: ["a", "b"] }, { const: "a" }],
    ["a new enum", STRING, { ...STRING, enum: ["a"] }],
    ["a new enum in a union", { anyOf: [STRING, NULL] }, { anyOf: [{ enum: ["a", "b"] }, NULL] }],
    ["one truth value", { type: "boolean" }, { const: true }],
    ["a higher minimum", { ...NUMBER, minimum: 0 }, { ...NUMBER, minimum: 1 }],
    ["an exclusive bound", { ...NUMBER, maximum: 5 }, { ...NUMBER, exclusiveMaximum: 5 }],
    ["draft 4's exclusive bound", { ...NUMBER, minimum: 5 }, { ...NUMBER, minimum: 5, exclusiveMinimum: true }],
    ["a length", STRING, { ...STRING, maxLength: 9 }],
    ["a pattern", STRING, { ...STRING, pattern: "^a" }],
    ["a format", STRING, { ...STRING, format: "uri" }],
    ["a larger step", { ...NUMBER, multipleOf: 2 }, { ...NUMBER, multipleOf: 6 }],
    ["unique items", { type: "array" }, { type: "array", uniqueItems: true }],
    ["typed items", { type: "array" }, { type: "array", items: STRING }],
    ["a tuple's item", { prefixItems: [STRING, NUMBER] }, { prefixItems: [STRING, { type: "integer" }] }],
    ["a map's values", { additionalProperties: NUMBER }, { additionalProperties: { type: "integer" } }],
    ["a required property", object({ a: STRING }), object({ a: STRING }, { required: ["a"] })],
    ["a part of allOf", { allOf: [NUMBER] }, { allOf: [NUMBER, { minimum: 1 }] }],
    ["fewer tagged variants", { oneOf: [variant("a"), variant("b")] }, { oneOf: [variant("b")] }],
    ["a new not", STRING, { ...STRING, not: { const: "a" } }],
    ["the false schema", object({ a: true }), object({ a: false })],
  ])("%s", (_name, wide, narrow) => {
    expect(effects(wide, narrow)).toEqual(["narrowed"]);
    expect(effects(narrow, wide)).toEqual(["widened"]);
  });
});

test.each([
  ["a list of types and anyOf", { type: ["null", "string"] }, { anyOf: [STRING, NULL] }],
  ["anyOf and a oneOf that cannot overlap", { anyOf: [STRING, NUMBER] }, { oneOf: [NUMBER, STRING] }],
  ["an enum and constants", { enum: ["a", "b", null] }, { oneOf: [{ const: "b" }, NULL, { const: "a" }] }],
  ["a type that the enum implies", { enum: ["a"] }, { ...STRING, const: "a" }],
  ["whole-number bounds", { type: "integer", exclusiveMinimum: 0 }, { type: "integer", minimum: 1 }],
  ["limits that limit nothing", { type: "array" }, { type: "array", minItems: 0, uniqueItems: false, items: {} }],
  ["empty lists", { type: "object" }, object({}, { required: [], additionalProperties: true })],
  ["inline and $ref", object({ a: STRING }), object({ a: { $ref: "#/$defs/a~1b" } }, { $defs: { "a/b": STRING } })],
  [
    "inline and an anchor",
    object({ a: STRING }),
    object({ a: { $ref: "#x" } }, { $defs: { a: { $anchor: "x", ...STRING } } }),
  ],
  ["one object and allOf", object({ a: STRING, b: NUMBER }), { allOf: [object({ b: NUMBER }), object({ a: STRING })] }],
  ["dependentRequired's order", { dependentRequired: { a: ["b", "c"] } }, { dependentRequired: { a: ["c", "b"] } }],
])("%s mean the same", (_name, one, other) => {
  expect(lines(one, other)).toEqual([]);
  expect(lines(other, one)).toEqual([]);
});

test.each([
  ["another pattern", { pattern: "a" }, { pattern: "b" }],
  ["another not", { not: { enum: [1, 2] } }, { not: { enum: [1] } }],
  ["another condition", { if: { required: ["a"] } }, { if: { required: ["a", "b"] } }],
  ["a reference that leads outside", { $ref: "a.json" }, { $ref: "b.json" }],
  ["a keyword in another form", { required: false }, { required: true }],
  ["an unknown keyword", { "x-unit": "s" }, { "x-unit": "ms" }],
  [
    "a wider branch of a oneOf that overlaps",
    { oneOf: [{ minimum: 5 }, { maximum: 7 }] },
    { oneOf: [{ minimum: 1 }, { maximum: 7 }] },
  ],
])("%s cannot be judged", (_name, before, after) => {
  expect(lines(before, after)).toEqual([expect.stringMatching(/^changed .*cannot be judged$/)]);
});

test("a foreign type's limits and properties are still compared", () => {
  const schema = (minimum) => ({ type: "dict", properties: { a: { type: "float", minimum } } });
  expect(lines(schema(0.2), schema(0.5))).toEqual(["narrowed a: minimum changed from 0.2 to 0.5"]);
});

test("wording counts even where nothing refers to it", () => {
  const schema = (description) => ({ $defs: { unused: { description } } });
  expect(lines(schema("Old."), schema("New."))).toEqual(["wording : description of an unused part changed"]);
});

test("a tuple's order counts", () => {
  expect(effects({ prefixItems: [STRING, NUMBER] }, { prefixItems: [NUMBER, STRING] })).toEqual(["changed"]);
});

test("a limit on a newly allowed type narrows nothing", () => {
  expect(lines(STRING, { type: ["string", "number"], minimum: 1 })).toEqual([
    "widened : type changed from string to number or string",
  ]);
});

test("names the place inside lists, references and variants", () => {
  const schema = (size) =>
    object(
      { shapes: { type: "array", items: { $ref: "#/definitions/shape" } } },
      { definitions: { shape: { oneOf: [variant("dot"), variant("box", { size })] } } },
    );
  expect(lines(schema(NUMBER), schema({ ...NUMBER, maximum: 9, description: "In mm." }))).toEqual([
    "wording shapes[].size: description added",
    "narrowed shapes[].size: maximum 9 added",
  ]);
});

test("parameters may be named like keywords, or like what every object has", () => {
  const before = JSON.parse('{"properties":{"description":{"type":"string"},"__proto__":{},"$ref":{}}}');
  expect(lines(before, { properties: { description: NUMBER, constructor: {}, $ref: {} } })).toEqual([
    "changed __proto__: parameter removed",
    "neutral constructor: optional parameter added",
    "changed description: type changed from string to number",
  ]);
});

test("a default changes what an input means, but not an output or a default of null", () => {
  expect(lines({ default: 20 }, { default: 5 })).toEqual(["changed : default changed from 20 to 5"]);
  expect(effects({}, { default: false })).toEqual(["changed"]);
  expect(effects({}, { default: null })).toEqual(["neutral"]);
  expect(compareSchemas({ default: 20 }, { default: 5 }, "output")).toMatchObject([{ effect: "neutral" }]);
});

test("reports a change in a recursive schema once", () => {
  const tree = (name) => object({ name, children: { type: "array", items: { anyOf: [{ $ref: "#" }, NULL] } } });
  expect(lines(tree(STRING), tree({ ...STRING, minLength: 1 }))).toEqual(["narrowed name: minLength 1 added"]);
});

test("ends on references that only lead to each other", () => {
  const loop = (type) => ({ type, $ref: "#/$defs/a", $defs: { a: { anyOf: [{ $ref: "#/$defs/a" }, { $ref: "#" }] } } });
  expect(effects(loop("number"), loop("string"))).not.toEqual([]);
});

test("ends on a definition that is reached in a billion ways", () => {
  const doubling = (leaf, join) => {
    const $defs = { 30: leaf };
    for (let level = 0; level < 30; level++) $defs[level] = join({ $ref: `#/$defs/${level + 1}` });
    return { $ref: "#/$defs/0", $defs };
  };
  const twice = (next) => object({ a: next, b: next });
  expect(effects(doubling(NUMBER, twice), doubling({ type: "integer" }, twice))).toEqual(["narrowed"]);
  const either = (next) => ({ anyOf: [next, next] });
  expect(lines(doubling(NUMBER, either), doubling(STRING, either))).toEqual([
    expect.stringContaining("cannot be judged"),
  ]);
});
