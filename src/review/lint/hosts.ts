import { UserError } from "../../base/errors.js";
import type { Pace } from "../../base/pace.js";
import { suggestName } from "../../base/suggest.js";
import { isObject } from "../../base/values.js";
import { descriptionsIn } from "../../catalog/readable.js";
import { metaSchemaFaults, subschemas } from "../../catalog/schema-faults.js";
import type { JsonSchema } from "../../catalog/tool.js";
import { HOSTS, type Host } from "../../surface/host-limits.js";
import type { SurfaceTool } from "../../surface/reword.js";
import { listed, whole } from "../../text/format.js";
import { danglingReferences } from "../schema/document.js";
import type { LintFinding, LintOptions, LintPlace } from "./finding.js";
import type { Subject } from "./subject.js";

export const DEFAULT_SERVER_NAME = "server";

type Fault = Omit<LintFinding, "severity">;

export function chooseHosts(ids: readonly string[] = []): readonly Host[] {
  const known = HOSTS.map(({ id }) => id);
  const unknown = ids.find((id) => !known.includes(id));
  if (unknown !== undefined) throw new UserError(`There is no host "${unknown}". ${suggestName(unknown, known)}`);
  const named = HOSTS.filter(({ id }) => ids.length === 0 || ids.includes(id));
  // A host inherits the limits of the API that it sends to, unless that API is checked too and so reports them itself.
  return named.map((host) => ({ ...HOSTS.find((each) => each.id === host.sendsTo && !named.includes(each)), ...host }));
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
  const { name, description } = tool.definition;
  const faults = cutText("description", description ?? "", subject.placeOfWording(tool), hosts);
  const place = subject.placeOfTool(tool);
  const room = ({ name: limit }: Host): number | undefined => limit && limit.chars - limit.added - serverName.length;
  const over = exceeded(name.length, hosts, room);
  if (over) {
    const message = `the name has ${name.length} characters, and a server named "${serverName}" leaves room for ${over.phrase}.`;
    faults.push({ rule: "name-too-long", place, message, fix: 'Shorten it; "name" in a set\'s file renames a tool.' });
  }
  return faults;
}

async function schemaFaults(schema: JsonSchema, place: LintPlace, hosts: readonly Host[]): Promise<Fault[]> {
  const faults: Fault[] = [];
  const report = (refusers: Host[], what: string, fault: Pick<Fault, "rule" | "fix">): void => {
    if (refusers.length === 0) return;
    const who = `${listed(refusers.map(({ label }) => label))} ${refusers.length > 1 ? "refuse" : "refuses"}`;
    faults.push({ rule: fault.rule, place, message: `${what}, which ${who}.`, fix: fault.fix });
  };
  /** The hosts that refuse any of `items`, and the items that any refuses. */
  const refusing = (items: string[], refuses: (host: Host, item: string) => unknown): [Host[], string[]] => [
    hosts.filter((host) => items.some((item) => refuses(host, item))),
    items.filter((item) => hosts.some((host) => refuses(host, item))),
  ];

  const [forUnions, unions] = refusing(Object.keys(schema), (host, keyword) => host.refusedAtRoot?.includes(keyword));
  report(forUnions, `the input schema has ${listed(unions)} at its root`, {
    rule: "schema-root-union",
    fix: "List every parameter in one object, and say in their descriptions which go together.",
  });
  const parameters = Object.keys(schema.properties ?? {});
  const [forNames, names] = refusing(parameters, (host, name) => host.parameterName?.test(name) === false);
  report(forNames, `a parameter is named ${listed(names.map((name) => `"${name}"`))}`, {
    rule: "invalid-parameter-name",
    fix: 'Use 1 to 64 letters, digits, "_", "-" or ".".',
  });
  const [forInvalid, invalid] = refusing(await metaSchemaFaults(schema), (host) => host.needsValidSchema);
  report(forInvalid, `the input schema is not valid JSON Schema 2020-12 (${listed(invalid, 3)})`, {
    rule: "invalid-schema",
    fix: 'Write it as 2020-12 has it: "prefixItems" for a tuple, a number for an exclusive bound, a list for "required".',
  });
  const bare = subschemas(schema).flatMap(([path, { type, items }]) =>
    path && type === "array" && !items ? path : [],
  );
  const [forArrays, arrays] = refusing(bare, (host) => host.arraysNeedItems);
  report(forArrays, `an array has no "items" (${listed(arrays, 3)})`, {
    rule: "array-without-items",
    fix: 'Say what it holds; "items": {} allows anything.',
  });

  const kept = (host: Host): string =>
    JSON.stringify(schema, (key, value) =>
      host.droppedKeywords?.includes(key) && !isObject(value) ? undefined : value,
    );
  const cutters = hosts.filter((host) => host.schemaBytes && Buffer.byteLength(kept(host)) > host.schemaBytes);
  if (cutters[0]?.schemaBytes && descriptionsIn(schema).length) {
    const message = `the input schema is over ${whole(cutters[0].schemaBytes)} bytes, so ${cutters[0].label} drops the text of all its parameters.`;
    faults.push({
      rule: "parameter-text-dropped",
      place,
      message,
      fix: "Shorten the schema, or say what matters in the tool's description.",
    });
  }

  return [...faults, ...danglingFault(danglingReferences(schema), place)];
}

