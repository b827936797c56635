// Chat templates are written for Python's Jinja. Where @huggingface/jinja differs, a template fails or a model gets a prompt
// that it was not trained on. The library has no way to add a filter or a method, so this file subclasses its interpreter
// and reads its syntax tree. Neither is a documented API, which is why package.json pins its version.

import { Environment, Interpreter, Template } from "@huggingface/jinja";
import { isObject, type JsonObject } from "../../base/values.js";
import { applyFilter, callMethod, isUndefined, pythonText, range, type Value } from "./python.js";

/** The nodes of the library's syntax tree that matter here, and three of our own. */
type Node =
  | { type: "Evaluated"; value: Value }
  | { type: "Printed"; expression: Node }
  | { type: "Looped"; expression: Node }
  | { type: "Identifier"; value: string }
  | { type: "ObjectLiteral"; value: Map<Node, Node> }
  | { type: "ArrayLiteral" | "TupleLiteral"; value: Node[] }
  | { type: "BinaryExpression"; operator: { value: string }; left: Node; right: Node }
  | { type: "MemberExpression"; object: Node; property: Node; computed: boolean }
  | { type: "CallExpression"; callee: Node; args: Node[] }
  | { type: "FilterExpression"; operand: Node; filter: Node }
  | { type: "TestExpression"; operand: Node; test: { value: string }; negate: boolean }
  | { type: "SliceExpression" };

type NodeOf<Type> = Extract<Node, { type: Type }>;

/** Hands an operand back to the library without evaluating it twice. */
const evaluated = (value: Value): Node => ({ type: "Evaluated", value });

/** The library does not export its classes of values. */
const fromPlain = (plain: unknown): Value => new Environment().set("value", plain);

/** For a primitive, a value, or lists of either. */
function toValue(result: unknown): Value {
  if (Array.isArray(result)) return Object.assign(fromPlain([]), { value: result.map(toValue) });
  return isObject(result) ? (result as unknown as Value) : fromPlain(result);
}

const EXPRESSION = /Expression$|^(Identifier|Ternary|(Array|Object)Literal)$/;

/** Wraps what is printed and what is looped over, which `evaluate` could not tell from any other expression. */
function markUses(statement: JsonObject): void {
  if (isObject(statement.iterable)) {
    const filtered = statement.iterable.type === "SelectExpression";
    const [holder, key] = filtered ? [statement.iterable, "lhs"] : [statement, "iterable"];
    holder[key] = { type: "Looped", expression: holder[key] };
  }
  for (const block of [statement.body, statement.alternate, statement.defaultBlock].filter(Array.isArray)) {
    for (const [index, each] of block.entries()) {
      if (EXPRESSION.test(each.type)) block[index] = { type: "Printed", expression: each };
      else markUses(each);
    }
  }
}

/** The library's own declaration does not resolve under Node's rules for modules. */
const LibraryInterpreter: new (
  globals: Environment,
) => {
  run(program: unknown): { value: string };
  evaluate(node: Node | undefined, scope: Environment): Value;
} = Interpreter;

/** Handles the expressions on which the library differs from Python, and leaves the rest to it. */
class PythonInterpreter extends LibraryInterpreter {
  override evaluate(node: Node | undefined, scope: Environment): Value {
    switch (node?.type) {
      case "Evaluated":
        return node.value;
      case "Printed":
        return fromPlain(pythonText(this.evaluate(node.expression, scope)));
      case "Looped": {
        const items = this.evaluate(node.expression, scope);
        return isUndefined(items) ? toValue([]) : items;
      }
      case "TupleLiteral":
        // The library's loops unpack only lists.
        return super.evaluate({ ...node, type: "ArrayLiteral" }, scope);
      case "BinaryExpression":
        if (node.operator.value !== "~") return super.evaluate(node, scope);
        return fromPlain(pythonText(this.evaluate(node.left, scope)) + pythonText(this.evaluate(node.right, scope)));
      case "ObjectLiteral":
        return this.#dictionary(node, scope);
      case "MemberExpression":
        return this.#member(node, scope);
      case "CallExpression":
        return this.#call(node, scope);
      case "FilterExpression":
        return this.#filter(node, scope);
      case "TestExpression":
        return this.#test(node, scope);
      default:
        return super.evaluate(node, scope);
    }
  }

  /** Keys may be numbers. */
  #dictionary({ value: pairs }: NodeOf<"ObjectLiteral">, scope: Environment): Value {
    const value = new Map(
      [...pairs].map(([key, each]) => [this.evaluate(key, scope).value, this.evaluate(each, scope)]),
    );
    return Object.assign(fromPlain({}), { value });
  }

  /** A key of any type may be looked up. */
  #member(node: NodeOf<"MemberExpression">, scope: Environment): Value {
    if (!node.computed || node.property.type === "SliceExpression") return super.evaluate(node, scope);
    const [object, key] = [this.evaluate(node.object, scope), this.evaluate(node.property, scope)];
    if (object.value instanceof Map) return object.value.get(key.value) ?? fromPlain(undefined);
    return super.evaluate({ ...node, object: evaluated(object), property: evaluated(key) }, scope);
  }

  #call(node: NodeOf<"CallExpression">, scope: Environment): Value {
    const { callee } = node;
    if (callee.type !== "MemberExpression" || callee.property.type !== "Identifier" || callee.computed) {
      return super.evaluate(node, scope);
    }
    const [object, name] = [this.evaluate(callee.object, scope), callee.property.value];
    const positional = node.args.every(({ type }) => !/Keyword|Spread/.test(type));
    const args = positional ? node.args.map((each) => this.evaluate(each, scope)) : undefined;
    const result = args && callMethod(object, name, args);
    if (result !== undefined) return toValue(result);
    // In the library, a schema's own "items" key would hide the method of that name.
    const method = object.builtins.get(name);
    const called = method ? evaluated(method) : { ...callee, object: evaluated(object) };
    return super.evaluate({ ...node, callee: called, args: args?.map(evaluated) ?? node.args }, scope);
  }

  #filter(node: NodeOf<"FilterExpression">, scope: Environment): Value {
    const operand = this.evaluate(node.operand, scope);
    const { filter } = node;
    const named = filter.type === "CallExpression" ? filter.callee : filter;
    const name = named.type === "Identifier" ? named.value : "";
    if (operand.value === undefined && /^(selectattr|rejectattr|map)$/.test(name)) return toValue([]);
    const result = named === filter ? applyFilter(operand, name) : undefined;
    return result === undefined ? super.evaluate({ ...node, operand: evaluated(operand) }, scope) : toValue(result);
  }

  #test(node: NodeOf<"TestExpression">, scope: Environment): Value {
    const operand = this.evaluate(node.operand, scope);
    const loopable = isUndefined(operand) || operand.value instanceof Map;
    if (node.test.value === "iterable" && loopable) return fromPlain(!node.negate);
    return super.evaluate({ ...node, operand: evaluated(operand) }, scope);
  }
}

function raise(message: string): never {
  throw new Error(message);
}

const CONSTANTS = { true: true, false: false, none: null, True: true, False: false, None: null };

/** Reads a template, and returns what renders it. Both throw on a fault. */
export function compileJinja(source: string): (variables: JsonObject) => string {
  const program = new Template(source).parsed;
  markUses(program);
  return (variables) => {
    const globals = new Environment();
    const all = { ...CONSTANTS, range, raise_exception: raise, ...variables };
    for (const [name, value] of Object.entries(all)) globals.set(name, value);
    return new PythonInterpreter(globals).run(program).value;
  };
}
