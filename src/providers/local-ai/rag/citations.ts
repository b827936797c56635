import { words } from "../../../retrieval/words.js";

const CODE = /```.*?(?:```|$)|`[^`\n]*`/gs;
/** `[2]`, `[1, 3]` and `[2-4]`. */
const CITATION = /\[(\d+(?:\s*[,;–-]\s*\d+)*)\]/g;
const SENTENCE = /\S.*?(?:[.!?](?=\s|$)|[。！？]|$)/gm;
/** The share of what a sentence adds to the question that a passage must hold to be named as its source. */
const LEAST_SHARE = 0.6;

/** The numbers that an answer cites, in order. A range counts by its two ends. */
function citedNumbers(answer: string): number[] {
  const marks = [...answer.replace(CODE, "").matchAll(CITATION)];
  return [...new Set(marks.flatMap(([, numbers = ""]) => numbers.split(/\D+/).map(Number)))].sort((a, b) => a - b);
}

/** Marks each sentence with the passage that holds most of its words. Words that only repeat the question are not enough. */
function citeByWords(answer: string, passages: string[], question: string): string {
  const held = passages.map((passage) => new Set(words(passage)));
  const asked = new Set(words(question));
  return answer.replace(SENTENCE, (sentence) => {
    const said = [...new Set(words(sentence))];
    const added = said.filter((word) => !asked.has(word));
    const counts = held.map((passage) => {
      const found = (some: string[]): number => some.filter((word) => passage.has(word)).length;
      return found(added) >= Math.max(1, LEAST_SHARE * added.length) ? found(said) : 0;
    });
    const most = Math.max(...counts);
    return most > 0 ? `${sentence} [${counts.indexOf(most) + 1}]` : sentence;
  });
}

/** The answer with its citations checked. Small models often give none. We then add them by shared words, and say so. */
export function checkCitations(
  answer: string,
  passages: string[],
  question: string,
): { text: string; notice?: string } {
  const cited = citedNumbers(answer);
  const unknown = cited.filter((number) => number < 1 || number > passages.length).map((number) => `[${number}]`);
  if (unknown.length) {
    return {
      text: answer,
      notice: `[The answer cites ${unknown.join(", ")}, but there is no such source. Do not rely on that part.]`,
    };
  }
  if (cited.length) return { text: answer };
  const text = answer.includes("```") ? answer : citeByWords(answer, passages, question);
  const notice =
    text === answer
      ? "[The answer cites no source. Check it against the sources before relying on it.]"
      : "[The model cited nothing, so each mark names the source that shares most words with its sentence.]";
  return { text, notice };
}