/** What a host keeps from the model. Nearly every server has some, so it is told only for a host that is named, and is no error. */
function unseenBy({ label, firstLineChars, droppedKeywords = [] }: Host, subject: Subject): Fault[] {
  const instructions = subject.surface.instructions()?.trim() ?? "";
  const seen = instructions.split("\n", 1)[0]?.trim().slice(0, firstLineChars) ?? "";
  const faults: Fault[] = [];
  if (firstLineChars && seen !== instructions) {
    const message = `until it searches, the model in ${label} sees no tool's name, and of the instructions only ${JSON.stringify(seen)}.`;
    faults.push({
      rule: "instructions-unseen",
      place: subject.placeOfWhole,
      message,
      fix: `Say what the server is for in a first line of at most ${firstLineChars} characters.`,
    });
  }
  for (const tool of subject.tools) {
    const lost = subschemas(tool.definition.inputSchema).flatMap(([path, schema]) => {
      const told = `${tool.definition.description} ${schema.description}`.toLowerCase();
      // A bound that only says "any whole number" tells a model nothing.
      const tells = (value: unknown): boolean =>
        value !== undefined &&
        value !== null &&
        Math.abs(Number(value)) !== Number.MAX_SAFE_INTEGER &&
        !told.includes(String(value).toLowerCase());
      return droppedKeywords.flatMap((keyword) =>
        tells(schema[keyword]) ? `"${keyword}" of ${path || "the input"}` : [],
      );
    });
    const message = `${label} drops ${listed(lost)}, and no description gives ${lost.length > 1 ? "those values" : "that value"}.`;
    if (lost.length)
      faults.push({
        rule: "keyword-dropped",
        place: subject.placeOfTool(tool),
        message,
        fix: "Say it in the parameter's description too.",
      });
  }
  return faults;
}

export function danglingFault(references: string[], place: LintPlace = {}): Fault[] {
  if (references.length === 0) return [];
  const message = `the input schema refers to ${listed(references, 3)}, which it does not hold, so no host can read it.`;
  return [{ rule: "dangling-ref", place, message, fix: 'Put the definition under "$defs", or in place.' }];
}

export function tooManyTools(count: number, hosts: readonly Host[], place: LintPlace): Fault[] {
  return hosts.flatMap(({ label, tools: most = Infinity, pastTools }) => {
    const message = `there are ${whole(count)} tools, and past ${whole(most)} from all servers together, ${label} ${pastTools}.`;
    return count > most ? { rule: "too-many-tools", place, message, fix: "Offer fewer, with --tools." } : [];
  });
}

/** What a host would cut or reject. */
export async function checkHosts(
  subject: Subject,
  { hosts: ids, serverName = DEFAULT_SERVER_NAME }: LintOptions,
  breathe: Pace,
): Promise<LintFinding[]> {
  const { surface, tools, placeOfWhole } = subject;
  const hosts = chooseHosts(ids);
  const faults = [
    ...tooManyTools(tools.length, hosts, placeOfWhole),
    ...cutText("instructions", surface.instructions() ?? "", placeOfWhole, hosts),
  ];
  for (const tool of tools) {
    await breathe();
    faults.push(
      ...hostFaults(tool, subject, hosts, serverName),
      ...(await schemaFaults(tool.definition.inputSchema, subject.placeOfTool(tool), hosts)),
    );
  }
  const unseen = ids?.length ? hosts.flatMap((host) => unseenBy(host, subject)) : [];
  return [...faults, ...unseen].map(({ rule, ...rest }, at) => ({
    rule,
    severity: ids?.length && at < faults.length ? "error" : "warning",
    ...rest,
  }));
}
