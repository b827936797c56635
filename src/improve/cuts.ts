// Which pieces of a surface's text may go, and which first. No case is read: a choice by cases fits only those cases.

import { groupBy, tally } from "../base/tally.js";
import { countTokens } from "../models/tokens.js";
import { words } from "../retrieval/words.js";
import { sum } from "../stats/sample.js";
import { parametersOf } from "../surface/find-parameter.js";
import type { SurfaceTool } from "../surface/reword.js";
import { type Sentence, sentencesOf, withoutSentence } from "../text/sentences.js";

const WARNING =
  /\b(warning|caution|danger\w*|important|critical|careful\w*|beware|irreversibl\w+|permanent\w*|destructive|undone|undo|deprecated|experimental|confirm\w*|approv\w+|consent|sensitive|never|do(es)? not|don't|doesn't|must not|data loss|unsafe|at your own risk)\b|⚠/i;
const SIDE_EFFECT = new RegExp(
  String.raw`\b(side[ -]effects?|no effect|no-op|automatically|read[ -]only|idempotent|billed|billing|incurs?|costs? (money|credits?)|downtime|cascad\w+)\b|` +
    String.raw`\b(delet|remov|eras|overwrit|truncat|purg|wip|destroy|terminat|revok|kill|debit)(e|es|ed|s|ing|ion)?\b|` +
    String.raw`\b(drops|empties|clears|stops|disables|transfers|deploys|replaces|modifies|creates|updates|writes|saves|sends|emails|notifies|publishes|charges|restarts|resets|cancels|consumes|locks)\b|` +
    String.raw`\b(will|may|also|not) (also )?(drop|empty|clear|stop|disable|replace|modify|create|update|write|send|notify|charge|restart|affect)\b|` +
    String.raw`\b(is|are|be|get|gets) (also |\w+ly )?(dropped|overwritten|replaced|lost|charged|sent|notified|logged|created|updated|changed|closed|stopped|disconnected|reset|restarted|cancell?ed|locked|published)\b`,
  "i",
);
const INSTRUCTION =
  /\b(must|should|always|instead|before|after|only|prefer|unless|if you|as follows|defaults?|format|at (most|least)|max(imum)?)\b/i;
/** "Use this to" only says what the tool is for. */
const ORDER =
  /(?:^(?:[-*+•]\s+)?|, )(?:use (?!this|it\b|when|to\b|for\b|if\b)|pass |call |set |provide |include |omit )/i;
/** What comes back, and what the schema says too, seldom decides which tool is picked. */
const MECHANICS =
  /^(?:[-*+•]\s+)?(?:the |each )?(?:returns?|results?|response|outputs?|fails?|errors?|throws|raises|requires?|required|optional)\b/i;
/** When to use the tool, or an example of a request. */
const PURPOSE =
  /\buse(d|ful)? (this|it|when|to|for|if)\b|\bwhen (a |the )?users?\b|\?["”]?$|["“][^"” ]+ [^"”]{1,300}["”]/i;
/** It makes no sense without the sentence before it. */
const LEANS_BACK =
  /^(otherwise|if (so|not)|then|in (that|this|which) case|for (example|instance)|e\.g\.|i\.e\.|that is|however|but|or|these|those|they)\b/i;
const LIST_ITEM = /^([-*+•|]|\d{1,3}[.)])\s/;
const STEP = /^\d{1,3}[.)]\s/;
const HEADING = /:[*_]*$|^#{1,6}\s|^<[\w-]+>$/;
/** These say nothing of what a tool is for. */
const FILLER = new Set(
  words(
    "tool command operation function parameter argument option optional required requires use used useful helpful allows enables " +
      "lets provides returns result response output input value specified given provided user need want call " +
      "name id string object array json information details including containing successful",
  ),
);
/** Added to a piece's worth, so that these go only after text that says little. */
const EXTRA_WORTH = { instruction: 1, purpose: 0.5 };
const MECHANICS_WEIGHT = 0.3;

