// What MCP forbids or advises against, whatever the host.

import { isObject, type JsonObject } from "../../base/values.js";
import { formatObjections, type OfficialClient } from "../../mcp/client/official.js";
import { TOOL_NAME, WITHOUT_OBJECT_ROOT } from "../../surface/host-limits.js";
import type { LintFinding, LintPlace } from "./finding.js";

const ROOT_TYPE = /^inputSchema(\.type)?$/;

function refusal(place: LintPlace, what: string, fault: string): LintFinding {
  return {
    rule: "client-refuses",
    severity: "error",
    place,
    message: `the official MCP client refuses the whole tool list for ${what} (${fault}).`,
    fix: "Mend that in the server. A field with no value must be left out, not null.",
  };
}

/** `tool` is as its provider sent it. */
export function checkSpecification(tool: JsonObject, client: OfficialClient, place: LintPlace = {}): LintFinding[] {
  const findings: LintFinding[] = [];
  if (!TOOL_NAME.test(String(tool.name))) {
    const fix = 'Use 1 to 128 letters, digits, "_", "-" or "."; "name" in a set\'s file renames a tool.';
    findings.push({
      rule: "invalid-name",
      severity: "warning",
      place,
      message: "MCP advises against this name, and hosts respell it.",
      fix,
    });
  }
  const objections = client.toolObjections(tool);
  const others = objections.filter(({ path }) => !ROOT_TYPE.test(path));
  if (others.length < objections.length) {
    const [fault, fix] = isObject(tool.inputSchema)
      ? ['the input schema\'s root is not of type "object", as MCP demands', 'Put "type": "object" at the root.']
      : ["there is no input schema, which MCP demands", 'Give it at least "inputSchema": { "type": "object" }.'];
    const message = `${fault}. ${WITHOUT_OBJECT_ROOT}.`;
    findings.push({ rule: "schema-root-type", severity: "error", place, message, fix });
  }
  const uncallable = client.callObjections(tool);
  if (uncallable.length) {
    const message = `the official MCP client cannot call this tool (${formatObjections(uncallable)}).`;
    findings.push({ rule: "client-refuses", severity: "error", place, message, fix: "Mend that in the server." });
  }
  return others.length ? [...findings, refusal(place, "this tool", formatObjections(others))] : findings;
}

/** What is wrong with a wrapped server's pages, and no longer shows in the tools that were read from them. */
export function checkPages(pages: JsonObject[], client: OfficialClient): LintFinding[] {
  const findings = pages
    .map((page) => client.pageObjections(page))
    .flatMap((objections) => (objections.length ? refusal({}, "its result", formatObjections(objections)) : []));
  const seen = new Set<string>();
  for (const [index, entry] of pages.flatMap((page) => page.tools).entries()) {
    if (!isObject(entry) || typeof entry.name !== "string") {
      findings.push(refusal({}, `tool ${index + 1}`, 'it has no "name"'));
      continue;
    }
    if (seen.has(entry.name)) {
      const [message, fix] = ["the server lists this name twice.", "Rename or remove one of the two."];
      findings.push({ rule: "repeated-name", severity: "error", place: { tool: entry.name }, message, fix });
    }
    seen.add(entry.name);
  }
  return findings;
}
