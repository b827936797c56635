import { UserError } from "../../base/errors.js";
import { suggestName } from "../../base/suggest.js";
import type { SurfaceTool } from "../../surface/reword.js";
import { listed, whole } from "../../text/format.js";
import type { LintFinding, LintOptions, LintPlace } from "./finding.js";
import { HOSTS, type Host, TOOL_NAME, WITHOUT_OBJECT_ROOT } from "./host-limits.js";
import type { Subject } from "./subject.js";

export const DEFAULT_SERVER_NAME = "server";

type Fault = Omit<LintFinding, "severity">;

export function chooseHosts(ids: readonly string[] = []): readonly Host[] {
  const known = HOSTS.map(({ id }) => id);
  const unknown = ids.find((id) => !known.includes(id));
  if (unknown !== undefined) throw new UserError(`There is no host "${unknown}". ${suggestName(unknown, known)}`);
  const named = HOSTS.filter(({ id }) => ids.length === 0 || ids.includes(id));
  return HOSTS.filter((host) => named.some((each) => each === host || each.sendsTo === host.id));
}

/** The limits that `size` is over, as "80 for Cursor and 128 for VS Code", and the lowest of them. */
function exceeded(
  size: number,
  hosts: readonly Host[],
  limitOf: (host: Host) => number | undefined,
): { phrase: string; lowest: number } | undefined {
  const over = hosts
    .map((host) => ({ label: host.label, limit: limitOf(host) ?? Infinity }))
    .filter(({ limit }) => size > limit)
    .sort((a, b) => a.limit - b.limit);
  return (
    over[0] && { phrase: listed(over.map((each) => `${whole(each.limit)} in ${each.label}`)), lowest: over[0].limit }
  );
}

function cutText(what: string, text: string, place: LintPlace, hosts: readonly Host[]): Fault[] {
  const over = exceeded(text.length, hosts, (host) => host.textChars);
  if (!over) return [];
  const firstLost = JSON.stringify(text.slice(over.lowest, over.lowest + 40));
  return [
    {
      rule: `${what}-cut`,
      place,
      message: `the ${what}, at ${whole(text.length)} characters, will be cut without notice at ${over.phrase}.`,
      fix: `Shorten it, or put what matters first. What is lost begins ${firstLost}.`,
    },
  ];
}

function hostFaults(tool: SurfaceTool, subject: Subject, hosts: readonly Host[], serverName: string): Fault[] {
  const { name, description, inputSchema } = tool.definition;
  const faults = cutText("description", description ?? "", subject.placeOfWording(tool), hosts);
  const place = subject.placeOfTool(tool);
  const room = ({ name: limit }: Host): number | undefined => limit && limit.chars - limit.added - serverName.length;
  const over = exceeded(name.length, hosts, room);
  if (over) {
    const message = `the name has ${name.length} characters, and a server named "${serverName}" leaves room for ${over.phrase}.`;
    faults.push({ rule: "name-too-long", place, message, fix: 'Shorten it; "name" in a set\'s file renames a tool.' });
  }
  for (const { label, refusedAtRoot = [] } of hosts) {
    const refused = refusedAtRoot.filter((keyword) => inputSchema[keyword] !== undefined);
    if (refused.length === 0) continue;
    const message = `the input schema has ${listed(refused)} at its root, which ${label} refuses.`;
    const fix = "List every parameter in one object, and say in their descriptions which go together.";
    faults.push({ rule: "schema-root-union", place, message, fix });
  }
  return faults;
}

function specificationFaults(tool: SurfaceTool, subject: Subject): Fault[] {
  const place = subject.placeOfTool(tool);
  const faults: Fault[] = [];
  if (!TOOL_NAME.test(tool.definition.name)) {
    const fix = 'Use 1 to 128 letters, digits, "_", "-" or "."; "name" in a set\'s file renames a tool.';
    faults.push({ rule: "invalid-name", place, message: "MCP does not allow this name.", fix });
  }
  if (tool.definition.inputSchema.type !== "object") {
    const message = `the input schema's root is not of type "object", as MCP demands. ${WITHOUT_OBJECT_ROOT}.`;
    faults.push({ rule: "schema-root-type", place, message, fix: 'Put "type": "object" at the root.' });
  }
  return faults;
}

/** What a host would cut or reject. */
export function checkHosts(
  subject: Subject,
  { hosts: ids, serverName = DEFAULT_SERVER_NAME }: LintOptions,
): LintFinding[] {
  const { surface, placeOfWhole } = subject;
  const hosts = chooseHosts(ids);
  const tools = surface.tools();
  const faults = [
    ...cutText("instructions", surface.instructions() ?? "", placeOfWhole, hosts),
    ...tools.flatMap((tool) => hostFaults(tool, subject, hosts, serverName)),
  ];
  const over = exceeded(tools.length, hosts, (host) => host.tools);
  if (over) {
    const message = `there are ${whole(tools.length)} tools, and the limit for all servers together is ${over.phrase}.`;
    faults.unshift({ rule: "too-many-tools", place: placeOfWhole, message, fix: "Offer fewer, with --tools." });
  }
  const graded = (severity: LintFinding["severity"], { rule, ...rest }: Fault): LintFinding => ({
    rule,
    severity,
    ...rest,
  });
  return [
    ...tools.flatMap((tool) => specificationFaults(tool, subject)).map((fault) => graded("error", fault)),
    ...faults.map((fault) => graded(ids?.length ? "error" : "warning", fault)),
  ];
}
