import { Refusal } from "../../../provider.js";

const CODES = (
  "af am ar as az ba be bg bn bo br bs ca cs cy da de el en es et eu fa fi fo fr gl gu ha haw he hi hr ht hu hy id is " +
  "it ja jw ka kk km kn ko la lb ln lo lt lv mg mi mk ml mn mr ms mt my ne nl nn no oc pa pl ps pt ro ru sa sd si sk " +
  "sl sn so sq sr su sv sw ta te tg th tk tl tr tt uk ur uz vi yi yo yue zh"
).split(" ");

/** Whisper's code for a language written as `de`, `DE`, `de-AT` or `German`; or `auto`. */
export function languageCode(written: string): string {
  const wanted = written.trim().toLowerCase();
  const [code = ""] = wanted.split(/[-_]/);
  if (code === "auto" || CODES.includes(code)) return code;
  const names = new Intl.DisplayNames("en", { type: "language" });
  const named = CODES.find((each) => names.of(each)?.toLowerCase() === wanted);
  if (named) return named;
  throw new Refusal(`Whisper has no language "${written.slice(0, 40)}". Give "auto" or one of: ${CODES.join(", ")}.`);
}
