const known = (value) => ({ captured: true, value, reason: "" });
const unknown = (reason, value = "") => ({ captured: false, value, reason });

/** A line as another program writes it: an older one, with no `correlation`. */
export function foreignRecord({ pid = 7, machine = "box", client = "host", ...fields } = {}) {
  return {
    schema: "telemetry/v0",
    at: "2026-03-01T10:00:00.0000000+00:00",
    emitter: { app: "other-app", pid, machine },
    caller: { clientName: known(client), clientVersion: known("1"), model: unknown("not told"), transport: "stdio" },
    tool: "search",
    scope: "",
    argumentsJson: '{"query":"é"}',
    argumentsTruncatedBytes: 0,
    outcome: "answered",
    error: "",
    responseChars: 100,
    responseBody: "",
    responseTruncatedBytes: 0,
    tokens: unknown("none spent", 0),
    serverMs: 2,
    ...fields,
  };
}

export const jsonLines = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join("");

/** One run's files for one day, for `folder`. Each call is a second after the last. `set: null` leaves out the surface. */
export function spoolRun({
  set = "a",
  pid = 7,
  machine = "box",
  start = "2026-03-01T10:00:00",
  calls = [],
  wording = set,
}) {
  const stem = `${start.slice(0, 10)}/other-app-${start.slice(11).replaceAll(":", "-")}-${pid}`;
  const at = (index) => new Date(Date.parse(`${start}Z`) + index * 1000).toISOString();
  const tools = [{ name: "find", source: { originalName: "search" } }, { name: "read" }];
  return {
    [`${stem}.jsonl`]: jsonLines(calls.map((call, index) => foreignRecord({ pid, machine, at: at(index), ...call }))),
    ...(set && { [`${stem}.surface.json`]: JSON.stringify({ descriptionSet: set, descriptionsHash: wording, tools }) }),
  };
}
