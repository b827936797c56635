import { ENCODING_REMEDY } from "../../files/text.js";
import { Refusal } from "../../provider.js";

/** The most rows in any listing, whatever `limit` asks for. */
export const MAX_ROWS = 1000;

export function binaryRefusal(path: string, size: number): Refusal {
  const otherwise = `Is it text in UTF-32, or in UTF-16 with no byte order mark? ${ENCODING_REMEDY}`;
  return new Refusal(`"${path}" is a binary file of ${size} bytes. Only text is read. ${otherwise}`);
}

/** What to do about a listing that stopped at `limit` rows. */
export function cutAdvice(limit: number, narrow: string): string {
  return limit < MAX_ROWS ? `Narrow ${narrow}, or raise limit.` : `Narrow ${narrow}.`;
}
