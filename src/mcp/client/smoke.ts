import { messageOf } from "../../base/errors.js";
import { pace } from "../../base/pace.js";
import { isObject, type JsonObject, objectAt } from "../../base/values.js";
import { settlesWithin } from "../../catalog/ceiling.js";
import { assertWalkable } from "../../catalog/readable.js";
import { resultText, type ToolResult } from "../../catalog/results.js";
import { metaSchemaFaults } from "../../catalog/schema-faults.js";
import { isStateless, LATEST_PROTOCOL_VERSION, PROTOCOL_VERSIONS, STATELESS_VERSION } from "../versions.js";
import { formatObjections, messageObjections, type Objection, OfficialClient } from "./official.js";
import { openSession, type Session, type SessionOptions, START_TIMEOUT_MS } from "./session.js";
import type { ServerTarget } from "./target.js";

export interface Check {
  check: "config" | "handshake" | "protocol" | "tools" | "ping" | "call" | "stdout" | "older";
  status: "ok" | "warning" | "failed";
  detail: string;
}

export interface SmokeOptions extends Pick<SessionOptions, "name" | "greeting" | "startTimeoutMs" | "signal"> {
  /** No tool is called unless one is named here. */
  call?: { name: string; arguments: JsonObject };
}

type StepOutcome = Omit<Check, "check">;

const SHOWN_NAMES = 8;
const SHOWN_CHARS = 200;
const ok = (detail: string): StepOutcome => ({ status: "ok", detail });
const warning = (detail: string): StepOutcome => ({ status: "warning", detail });
const failed = (detail: string): StepOutcome => ({ status: "failed", detail });

const refused = (what: string, objections: Objection[]): string =>
  `The official client refuses ${what} (${formatObjections(objections)}).`;

function someLines(lines: string[]): string {
  const more = lines.length > SHOWN_NAMES ? [`And ${lines.length - SHOWN_NAMES} more, which lint lists.`] : [];
  return [...lines.slice(0, SHOWN_NAMES), ...more].join("\n");
}

function judgeGreeting({ greeting }: Session): StepOutcome {
  const { protocolVersion, capabilities, serverInfo } = greeting;
  const stateless = isStateless(greeting);
  const isNamed = isObject(serverInfo) && serverInfo.name && serverInfo.version !== undefined;
  if (!stateless && !(isObject(capabilities) && isNamed)) {
    return failed('The initialize result needs "capabilities", and "serverInfo" with a name and a version.');
  }
  if (!stateless && !PROTOCOL_VERSIONS.includes(String(protocolVersion))) {
    return failed(
      `It speaks revision ${protocolVersion}. Hosts know ${[STATELESS_VERSION, ...PROTOCOL_VERSIONS].join(", ")}.`,
    );
  }
  const objections = new OfficialClient(stateless).greetingObjections(greeting);
  if (objections.length)
    return failed(refused(`the ${stateless ? "server/discover" : "initialize"} result`, objections));
  return ok(
    `revision ${protocolVersion}; offers ${Object.keys(objectAt(greeting, "capabilities")).join(", ") || "nothing"}`,
  );
}

function whyListFails(tool: JsonObject, client: OfficialClient): string[] {
  try {
    assertWalkable(tool);
  } catch (error) {
    return [messageOf(error)];
  }
  if (!isObject(tool.inputSchema) || tool.inputSchema.type !== "object") {
    return [`"${tool.name}" needs an inputSchema of "type": "object", or hosts reject the whole list.`];
  }
  const objections = client.toolObjections(tool);
  if (objections.length) return [refused(`the whole list for "${tool.name}"`, objections)];
  const uncallable = client.callObjections(tool);
  return uncallable.length ? [refused(`to call "${tool.name}"`, uncallable)] : [];
}

/** Only what keeps a host from loading the tools. Wording and hosts' limits are for `lint`. */
async function judgeTools(session: Session, pages: JsonObject[], signal?: AbortSignal): Promise<StepOutcome> {
  const tools = toolsIn(pages);
  const client = new OfficialClient(isStateless(session.greeting));
  const faults = pages
    .map((page) => client.pageObjections(page))
    .flatMap((found) => (found.length ? refused("the whole list", found) : []));
  if (tools.length + faults.length === 0) return warning(`It lists no tools.${session.lastWords()}`);
  const { capabilities } = session.greeting;
  if (!(isObject(capabilities) && capabilities.tools)) {
    faults.unshift('It does not declare the "tools" capability, so hosts never ask for its tools.');
  }
  const [breathe, seen] = [pace(signal), new Set<unknown>()];
  const dropped: string[] = [];
  for (const [index, tool] of tools.entries()) {
    await breathe();
    const { name } = tool;
    if (typeof name !== "string" || !name) faults.push(`Tool ${index + 1} has no "name".`);
    else faults.push(...(seen.has(name) ? [`"${name}" is listed twice.`] : whyListFails(tool, client)));
    seen.add(name);
    const [invalid] = faults.length ? [] : await metaSchemaFaults(tool.inputSchema);
    if (invalid) dropped.push(`Some hosts refuse "${name}": its inputSchema is not JSON Schema 2020-12 (${invalid}).`);
  }
  if (faults.length) return failed(someLines(faults));
  const cursor = pages.at(-1)?.nextCursor;
  if (cursor !== undefined) {
    dropped.push(
      `Its last page has "nextCursor": ${JSON.stringify(cursor)}, which some hosts follow without end. Leave it out.`,
    );
  }
  if (dropped.length) return warning(someLines(dropped));
  const names = [...seen].slice(0, SHOWN_NAMES).join(", ");
  return ok(`${tools.length}: ${names}${tools.length > SHOWN_NAMES ? ", …" : ""}`);
}

