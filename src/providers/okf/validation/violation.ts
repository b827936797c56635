export const OKF_VERSION = "0.2";

/** Only an error makes a bundle non-conformant. */
export type Severity = "error" | "warning" | "info";

export interface Violation {
  severity: Severity;
  /** From the bundle's root. */
  path: string;
  message: string;
}

export function violations(severity: Severity, path: string, messages: Iterable<string>): Violation[] {
  return [...messages].map((message) => ({ severity, path, message }));
}

/** A value from a file, on one line. */
export function quoted(value: unknown): string {
  return typeof value === "object" && value !== null ? "(a list or mapping)" : JSON.stringify(value);
}
