import { UNKNOWN_SET } from "./runs.js";
import { OTHER_TOOLS, type SetTraffic } from "./traffic.js";

const FEW_RUNS = 10;

type NamedSet = readonly [name: string, traffic: SetTraffic];

function startsOf({ runs }: SetTraffic): { first: number; last: number } {
  const starts = runs.map((run) => run.start);
  return { first: starts.reduce((a, b) => Math.min(a, b)), last: starts.reduce((a, b) => Math.max(a, b)) };
}

function* aboutOneSet([name, { runs, wordings, tools }]: NamedSet, isCompared: boolean): Generator<string> {
  if (name === UNKNOWN_SET) {
    yield `Runs with no readable .surface.json (${runs.length}) are listed as ${UNKNOWN_SET} and compared with nothing.`;
  } else if (isCompared && runs.length < FEW_RUNS) {
    yield `"${name}" has too few runs (${runs.length}) for any but a very large difference to show.`;
  }
  if (wordings.size > 1) {
    const latest = new Date([...wordings.values()].reduce((a, b) => Math.max(a, b))).toISOString();
    yield `"${name}" was served in ${wordings.size} versions, counted here as one. For the latest, add --since ${latest}`;
  }
  if (runs.some((run) => run.isShared))
    yield `"${name}" has calls over HTTP, whose hosts cannot be told apart. They count as no retry and no switch.`;
  if (tools.has(OTHER_TOOLS))
    yield `"${name}" has calls to very many unlisted names. The later ones are ${OTHER_TOOLS}.`;
}

function* aboutPair([baseName, base]: NamedSet, [name, other]: NamedSet): Generator<string> {
  if ([...other.wordings.keys()].some((wording) => base.wordings.has(wording))) {
    yield `"${baseName}" and "${name}" showed the same text and schemas, so wording cannot explain a difference.`;
  }
  const [a, b] = [startsOf(base), startsOf(other)];
  if (Math.min(base.runs.length, other.runs.length) > 1 && (a.last < b.first || b.last < a.first)) {
    yield `"${baseName}" and "${name}" ran at different times, so a difference may come from the work and not the ` +
      `wording. Serve with --description-set ${baseName},${name} to draw between them.`;
  }
}

/** What a reader should know before trusting the comparison. `compared` begins with the baseline. */
export function findWarnings(sets: readonly NamedSet[], compared: readonly NamedSet[]): string[] {
  const [baseline, ...others] = compared;
  return [
    ...sets.flatMap((set) => [...aboutOneSet(set, others.length > 0)]),
    ...others.flatMap((other) => (baseline ? [...aboutPair(baseline, other)] : [])),
  ];
}
