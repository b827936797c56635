// A mistyped row drops out of its comparison, and takes its partner along. With no `run.json`, only the other rows can tell.

import { formatPlace, type Place, UserError } from "../base/errors.js";
import { nearestName } from "../base/suggest.js";
import { groupBy, tally } from "../base/tally.js";
import { CONTROL_SET, type Trial, type Warning } from "../bench/results.js";
import { shorten } from "../text/escape.js";
import { counted } from "../text/format.js";

const KEYS = ["set", "model", "case", "order"] as const;
/** More names than this in one column are not compared pair by pair. */
const MOST_NAMES = 200;

type Key = (typeof KEYS)[number];
type Cell = Pick<Trial, Key>;

/** A row, and the row that shows what it should hold. */
interface Typo {
  column: Key | "group";
  row: Trial;
  meant: string | number;
  witness: Trial;
}

const keyWithout = (cell: Cell, column: Key): string => KEYS.map((key) => (key === column ? "" : cell[key])).join("\0");
const plain = (name: string): string => name.toLowerCase().replace(/[\s_-]+/g, "");

/** A name that only stands where a commoner one is missing, and is nearly like it or far rarer. */
function splitName(trials: readonly Trial[], column: "model" | "set"): Typo | undefined {
  const names = [...groupBy(trials, (trial) => trial[column])].sort(([, a], [, b]) => b.length - a.length);
  for (const [at, [name, rows]] of names.slice(0, MOST_NAMES).entries()) {
    // With as many rows each, names such as gpt-4 and gpt-5 are two things.
    const isLikely = ([other, more]: [string, Trial[]]): boolean =>
      plain(name) === plain(other) || more.length > rows.length * (nearestName(name, [other]) ? 1 : 4);
    const likely = names.slice(0, at).filter(isLikely);
    const taken = new Set(likely.length ? rows.map((row) => keyWithout(row, column)) : []);
    const [meant, others] = likely.find(([, more]) => !more.some((row) => taken.has(keyWithout(row, column)))) ?? [];
    if (meant && others) return { column, row: rows[0] as Trial, meant, witness: others[0] as Trial };
  }
  return undefined;
}

/** Paraphrases that fall into two groups would count as two samples. */
function splitGroup(trials: readonly Trial[]): Typo | undefined {
  const named = trials.filter((trial) => trial.group !== trial.case);
  const groups = [...groupBy(named, ({ group }) => group).values()].sort((a, b) => b.length - a.length);
  const firsts = groups.map(([first]) => first as Trial);
  const [witness, row] = [...groupBy(firsts, ({ group }) => plain(group)).values()].find((each) => each[1]) ?? [];
  return witness && row && { column: "group", row, meant: witness.group, witness };
}

/** A cell that one set lacks, and the row of another set that is there. */
type Hole = Cell & { witness: Trial };

function findHoles(trials: readonly Trial[]): Hole[] {
  return [...groupBy(trials, ({ model }) => model).values()].flatMap((own) => {
    const sets = [...new Set(own.map(({ set }) => set))].slice(0, MOST_NAMES);
    return [...groupBy(own, (trial) => trial.case).values()].flatMap((ofCase) =>
      [...groupBy(ofCase, ({ order }) => String(order)).values()].flatMap((rows) => {
        const witness = rows[0] as Trial;
        const lacking = rows.length < sets.length ? sets.filter((set) => !rows.some((row) => row.set === set)) : [];
        return lacking.map((set) => ({ ...witness, set, witness }));
      }),
    );
  });
}

/** The rows that no other set has a partner for. */
function loneRows(trials: readonly Trial[]): Trial[] {
  return [...groupBy(trials, (trial) => keyWithout(trial, "set")).values()].filter((rows) => rows.length === 1).flat();
}

/** A row that would fill a hole if one of its cells were different. */
function strayRow(trials: readonly Trial[], holes: Hole[]): Typo | undefined {
  const lone = loneRows(trials);
  const suspects = KEYS.flatMap((column) => {
    const counts = tally(trials.map((trial) => String(trial[column])));
    const timesOf = (cell: Cell): number => counts.of(String(cell[column]));
    const byRest = groupBy(holes, (hole) => keyWithout(hole, column));
    const holesFor = (row: Trial): Hole[] => byRest.get(keyWithout(row, column)) ?? [];
    // A mistyped set still has its partners. It shows in that its every row fills another set's hole.
    const sets = column === "set" ? [...groupBy(trials, ({ set }) => set).values()] : undefined;
    const rows = sets?.filter((own) => own.every((row) => holesFor(row).length)).flat() ?? lone;
    return rows.flatMap((row) => {
      const fitting = holesFor(row);
      return fitting.length ? { column, row, fitting, times: timesOf(row) } : [];
    });
  });
  // Of two rows that lack each other, the one with the rarer value, or else the later, is taken for the mistake.
  const places = new Map(trials.map((trial, at) => [trial, at]));
  const isLater = ({ row, fitting }: (typeof suspects)[number]): number =>
    Number(fitting.slice(0, 1).some(({ witness }) => (places.get(row) ?? 0) > (places.get(witness) ?? 0)));
  const [suspect] = suspects.sort((a, b) => a.times - b.times || isLater(b) - isLater(a));
  if (!suspect) return undefined;
  const { column, row, fitting } = suspect;
  const nearest = nearestName(
    String(row[column]),
    fitting.map((hole) => String(hole[column])),
  );
  const hole = fitting.find((each) => String(each[column]) === nearest) ?? (fitting[0] as Hole);
  return { column, row, meant: hole[column], witness: hole.witness };
}

/** Refuses a row that looks mistyped, and warns of those that only lack a partner. */
export function checkRows(all: readonly Trial[], placeOf: (trial: Trial) => Place): Warning[] {
  const trials = all.filter(({ set }) => set !== CONTROL_SET);
  const holes = findHoles(trials);
  const typo =
    splitName(trials, "model") ??
    splitName(trials, "set") ??
    splitGroup(trials) ??
    (holes[0] && strayRow(trials, holes));
  if (typo) {
    const { column, row, meant, witness } = typo;
    const [given, wanted] = [row[column], meant].map((value) => shorten(String(value), 80));
    throw new UserError(
      `the ${column} "${given}" looks like a mistake for "${wanted}" (compare ${formatPlace(placeOf(witness))}), so there is no verdict. ` +
        (column === "group"
          ? "Spell the two alike, or further apart."
          : "Mend it, or give every set the same rows, with an empty rank for a trial that is missing."),
      { place: placeOf(row) },
    );
  }
  return holes.slice(0, 1).map(({ set, witness }) => ({
    code: "unpaired-rows",
    message: `${formatPlace(placeOf(witness))}: "${set}" has no row for this model, case and order. Add it: ${counted(holes.length, "such row")} in all.`,
  }));
}
