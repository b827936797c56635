// The SDK's own list, which a test compares. Importing it would load every protocol schema at start-up.
export const LATEST_PROTOCOL_VERSION = "2025-11-25";
export const PROTOCOL_VERSIONS: readonly string[] = [
  LATEST_PROTOCOL_VERSION,
  "2025-06-18",
  "2025-03-26",
  "2024-11-05",
  "2024-10-07",
];

export function agreeVersion(requested: unknown): string {
  return PROTOCOL_VERSIONS.find((version) => version === requested) ?? LATEST_PROTOCOL_VERSION;
}
