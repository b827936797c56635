// A request's top-level fields: those that a user adds, and which one a rejection is about.

import { UserError } from "../../base/errors.js";
import { type JsonObject, objectAt } from "../../base/values.js";
import type { RejectedRequest } from "../../models/endpoint/faults.js";

const ON_TRIAL = "it would change what is being tested";
const UNREADABLE = "the answer could not be read";
const RESERVED: ReadonlyMap<string, string> = new Map([
  ...["model", "messages", "system", "tools", "functions", "function_call", "mcp_servers", "web_search_options"].map(
    (field) => [field, ON_TRIAL] as const,
  ),
  ...["input", "instructions", "previous_response_id", "conversation"].map((field) => [field, ON_TRIAL] as const),
  ...["stream", "stream_options", "response_format", "background"].map((field) => [field, UNREADABLE] as const),
  ["tool_choice", 'the suite\'s key "tool-choice" sets it'],
]);

export function checkRequestFields(judge: string, fields: JsonObject): void {
  for (const [field, value] of Object.entries(fields)) {
    const why = RESERVED.get(field);
    if (!why || (field === "tool_choice" && value === null)) continue;
    throw new UserError(`${judge} cannot take the request field "${field}", since ${why}. Remove it.`);
  }
}

/** `fields` replace those of `body`, and a null takes one away. */
export function withFields(body: JsonObject, fields: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries({ ...body, ...fields }).filter(([, value]) => value !== null));
}

/** Where /responses has what /chat/completions has under these names. */
const MOVED: ReadonlyMap<string, string> = new Map([
  ["reasoning_effort", "reasoning.effort"],
  ["verbosity", "text.verbosity"],
  ["max_tokens", "max_output_tokens"],
  ["max_completion_tokens", "max_output_tokens"],
]);

/** A user cannot know which of the two a model will need, so one spelling serves both. */
export function fieldsForResponses(fields: JsonObject): JsonObject {
  const moved = Object.fromEntries(Object.entries(fields).filter(([field]) => !MOVED.has(field)));
  for (const [field, place] of MOVED) {
    const [outer = "", inner] = place.split(".");
    const value = fields[field] ?? undefined;
    if (value !== undefined) moved[outer] = inner ? { ...objectAt(moved, outer), [inner]: value } : value;
  }
  return moved;
}

/** A tool's schema, or a call that the model botched, may name a parameter that happens to be called "seed". */
const ABOUT_CONTENT = /schema|\b(tools|messages)[.[]\d|tool call validation|pars(e|ing) tool call|call a function/i;

export function isAbout({ param, reason }: RejectedRequest, field: string): boolean {
  if (param) return param.split(/[.[]/)[0] === field || param === MOVED.get(field);
  return !ABOUT_CONTENT.test(reason) && reason.split(/[^\w-]+/).includes(field);
}
