// A finding in words: what is wrong, the evidence, and which file to open.

import { formatPlace } from "../base/errors.js";
import { groupBy, tally } from "../base/tally.js";
import { valueAt, wantedInWords } from "../bench/arguments.js";
import type { Episode, RunModel, RunSet } from "../bench/results.js";
import { quotesName } from "../bench/warnings.js";
import { HOST_IDS, ownToolNames } from "../judges/hosts.js";
import { isReal, NONE_TOOL } from "../judges/judge.js";
import { AGENT } from "../judges/references.js";
import { words } from "../retrieval/words.js";
import { sum } from "../stats/sample.js";
import { ORIGINAL } from "../surface/set.js";
import { shorten } from "../text/escape.js";
import { counted, listed, whole } from "../text/format.js";
import { sentencesOf } from "../text/sentences.js";
import type { Scoring } from "./arms.js";
import { changedSentences, MAX_PROMPT, reasonFor } from "./changes.js";
import { type Cause, type Miss, toolIn } from "./choices.js";
import { explainNotFound } from "./not-found.js";
import type { Finding } from "./summary.js";

const MOST_REQUESTS = 3;
const MOST_TOOLS = 3;
const MOST_WORDS = 3;
const MAX_ARGUMENT = 80;
const MAX_DESCRIPTION = 1500;

/** An empty choice is a tie, or one that changes with the order of the tools. */
export function choiceInWords(tool: string): string {
  return tool === NONE_TOOL.name ? "no tool" : tool || "no one tool";
}

function descriptionIn(set: RunSet, tool: string): string | undefined {
  const found = toolIn(set, tool);
  return found && (found.description ?? "");
}

function fileOf({ files = {} }: RunSet, tool: string): string | undefined {
  return Object.hasOwn(files, tool) ? files[tool] : undefined;
}

function whereToEdit(set: RunSet, tool: string): string {
  const file = fileOf(set, tool);
  if (!file) return "";
  return set.name === ORIGINAL ? ` Try new text in ${file}.` : ` Edit ${file}.`;
}

/** "7 from a, 2 from b and 1 from c". */
function split(tools: string[], joint: string): string {
  const all = tally(tools.map(choiceInWords)).ranked();
  const named = all.length > MOST_TOOLS ? all.slice(0, MOST_TOOLS - 1) : all;
  const rest = tools.length - sum(named.map(([, count]) => count));
  const parts = rest ? [...named, [counted(all.length - named.length, "other tool"), rest] as const] : named;
  return listed(parts.map(([tool, count]) => `${whole(count)} ${joint} ${tool}`));
}

/** Says which words, in half of the requests or more, the chosen tool's text has and their own tool's lacks. */
function luringWords({ set, misses }: Cause): string {
  const known = new Map<string, Set<string>>();
  const stemsOf = (tool: string): Set<string> => {
    const stems = known.get(tool) ?? new Set(words(`${toolIn(set, tool)?.name} ${descriptionIn(set, tool)}`));
    known.set(tool, stems);
    return stems;
  };
  const lures = misses.flatMap(({ case: { id, prompt }, owner, chosen }) => {
    if ([owner, chosen].some((tool) => descriptionIn(set, tool) === undefined)) return [];
    const written = new Map(prompt.match(/\p{L}{3,30}/gu)?.map((word) => [words(word.toLowerCase()).join(), word]));
    const isLure = (stem: string): boolean => stemsOf(chosen).has(stem) && !stemsOf(owner).has(stem);
    return [...written].flatMap(([stem, word]) => (isLure(stem) ? { id, stem, word } : []));
  });
  const commonest = [...groupBy(lures, ({ stem }) => stem).values()]
    .filter(({ length }) => length >= Math.max(2, misses.length / 2))
    .sort((a, b) => b.length - a.length)
    .slice(0, MOST_WORDS);
  if (commonest.length === 0) return "";
  const saying = new Set(commonest.flat().map(({ id }) => id)).size;
  const told = commonest.map(([first]) => `"${first?.word.toLowerCase()}"`).join(" or ");
  const who = saying < misses.length ? `Of these, ${whole(saying)} say` : "They say";
  return ` ${who} ${told}, which its text has and their own tool's lacks.`;
}

