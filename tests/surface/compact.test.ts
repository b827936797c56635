import { Ajv } from "ajv";
import { Ajv2020 } from "ajv/dist/2020.js";
import fc from "fast-check";
import { expect, it } from "vitest";
import { parseExact, stringifyExact } from "../../src/json/exact.js";
import { compactSchema } from "../../src/surface/compact.js";
import { folder } from "../support/folder.js";
import { tooltrial } from "../support/program.js";

const DRAFTS = { old: "http://json-schema.org/draft-07/schema#", new: "https://json-schema.org/draft/2020-12/schema" };
const TEXT = { type: "string" };
const to = (name) => ({ $ref: `#/$defs/${name}` });

it("drops definitions that nothing reaches, titles that repeat a name, and keywords that say nothing", () => {
  const schema = {
    $schema: DRAFTS.old,
    title: "find_userArguments",
    type: "object",
    properties: { user_id: { ...TEXT, title: "User Id", description: "" }, at: { ...to("a~1b"), title: "Place" } },
    required: [],
    $defs: { "a/b": { title: "a/b", items: to("Deep") }, Deep: TEXT, Loop: to("Back"), Back: to("Loop") },
  };
  expect(compactSchema(schema, "find_user")).toEqual({
    type: "object",
    properties: { user_id: TEXT, at: { ...to("a~1b"), title: "Place" } },
    $defs: { "a/b": { items: to("Deep") }, Deep: TEXT },
  });
});

it.each([
  { properties: { title: { const: { title: "title", required: [] } }, required: { default: { minItems: 0 } } } },
  { properties: { a: { $ref: "#tree" } }, $defs: { A: { $anchor: "tree" } } },
  { properties: { a: to("a%20b") }, $defs: { "a b": TEXT } },
  { discriminator: { mapping: { a: "#/$defs/A" } }, $defs: { A: TEXT } },
  { properties: { a: { propertyNames: TEXT }, b: { $ref: "#/properties/a/propertyNames" } } },
  { $schema: DRAFTS.old, properties: { a: { items: [TEXT] } } },
  { $schema: "http://json-schema.org/draft-04/schema#" },
  { properties: {}, additionalProperties: true },
])("leaves %j as it is", (schema) => expect(compactSchema(schema, "t")).toEqual(schema));

it("keeps every digit", () => {
  const text = '{"maximum":12345678901234567891}';
  expect(stringifyExact(compactSchema(parseExact(text), "t"))).toBe(text);
});

it("accepts the same calls, by the draft that it names and by either where it names none", () => {
  const name = fc.constantFrom("a", "b", "title", "required");
  const some = (value) => fc.dictionary(name, value, { maxKeys: 3, noNullPrototype: true });
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 2 },
      fc.constantFrom("", "a", 0, 1, null),
      fc.array(tie("value"), { maxLength: 2 }),
      some(tie("value")),
    ),
  }));
  const rarely = (arbitrary, freq = 8) => fc.oneof({ arbitrary: fc.constant(undefined), weight: freq }, arbitrary);
  // A reference only stands under a property, so that no loop of them can run without end.
  const ref = fc.constantFrom("#", "#/$defs/a", "#/$defs/b", "#/definitions/a");
  const schemaOf = (depth) => {
    const inner = depth ? schemaOf(depth - 1) : fc.constantFrom(TEXT, {}, false);
    const property = fc.oneof(inner, fc.record({ $ref: ref, type: rarely(fc.constant("object")) }));
    return fc.record({
      title: rarely(name, 2),
      type: rarely(fc.constantFrom("object", "string", "array"), 3),
      properties: rarely(some(property), 1),
      required: rarely(fc.uniqueArray(name, { maxLength: 1 }), 3),
      const: rarely(value, 30),
      minItems: rarely(fc.nat(1)),
      minLength: rarely(fc.nat(1)),
      uniqueItems: rarely(fc.boolean()),
      propertyNames: rarely(fc.constantFrom(TEXT, { ...TEXT, maxLength: 1 })),
      items: rarely(inner),
      not: rarely(inner, 15),
      oneOf: rarely(fc.tuple(inner, inner), 15),
      prefixItems: rarely(fc.tuple(inner), 60),
      dependentRequired: rarely(fc.constant({ a: ["b"] }), 60),
      unevaluatedProperties: rarely(fc.constant(false), 60),
    });
  };
  const part = schemaOf(1);
  const whole = fc
    .tuple(schemaOf(2), part, part, part, fc.constantFrom(...Object.values(DRAFTS)))
    .map(([root, a, b, c, $schema]) =>
      JSON.parse(JSON.stringify({ $schema, ...root, $defs: { a, b }, definitions: { a: c } })),
    );
  const options = { strict: false, validateSchema: false, logger: false };
  const readers = { [DRAFTS.old]: new Ajv(options), [DRAFTS.new]: new Ajv2020(options) };
  const seen = { accepted: 0, refused: 0, lostDefinition: 0, lostDraft: 0 };
  fc.assert(
    fc.property(whole, fc.array(value, { minLength: 30, maxLength: 30 }), (schema, calls) => {
      const compact = compactSchema(schema, "a");
      const verdicts = (reader, each) => calls.map((call) => reader.validate(each, call));
      const before = verdicts(readers[schema.$schema], schema);
      for (const reader of compact.$schema ? [readers[compact.$schema]] : Object.values(readers))
        expect(verdicts(reader, compact)).toEqual(before);
      expect(compactSchema(compact, "a")).toEqual(compact);
      for (const verdict of before) seen[verdict ? "accepted" : "refused"]++;
      seen.lostDefinition += Number(!compact.$defs?.b);
      seen.lostDraft += Number(!compact.$schema);
    }),
    { numRuns: 300 },
  );
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(30);
});

it("lint gives the saving, which a set then makes, unless its child takes that back", async () => {
  const $defs = Object.fromEntries([..."abcdefghijkl"].map((name) => [name, TEXT]));
  const cwd = folder({
    "tools.json": JSON.stringify([{ name: "ping", description: "Pings.", inputSchema: { type: "object", $defs } }]),
    "descriptions/lean/_set.md": "---\ncompact-schemas: true\n---\n",
    "descriptions/child/_set.md": "---\nextends: lean\n---\n",
    "descriptions/full/_set.md": "---\nextends: lean\ncompact-schemas: false\n---\nHello.",
  });
  const lint = async (set) =>
    JSON.parse(
      (await tooltrial(["lint", "--surface", "tools.json", "--description-set", set, "--format", "json"], { cwd }))
        .stdout,
    );
  const [before, after, full] = [await lint("original"), await lint("child"), await lint("full")];
  const saved = before.surfaces[0].tokens - after.surfaces[0].tokens;
  expect(before.findings).toMatchObject([{ rule: "schema-waste", message: expect.stringMatching(`^${saved} of`) }]);
  expect([after.findings, full.findings]).toMatchObject([[], [{ rule: "schema-waste" }]]);
});