/** Whether a text warns, or tells of a side effect. */
export function isCaution(text: string): boolean {
  return WARNING.test(text) || SIDE_EFFECT.test(text);
}

/** Sentences that go or stay together. */
export interface Piece extends Sentence {
  stems: Set<string>;
  tokens: number;
  fixed: boolean;
  /** For a heading: what stands under it. It goes when all of that has. */
  under?: Piece[];
  isInstruction: boolean;
  /** How many of the surface's texts hold it. */
  copies: number;
}

/** A description, or a parameter's text, which several tools may share. */
export interface Passage {
  /** Original names. */
  tools: string[];
  parameter?: string;
  /** True when every tool that has the parameter words it so. */
  shared?: boolean;
  text: string;
  /** What the reader knows already. */
  given: Set<string>;
  pieces: Piece[];
}

function joinedSentences(text: string): Sentence[] {
  const joined: Sentence[] = [];
  for (const sentence of sentencesOf(text)) {
    const last = joined.at(-1);
    const onItsLine = last && LIST_ITEM.test(last.text) && !text.slice(last.end, sentence.start).includes("\n");
    const follows =
      last && (onItsLine || LEANS_BACK.test(sentence.text) || (STEP.test(last.text) && STEP.test(sentence.text)));
    if (follows)
      joined.splice(-1, 1, { start: last.start, end: sentence.end, text: text.slice(last.start, sentence.end) });
    else joined.push(sentence);
  }
  return joined;
}

async function piecesOf(text: string, keepsFirst: boolean): Promise<Piece[]> {
  const pieces: Piece[] = [];
  let heading: Piece | undefined;
  for (const sentence of joinedSentences(text)) {
    const isHeading = HEADING.test(sentence.text) && !sentence.text.includes("\n");
    const leavesList = LIST_ITEM.test(heading?.under?.[0]?.text ?? "") && !LIST_ITEM.test(sentence.text);
    if (isHeading || leavesList) heading = undefined;
    const isFirst = keepsFirst && pieces.every(({ under }) => under);
    const piece: Piece = {
      ...sentence,
      stems: new Set(words(sentence.text)),
      tokens: await countTokens(sentence.text),
      fixed:
        isFirst || isCaution(sentence.text) || isCaution(heading?.text ?? "") || /^<\/[\w-]+>$/.test(sentence.text),
      under: isHeading && !sentence.text.startsWith("<") ? [] : undefined,
      isInstruction: heading?.isInstruction || [INSTRUCTION, ORDER, STEP].some((each) => each.test(sentence.text)),
      copies: 1,
    };
    piece.fixed ||= isHeading && (!piece.under || LIST_ITEM.test(sentence.text));
    heading?.under?.push(piece);
    if (piece.under) heading = piece;
    pieces.push(piece);
  }
  return pieces;
}

/** `canShare` says whether one wording in `_set.md` would reach just so many tools. */
export async function passagesOf(
  tools: SurfaceTool[],
  withParameters: boolean,
  canShare: (parameter: string, tools: number) => boolean,
): Promise<Passage[]> {
  const texts = tools.map(({ originalName, definition: { name, description = "" } }) => ({
    tools: [originalName],
    text: description,
    names: name,
  }));
  const uses = (withParameters ? tools : []).flatMap(({ originalName, definition }) =>
    parametersOf(definition.inputSchema).map(([parameter, { description }]) => ({
      tools: [originalName],
      parameter,
      text: typeof description === "string" ? description : "",
      names: `${definition.name} ${parameter}`,
    })),
  );
  const parameters = [...groupBy(uses, ({ parameter }) => parameter)].flatMap(([parameter, alike]) => {
    const [first] = alike as [(typeof uses)[number]];
    const shared =
      alike.length > 1 && alike.every(({ text }) => text === first.text) && canShare(parameter, alike.length);
    return shared ? [{ ...first, tools: alike.flatMap((each) => each.tools), names: parameter, shared }] : alike;
  });
  const passages: Passage[] = [];
  for (const { names, ...passage } of [...texts, ...parameters]) {
    passages.push({
      ...passage,
      given: new Set(words(names)),
      pieces: await piecesOf(passage.text, !("parameter" in passage)),
    });
  }
  const copies = tally(
    passages.flatMap(({ tools: holders, pieces }) => holders.flatMap(() => pieces.map(({ text }) => text))),
  );
  for (const piece of passages.flatMap(({ pieces }) => pieces)) piece.copies = copies.of(piece.text);
  return passages;
}

