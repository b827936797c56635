// What hosts do to a tool surface. Hosts change: when you check these against their sources, move the date.

export const LIMITS_AS_OF = "2026-12";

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
  /** Keywords that are refused at the root of an input schema. */
  refusedAtRoot?: string[];
  /** What the name of a top-level parameter must match. */
  parameterName?: RegExp;
  /** An input schema must be valid under JSON Schema 2020-12. */
  needsValidSchema?: boolean;
  arraysNeedItems?: boolean;
  source: string;
}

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
    parameterName: /^[A-Za-z0-9_.-]{1,64}$/,
    needsValidSchema: true,
    source:
      'platform.claude.com, "Define tools"; code.claude.com/docs/en/mcp; makenotion/notion-mcp-server issue 341; ' +
      "anthropics/claude-code issue 586",
  },
  {
    id: "cursor",
    label: "Cursor",
    name: { chars: 60, added: 0 },
    tools: 80,
    source: "ComposioHQ/composio issue 2788; Snowflake-Labs/mcp issue 77",
  },
  {
    id: "vscode",
    label: "VS Code",
    tools: 128,
    arraysNeedItems: true,
    source: "microsoft/vscode-copilot-release issue 11653; microsoft/vscode issue 246119",
  },
];

/** From the MCP specification, and so an error on every host. */
export const TOOL_NAME = /^[A-Za-z0-9_.-]{1,128}$/;

/** The specification demands `type: object` at the root. Source: anthropics/claude-code issue 88049. */
export const WITHOUT_OBJECT_ROOT = "Claude Code then drops every tool of the server";