function toolsIn(pages: JsonObject[]): JsonObject[] {
  return pages.flatMap((page) => page.tools).map((entry) => (isObject(entry) ? entry : {}));
}

async function ask(session: Session, method: string, params: JsonObject | undefined, ms: number): Promise<JsonObject> {
  const answer = session.request(method, params);
  if (await settlesWithin(ms, answer)) return answer;
  throw new Error(`No answer to ${method} within ${ms / 1000} s.${session.lastWords()}`);
}

function judgeResult(session: Session, name: string, result: JsonObject, pages: JsonObject[]): StepOutcome {
  const tool = toolsIn(pages).find((each) => each.name === name);
  const objections = new OfficialClient(isStateless(session.greeting)).resultObjections(result, tool);
  if (objections.length) return failed(refused(`the result of "${name}"`, objections));
  const text = resultText(result as ToolResult);
  const shown = `${name}: ${text.slice(0, SHOWN_CHARS)}${text.length > SHOWN_CHARS ? "…" : ""}`;
  return result.isError ? failed(shown) : ok(shown);
}

/** Connects as a host of revision `protocolVersion` does. Also gives whether the stateless one came to be spoken. */
async function smokeAs(
  protocolVersion: string,
  target: ServerTarget,
  options: SmokeOptions,
): Promise<{ checks: Check[]; stateless?: boolean }> {
  const { call, signal, startTimeoutMs = START_TIMEOUT_MS } = options;
  const stray: string[] = [];
  const started = performance.now();
  let pages: JsonObject[] = [];
  let malformed: Objection[] = [];
  let session: Session;
  try {
    session = await openSession(target, {
      ...options,
      greeting: { ...options.greeting, protocolVersion },
      onStrayOutput: (line) => stray.length || stray.push(line),
      onMessage(message) {
        if (malformed.length === 0) malformed = messageObjections(message);
      },
    });
  } catch (error) {
    signal?.throwIfAborted();
    return { checks: [{ check: "handshake", ...failed(messageOf(error)) }] };
  }

  const { serverInfo } = session.greeting;
  const who = isObject(serverInfo) ? `${serverInfo.name} ${serverInfo.version}` : "a server with no name";
  const took = Math.round(performance.now() - started);
  const checks: Check[] = [
    { check: "handshake", ...ok(`${who} over ${session.transport}, in ${took} ms`) },
    { check: "protocol", ...judgeGreeting(session) },
  ];
  const attempt = async (check: Check["check"], step: () => Promise<StepOutcome>, onError = failed): Promise<void> => {
    const outcome = await step().catch((error) => (session.isOpen ? onError : failed)(messageOf(error)));
    if (session.isOpen || checks.at(-1)?.detail !== outcome.detail) checks.push({ check, ...outcome });
  };
  const stop = (): void => void session.close();
  signal?.addEventListener("abort", stop);
  await attempt("tools", async () => {
    pages = (await session.listTools()).pages;
    return judgeTools(session, pages, signal);
  });
  await attempt("ping", () => ask(session, "ping", undefined, startTimeoutMs).then(() => ok("answered")), warning);
  if (call) {
    await attempt("call", async () =>
      judgeResult(session, call.name, await ask(session, "tools/call", call, startTimeoutMs), pages),
    );
  }
  if (malformed.length && checks[1]?.status === "ok") {
    checks[1] = { check: "protocol", ...failed(refused("one of its JSON-RPC messages", malformed)) };
  }
  if (stray[0] !== undefined) {
    const detail = `It printed ${JSON.stringify(stray[0].slice(0, SHOWN_CHARS))} among the protocol. Log to standard error.`;
    checks.push({ check: "stdout", ...failed(detail) });
  }
  signal?.removeEventListener("abort", stop);
  await session.close();
  signal?.throwIfAborted();
  return { checks, stateless: isStateless(session.greeting) };
}

/** Does what hosts of both eras do on connecting, and says how each step went. A tool is called once at most. */
export async function smokeTest(target: ServerTarget, options: SmokeOptions = {}): Promise<Check[]> {
  const { checks, stateless } = await smokeAs(STATELESS_VERSION, target, options);
  if (!stateless) return checks;
  const older = await smokeAs(LATEST_PROTOCOL_VERSION, target, { ...options, call: undefined });
  const faults = older.checks.filter(
    ({ status, detail }) => status !== "ok" && !checks.some((each) => each.detail === detail),
  );
  const outcomes = older.stateless
    ? [warning(`It speaks only ${STATELESS_VERSION}. An older host can use it through tooltrial, but not directly.`)]
    : faults.map(({ status, detail }) => ({ status, detail }));
  if (outcomes.length === 0) outcomes.push(ok(older.checks[1]?.detail ?? ""));
  return [...checks, ...outcomes.map((outcome): Check => ({ check: "older", ...outcome }))];
}
