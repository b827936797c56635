// All that differs between the APIs, apart from the way to the server.

import type { JsonObject } from "../../base/values.js";
import type { Usage } from "../../models/spending.js";
import type { CallRequestOptions } from "../judge.js";
import type { ChatPrompt } from "./request.js";

export interface WireCall {
  name: string;
  argumentsText: string;
  /** True when the arguments may lack their end, however whole they look. */
  cutShort?: boolean;
  echo?: JsonObject;
}

export interface Reply {
  calls: WireCall[];
  words: string;
  /** True when the words or the call ran out of room. */
  cut?: boolean;
  /** True when thoughts took some of that room. */
  thought?: boolean;
  /** Why the reply is no answer: it ran out of room, the service kept it back or failed, or its call is lost or void. */
  fault?: "unfinished" | "withheld" | "broken" | "garbled" | "void";
  usage: Omit<Usage, "requests">;
}

export type Said = Omit<Reply, "usage">;

/** One of the two ways to ask an OpenAI-compatible server. */
export interface OpenAiForm {
  path: string;
  bodyOf(prompt: ChatPrompt): JsonObject;
  saidIn(answer: JsonObject): Said;
}

export interface Asking extends CallRequestOptions {
  /** The most tokens that the reply may hold. */
  room: number;
  /** Sends a request, with the model's name added. */
  post(path: string, body: JsonObject): Promise<JsonObject>;
}

export interface Dialect {
  /** Raised when answers that are cached would no longer do. */
  version: number;
  longestName: number;
  /** True when a model cannot be made to call a tool. */
  alwaysMayStop: boolean;
  /** For the method's sentence. */
  temperature: string;
  /** The room that a reply gets at first, and after each time that it was unfinished. */
  rooms: number[];
  ask(prompt: ChatPrompt, asking: Asking): Promise<Reply>;
  usageIn(answer: JsonObject): Reply["usage"];
}

/** For a model whose thinking cannot be switched off. */
export const THINKING_ROOM = 8192;
