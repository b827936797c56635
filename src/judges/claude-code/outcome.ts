// What one run of Claude Code came to: a choice, or a failure with its remedy.

import { UserError } from "../../base/errors.js";
import { shorten } from "../../text/escape.js";
import { SEARCH } from "./guards.js";
import { blocksOf, type ContentBlock, type HostEvent } from "./program.js";

/** The host reports a failure as a reply of its own making. */
export function isReply({ type, error, message }: HostEvent): boolean {
  return type === "assistant" && !error && message?.model !== "<synthetic>";
}

const isStart = ({ event }: HostEvent): boolean => event?.type === "message_start";
const stopOf = ({ event }: HostEvent): string | undefined => event?.delta?.stop_reason ?? undefined;

/** The host is about to send a request. */
export function isRequesting({ subtype, status }: HostEvent): boolean {
  return subtype === "status" && status === "requesting";
}

/** The id of the model's reply that an event begins or belongs to. */
export function replyIdOf(event: HostEvent): string | undefined {
  return isReply(event) ? event.message?.id : event.event?.message?.id;
}

/** The last reply's stream has ended without saying why. */
export function hasBrokenOff(events: HostEvent[]): boolean {
  return events.at(-1)?.event?.type === "message_stop" && !events.slice(events.findLastIndex(isStart)).some(stopOf);
}

/** The text of the model's last reply, which comes in an event for each block. */
export function wordsIn(events: HostEvent[]): string {
  const id = events.map(replyIdOf).findLast(Boolean);
  const parts = events.filter((event) => isReply(event) && event.message?.id === id);
  return parts.flatMap((part) => blocksOf(part, "text").map(({ text }) => text)).join("");
}

/** A reply reached the output limit. That fails a trial, and only shortens a writer's text. */
export class OutOfRoom extends Error {}

function faultOf(stop: string | null | undefined, hasCall: boolean, hasWords: boolean): Error | undefined {
  const cutShort = `Claude Code's answer was cut short (${stop})`;
  if (stop === "refusal") return new Error(cutShort);
  // A call that ran out of room has still named its tool.
  if (stop === "max_tokens" && !hasCall) return new OutOfRoom(cutShort);
  return hasCall || hasWords ? undefined : new Error("Claude Code got an empty answer");
}

/** Why the reply that the last event ends is no answer. Left alone, the host would ask again, outside its turns. */
export function faultOfReply(events: HostEvent[]): Error | undefined {
  const [stop, isBroken] = [stopOf(events.at(-1) as HostEvent), hasBrokenOff(events)];
  if (!stop && !isBroken) return undefined;
  const parts = events.slice(events.findLastIndex(isStart)).filter(isReply);
  const hasCall = parts.some((part) => blocksOf(part, "tool_use").length > 0);
  if (isBroken) return hasCall ? new Error("Claude Code met a server error in the middle of a call") : undefined;
  return faultOf(stop, hasCall, wordsIn(events).trim() !== "");
}

/** Whether a call's arguments may lack their end. */
export function isCutShort(events: HostEvent[], call: ContentBlock): boolean {
  const holder = events.findLast((event) => blocksOf(event, "tool_use").includes(call));
  const lastPart = events.findLast(isReply);
  const isLast =
    holder === lastPart && Array.isArray(holder?.message?.content) && holder.message.content.at(-1) === call;
  return "__unparsedToolInput" in (call.input ?? {}) || (isLast && events.at(-1)?.stop_reason === "max_tokens");
}

/** A `UserError` is one that the next trial would meet too. */
export function failureIn(events: HostEvent[], hasCall = false): Error | undefined {
  const result = events.at(-1) as HostEvent;
  const kind = events.findLast(({ type, error }) => type === "assistant" && error)?.error;
  const isOutOfTurns = result.subtype === "error_max_turns";
  if (!kind && (!result.is_error || isOutOfTurns)) {
    // A reply that was not streamed shows only here how it ended.
    return faultOf(result.stop_reason, hasCall, isOutOfTurns || Boolean(result.result?.trim()));
  }
  const said = shorten(result.result?.trim() || (result.subtype ?? "failed"), 300);
  const stop = (fault: string, remedy: string): UserError => new UserError(`${fault} (${said}). ${remedy}`);
  const limit = events.findLast(({ rate_limit_info }) => rate_limit_info?.status === "rejected")?.rate_limit_info;
  if (kind === "authentication_failed") {
    return stop(
      "Claude Code is not logged in, or its key was refused",
      'Run "claude" and log in, or set ANTHROPIC_API_KEY.',
    );
  }
  if (kind === "rate_limit" && limit) {
    const when = limit.resetsAt
      ? `after ${new Date(limit.resetsAt * 1000).toISOString().slice(0, 16).replace("T", " ")} UTC`
      : "when it has reset";
    return new UserError(`Claude Code has reached your plan's usage limit. Run this again ${when}.`);
  }
  if (kind === "rate_limit")
    return stop("Claude Code met a rate limit", "Wait a minute, and run this again with a lower --concurrency.");
  if (kind === "billing_error") return stop("Claude Code's account cannot pay", "Add credit, and run this again.");
  if (kind === "model_not_found")
    return stop("Claude Code cannot use that model", "Check the name after claude-code:, or leave it out.");
  if (result.terminal_reason === "prompt_too_long") {
    return stop(
      "The tools and the request do not fit Claude Code's context",
      'Offer fewer with "tools", or leave them deferred.',
    );
  }
  const wasAnswered = events.slice(events.findLastIndex(isRequesting)).some(isStart);
  if (kind === "server_error" && !result.api_error_status && !wasAnswered) {
    return stop(
      "Claude Code cannot reach its API server",
      "Check the network, any proxy and ANTHROPIC_BASE_URL, and run this again.",
    );
  }
  return new Error(`Claude Code ${kind === "server_error" ? "met a server error" : "failed"}: ${said}`);
}

/** A call that came back without an error has run. */
export function assertNothingRan(event: HostEvent, earlier: HostEvent[]): void {
  for (const { tool_use_id, is_error } of blocksOf(event, "tool_result")) {
    const name = earlier.flatMap((each) => blocksOf(each, "tool_use")).findLast(({ id }) => id === tool_use_id)?.name;
    if (is_error || name === SEARCH) continue;
    throw new UserError(
      `Claude Code ran a call to ${name} in spite of both guards, so the run was stopped. Check your organisation's managed settings.`,
    );
  }
}

/** Tools go by the host's names. */
export interface Choice {
  /** The first call that is neither a search nor a look around. */
  call?: ContentBlock;
  looks: string[];
  alongside: string[];
  /** What searches loaded before that call. */
  loaded: string[];
}

export function choiceIn(events: HostEvent[], before: string[]): Choice {
  const choice: Choice = { looks: [], alongside: [], loaded: [] };
  let reply: string | undefined;
  for (const event of events) {
    if (choice.call && isReply(event) && event.message?.id !== reply) break;
    for (const call of blocksOf(event, "tool_use")) {
      const { name = "" } = call;
      if (name === SEARCH) continue;
      if (choice.call) choice.alongside.push(name);
      else if (before.includes(name)) choice.looks.push(name);
      else [choice.call, reply] = [call, event.message?.id];
    }
    for (const { content } of choice.call ? [] : blocksOf(event, "tool_result")) {
      if (Array.isArray(content)) choice.loaded.push(...content.flatMap((part) => part.tool_name ?? []));
    }
  }
  return choice;
}
