// An audit, on one screen.

import { groupBy } from "../base/tally.js";
import { passedOverLine } from "../report/improvement.js";
import { joined, lines, type TextOptions } from "../report/text.js";
import { sum } from "../stats/sample.js";
import { oneLine, shorten } from "../text/escape.js";
import { counted, listed, percent, whole } from "../text/format.js";
import { terminalTable } from "../text/tables.js";
import type { Audit, AuditedServer } from "./audit.js";
import { type Change, overlapsIn } from "./changes.js";

const MOST = { servers: 8, tools: 3, overlaps: 2, findings: 2, failures: 2, changes: 3 };
const [NAME_CHARS, BAR_CHARS] = [32, 24];

type Cost = Pick<AuditedServer, "tokens" | "waste">;

function costTable({ servers, usage, tokens: total }: Audit, { verbose, width }: TextOptions): string {
  const listedOnes = servers.filter(({ error }) => !error);
  const [shown, rest] = [
    listedOnes.slice(0, verbose ? undefined : MOST.servers),
    verbose ? [] : listedOnes.slice(MOST.servers),
  ];
  const others = { tokens: sum(rest.map(({ tokens }) => tokens)), waste: sum(rest.map(({ waste }) => waste)) };
  const cells = (tokens: number): number =>
    Math.round((BAR_CHARS * tokens) / Math.max(1, others.tokens, servers[0]?.tokens ?? 0));
  const row = (name: string, tools: string, { tokens, waste }: Cost, calls: number): string[] => {
    const bar = "█".repeat(Math.max(1, cells(tokens - waste))).padEnd(cells(tokens), "░");
    return [
      verbose ? name : shorten(name, usage ? NAME_CHARS - 8 : NAME_CHARS),
      tools,
      ...(usage ? [whole(calls)] : []),
      whole(tokens),
      whole(waste),
      bar,
    ];
  };
  const rowOf = (name: string, cost: Cost, byTool: AuditedServer["byTool"]): string[] => {
    const used = usage ? `${byTool.filter(({ calls }) => calls).length}/` : "";
    return row(name, used + whole(byTool.length), cost, sum(byTool.map(({ calls = 0 }) => calls)));
  };
  const largest = new Set(
    shown
      .flatMap(({ byTool }) => byTool)
      .sort((a, b) => b.tokens - a.tokens)
      .slice(0, verbose ? undefined : MOST.tools),
  );
  const rows = shown.flatMap((server) => [
    rowOf(server.name, server, server.byTool),
    ...server.byTool
      .filter((each) => largest.has(each))
      .map((each) => row(`· ${each.tool}`, "", each, each.calls ?? 0)),
  ]);
  if (rest.length)
    rows.push(
      rowOf(
        `${rest.length} more`,
        others,
        rest.flatMap(({ byTool }) => byTool),
      ),
    );
  const header = [
    "server",
    usage ? "used" : "tools",
    ...(usage ? ["calls"] : []),
    "tokens",
    "waste",
    "█ needed, ░ waste",
  ];
  return total ? terminalTable([header, ...rows], { left: [0, header.length - 1] }, width) : "";
}

export function renderAudit(audit: Audit, changes: Change[], layout: TextOptions): string {
  const { servers, tokens, usage, disabled } = audit;
  const few = <Item>(items: Item[], most: number): Item[] => items.slice(0, layout.verbose ? undefined : most);
  const brief = (text: string): string => (layout.verbose ? text : shorten(oneLine(text), 130));
  const waste = sum(servers.map((each) => each.waste));
  const size = `${counted(sum(servers.map(({ tools }) => tools)), "tool")} of ${counted(servers.filter(({ error }) => !error).length, "server")}`;
  const headline = `${size} take ${counted(tokens, "token")} when loaded${tokens ? `, and ${percent(waste / tokens, 0)} is waste` : ""}.`;
  const overlaps = few(overlapsIn(audit), MOST.overlaps).map((pairs) => {
    const examples = few(pairs, 2).map(({ a, b }) => `${a.tool} and ${b.tool}`);
    return `${pairs[0]?.a.server} and ${pairs[0]?.b.server} collide in ${counted(pairs.length, "tool")}: ${examples.join("; ")}${examples.length < pairs.length ? "; …" : "."}`;
  });
  const cuts = servers.flatMap(({ name, findings }) =>
    [...groupBy(findings, ({ rule }) => (layout.verbose ? Symbol() : rule)).values()].map(([first, ...more]) =>
      brief(
        `${[name, first?.place.tool ?? []].flat().join(", ")}${more.length ? ` and ${more.length} more` : ""}: ${first?.message}`,
      ),
    ),
  );
  const failures = few(usage?.failures ?? [], MOST.failures).map(({ server, tool, calls, message, parameter }) =>
    brief(`${server}, ${tool} failed ${counted(calls, "time")}${parameter ? ` on "${parameter}"` : ""}: ${message}`),
  );
  const unused = servers.flatMap(({ name, byTool }) =>
    usage && byTool.length && !byTool.some(({ calls }) => calls) ? name : [],
  );
  const notes = [
    ...servers.flatMap(({ name, error }) => (error ? brief(`${name} could not be listed: ${error}`) : [])),
    ...(overlaps.length ? overlaps : ["No tools collide."]),
    ...audit.findings.map(({ message }) => `In all, ${message}`),
    ...(cuts.length ? few(cuts, MOST.findings) : ["No host cuts or refuses a tool."]),
    usage &&
      `${counted(usage.requests, "request")} were read.${unused.length ? ` Never used: ${listed(unused)}.` : ""}`,
    ...failures,
    usage && passedOverLine(usage, layout),
    layout.verbose && usage?.elsewhere.length ? `Also called, and not in this config: ${listed(usage.elsewhere)}.` : "",
    disabled.length > 0 && `Disabled, and left out: ${listed(disabled)}.`,
  ];
  const steps = few(changes, MOST.changes).map(
    ({ what, command }, at) => `${lines([`${what}:`], layout, `${at + 1}. `)}   ${oneLine(command)}\n`,
  );
  return joined([lines([headline], layout) + costTable(audit, layout), lines(notes, layout, "- "), steps.join("")]);
}