/** A sentence such as "For X, use b instead" steers a model away from X, and draws a search to it. */
function redirectIn({ set, tool, other, misses }: Cause): string | undefined {
  const asked = new Set(misses.flatMap((miss) => words(miss.case.prompt)));
  const sentences = sentencesOf(descriptionIn(set, tool) ?? "").map(({ text }) => text);
  const otherName = toolIn(set, other ?? "")?.name;
  const redirects = (text: string): boolean =>
    /\b(not|never|instead)\b|n['’]t\b/i.test(text) || (!!otherName && quotesName(text, otherName));
  const plain = new Set(words([tool, ...sentences.filter((text) => !redirects(text))].join(" ")));
  return sentences.find((text) => redirects(text) && words(text).some((word) => asked.has(word) && !plain.has(word)));
}

/** What a search did for a reason of its own, which the usual advice would mistake. */
function explainSearch(cause: Cause): [message: string, fix: string] | undefined {
  const { kind, model, set, tool, misses } = cause;
  const redirect = kind === "takes-requests" && redirectIn(cause);
  if (redirect) {
    return [
      `A search matches words even after a "not", so this draws the requests that it turns away: "${shorten(redirect, MAX_PROMPT)}"`,
      `That sentence may well help a model, so take it out only if the search alone makes the choice.`,
    ];
  }
  if (kind !== "missed" && kind !== "rarely-chosen") return undefined;
  const texts = Object.values(set.tools).map(({ name, description = "" }) => `${name} ${description}`);
  const held = new Set(words(texts.join(" ")));
  const asked = [...new Set(misses.flatMap((miss) => miss.case.prompt.match(/[\p{L}\p{N}]+/gu) ?? []))].filter(
    (word) => words(word).length,
  );
  if (
    model.view !== "compact" ||
    !texts.length ||
    !asked.length ||
    asked.some((word) => words(word).some((stem) => held.has(stem)))
  )
    return undefined;
  const quotedWords = listed(
    asked.map((word) => `"${shorten(word, 30)}"`),
    MOST_WORDS,
  );
  return [
    `No name or description holds the request${misses.length > 1 ? "s'" : "'s"} word${asked.length > 1 ? "s" : ""} ${quotedWords}.`,
    `Put what users call it into the description of ${tool}.${whereToEdit(set, tool)}`,
  ];
}

function advise(cause: Cause, rivals: string[]): [message: string, fix: string] {
  const { kind, set, tool, other = "", edit, misses, owned } = cause;
  const requests = counted(misses.length, "request");
  const [owners, takers] = [misses.map(({ owner }) => owner), misses.map(({ chosen }) => chosen)];
  const share = (whose: string): string =>
    owned === 1 ? `${whose} only request` : `${whole(misses.length)} of ${whose} ${counted(owned, "request")}`;
  const loses = `loses ${share("its")}`;
  const to = new Set(takers).size > 1 ? `: ${split(takers, "to")}` : ` to ${choiceInWords(other)}`;
  const where = whereToEdit(set, edit);
  const inUsersWords = `Say what ${tool} is for, as users would put it.${where}`;
  switch (kind) {
    case "takes-requests": {
      const from = new Set(owners).size > 1 ? `: ${split(owners, "from")}` : ` from ${other}`;
      const orOther = descriptionIn(set, other) === undefined ? "" : `, or say in that of ${other} that it serves them`;
      return [
        `${tool} takes ${requests}${from}.${cause.model.kind === "agent" ? "" : luringWords(cause)}`,
        edit === tool
          ? `Narrow the description of ${tool}${orOther}.${where}`
          : `Of the two, only ${edit} was reworded. Say again that it serves them.${where}`,
      ];
    }
    case "takes-none":
      return [
        `${tool} takes ${requests} that ${misses.length === 1 ? "needs" : "need"} no tool.`,
        `Narrow the description of ${tool} to what it really does.${where}`,
      ];
    case "rival-takes":
      return [`Rivals take from ${tool}: it ${loses}${to}.`, `Say when ${tool} serves better than ${other}.${where}`];
    case "rarely-chosen":
      return [`${tool} is hardly ever chosen. It ${loses}${to}.`, inUsersWords];
    case "missed":
      return [`${tool} ${loses}${to}.`, inUsersWords];
    case "no-call": {
      const unfound = misses.filter(({ owner, trials }) =>
        trials.every(({ loaded }) => loaded?.includes(owner) === false),
      );
      const who = misses.length > 1 ? `For ${whole(unfound.length)} of them it` : "It";
      const search = unfound.length ? ` ${who} never loaded the tool.` : "";
      return [
        `The model calls nothing for ${share("the")} of ${tool}.${search}`,
        unfound.length * 2 > misses.length
          ? `Until it searches, it sees only names and the server's instructions. Say in those what ${tool} is for.${where}`
          : `Say when to call ${tool}, and check that the requests give what it requires.${where}`,
      ];
    }
    case "forbidden-call": {
      // A run may hold no text of a tool that is ours: a bare one holds none.
      const foreign = [...rivals, ...HOST_IDS.flatMap(ownToolNames)];
      const isOurs = (name: string): boolean =>
        name !== NONE_TOOL.name && (toolIn(set, name) !== undefined || !foreign.includes(name));
      const ifForeign = isOurs(other)
        ? `Say in your own tools' descriptions that they serve these requests.${whereToEdit(set, other)}`
        : `${tool} is not yours to reword, and these requests need none of your tools. Warn against it in the server's instructions, or deny it in the host.`;
      return [
        `${tool} is called for ${requests} that ${misses.length === 1 ? "forbids" : "forbid"} it.`,
        isOurs(tool) ? `Say in the description of ${tool} when it must not be used.${where}` : ifForeign,
      ];
    }
    case "wrong-argument":
      return [
        `${tool} is chosen, but its parameter "${cause.parameter}" is wrong in ${requests}.`,
        `Say in the description of "${cause.parameter}" what to give, and when.${where}`,
      ];
    case "not-found":
      return [`The search misses ${tool} for ${share("its")}.`, where];
    case "torn":
      return [
        `${tool} and ${other} overlap: readers were torn between them for ${requests}${misses.every(({ right }) => right) ? ", though most chose rightly" : ""}.`,
        `Say in the description of ${tool} when ${other} serves better${rivals.includes(other) ? "" : ", or make them one tool"}.${where}`,
      ];
    case "doubtful-label": {
      const { id, place } = (misses[0] as Miss).case;
      const missed = `The case "${id}" is missed, and none of your tools is concerned.`;
      // Only an agent's choice is a reason to doubt a label.
      return cause.model.kind === "agent"
        ? [`${missed} Its label, ${tool}, may be wrong.`, `Check the label${place ? ` at ${formatPlace(place)}` : ""}.`]
        : [missed, "There is nothing of yours to reword."];
    }
  }
}

/** What was written for a wrong parameter, and what was wanted. A bare `trials.csv` has neither. */
function argumentIn(
  { model, set, parameter }: Cause,
  { case: each, trials }: Miss,
  episodes: Episode[],
): string | undefined {
  if (parameter === undefined) return undefined;
  const order = trials.find(({ failedParameters }) => failedParameters?.includes(parameter))?.order;
  const episode = episodes.find(
    (one) => one.case === each.id && one.set === set.name && one.model === model.name && one.order === order,
  );
  if (!episode) return undefined;
  const value = valueAt(episode.calls[0]?.arguments, parameter);
  const given = value === undefined ? "was left out" : `was ${shorten(JSON.stringify(value), MAX_ARGUMENT)}`;
  return `${given}, and should ${shorten(wantedInWords(each, parameter), MAX_ARGUMENT)}`;
}

/** What a set broke comes first, then the cases of the main other tool, then the shortest, which read whole. */
function quoted(cause: Cause, episodes: Episode[], unfound?: ReturnType<typeof explainNotFound>): Finding["requests"] {
  const { misses, other } = cause;
  const weigh = ({ regressed, owner, chosen }: Miss): number =>
    2 * Number(regressed) + Number(owner === other || chosen === other);
  const inOrder = misses.toSorted((a, b) => weigh(b) - weigh(a) || a.case.prompt.length - b.case.prompt.length);
  return [...groupBy(inOrder, (miss) => miss.case.prompt || miss.case.id).values()]
    .slice(0, MOST_REQUESTS)
    .map((same) => {
      const miss = same[0] as Miss;
      const { case: each, owner, chosen } = miss;
      const request = { case: each.id, prompt: shorten(each.prompt, MAX_PROMPT), expected: owner, chosen };
      const [argument, why] = [
        argumentIn(cause, miss, episodes),
        reasonFor(cause.kind === "torn" ? { ...miss, chosen: "" } : miss),
      ];
      return {
        ...request,
        ...(argument && { argument }),
        ...(why && { why }),
        ...(unfound && { search: unfound.searchOf(miss) }),
      };
    });
}

/** A cheap judge speaks only for itself. An agent that chooses another tool may be right. */
function fixFor({ model, kind, misses, parameter }: Cause, fix: string, models: RunModel[]): string {
  if ((model.kind === "search" || model.kind === "local") && kind !== "doubtful-label") {
    const ask = models.some((each) => each.kind === "agent")
      ? ""
      : `For Claude or another large model, edit nothing before you try --model ${AGENT}. `;
    const caveat =
      parameter && model.kind === "search"
        ? ` But ${model.name} only passes the request on: confirm with a language model.`
        : "";
    return `${ask}If you serve such a ${model.kind === "search" ? "search" : "model"}: ${fix}${caveat}`;
  }
  const [
    {
      case: { place },
      chosen,
    },
  ] = misses as [Miss];
  const mayBeRight = model.kind === "agent" && kind.startsWith("takes-") && !misses.some(({ regressed }) => regressed);
  const where = place ? `${misses.length > 1 ? ", as" : ""} at ${formatPlace(place)}` : "";
  return mayBeRight ? `${fix} If ${chosen} is right too, add it to "expected"${where}.` : fix;
}

export function describeCause(found: Cause, { run: { record, episodes }, baseline }: Scoring): Finding {
  // A tool that a case brings may share its name with one on the surface, and nothing else.
  const bringTools = found.misses.every((miss) => miss.case.ownTools);
  const cause = bringTools ? { ...found, set: { ...found.set, tools: {}, files: undefined } } : found;
  const { model, set, kind, tool, parameter, other, edit, misses } = cause;
  const [usual, usualFix] = advise(cause, record.rivals);
  const [reason, fix = usualFix] = (model.kind === "search" && explainSearch(cause)) || [];
  const unfound = kind === "not-found" ? explainNotFound(cause, record) : undefined;
  const fault = reason ? `${usual} ${reason}` : usual;
  const before = record.sets.find(({ name }) => name === baseline) as RunSet;
  const concerned = [
    ...new Set([edit, ...misses.flatMap(({ regressed, owner, chosen }) => (regressed ? [tool, owner, chosen] : []))]),
  ];
  const isBlamed = isReal(model.kind) && !bringTools && misses.some(({ regressed }) => regressed);
  const changes = isBlamed ? changedSentences(before, set, unfound ? [tool] : concerned).slice(0, 2) : undefined;
  const [changed] = changes ?? [];
  const undo =
    changed &&
    `Look again at the change to ${changed.tool ?? "the server's instructions"}. If it is intended, edit these cases.${whereToEdit(set, changed.tool ?? "")}`;
  const served = toolIn(set, tool)?.name ?? tool;
  return {
    model: model.name,
    judge: model.kind,
    set: set.name,
    kind,
    tool,
    parameter,
    other,
    cases: misses.map((miss) => miss.case.id),
    regressions: set.name === baseline ? undefined : misses.filter(({ regressed }) => regressed).length,
    file:
      kind === "doubtful-label" ? misses[0]?.case.place?.file : fileOf(set, (kind !== "torn" && changed?.tool) || edit),
    message: served === tool ? fault : `${fault} The set renames ${tool} to "${served}".`,
    fix: (unfound && unfound.fix + usualFix) || (kind !== "torn" && undo) || fixFor(cause, fix, record.models),
    requests: quoted(cause, episodes, unfound),
    changes,
    descriptions: [tool, other ?? NONE_TOOL.name].flatMap((name) => {
      const text = descriptionIn(set, name);
      return text === undefined ? [] : { tool: name, text: shorten(text.trim(), MAX_DESCRIPTION) };
    }),
  };
}
