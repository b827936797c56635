import type { Transport } from "../peer.js";

export interface CommandTarget {
  command: string;
  args: string[];
  /** The child's whole environment. */
  env: NodeJS.ProcessEnv;
  cwd: string;
}

export interface UrlTarget {
  url: string;
  headers: Record<string, string>;
  /** Goes straight to legacy SSE. Otherwise that is tried once Streamable HTTP is turned down. */
  sse?: boolean;
}

/** How to reach an MCP server. */
export type ServerTarget = CommandTarget | UrlTarget;

export interface ServerTransport extends Transport {
  readonly kind: "stdio" | "Streamable HTTP" | "SSE";
  /** What became of the server, as in "exited with code 1". Absent until the transport closes by itself. */
  readonly ending?: string;
  /** True over HTTP for a server that gave no session, and so cannot tell whose answer it gets to a question. */
  readonly isSessionless?: boolean;
  setProtocolVersion?(version: string): void;
  /** The end of what the server printed besides the protocol, as lines to append to a message. */
  lastWords?(): string;
}

/** Passed to `onmessage` with an error that the transport made up, not the server, which may still be at work. */
export const MADE_UP = Symbol("made up by the transport");

/** A request that the server turned away below JSON-RPC. The connection goes on. */
export class TurnedAway extends Error {
  /** `how` is what the server did, as in "answered HTTP 500". */
  constructor(readonly how: string) {
    super(`The server ${how}.`);
  }
}

/** Leaves out arguments, queries and passwords, where secrets are often kept. */
export function describeTarget(target: ServerTarget): string {
  if ("command" in target) return target.command;
  const { origin, pathname } = new URL(target.url);
  return origin + pathname;
}
