import { plainText } from "../files/terminal.js";
import { stringifyExact } from "../json/exact.js";

/** JSON to print or store. `JSON.stringify` leaves DEL, C1 and direction controls raw, and a terminal obeys them. */
export function toJson(value: unknown, indent?: number): string {
  return plainText(stringifyExact(value, indent));
}
