import { expect, it } from "vitest";
import { rewordParameters } from "../../src/surface/parameters.js";

const ref = (name) => ({ $ref: `#/$defs/${name}` });
const object = (properties) => ({ type: "object", properties });
const filter = object({ field: { type: "string" } });
const reworded = object({ field: { type: "string", description: "New." } });
const reword = (schema, path) => rewordParameters(schema, new Map([[path, { description: "New.", place: {} }]]));

it("rewords a field behind a union and a reference, where it stands", () => {
  const schema = { ...object({ a: { anyOf: [{ type: "null" }, ref("F")] } }), $defs: { F: filter } };
  expect(reword(schema, "a.field").inputSchema).toEqual({ ...schema, $defs: { F: reworded } });
});

it("leaves the other users of a shared definition as they were", () => {
  const schema = { ...object({ a: ref("F"), b: ref("F") }), $defs: { F: filter } };
  expect(reword(schema, "a.field").inputSchema).toEqual({ ...schema, properties: { a: reworded, b: ref("F") } });
});

it("reports a path that leads only round a loop of references", () => {
  const schema = { ...object({ a: ref("Loop") }), $defs: { Loop: { anyOf: [ref("Loop")] } } };
  expect(reword(schema, "a.field")).toMatchObject({ inputSchema: schema, problems: [{ rule: "unknown-parameter" }] });
});

it("leaves a parameter as it was when another that refers to it is reworded", () => {
  const schema = object({ a: filter, b: { $ref: "#/properties/a" } });
  expect(reword(schema, "b.field").inputSchema).toEqual(object({ a: filter, b: reworded }));
});
