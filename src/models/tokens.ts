/** The vocabulary behind `countTokens`. Other models' counts differ somewhat, but move the same way. */
export const TOKENIZER = "o200k_base";

// The tokenizer's time on one unbroken run grows faster than its length, so long runs are counted in pieces.
const LONG_RUN = /(\S{512}|\s{512})/u;

/** Counts tokens without a model. Text such as `<|endoftext|>` is counted as the plain text that it is. */
export async function countTokens(text: string): Promise<number> {
  if (text === "") return 0;
  const tokenizer = await import("gpt-tokenizer/encoding/o200k_base");
  const options = { disallowedSpecial: new Set<string>() };
  return text.split(LONG_RUN).reduce((sum, piece) => sum + tokenizer.countTokens(piece, options), 0);
}
