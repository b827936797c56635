import { isObject, type JsonObject } from "../base/values.js";
import { type Captured, NO_LEG, NO_PHASE, type SpoolRecord, TELEMETRY_SCHEMA } from "./record.js";

export const NOT_JSON = "not valid JSON";
const NOT_GIVEN = "the line does not say";
const OUTCOMES: readonly unknown[] = ["answered", "refused", "error"];
// Without an offset, the time would depend on where it is read.
const TIME_WITH_OFFSET = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d)$/i;

const isAmount = (value: unknown): value is number =>
  typeof value === "number" && value >= 0 && value <= Number.MAX_SAFE_INTEGER;
const amount = (value: unknown): number => (isAmount(value) ? value : 0);
const text = (value: unknown): string => (typeof value === "string" ? value : "");
const fields = (value: unknown): JsonObject => (isObject(value) ? value : {});

function readCaptured<Value>(given: unknown, read: (value: unknown) => Value, absent = NOT_GIVEN): Captured<Value> {
  if (!isObject(given)) return { captured: false, value: read(undefined), reason: absent };
  return { captured: given.captured === true, value: read(given.value), reason: text(given.reason) };
}

function findFault({ schema, at, emitter, tool, outcome, responseChars, serverMs }: JsonObject): string | undefined {
  if (typeof schema !== "string") return 'there is no "schema"';
  if (schema !== TELEMETRY_SCHEMA) return `unknown schema "${schema.slice(0, 60)}" (known: ${TELEMETRY_SCHEMA})`;
  if (!TIME_WITH_OFFSET.test(text(at)) || Number.isNaN(Date.parse(text(at)))) {
    return '"at" is not an ISO 8601 time with an offset';
  }
  if (!Number.isInteger(fields(emitter).pid)) return '"emitter.pid" is not an integer';
  if (typeof tool !== "string") return '"tool" is not text';
  if (!OUTCOMES.includes(outcome)) return `"outcome" is not one of ${OUTCOMES.join(", ")}`;
  if (!isAmount(responseChars)) return '"responseChars" is not a number of 0 or more';
  if (!isAmount(serverMs)) return '"serverMs" is not a number of 0 or more';
  return undefined;
}

/** Any writer's line as a whole record, or why it is none. A field that no figure rests on may be missing. */
export function parseRecord(line: string): SpoolRecord | string {
  let json: unknown;
  try {
    json = JSON.parse(line);
  } catch {
    return NOT_JSON;
  }
  if (!isObject(json)) return "not a JSON object";
  const fault = findFault(json);
  if (fault) return fault;
  const [emitter, caller, correlation] = [fields(json.emitter), fields(json.caller), fields(json.correlation)];
  return {
    schema: TELEMETRY_SCHEMA,
    at: text(json.at),
    emitter: { app: text(emitter.app), pid: emitter.pid as number, machine: text(emitter.machine) },
    caller: {
      clientName: readCaptured(caller.clientName, text),
      clientVersion: readCaptured(caller.clientVersion, text),
      model: readCaptured(caller.model, text),
      transport: text(caller.transport),
    },
    correlation: {
      leg: readCaptured(correlation.leg, text, NO_LEG),
      phase: readCaptured(correlation.phase, text, NO_PHASE),
    },
    tool: text(json.tool),
    scope: text(json.scope),
    argumentsJson: text(json.argumentsJson),
    argumentsTruncatedBytes: amount(json.argumentsTruncatedBytes),
    outcome: json.outcome as SpoolRecord["outcome"],
    error: text(json.error),
    responseChars: amount(json.responseChars),
    responseBody: text(json.responseBody),
    responseTruncatedBytes: amount(json.responseTruncatedBytes),
    tokens: readCaptured(json.tokens, amount),
    serverMs: amount(json.serverMs),
  };
}
