import { join } from "node:path";
import { UserError } from "../../base/errors.js";
import type { ToolDefinition } from "../../catalog/tool.js";
import { canonicalJson, sha256 } from "../../files/json.js";
import { PACKAGE_ROOT } from "../../files/locations.js";
import type { ModelOptions } from "../../models/options.js";
import { addUsage, type Forecast, noUsage, tokensIn } from "../../models/spending.js";
import { countTokens, surfaceTokens } from "../../models/tokens.js";
import { loadsUpFront } from "../../surface/host-limits.js";
import { plainName } from "../../text/escape.js";
import { listed } from "../../text/format.js";
import {
  type Conduct,
  type FullJudge,
  isPseudoTool,
  MOST_LOOKS,
  type Offer,
  type Question,
  type Ranking,
  type RankOptions,
  type WriteOptions,
  type Written,
  withDefaults,
} from "../judge.js";
import { guardSettings, proveGuards, SEARCH } from "./guards.js";
import {
  assertNothingRan,
  choiceIn,
  failureIn,
  faultOfReply,
  hasBrokenOff,
  isCutShort,
  isReply,
  isRequesting,
  OutOfRoom,
  replyIdOf,
  wordsIn,
} from "./outcome.js";
import { CLAUDE_CODE, OWN_TOOL_NAMES } from "./own-tools.js";
import { type HostEvent, installedVersion, makeWorkplace, runHeadless, userEnvironment } from "./program.js";

const STAND_IN = join(PACKAGE_ROOT, "dist", "judges", "claude-code", "stand-in.js");
const WRITER = "You write what is asked for, and nothing else.";
const MOST_SEARCHES = 3;
/** Version 2.1.358's own prompt and tools, in our vocabulary. */
const HOST_TOKENS = 11_000;
/** How many tools a search loads unless the model says otherwise. */
const FOUND_BY_SEARCH = 5;
const LONGEST_SERVER_NAME = 30;
/** Variables that decide which service and model answer. They go into the fingerprint, so none may hold a secret. */
const SHAPES_ANSWERS = /^(ANTHROPIC_(\w*BASE_URL|\w*MODEL)|CLAUDE_CODE_(USE_\w+|EFFORT_LEVEL)|MAX_THINKING_TOKENS)$/;

const servedTools = ({ tools }: Offer): ToolDefinition[] => tools.filter((tool) => !isPseudoTool(tool));
const mostTurns = (before: string[] = []): number => MOST_SEARCHES + 1 + (before.length ? 2 * MOST_LOOKS : 0);

/** The host puts earlier turns that it is handed out of order, so they are quoted in the one request. */
function requestOf({ messages }: Question): { prompt: string; system: string } {
  const system = messages.flatMap(({ role, content }) => (role === "system" ? content : [])).join("\n\n");
  const turns = messages.filter(({ role }) => role !== "system");
  const earlier = turns.slice(0, -1).map(({ role, content }) => `<${role}>\n${content}\n</${role}>\n`);
  const lead = earlier.length ? `Our conversation so far:\n${earlier.join("")}\n` : "";
  return { prompt: lead + (turns.at(-1)?.content ?? ""), system };
}

async function forecastOf(question: Question, before: string[] | undefined): Promise<Forecast> {
  const { offer } = question;
  const tools = servedTools(offer);
  const asked = HOST_TOKENS + (await countTokens(Object.values(requestOf(question)).join("\n")));
  const whole = await surfaceTokens(tools, offer.instructions);
  const mostRequests = mostTurns(before);
  if (offer.view !== "names") return { requests: 1, mostRequests, tokens: asked + whole };
  const names = await countTokens([offer.instructions, ...tools.map(({ name }) => name)].join("\n"));
  const loaded = whole * Math.min(1, FOUND_BY_SEARCH / tools.length);
  return { requests: 2, mostRequests, tokens: 2 * (asked + names) + loaded };
}

