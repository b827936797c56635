import type { Place } from "../base/errors.js";
import type { ToolDefinition } from "../catalog/tool.js";
import type { Message } from "../models/chat.js";
import type { RunCase } from "./results.js";

/** A case that has been read and checked. A run stores only the fields of `RunCase`. */
export interface Case extends Omit<RunCase, "ownTools"> {
  /** The group, if the case itself names one. */
  namedGroup?: string;
  /** Turns before the prompt. */
  messages: Message[];
  /** They replace the surface for this case. */
  tools?: ToolDefinition[];
  place: Place;
}

/** Whether the model must write a call for this case, and so be shown schemas. */
export function writesCalls(testCase: Case): boolean {
  return testCase.relevant !== undefined || testCase.arguments !== undefined;
}
