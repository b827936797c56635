import { isObject } from "../../../base/values.js";
import type { JsonSchema } from "../../../catalog/tool.js";
import { numberGrammar } from "./numbers.js";
import { alternatives, asSchema, listOf, typesOf } from "./schema.js";

/** Lists are bounded, or a small model would never end one. */
const MOST_ITEMS = 16;
/** llama.cpp refuses long counted repeats, and no call has room for a longer string anyway. */
const MOST_REPEATS = 900;
/** Up to this many properties may come in any order. Each subset of them takes a rule. */
const ANY_ORDER = 6;
const MOST_RULES = 20_000;

const COMMON_RULES = String.raw`
char ::= [^"\\\x00-\x1F] | "\\" (["\\/bfnrt] | "u" [0-9a-cA-Ce-fE-F] [0-9a-fA-F]{3})
string ::= "\"" char* "\""
comma ::= "," " "?
colon ::= ":" " "?
`;

/** GBNF for exactly this value. */
function literal(value: unknown): string {
  return `"${JSON.stringify(value).replace(/["\\]/g, "\\$&")}"`;
}

function count(value: unknown, fallback: number): number {
  return typeof value === "number" && value >= 0 ? Math.floor(value) : fallback;
}

function fitsType(value: unknown, types: string[]): boolean {
  if (Number.isInteger(value) && types.includes("integer")) return true;
  return types.includes(value === null ? "null" : Array.isArray(value) ? "array" : typeof value);
}

class GrammarWriter {
  readonly rules: string[] = [];
  readonly #names = new Map<string, string>();

  constructor(private readonly root: JsonSchema) {}

  /** The name of the rule for a schema. Equal schemas share one, which is also what ends a recursive schema. */
  value(schema: unknown): string {
    const known = this.rules.length < MOST_RULES ? (schema ?? {}) : {};
    return this.#rule(JSON.stringify(known), () => {
      const choices = alternatives(this.root, known).flatMap((each) => this.#choices(each));
      return [...new Set(choices)].join(" | ") || '"null"';
    });
  }

  object(schema: JsonSchema): string {
    const required = new Set(listOf(schema.required).map(String));
    const properties = new Map<string, unknown>(Object.entries(asSchema(schema.properties)));
    for (const [key, value] of properties) if (value === false) properties.delete(key);
    for (const key of required) if (!properties.has(key)) properties.set(key, asSchema(schema.additionalProperties));
    if (properties.size === 0) return this.#map(schema);

    const pairs = [...properties].map(([key, value]) => ({
      text: `${literal(key)} colon ${this.value(value)}`,
      required: required.has(key),
    }));
    const anyOrder = pairs.length <= ANY_ORDER;
    if (!anyOrder) pairs.sort((a, b) => Number(b.required) - Number(a.required));
    return `"{" ${anyOrder ? this.#anyOrder(pairs, true) : this.#inOrder(pairs)} "}"`;
  }

  #rule(key: string, write: () => string): string {
    const known = this.#names.get(key);
    if (known) return known;
    const name = `r${this.#names.size}`;
    this.#names.set(key, name);
    this.rules.push(`${name} ::= ${write()}`);
    return name;
  }

  #choices(schema: JsonSchema): string[] {
    const types = typesOf(schema);
    const listed = "const" in schema ? [schema.const] : Array.isArray(schema.enum) ? schema.enum : undefined;
    if (listed) return listed.filter((value) => fitsType(value, types)).map(literal);
    return types.map((type) => {
      if (type === "object") return this.object(schema);
      if (type === "array") return this.#array(schema);
      if (type === "string") return this.#string(schema);
      if (type === "boolean") return '"true" | "false"';
      return type === "null" ? '"null"' : numberGrammar(schema, type === "integer");
    });
  }

  #string(schema: JsonSchema): string {
    const least = Math.min(count(schema.minLength, 0), MOST_REPEATS);
    const most = count(schema.maxLength, Infinity);
    return `"\\"" char{${least},${most > MOST_REPEATS ? "" : Math.max(least, most)}} "\\""`;
  }

  #array(schema: JsonSchema): string {
    const oldTuple = Array.isArray(schema.items);
    const head = listOf(oldTuple ? schema.items : schema.prefixItems);
    const rest = oldTuple ? schema.additionalItems : schema.items;
    const least = Math.min(count(schema.minItems, 0), MOST_REPEATS);
    const closed = rest === false || (rest === undefined && head.length > 0);
    const most = Math.max(least, Math.min(count(schema.maxItems, Infinity), closed ? head.length : MOST_ITEMS));
    let after = "";
    for (let index = most - 1; index >= 0; index--) {
      const items = `(${index > 0 ? "comma " : ""}${this.value(head[index] ?? rest)} ${after})${index < least ? "" : "?"}`;
      after = this.#rule(items, () => items);
    }
    return `"[" ${after} "]"`;
  }

  /** An object that names no properties. */
  #map(schema: JsonSchema): string {
    const values = schema.additionalProperties;
    if (values === false) return '"{}"';
    const pair = `string colon ${this.value(asSchema(values))}`;
    return `"{" (${pair} (comma ${pair}){0,${MOST_ITEMS - 1}})? "}"`;
  }

  #anyOrder(left: Pair[], first: boolean): string {
    if (left.length === 0) return "";
    return this.#rule(`${first} ${JSON.stringify(left)}`, () => {
      const next = left.map(
        (pair) =>
          `${pair.text} ${this.#anyOrder(
            left.filter((other) => other !== pair),
            false,
          )}`,
      );
      return `(${first ? "" : "comma "}(${next.join(" | ")}))${left.some((pair) => pair.required) ? "" : "?"}`;
    });
  }

  #inOrder(pairs: Pair[]): string {
    let after = "";
    const starts: string[] = [];
    for (const { text, required } of pairs.toReversed()) {
      if (required) starts.length = 0;
      starts.push(`${text} ${after}`);
      const rest = `(comma ${text})${required ? "" : "?"} ${after}`;
      after = this.#rule(rest, () => rest);
    }
    return `(${starts.join(" | ")})${pairs[0]?.required ? "" : "?"}`;
  }
}

interface Pair {
  text: string;
  required: boolean;
}

/**
 * GBNF rules in which `arguments` is a JSON object that fits the schema. Optional properties stay optional.
 * `pattern`, `format`, `multipleOf`, `uniqueItems`, `not` and conditions are left to the model.
 */
export function argumentsGrammar(schema: JsonSchema): string {
  const writer = new GrammarWriter(schema);
  // A tool that names no parameters takes none, unless it asks for others outright.
  const objects = alternatives(schema, schema).map((each) => {
    const open = each.additionalProperties === true || isObject(each.additionalProperties);
    return writer.object(open ? each : { ...each, additionalProperties: false });
  });
  return `arguments ::= ${objects.join(" | ") || '"{}"'}\n${writer.rules.join("\n")}${COMMON_RULES}`;
}
