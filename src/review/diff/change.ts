export const DIFF_SCHEMA = "tooltrial/diff/v1";

/** Gravest first. */
export const CHANGE_CLASSES = ["breaking", "wording", "compatible"] as const;

export type ChangeClass = (typeof CHANGE_CLASSES)[number];

export interface TokenChange {
  before: number;
  after: number;
}

export interface SurfaceChange {
  /** Null for the server's instructions, and for a fault of the whole list. */
  tool: string | null;
  /** `added`, `removed`, `refused`, `instructions`, or the field of the tool that changed, such as `inputSchema`. */
  kind: string;
  class: ChangeClass;
  /** The parameter, field or hint, as in `labels[].name`; `*` stands for a map's values. Empty for the whole. */
  path: string;
  message: string;
  /** For wording, and the description of a tool that was added. */
  text?: { before: string; after: string };
  tokens?: TokenChange;
}

export interface SurfaceDiff {
  schema: typeof DIFF_SCHEMA;
  /** By class, gravest first, and then by tool. */
  changes: SurfaceChange[];
  counts: Record<ChangeClass, number>;
  /** Of the instructions and every tool's name, description and input schema. */
  tokens: TokenChange;
  /** Where a file held more than was read, such as a further page. Absent when both were read whole. */
  unread?: string[];
}
