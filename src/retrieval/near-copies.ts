// Finds requests that were copied into longer texts, word for word or with a few words changed.

/** The share of a request's words that may be changed, dropped or added. */
const MOST_EDITED = 0.25;
/** What a copy must score, by `evidence`: five words, or three that are quoted or read like a request. */
const CONVINCING = 5;
/** A longer request is known by its beginning, and by each sentence that is long enough to tell. */
const LONGEST = 60;
const SHORTEST_SENTENCE = 8;
/** The places that are tried for one request, its rarest pairs of words first. */
const MOST_TRIED = 24;

const UNSPACED = "\\p{scx=Han}\\p{scx=Hira}\\p{scx=Kana}\\p{sc=Thai}\\p{sc=Lao}\\p{sc=Khmr}\\p{sc=Mymr}";
const WORD = RegExp(`(?=\\p{L})[${UNSPACED}]|(?:(?![${UNSPACED}])[\\p{L}\\p{N}\\p{M}])+`, "gu");
const IS_UNSPACED = RegExp(`^[${UNSPACED}]`, "u");
const OPENING_QUOTE = /["'`“„‘«「『]/;
const BREAK = /[.?!:;]\s|[\n。]|[?!:;]$/;
/** People who ask use these words, and descriptions hardly do. */
const ASKING = new Set("i me my we us our please what how who why".split(" "));

interface Passage {
  words: string[];
  /** The positions of the words that follow a quotation mark. */
  quoted: Set<number>;
  /** The positions at which a sentence, a line or a listed example begins, and the end. Position 0 is left out. */
  breaks: Set<number>;
}

interface NearCopy {
  /** Positions in the two lists that were given. */
  request: number;
  text: number;
}

function readPassage(text: string): Passage {
  const plain = text.normalize("NFKC").toLowerCase();
  const passage: Passage = { words: [], quoted: new Set(), breaks: new Set() };
  let end = 0;
  for (const { 0: word, index } of plain.matchAll(WORD)) {
    if (OPENING_QUOTE.test(plain[index - 1] ?? "")) passage.quoted.add(passage.words.length);
    if (end > 0 && BREAK.test(plain.slice(end, index))) passage.breaks.add(passage.words.length);
    passage.words.push(word);
    end = index + word.length;
  }
  passage.breaks.add(passage.words.length);
  return passage;
}

function piecesOf(request: string): string[][] {
  const sentences = request.split(/(?<=[.?!])\s|[\n。？！]/).map((sentence) => readPassage(sentence).words);
  const telling = sentences.length > 1 ? sentences.filter(({ length }) => length >= SHORTEST_SENTENCE) : [];
  return [sentences.flat(), ...telling].map((words) => words.slice(0, LONGEST));
}

/** The fewest edits that turn `piece` into some stretch of `words`. */
function editsWithin(piece: string[], words: string[]): number {
  const column = piece.map((_word, at) => at + 1);
  let fewest = piece.length;
  for (const word of words) {
    let [diagonal, above] = [0, 0];
    for (let at = 0; at < piece.length; at++) {
      const left = column[at] as number;
      above = Math.min(diagonal + (piece[at] === word ? 0 : 1), left + 1, above + 1);
      diagonal = left;
      column[at] = above;
    }
    fewest = Math.min(fewest, above);
  }
  return fewest;
}

/**
 * How unlikely it is that `piece` stands near `start` by chance: the words that agree, less those that do not.
 * Quotation marks, standing alone and an asking voice add to that.
 * At a description's opening an edit counts double, since "List the keys in a
 * vault" is an honest start however near it is to "List the keys in my vault".
 */
function evidence(piece: string[], { words, quoted, breaks }: Passage, start: number): number {
  const slack = Math.floor(piece.length * MOST_EDITED);
  const near = words.slice(Math.max(0, start - slack), start + piece.length + slack);
  const edits = editsWithin(piece, near);
  if (edits > slack) return 0;
  // A character of a script without spaces is about half a word.
  const perWord = 1 - piece.filter((word) => IS_UNSPACED.test(word)).length / piece.length / 2;
  const isQuoted = [...Array(2 * edits + 1).keys()].some((step) => quoted.has(start - edits + step));
  const standsAlone = edits === 0 && breaks.has(start) && breaks.has(start + piece.length);
  const isAsked = piece.some((word) => ASKING.has(word) && near.includes(word));
  const isOpening = start <= edits && !isQuoted;
  return (
    (piece.length - (isOpening ? 4 : 2) * edits) * perWord + 2 * (Number(isQuoted || standsAlone) + Number(isAsked))
  );
}

const pairsOf = (words: string[]): string[] => words.slice(1).map((word, at) => `${words[at]} ${word}`);

/** Which of `texts` hold which of `requests`. The time grows with the length of both lists, not with their product. */
export function findNearCopies(requests: readonly string[], texts: readonly string[]): NearCopy[] {
  const passages = texts.map(readPassage);
  const places = new Map<string, [text: number, at: number][]>();
  for (const [text, { words }] of passages.entries()) {
    for (const [at, pair] of pairsOf(words).entries()) {
      if (!places.get(pair)?.push([text, at])) places.set(pair, [[text, at]]);
    }
  }

  const holdersOf = (piece: string[]): number[] => {
    // An edit breaks at most two pairs of words, so a copy with n edits keeps one of any 2n + 1 pairs.
    const rarest = pairsOf(piece)
      .map((pair, offset) => ({ offset, found: places.get(pair) ?? [] }))
      .sort((a, b) => a.found.length - b.found.length)
      .slice(0, 2 * Math.floor(piece.length * MOST_EDITED) + 1);
    const tried = new Set<string>();
    const holders: number[] = [];
    for (const { offset, found } of rarest) {
      for (const [text, at] of found) {
        if (tried.size === MOST_TRIED) return holders;
        if (tried.size === tried.add(`${text} ${at - offset}`).size) continue;
        if (evidence(piece, passages[text] as Passage, at - offset) >= CONVINCING) holders.push(text);
      }
    }
    return holders;
  };
  return requests.flatMap((each, request) =>
    [...new Set(piecesOf(each).flatMap(holdersOf))].map((text) => ({ request, text })),
  );
}
