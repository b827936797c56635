import type { JsonObject } from "../../base/values.js";
import type { SchemaDocument } from "./document.js";
import { entriesOf, requiredOf, type Shape, shapeOf, typeOfValue, valuesOf } from "./shape.js";

/** One way for a value to fit a schema. */
export interface Alternative extends Shape {
  /** The nodes of the branches that were taken, whose wording belongs to this alternative alone. */
  branch: JsonObject[];
}

function shareNoValue(a: Shape, b: Shape): boolean {
  if (a.values && b.values) return ![...a.values].some((json) => b.values?.has(json));
  return ![...a.types].some((type) => b.types.has(type));
}

/** Whether `a` requires a property that `b` forbids, or gives other values. */
function excludes(a: Shape, b: Shape, document: SchemaDocument): boolean {
  const [ours, theirs] = [entriesOf(a.nodes, "properties"), entriesOf(b.nodes, "properties")];
  const others = valuesOf(b.nodes, "patternProperties").length ? [] : valuesOf(b.nodes, "additionalProperties");
  const shape = (schemas: unknown[] = []): Shape => shapeOf(document.expand(schemas));
  return [...requiredOf(a.nodes)].some((name) =>
    shareNoValue(shape(ours.get(name)), shape(theirs.get(name) ?? others)),
  );
}

/** A `oneOf` whose branches cannot overlap means the same as `anyOf`. */
function cannotOverlap(branches: unknown[], base: JsonObject[], document: SchemaDocument): boolean {
  const shapes = branches.map((branch) => shapeOf([...base, ...document.expand([branch])]));
  const apart = (a: Shape, b: Shape): boolean => {
    const onlyObjects = [...a.types].every((type) => type === "object" || !b.types.has(type));
    return shareNoValue(a, b) || (onlyObjects && (excludes(a, b, document) || excludes(b, a, document)));
  };
  return shapes.every((a, index) => shapes.slice(index + 1).every((b) => apart(a, b)));
}

/**
 * Spreads `nodes` over the branches of their union, and of the unions in those. A `oneOf` that may overlap, and unions
 * that apply side by side, stay where they are. `spend` is called for each branch, and throws to end the work.
 */
export function alternativesOf(nodes: JsonObject[], document: SchemaDocument, spend: () => void): Alternative[] {
  const spread = (outer: JsonObject[], inner: JsonObject[], branch: JsonObject[], open: unknown[]): Alternative[] => {
    spend();
    const unions = inner.flatMap((node) =>
      ["anyOf", "oneOf"].flatMap((keyword) => {
        const branches = node[keyword];
        if (!Array.isArray(branches) || open.includes(branches)) return [];
        const isPlain = keyword === "anyOf" || cannotOverlap(branches, [...outer, ...inner], document);
        return isPlain ? [{ node, keyword, branches }] : [];
      }),
    );
    const [union] = unions;
    if (!union || unions.length > 1) return [{ ...shapeOf([...outer, ...inner]), branch }];
    const { [union.keyword]: _branches, ...rest } = union.node;
    const base = [
      ...outer,
      ...inner.filter((node) => node !== union.node),
      ...(Object.keys(rest).length ? [rest] : []),
    ];
    return union.branches.flatMap((each) => {
      const taken = document.expand([each]);
      return spread(base, taken, [...branch, ...taken], [...open, union.branches]);
    });
  };
  return spread([], nodes, [], []);
}

/**
 * Cuts alternatives down to one listed value or one type each, so that two spellings of a union line up.
 * The key is `=` and the value, or else the type.
 */
export function groupAlternatives(alternatives: Alternative[]): Map<string, Alternative[]> {
  const groups = new Map<string, Alternative[]>();
  const add = (key: string, piece: Alternative): void => {
    groups.set(key, [...(groups.get(key) ?? []), piece]);
  };
  for (const alternative of alternatives) {
    const { types, values } = alternative;
    const finite = ["true", "false", "null"].filter((json) => types.has(typeOfValue(json)));
    for (const json of values ?? finite) {
      add(`=${json}`, { ...alternative, ...shapeOf([{ const: JSON.parse(json) }]), nodes: alternative.nodes });
    }
    for (const type of values ? [] : types) {
      if (type === "boolean" || type === "null" || (type === "integer" && types.has("number"))) continue;
      add(groupOfType(type), { ...alternative, types: shapeOf([{ type }]).types });
    }
  }
  return groups;
}

export function groupOfType(type: string): string {
  return type === "integer" ? "number" : type;
}
