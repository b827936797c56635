// The few changes that would save or mend the most, each with its command.

import { basename } from "node:path";
import { formatPlace } from "../base/errors.js";
import { groupBy } from "../base/tally.js";
import { shellWord } from "../files/terminal.js";
import { sum } from "../stats/sample.js";
import { counted, listed, whole } from "../text/format.js";
import type { Audit, AuditedServer } from "./audit.js";
import type { Collision } from "./collisions.js";

/** A smaller saving is not worth a wrapper or a rewrite. */
const LEAST_SAVING = 300;
/** Fewer requests than this do not show that a tool goes unused. */
const FEWEST_REQUESTS = 50;
const MOST_NAMED = 6;

export interface Change {
  what: string;
  command: string;
  /** The tokens that it saves, where that is known. */
  saves?: number;
}

/** The collisions of each two servers, the most first. */
export function overlapsIn({ collisions }: Audit): Collision[][] {
  return [...groupBy(collisions, ({ a, b }) => JSON.stringify([a.server, b.server])).values()].sort(
    (a, b) => b.length - a.length,
  );
}

/** What is broken comes first, then the savings, the largest first, and last what is only cut. */
export function changesFor(audit: Audit): Change[] {
  const { config, servers, usage } = audit;
  const line = (...words: string[]): string => words.map((word) => shellWord(word)).join(" ");
  const about = (command: string, { name }: AuditedServer, ...flags: string[]): string =>
    line("tooltrial", command, ...flags, "--mcp-config", config, "--server", name);
  const suiteFor = (name: string): string => line("tooltrial", "audit", "--mcp-config", config, "--suite-for", name);
  const host = /\.toml$/i.test(config)
    ? "codex"
    : /^\.(mcp|claude)\.json$/.test(basename(config))
      ? "claude"
      : undefined;

  const lints = (isCut: boolean): Change[] =>
    servers.flatMap((server) => {
      const { name } = server;
      const findings = server.findings.filter(({ rule }) => /-(cut|dropped)$/.test(rule) === isCut);
      const what = `Mend ${counted(findings.length, "thing")} in ${name} that a host ${isCut ? "cuts" : "refuses"}`;
      return findings.length ? [{ what, command: about("lint", server, "--server-name", name) }] : [];
    });
  const repairs = lints(false);
  const [dead, ...alsoDead] = servers.filter(({ error }) => error);
  if (dead) {
    const command = alsoDead.length ? line("tooltrial", "smoke", "--mcp-config", config) : about("smoke", dead);
    repairs.unshift({
      what: `Find out why ${listed(
        [dead, ...alsoDead].map(({ name }) => name),
        3,
      )} cannot be listed`,
      command,
    });
  }
  const [failure] = usage?.failures ?? [];
  if (failure && failure.calls > 1)
    repairs.push({
      what: `Turn the failures of ${failure.server} into cases: write a suite, and run cases --from on it`,
      command: suiteFor(failure.server),
    });

  const savings = servers.flatMap((server): Change[] => {
    const { name, tokens, waste, byTool, place, isRemote } = server;
    const used = byTool.filter(({ calls }) => calls);
    const knowsUse = byTool.length > 0 && (usage?.requests ?? 0) >= FEWEST_REQUESTS;
    if (knowsUse && used.length === 0 && host)
      return [
        {
          what: `Remove ${name} (${formatPlace(place)}), which was never used, and save ${whole(tokens)} tokens`,
          saves: tokens,
          command: line(host, "mcp", "remove", name),
        },
      ];
    const isNarrowed = knowsUse && used.length > 0 && used.length <= MOST_NAMED && used.length < byTool.length;
    const saves = isNarrowed ? sum(byTool.map((each) => (each.calls ? each.waste : each.tokens))) : waste;
    const flags = [
      ...(waste ? ["--compact-schemas"] : []),
      ...(isNarrowed ? ["--tools", used.map(({ tool }) => tool).join()] : []),
    ];
    // It names no config, since it goes into the very entry that it would read.
    const command = line("tooltrial", "serve", ...flags, isRemote ? "--upstream-url" : "--");
    const what = `Save ${whole(saves)} tokens: at ${formatPlace(place)}, put this before ${name}'s ${isRemote ? "URL, as a command" : "command"}`;
    return saves >= LEAST_SAVING ? [{ what, saves, command }] : [];
  });
  const overlaps = overlapsIn(audit).flatMap(([first, ...more]): Change[] => {
    const [larger, smaller] = servers.filter(({ name }) => name === first?.a.server || name === first?.b.server) as [
      AuditedServer,
      AuditedServer,
    ];
    const what = `Keep one of ${larger.name} and ${smaller.name}, or test the choice`;
    return more.length * 3 >= Math.min(larger.tools, smaller.tools)
      ? [{ what, saves: smaller.tokens, command: suiteFor(smaller.name) }]
      : [];
  });
  return [...repairs, ...[...savings, ...overlaps].sort((a, b) => (b.saves ?? 0) - (a.saves ?? 0)), ...lints(true)];
}
