// Finds what the official SDK's client would refuse, by using its own schemas and validator. Most hosts are built on it.

import { specTypeSchemas } from "@modelcontextprotocol/client";
import { Ajv, AjvJsonSchemaValidator, addFormats } from "@modelcontextprotocol/client/validators/ajv";
import { messageOf } from "../../base/errors.js";
import { isObject, type JsonObject, objectAt } from "../../base/values.js";
import { headerFaults, headerParameters } from "../param-headers.js";
import { STATELESS_VERSION } from "../versions.js";

/** The part of a message that is refused, as in `inputSchema.properties.data`, and why. */
export interface Objection {
  path: string;
  reason: string;
}

interface Issue {
  path: PropertyKey[];
  message: string;
  /** Of a union: what each of its branches found. */
  errors?: Issue[][];
}

type SpecType = keyof typeof specTypeSchemas;

function explain({ path, message, errors = [] }: Issue, whole: unknown, above: PropertyKey[] = []): Objection[] {
  const steps = [...above, ...path];
  const [nearest] = errors.toSorted((a, b) => a.length - b.length);
  if (nearest) return nearest.flatMap((issue) => explain(issue, whole, steps));
  const found = steps.reduce((value, step) => (value as Record<PropertyKey, unknown> | undefined)?.[step], whole);
  const bare = `${typeof found === "object" && found ? "this value" : JSON.stringify(found)} is not allowed here`;
  const reason = message === "Invalid input" ? bare : message.replace(/^Invalid input: /, "");
  return [{ path: steps.join("."), reason }];
}

function objectionsTo(type: SpecType, value: unknown): Objection[] {
  const { issues = [] } = specTypeSchemas[type]["~standard"].validate(value) as { issues?: Issue[] };
  return issues.flatMap((issue) => explain(issue, value));
}

const unless = (isFine: boolean, path: string, reason: string): Objection[] => (isFine ? [] : [{ path, reason }]);

/** What the stateless revision demands of a result. The SDK publishes no schema of that. */
function envelopeObjections({ resultType, ttlMs, cacheScope }: JsonObject, isCacheable: boolean): Objection[] {
  const isAge = Number.isInteger(ttlMs) && Number(ttlMs) >= 0;
  const isScope = cacheScope === "public" || cacheScope === "private";
  return [
    ...unless(resultType === "complete", "resultType", 'expected "complete"'),
    ...unless(!isCacheable || isAge, "ttlMs", "expected a whole number of 0 or more"),
    ...unless(!isCacheable || isScope, "cacheScope", 'expected "public" or "private"'),
  ];
}

/** What only the clients of the older revisions refuse, and today's schemas therefore allow. */
function olderObjections(tool: JsonObject): Objection[] {
  const since = `before MCP ${STATELESS_VERSION}`;
  const { type = "none", required = [] } = objectAt(tool, "outputSchema");
  const isNames = Array.isArray(required) && required.every((name) => typeof name === "string");
  return [
    ...["inputSchema", "outputSchema"].flatMap((schema) =>
      Object.entries(objectAt(objectAt(tool, schema), "properties")).flatMap(([name, each]) =>
        unless(
          typeof each === "object" && each !== null,
          `${schema}.properties.${name}`,
          `${JSON.stringify(each)} is not allowed here ${since}`,
        ),
      ),
    ),
    ...unless(!isObject(tool.outputSchema) || type === "object", "outputSchema.type", `expected "object" ${since}`),
    ...unless(isNames, "outputSchema.required", "expected a list of names"),
  ];
}

/** As the older clients set it up: every schema is read as draft 7. */
function olderValidator(): AjvJsonSchemaValidator {
  const ajv = new Ajv({ strict: false, validateSchema: false, allErrors: true, logger: false });
  addFormats(ajv);
  return new AjvJsonSchemaValidator(ajv);
}

export const messageObjections = (message: unknown): Objection[] => objectionsTo("JSONRPCMessage", message);

export function formatObjections(objections: Objection[]): string {
  const shown = objections.slice(0, 5).map(({ path, reason }) => (path ? `${path}: ${reason}` : reason));
  return shown.join("; ") + (objections.length > shown.length ? "; …" : "");
}

/** A client of one era. Make one for each list of tools: like a real one, it remembers each `$id` that it has seen. */
export class OfficialClient {
  readonly #validator: AjvJsonSchemaValidator;

  constructor(private readonly isStateless = false) {
    this.#validator = isStateless ? new AjvJsonSchemaValidator() : olderValidator();
  }

  /** Of the result of `initialize` or `server/discover`. */
  greetingObjections(greeting: JsonObject): Objection[] {
    return objectionsTo(this.isStateless ? "DiscoverResult" : "InitializeResult", greeting);
  }

  /** Of a `tools/list` result, apart from its tools. */
  pageObjections(page: JsonObject): Objection[] {
    return [...objectionsTo("PaginatedResult", page), ...(this.isStateless ? envelopeObjections(page, true) : [])];
  }

  /** Any one of these makes the client refuse the whole list. */
  toolObjections(tool: unknown): Objection[] {
    const objections = objectionsTo("Tool", tool);
    if (this.isStateless || !isObject(tool)) return objections;
    objections.push(...olderObjections(tool));
    return objections.some(({ path }) => path.startsWith("outputSchema"))
      ? objections
      : [...objections, ...this.#outputObjections(tool)];
  }

  /** Why a client takes the list but cannot call this tool. A server of both eras shows either one the same headers. */
  callObjections(tool: JsonObject): Objection[] {
    const headers = headerFaults(headerParameters(tool.inputSchema));
    return [
      ...headers.map((fault) => ({ path: "inputSchema", reason: `over HTTP, ${fault}` })),
      ...(this.isStateless ? this.#outputObjections(tool) : []),
    ];
  }

  /** Of a `tools/call` result. */
  resultObjections(result: JsonObject, tool: JsonObject = {}): Objection[] {
    const { structuredContent: value } = result;
    const objections = [
      ...objectionsTo("CallToolResult", result),
      ...(this.isStateless
        ? envelopeObjections(result, false)
        : unless(value === undefined || isObject(value), "structuredContent", "expected an object")),
    ];
    if (objections.length > 0 || !isObject(tool.outputSchema) || this.#outputObjections(tool).length > 0)
      return objections;
    const reason =
      value === undefined
        ? !result.isError && "missing, though the tool has an outputSchema"
        : this.#compile(tool.outputSchema)(value).errorMessage;
    return reason ? [{ path: "structuredContent", reason }] : [];
  }

  #outputObjections({ outputSchema }: JsonObject): Objection[] {
    try {
      if (isObject(outputSchema)) this.#compile(outputSchema);
      return [];
    } catch (error) {
      return [{ path: "outputSchema", reason: messageOf(error) }];
    }
  }

  #compile(schema: JsonObject): (value: unknown) => { errorMessage?: string } {
    // The validator prints a line for each format that it does not know, and has no option against that.
    const { warn } = console;
    console.warn = () => {};
    try {
      return this.#validator.getValidator(schema);
    } finally {
      console.warn = warn;
    }
  }
}