/** The pieces that really go: also a heading with nothing left under it, and never a parameter's opening alone. */
export function piecesGone({ pieces, parameter }: Passage, cut: ReadonlySet<Piece>): Piece[] {
  const gone = pieces.filter((piece) =>
    piece.under ? !piece.fixed && piece.under.length > 0 && piece.under.every((each) => cut.has(each)) : cut.has(piece),
  );
  return parameter && gone.length < pieces.length ? gone.filter((piece) => piece !== pieces[0]) : gone;
}

export function textLeft(passage: Passage, cut: ReadonlySet<Piece>): string {
  // From the end, so that the places of the others hold.
  return piecesGone(passage, cut)
    .reduceRight((text, piece) => withoutSentence(text, piece), passage.text)
    .trim();
}

function worthOf({ text, tokens, copies, isInstruction }: Piece, rarity: number): number {
  const said = (rarity / tokens) * (MECHANICS.test(text) ? MECHANICS_WEIGHT : 1);
  const extra = (isInstruction ? EXTRA_WORTH.instruction : 0) + (PURPOSE.test(text) ? EXTRA_WORTH.purpose : 0);
  // What only two tools say is no boilerplate.
  return (said + extra) / Math.max(1, copies - 1);
}

/** The pieces to try next, the emptiest first, until they hold `tokens`. */
export function nextCuts(
  passages: Passage[],
  cut: ReadonlySet<Piece>,
  spared: ReadonlySet<Piece>,
  tokens: number,
): Piece[] {
  const holders = tally(passages.flatMap(({ pieces }) => [...new Set(pieces.flatMap(({ stems }) => [...stems]))]));
  const gone = new Set(cut);

  /** What a piece says for each of its tokens that its passage does not say otherwise, and few other passages do. */
  function cheapestIn(passage: Passage): { passage: Passage; piece: Piece; worth: number } | undefined {
    const left = passage.pieces.filter((piece) => !gone.has(piece));
    const said = tally(left.flatMap(({ stems }) => [...stems]));
    const isOpening = (piece: Piece): boolean => piece === passage.pieces[0] && left.length > 1;
    const priced = left.flatMap((piece) => {
      if (piece.fixed || piece.under || spared.has(piece) || isOpening(piece)) return [];
      const news = [...piece.stems].filter(
        (stem) => said.of(stem) === 1 && !passage.given.has(stem) && !FILLER.has(stem),
      );
      const rarity = sum(news.map((stem) => Math.log((passages.length + 1) / holders.of(stem))));
      return { passage, piece, worth: worthOf(piece, rarity) };
    });
    return priced.sort((a, b) => a.worth - b.worth)[0];
  }

  const queue = passages.flatMap((passage) => cheapestIn(passage) ?? []);
  const chosen: Piece[] = [];
  for (let saved = 0; saved < tokens && queue.length > 0; ) {
    const { passage, piece } = queue.sort((a, b) => b.worth - a.worth).pop() as (typeof queue)[number];
    chosen.push(piece);
    gone.add(piece);
    saved += piece.tokens * passage.tools.length;
    const next = cheapestIn(passage);
    if (next) queue.push(next);
  }
  return chosen;
}
