import { expect, it } from "vitest";
import { locateParameter, parametersOf } from "../../src/surface/find-parameter.js";

const ref = (name, more = {}) => ({ $ref: `#/$defs/${name}`, ...more });
const holding = (description, more = {}) => ({ properties: { zip: { description } }, ...more });

it("lists the text that a path would replace, when a union has the path twice", () => {
  const root = {
    properties: { from: ref("A"), to: { anyOf: [ref("A"), ref("B")] } },
    $defs: { A: holding("Five digits."), B: holding("Any.") },
  };
  expect(new Map(parametersOf(root)).get("to.zip").description).toBe("Five digits.");
});

it("loses no keyword of a shared definition to those beside its reference", () => {
  const A = holding("Old.", { required: ["zip"], description: "No boxes." });
  const root = {
    properties: { from: ref("A", { required: ["name"], description: "Sender." }), to: ref("A") },
    $defs: { A: structuredClone(A) },
  };
  locateParameter(root, "from.zip").parameter.description = "New.";
  expect(root).toEqual({
    properties: { from: ref("A2", { required: ["name"], description: "Sender." }), to: ref("A") },
    $defs: { A, A2: { ...A, ...holding("New.") } },
  });
});

it("leaves alone a definition that others reach through a shared one", () => {
  const root = {
    properties: { from: ref("A"), to: ref("A") },
    $defs: { A: { properties: { home: ref("B") } }, B: holding("Old.") },
  };
  locateParameter(root, "from.home.zip").parameter.description = "New.";
  const texts = ["from", "to"].map((name) => locateParameter(root, `${name}.home.zip`).parameter.description);
  expect(texts).toEqual(["New.", "Old."]);
});

it("makes room for the copy in a schema that has no definitions", () => {
  const root = { properties: { to: holding("Old."), from: { $ref: "#/properties/to", required: ["zip"] } } };
  locateParameter(root, "from.zip").parameter.description = "New.";
  expect([root.properties.to, root.$defs]).toEqual([holding("Old."), { to2: holding("New.") }]);
});