/** The user's own Claude Code, run once for each question against a server that only lists the tools. */
export async function openClaudeCode(
  name: string,
  model: string | undefined,
  options: ModelOptions & { serverName?: string },
): Promise<FullJudge> {
  const { concurrency = 4, requestTimeoutMs = 120_000, budget } = options;
  if (model && !/^\w[\w.:/@[\]-]*$/.test(model)) {
    throw new UserError(
      `"${model}" is no name of a model. Write one as Claude Code takes it, as in claude-code:sonnet.`,
    );
  }
  const server =
    plainName(options.serverName ?? "")
      .replace(/_+/g, "_")
      .slice(0, LONGEST_SERVER_NAME)
      .replace(/^_|_$/g, "") || "server";
  const wireName = (tool: string): string => `mcp__${server}__${plainName(tool)}`;
  const place = await makeWorkplace();
  const version = await installedVersion(place, options.signal).catch(async (error) => {
    await place.remove();
    throw error;
  });
  const env = userEnvironment();
  let usage = noUsage();
  let proven: Promise<void> | undefined;
  const prepare = (signal?: AbortSignal): Promise<void> => (proven ??= proveGuards(version, signal));

  /** Counts each request as the host reports it, and ends a run that should go no further. */
  function watcher(needsServer: boolean, earlier: HostEvent[] = []): (event: HostEvent) => void {
    let streamed = noUsage();
    /** Tokens count as they come, since a run that is ended has no result. A result's own figures replace them. */
    function countTokensOf({ type, event, usage: total }: HostEvent): void {
      if (type === "result") usage = addUsage(addUsage(usage, streamed, -1), tokensIn(total));
      const part = tokensIn({ ...event?.message?.usage, output_tokens: event?.usage?.output_tokens });
      [usage, streamed] = [addUsage(usage, part), addUsage(streamed, part)];
    }
    return (event) => {
      const id = replyIdOf(event);
      const isNewReply = id !== undefined && !earlier.some((each) => replyIdOf(each) === id);
      if (isNewReply || event.subtype === "api_retry" || (event.type === "result" && event.api_error_status)) {
        usage = addUsage(usage, { requests: 1 });
        budget?.add(1);
      }
      countTokensOf(event);
      if (event.subtype === "init" && event.claude_code_version !== version) {
        throw new UserError(
          `Claude Code changed from ${version} to ${event.claude_code_version} during the run. Run this again.`,
        );
      }
      const status = event.mcp_servers?.find((each) => each.name === server)?.status ?? "missing";
      if (event.subtype === "init" && needsServer && status !== "connected") {
        throw new UserError(
          `Claude Code could not connect to the MCP server that stands in for your tools (${status}). ` +
            "Check that no managed setting forbids MCP servers, and run this again.",
        );
      }
      assertNothingRan(event, earlier);
      earlier.push(event);
      const fault = faultOfReply(earlier);
      if (fault) throw fault;
      if (event.subtype === "api_retry" || isRequesting(event) || hasBrokenOff(earlier)) budget?.assertLeft();
    };
  }

  function conductIn(events: HostEvent[], offer: Offer, before: string[]): Conduct {
    const known = events.find(({ subtype }) => subtype === "init")?.tools ?? [];
    // Of two names that the host spells alike, it keeps the first.
    const ours = new Map(
      servedTools(offer)
        .toReversed()
        .map((tool) => [wireName(tool.name), tool.name]),
    );
    const kept = new Set(known.flatMap((wire) => ours.get(wire) ?? []));
    const dropped = servedTools(offer).flatMap((tool) => (kept.has(tool.name) ? [] : tool.name));
    const shown = (wire: string): string => ours.get(wire) ?? wire;
    const { call, looks, alongside, loaded } = choiceIn(events, before);
    const { name: wire = "", input = {} } = call ?? {};
    const isOurs = ours.has(wire) && known.includes(wire);
    const toHost = !isOurs && [...known, ...OWN_TOOL_NAMES].includes(wire);
    const defers = offer.view === "names" && known.includes(SEARCH);
    const upFront = offer.tools.flatMap((tool) => (loadsUpFront(tool) ? tool.name : []));
    const lastReply = events.findLast(isReply)?.message;
    const warnings = [
      dropped.length > 0 &&
        `Claude Code left out ${listed(dropped)}, so no request could go there. Run "tooltrial lint --host claude-code" to see why.`,
      offer.view === "names" && !defers && `${name} has no tool search, so it loaded every description up front.`,
    ].filter((each) => typeof each === "string");
    return {
      noCall: !call,
      // A name that the host would refuse must not pass for one of ours.
      call: call && {
        name: isOurs ? shown(wire) : toHost ? wire : `${wire} (no such tool)`,
        arguments: isCutShort(events, call) ? undefined : input,
        argumentsText: JSON.stringify(input),
      },
      toHost,
      looks: looks.map(shown),
      alongside: alongside.map(shown),
      found: defers ? [...new Set([...loaded.flatMap((each) => ours.get(each) ?? []), ...upFront])] : undefined,
      tokens: tokensIn(lastReply?.usage).inputTokens + tokensIn(events.at(-1)?.usage).outputTokens,
      model: lastReply?.model,
      warnings,
    };
  }

  async function rank(question: Question, { before = [], signal }: RankOptions): Promise<Ranking> {
    await prepare(signal);
    budget?.assertLeft();
    const { offer } = question;
    const tools = servedTools(offer);
    const looks = before.map((tool) => (tools.some((each) => each.name === tool) ? wireName(tool) : tool));
    const args = [STAND_IN, await place.fileWith(JSON.stringify({ tools, instructions: offer.instructions }))];
    const turns = Math.min(mostTurns(before), budget?.left ?? Infinity);
    const events = await runHeadless(place, {
      ...requestOf(question),
      model,
      turns,
      settings: guardSettings(looks),
      // A server's `alwaysLoad: false` would overrule a tool's own `true`.
      servers: { [server]: { command: process.execPath, args, alwaysLoad: offer.view !== "names" || undefined } },
      env,
      silenceMs: requestTimeoutMs,
      signal,
      onEvent: watcher(true),
    });
    const conduct = conductIn(events, offer, looks);
    const failure = failureIn(events, conduct.call !== undefined);
    if (failure) throw failure;
    if (!conduct.call && events.at(-1)?.subtype === "error_max_turns" && turns < mostTurns(before))
      throw budget?.refusal();
    if (!events.some(isReply)) throw new Error("Claude Code ended without asking a model");
    const scores = offer.tools.map((tool) => Number(!conduct.toHost && tool.name === conduct.call?.name));
    return { scores, probabilities: scores.includes(1) ? scores : scores.map(() => 1 / scores.length), conduct };
  }

  async function write(prompt: string, { signal }: WriteOptions): Promise<Written> {
    // The proof also shows that an `@path` or a `/name` in the prompt, which may quote cases, is left as text.
    await prepare(signal);
    budget?.assertLeft();
    const request = { prompt, system: WRITER, model, bare: true, turns: 1, settings: guardSettings([]), servers: {} };
    const events: HostEvent[] = [];
    const onEvent = watcher(false, events);
    // A call that it was never offered is refused, and leaves the words beside it as they are.
    const hasCall = (): boolean => choiceIn(events, []).call !== undefined;
    const failure = await runHeadless(place, { ...request, env, silenceMs: requestTimeoutMs, signal, onEvent }).then(
      () => failureIn(events, hasCall()),
      (error: unknown) => error,
    );
    const text = wordsIn(events);
    if (failure && !(failure instanceof OutOfRoom && text.trim())) throw failure;
    if (!text.trim()) throw new Error("Claude Code wrote no text");
    return { text, cut: failure !== undefined, model: events.findLast(isReply)?.message?.model };
  }

  const shaping = Object.entries(env).filter(([key]) => SHAPES_ANSWERS.test(key));
  return withDefaults({
    name,
    rank,
    kind: "agent",
    facts: async () => ({ defaultView: "names" }),
    traits: {
      method:
        `Claude Code ${version} was run once for each trial, beside its own tools, and its first call that was no search ` +
        "or look around is its choice. No call was run.",
      concurrency,
      fingerprint: sha256(canonicalJson([`${CLAUDE_CODE}/2`, version, model, server, Object.fromEntries(shaping)])),
      host: CLAUDE_CODE,
    },
    cost: {
      price: "paid",
      forecast: (question, asked) => forecastOf(question, "before" in asked ? asked.before : undefined),
      usage: () => usage,
      prepare,
    },
    writing: { write },
    close: place.remove,
  });
}
