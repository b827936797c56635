// What hosts do to a tool surface. Hosts change: when you check these against their sources, move the date.

import { objectAt } from "../base/values.js";
import type { ToolDefinition } from "../catalog/tool.js";

export const LIMITS_AS_OF = "2026-12";

/** Keys of a tool's `_meta` that Claude Code reads: more words to find it by, and whether it is loaded with no search. */
export const SEARCH_HINT = "anthropic/searchHint";
export const ALWAYS_LOAD = "anthropic/alwaysLoad";

/** A tool that is only for an app's own interface is never shown to a model. */
export function isForModel(tool: ToolDefinition): boolean {
  const { visibility } = objectAt(objectAt(tool, "_meta"), "ui");
  return !Array.isArray(visibility) || visibility.includes("model");
}

export function loadsUpFront(tool: ToolDefinition): boolean {
  return objectAt(tool, "_meta")[ALWAYS_LOAD] === true;
}

/** What a host's search reads of a tool, beside what a model does. */
export function searchMarks(tool: ToolDefinition): unknown[] {
  return [tool.title, objectAt(tool, "_meta")[SEARCH_HINT], loadsUpFront(tool)];
}

export interface Host {
  /** What `--host` takes. */
  id: string;
  label: string;
  /** Another host whose limits apply too, unless this one gives its own. */
  sendsTo?: string;
  /** Descriptions and server instructions are silently cut at this many characters. */
  textChars?: number;
  /** The same for a description that its tool search loads. */
  loadedChars?: number;
  /** The longest name, counting the server's name and `added` more characters. */
  name?: { chars: number; added: number };
  tools?: number;
  /** What it does past that many. */
  pastTools?: string;
  /** Before a search, the model sees only this much of the first line of the server's instructions. */
  firstLineChars?: number;
  /** Keywords that it takes out of input schemas, and the size in bytes past which parameters' text goes too. */
  droppedKeywords?: string[];
  schemaBytes?: number;
  /** Keywords that are refused at the root of an input schema. */
  refusedAtRoot?: string[];
  /** What the name of a top-level parameter must match. */
  parameterName?: RegExp;
  /** An input schema must be valid under JSON Schema 2020-12. */
  needsValidSchema?: boolean;
  arraysNeedItems?: boolean;
  source: string;
}

export const PARAMETER_NAME = /^[A-Za-z0-9_.-]{1,64}$/;

export const HOSTS: readonly Host[] = [
  {
    id: "claude-code",
    label: "Claude Code",
    sendsTo: "anthropic-api",
    textChars: 4096,
    loadedChars: 16_384,
    refusedAtRoot: [],
    source:
      "Release notes of 2.1.296. A tool loaded through tool search keeps 16,384. " +
      "code.claude.com/docs/en/mcp: a union at the root is flattened.",
  },
  {
    id: "claude-code-2.1.295",
    label: "Claude Code 2.1.84 to 2.1.295",
    sendsTo: "anthropic-api",
    textChars: 2048,
    refusedAtRoot: [],
    source: "anthropics/claude-code issue 87650. A union at the root is flattened from 2.1.195.",
  },
  {
    id: "anthropic-api",
    label: "the Anthropic API",
    name: { chars: 128, added: "mcp____".length },
    refusedAtRoot: ["oneOf", "anyOf", "allOf"],
    parameterName: PARAMETER_NAME,
    needsValidSchema: true,
    source:
      'platform.claude.com, "Define tools"; code.claude.com/docs/en/mcp; makenotion/notion-mcp-server issue 341; ' +
      "anthropics/claude-code issue 586",
  },
  {
    id: "codex",
    label: "Codex",
    firstLineChars: 250,
    droppedKeywords: ["default", "minimum", "maximum", "pattern", "format", "minLength", "maxLength", "maxItems"],
    schemaBytes: 5000,
    source: "Runs of 0.177.3 against a scripted API",
  },
  {
    id: "cursor",
    label: "Cursor",
    name: { chars: 60, added: 0 },
    source: "ComposioHQ/composio issue 2788. It now loads only names, so its old limit of 80 tools is not checked.",
  },
  {
    id: "vscode",
    label: "VS Code",
    tools: 128,
    pastTools: "folds them into groups, unless its tool search is on",
    arraysNeedItems: true,
    source: "microsoft/vscode-copilot-release issue 11653; microsoft/vscode issue 246119",
  },
];

/** The MCP specification says that a name should be such. Hosts respell one that is not. */
export const TOOL_NAME = /^[A-Za-z0-9_.-]{1,128}$/;

/** The specification demands `type: object` at the root. Source: anthropics/claude-code issue 88049. */
export const WITHOUT_OBJECT_ROOT = "Claude Code then drops the tool, and its older versions every tool of the server";
