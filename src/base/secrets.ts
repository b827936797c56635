// Keeps passwords and keys out of the spool and the log. It works on text, so that it finds them in JSON, in JSON that
// is quoted inside JSON, in a shell command and in a server's own messages alike.
import { isObject, type JsonObject } from "./values.js";

export const MASK = "[masked]";

/** How far past a cut we read, to know a secret that begins before it. */
const LOOK_AHEAD_CHARS = 1024;
const MOST_REMEMBERED = 256;
/** A shorter value stands in ordinary text by chance. */
const SHORTEST_REMEMBERED = 4;
/** So may a value like this, which is therefore known only during its own call, and only as a whole word. */
const WORD_LIKE = /^(.{0,7}|[A-Za-z]{0,15})$/s;

/** Of a name in snake case. */
const SECRET_NAME = new RegExp(
  [
    "pass_?(word|wd|phrase|code)|secret(?!ar)|credential|private_?key",
    `(${[
      "token|cookies?|authorization|connection_?string|session_?id|mnemonic|seed_?phrase|card_?number",
      "(api|access|account|app|auth|client|encryption|licen[cs]e|master|signing|ssh|subscription)_?(key|token)s?",
      "(^|_)(auth|bearer|cv[cv]|dsn|jwt|t?otp|pass|pat|pin|pw|pwd|sig)",
    ].join("|")})(_?\\d+|_(value|prod|production|staging|dev|test|live))?$`,
  ].join("|"),
);
/** These are files, or say where a secret is or where a list goes on. */
const HARMLESS_NAME =
  /_(file|name|path)$|_(md|jsonl?|ya?ml|toml|csv|txt|py|go|java|r[bs]|[cm]?[jt]sx?)$|(continuation|next|page|progress)_?token$/;
/** Secret as a key, and ordinary in a sentence, as in "Tests pass: 12". */
const EVERYDAY_WORD = /^(pass|pat|pin|sig)$/i;

