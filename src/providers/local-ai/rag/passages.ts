export const PASSAGE_CHARS = 1200;

export interface Passage {
  /** `<path>#<n>`, with n counting from 1 in each file. */
  id: string;
  /** From the folder, with forward slashes. */
  path: string;
  firstLine: number;
  lastLine: number;
  text: string;
  /** Set once the passage has been embedded. */
  vector?: Float32Array;
}

type Span = [start: number, end: number];

/** Where to end a piece of a long paragraph: after a sentence or a line, or else a word, as near `target` as can be. */
function breakNear(piece: string, target: number): number {
  for (const boundary of [/[.!?]\s|[。！？\n]/g, /\s/g]) {
    const ends = [...piece.matchAll(boundary)].map(({ index }) => index + 1).filter((end) => end > target / 2);
    const [nearest] = ends.sort((a, b) => Math.abs(a - target) - Math.abs(b - target));
    if (nearest) return nearest;
  }
  return /[\ud800-\udbff]/.test(piece.charAt(target - 1)) ? target - 1 : target;
}

/** Paragraphs, with each long one in pieces of about equal size. */
function* paragraphs(text: string): Generator<Span> {
  let start = 0;
  for (const gap of `${text}\n\n`.matchAll(/\n\s*\n/g)) {
    const end = Math.min(gap.index, text.length);
    while (end - start > PASSAGE_CHARS) {
      const target = Math.ceil((end - start) / Math.ceil((end - start) / PASSAGE_CHARS));
      const cut = start + breakNear(text.slice(start, start + PASSAGE_CHARS), target);
      yield [start, cut];
      start = cut;
    }
    yield [start, end];
    start = gap.index + gap[0].length;
  }
}

function countLineEnds(text: string): number {
  return text.split("\n").length - 1;
}

/** Packs a file's paragraphs, in order, into passages of at most `PASSAGE_CHARS`. No text is lost. */
export function splitPassages(path: string, text: string): Passage[] {
  const spans: Span[] = [];
  for (const [start, end] of paragraphs(text)) {
    const open = spans.at(-1);
    if (open && end - open[0] <= PASSAGE_CHARS) open[1] = end;
    else spans.push([start, end]);
  }
  const passages: Passage[] = [];
  let [line, counted] = [1, 0];
  for (const [start, end] of spans) {
    const piece = text.slice(start, end);
    const body = piece.trim();
    if (!body) continue;
    const bodyStart = start + piece.search(/\S/);
    [line, counted] = [line + countLineEnds(text.slice(counted, bodyStart)), bodyStart];
    const id = `${path}#${passages.length + 1}`;
    passages.push({ id, path, firstLine: line, lastLine: line + countLineEnds(body), text: body });
  }
  return passages;
}