const NAMED_VALUE = new RegExp(
  [
    String.raw`(?<![\w.-])(?<key>(?:api |access )?[\w.-]{2,80})(?:(?<quote>\\{0,15}["'])\]?|\x1b\[\d*m)?[ \t]{0,40}(?<sign>=>|:=|[:=])[ \t]*`,
    String.raw`(?<![\w-])--(?<flag>[\w-]{2,80})(?: (?!-)|\\*["'],\s*)`,
    String.raw`\[\s*\\*["'](?<header>\w+-[\w-]{2,80}|authorization|cookie)\\*["'],\s*`,
    String.raw`<(?<tag>[\w.:-]{2,80})>`,
    String.raw`\b(?<word>pass(?:word|phrase|code)) (?:(?=')|is (?!required|missing|not |too |wrong|incorrect|invalid))`,
  ].join("|"),
  "gi",
);
/** In `{ "name": "DB_PASSWORD", "value": … }`, or a form's field, one member names what another holds. */
const LABEL_KEY = /^(name|key|label|field|element)$/i;
const FROM_LABEL_TO_VALUE = /\\*["']?([\w .-]{2,80})(?:(?!name\W)[^{}]){0,200}?(?:value|text)(\\{0,15}["'])?\s*:\s*/y;
const OPENING_QUOTE = /\\{0,15}["']/y;
const NOT_A_SECRET = /(true|false|null|none|undefined)(?![^\s,;}\]\\"'])/iy;
/** What source code puts between a name and its string, as in `key: str = "…"` and `key: Some("…")`. */
const BEFORE_STRING = /[\w[\]|<>?&. ]{1,40}(?:= ?|\()(?=\\*["'])/y;
/** YAML's `|` or `>`, with the indented lines below it. */
const BLOCK = /[|>][+-]?(?:(?:\r?\n|\\n) (?:(?!\\n)[^\n"])*)+/y;
/** Where a value with no quotes ends. After a colon, as in a header or in YAML, it may hold spaces. */
const VALUE_END = { member: /[\s,}\]]|\\[nr]/g, word: /[\s&"]|\\[nr"]/g, line: /[\n\r"]|\\[nr"]/g, tag: /</g };

/** The first group of each that takes part, or else its whole match, is the secret. */
const KNOWN_FORM = new RegExp(
  [
    String.raw`:\\?/\\?/([^\s/?#"'<>\\]{1,999}|[\w.%+-]{0,99}:(?!\d{1,5}[/?#])[^\s@"]{1,999})@`,
    String.raw`[?&](?:key|code|(?:X-Amz-|X-Goog-)?[Ss]ignature)=([^\s&"\\]+)`,
    String.raw`(?:\s-u|--user)[ =]\\?["']?[^\s:]{1,99}:([^\s"'\\]+)`,
    String.raw`\bmysql\w*(?: [^\s"]{1,80}){0,9}? -p([^\s"\\]+)|(?:IDENTIFIED BY|identified by) '([^']+)|\w:([^\s:@"]{1,99})@tcp\(`,
    String.raw`\b(?:[Bb]earer|Basic) ((?![A-Za-z][a-z]*\b(?![.~+/=-]\w))[\w.~+/=-]{8,})`,
    "-----BEGIN [A-Z ]{0,20}PRIVATE KEY[^]*?(?:-----END [A-Z ]{0,40}-----|$)",
    // One line of such a key, as a log gets it.
    String.raw`(?<![\w+/])(?![\da-fA-F]{64})(?:[A-Za-z\d+/]{64}|[A-Za-z\d+/]{70})$`,
    String.raw`(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]+)`,
    String.raw`(?<=^|[^A-Za-z\d]|\\[nrt])(?:${[
      String.raw`(?:gh[pousr]|github_pat|[sr]k_(?:live|test)|whsec|dop_v1|shp(?:at|ss)|lin_api|sbp|sntry[su])_\w{16,}`,
      String.raw`(?:hf|npm|ntn|gsk|secret)_[A-Za-z\d]{30,}`,
      String.raw`(?:sk|glpat|xox[a-z]|xapp|pypi|xai|pplx|tvly|GOCSPX)-(?=[a-z-]{0,40}[A-Z\d_]|[a-z]{20})[\w-]{16,}`,
      String.raw`(?:AKIA|ASIA)[A-Z\d]{16}|AIza[\w-]{30,}|(?:ya29|SG|hvs)\.[\w.-]{20,}`,
      String.raw`eyJ[\w-]{8,999}\.[\w.-]{8,}`,
    ].join("|")})`,
  ].join("|"),
  "gd",
);

/** A server may repeat a secret under no name at all. Those of settings are kept apart, so that no call pushes one out. */
const settingValues = new Set<string>();
/** The latest come last, each with the number of calls that hold it. */
const argumentValues = new Map<string, number>();
const noNames: ReadonlySet<string> = new Set();

function isSecretName(name: string, marked: ReadonlySet<string>): boolean {
  const words = name
    .replace(/([a-z\d])([A-Z])/g, "$1_$2")
    .replace(/[ .:-]/g, "_")
    .replace(/^([A-Z\d_]+)_KEY$/, "$1_API_KEY")
    .toLowerCase();
  return marked.has(name) || (SECRET_NAME.test(words) && !HARMLESS_NAME.test(words));
}

function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

/** Where the string whose text begins at `start` closes. Each level of quoting puts more backslashes before `quote`. */
function endOfString(text: string, start: number, quote: string): number {
  const mark = quote.slice(-1);
  for (let at = text.indexOf(mark, start); at >= 0; at = text.indexOf(mark, at + 1)) {
    let first = at;
    while (first > start && text[first - 1] === "\\") first--;
    if ((at - first) % (2 * quote.length) === quote.length - 1) return at - quote.length + 1;
  }
  return text.length;
}

function endOfList(text: string, start: number, quote: string): number | undefined {
  for (let [at, depth] = [start, 0]; at < text.length; at++) {
    if (text.startsWith(quote, at)) at = endOfString(text, at + quote.length, quote) + quote.length - 1;
    else if (text[at] === "{" || text[at] === "[") depth++;
    else if ((text[at] === "}" || text[at] === "]") && --depth === 0) return at + 1;
  }
  return undefined;
}

interface Span {
  start: number;
  end: number;
  /** Put around the mask, so that JSON stays JSON. */
  quote?: string;
}

/** The value at `at`, whose name stood in `quote`. */
function valueAt(text: string, at: number, bareEnd: RegExp, quote?: string): Span {
  const start = at + (matchAt(quote ? /\s*/y : BEFORE_STRING, text, at)?.[0].length ?? 0);
  const opening = matchAt(OPENING_QUOTE, text, start)?.[0];
  if (opening) return { start: start + opening.length, end: endOfString(text, start + opening.length, opening) };
  if (matchAt(NOT_A_SECRET, text, start)) return { start, end: start };
  const isList = text[start] === "{" || text[start] === "[";
  // A list in JSON that never closes was cut short. Elsewhere it is only a bracket.
  if (isList && quote) return { start, end: endOfList(text, start, quote) ?? text.length, quote };
  const length = isList
    ? endOfList(text.slice(start, start + LOOK_AHEAD_CHARS), 0, '"')
    : matchAt(BLOCK, text, start)?.[0].length;
  return { start, end: length ? start + length : (matchAt(bareEnd, text, start)?.index ?? text.length), quote };
}

function* namedValues(text: string, marked: ReadonlySet<string>): Generator<Span> {
  for (let at = 0, found = matchAt(NAMED_VALUE, text, 0); found; found = matchAt(NAMED_VALUE, text, at)) {
    const { key, flag, header, tag, word, sign, quote } = found.groups ?? {};
    const before = text.slice(Math.max(0, found.index - 2), found.index);
    at = found.index + found[0].length;
    // In quoted text, the name that begins a line follows the `n` of its `\n`.
    const name = (key ?? flag ?? header ?? tag ?? word ?? "").slice(key && before.endsWith("\\") ? 1 : 0);
    const labelled = LABEL_KEY.test(name) ? matchAt(FROM_LABEL_TO_VALUE, text, at) : null;
    if (!isSecretName(labelled?.[1] ?? name, marked)) continue;
    const isHeading = sign === ":" && !quote;
    const inSentence = isHeading && /[a-z] /i.test(before);
    if (isHeading && (before.endsWith("/") || name === "PASS" || (inSentence && EVERYDAY_WORD.test(name)))) continue;
    const ending = tag ? "tag" : quote ? "member" : isHeading && !(inSentence && name === "token") ? "line" : "word";
    const span = valueAt(text, at + (labelled?.[0].length ?? 0), VALUE_END[ending], quote);
    at = span.end;
    yield span;
  }
}

function* knownForms(text: string): Generator<Span> {
  for (let at = 0, found = matchAt(KNOWN_FORM, text, 0); found; found = matchAt(KNOWN_FORM, text, at)) {
    const [start = 0, end = 0] = found.indices?.findLast(Boolean) ?? [];
    at = found.index + found[0].length;
    yield { start, end };
  }
}

function* rememberedIn(text: string): Generator<Span> {
  const isWord = (at: number): boolean => /[A-Za-z\d]/.test(text[at] ?? "") && text[at - 1] !== "\\";
  for (const value of [...settingValues, ...argumentValues.keys()]) {
    for (let start = text.indexOf(value); start >= 0; start = text.indexOf(value, start + value.length)) {
      const end = start + value.length;
      if (!WORD_LIKE.test(value) || !(isWord(start - 1) || isWord(end))) yield { start, end };
    }
  }
}

/** The first `length` characters of `text`, with each secret masked. `marked` are further names that hold one. */
export function maskSecrets(text: string, length: number = text.length, marked: ReadonlySet<string> = noNames): string {
  const seen = text.slice(0, length + LOOK_AHEAD_CHARS);
  const spans = [...namedValues(seen, marked), ...knownForms(seen), ...rememberedIn(seen)];
  let [masked, done] = ["", 0];
  for (const { start, end, quote = "" } of spans.sort((a, b) => a.start - b.start)) {
    if (start >= length || end <= Math.max(start, done)) continue;
    if (start >= done) masked += `${seen.slice(done, start)}${quote}${MASK}${quote}`;
    done = end;
  }
  return masked + seen.slice(done, length);
}

/** A secret as it is, and as JSON quotes it. */
function formsOf(value: string): string[] {
  const token = value.replace(/^(Bearer|Basic|token) /i, "");
  if (token.length < SHORTEST_REMEMBERED || token.length > LOOK_AHEAD_CHARS || matchAt(NOT_A_SECRET, token, 0))
    return [];
  return [token, JSON.stringify(token).slice(1, -1)];
}

function hold(form: string): void {
  const calls = argumentValues.get(form) ?? 0;
  argumentValues.delete(form);
  argumentValues.set(form, calls + 1);
  if (argumentValues.size > MOST_REMEMBERED) argumentValues.delete(argumentValues.keys().next().value as string);
}

function release(form: string): void {
  const calls = argumentValues.get(form) ?? 0;
  if (calls > 1) argumentValues.set(form, calls - 1);
  else argumentValues.delete(form);
}

/** Has the secrets among a call's arguments masked wherever they stand. Call the result when the call has ended. */
export function rememberSecretArguments(args: JsonObject, marked: ReadonlySet<string>): () => void {
  const left: [value: unknown, name: string][] = [[args, ""]];
  const wordLike: string[] = [];
  for (const [value, name] of left) {
    if (typeof value === "object" && value) {
      for (const [key, member] of Object.entries(value)) left.push([member, Array.isArray(value) ? name : key]);
    } else if (value !== undefined && isSecretName(name, marked)) {
      const forms = formsOf(String(value));
      forms.forEach(hold);
      wordLike.push(...forms.filter((form) => WORD_LIKE.test(form)));
    }
  }
  return () => {
    // A turn later, once the call has been recorded.
    for (const form of wordLike) setImmediate(release, form);
  };
}

/** The same for environment variables or headers, for good. */
export function rememberSecretSettings(settings: Record<string, string | undefined>): void {
  for (const [name, value = ""] of Object.entries(settings)) {
    if (name === "PWD" || !isSecretName(name, noNames) || value.length < 2 * SHORTEST_REMEMBERED) continue;
    for (const form of formsOf(value)) settingValues.add(form);
  }
}

const SECRET_KEYWORD = /^(writeOnly|(x-)?(is)?[-_]?(secret|sensitive))$/i;

/** The names of the properties that a schema marks as secret, at any depth. */
export function namesMarkedSecret(root: unknown): string[] {
  const isMarked = (property: unknown): boolean => {
    const reached = new Set([property]);
    for (const schema of reached) {
      if (!isObject(schema)) continue;
      if (schema.format === "password") return true;
      if (Object.keys(schema).some((keyword) => schema[keyword] === true && SECRET_KEYWORD.test(keyword))) return true;
      const { $ref, items, additionalProperties, anyOf, oneOf, allOf } = schema;
      const path = typeof $ref === "string" ? $ref.split("/").slice(1) : [];
      const target = path.length > 0 && path.reduce((at, key) => (at as JsonObject | undefined)?.[key], root);
      for (const each of [target, items, additionalProperties, anyOf, oneOf, allOf].flat()) reached.add(each);
    }
    return false;
  };
  const names: string[] = [];
  const reached = new Set([root]);
  for (const part of reached) {
    if (typeof part !== "object" || !part) continue;
    for (const member of Object.values(part)) reached.add(member);
    const { properties } = part as JsonObject;
    if (isObject(properties)) names.push(...Object.keys(properties).filter((name) => isMarked(properties[name])));
  }
  return names;
}
