// Keeps passwords and keys out of the spool and the log. It works on text, so that it finds them in JSON, in JSON that
// is quoted inside JSON, in a shell command and in a server's own messages alike.
import { isObject, type JsonObject } from "./values.js";

export const MASK = "[masked]";

/** How far past a cut we read, to know a secret that begins before it. */
const LOOK_AHEAD_CHARS = 1024;
const MOST_REMEMBERED = 256;
/** A shorter value stands in ordinary text by chance. */
const [SHORTEST_ARGUMENT, SHORTEST_SETTING, LONGEST_REMEMBERED] = [4, 8, LOOK_AHEAD_CHARS];

/** Of a name in snake case. */
const SECRET_NAME = new RegExp(
  [
    "pass_?(word|wd|phrase|code)|secret|credential|private_?key",
    "(token|cookies?|authorization|connection_?string|session_?id|mnemonic|seed_?phrase|card_?number)$",
    "(api|access|account|app|auth|client|encryption|licen[cs]e|master|signing|ssh|subscription)_?keys?$",
    "(^|_)(auth|bearer|cv[cv]|dsn|jwt|t?otp|pass|pat|pin|pw|pwd|sig)\\d*$",
  ].join("|"),
);
/** These are files, or say where a secret is or where a list goes on. */
const HARMLESS_NAME =
  /_(file|name|path|md|jsonl?|ya?ml|toml|csv|txt|py|[cm]?[jt]sx?)$|(continuation|next|page|progress)_?token$/;

const NAMED_VALUE = new RegExp(
  [
    String.raw`(?<![\w.-])(?<key>[\w.-]{2,80})(?<quote>\\{0,15}["'])?(?<sign>[ \t]{0,9}(?:=>|[:=]))\s{0,99}`,
    String.raw`(?<![\w-])--(?<flag>[\w-]{2,80}) (?!-)`,
    String.raw`<(?<tag>[\w.:-]{2,80})>`,
    String.raw`\b(?<word>pass(?:word|phrase|code)) is (?!required|missing|not |too |wrong|incorrect|invalid)`,
  ].join("|"),
  "gi",
);
/** A list of `{ "name": "DB_PASSWORD", "value": … }`, up to the value. */
const AFTER_NAME_MEMBER = /\\*["']([\w.-]{2,80})\\*["']\s*,\s*(\\{0,15}["'])value\2\s*:\s*/y;
const OPENING_QUOTE = /\\{0,15}["']/y;
const NOT_A_SECRET = /(true|false|null|none|undefined)(?![^\s,;}\]\\"'])/iy;
/** Where a value with no quotes ends. After a colon, as in a header or in YAML, it may hold spaces. */
const VALUE_END = { member: /[\s,}\]]|\\[nr]/g, word: /[\s&"]|\\[nr"]/g, line: /[\n\r"]|\\[nr"]/g, tag: /</g };

/** The first group of each that takes part, or else its whole match, is the secret. */
const KNOWN_FORM = new RegExp(
  [
    String.raw`:\\?/\\?/([^\s/?#"'<>\\]{1,999}|[\w.%+-]{0,99}:(?!\d{1,5}[/?#])[^\s@"]{1,999})@`,
    String.raw`[?&](?:key|code|(?:X-Amz-|X-Goog-)?[Ss]ignature)=([^\s&"\\]+)`,
    String.raw`(?:\s-u|--user)[ =]\\?["']?[^\s:]{1,99}:([^\s"'\\]+)`,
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

/** What calls and settings have shown to be secret, oldest first. A server may repeat it under no name at all. */
const rememberedValues = new Set<string>();
const noNames: ReadonlySet<string> = new Set();

function isSecretName(name: string, marked: ReadonlySet<string>): boolean {
  const words = name
    .replace(/([a-z\d])([A-Z])/g, "$1_$2")
    .replace(/[.:-]/g, "_")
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

function endOfList(text: string, start: number, quote: string): number {
  for (let [at, depth] = [start, 0]; at < text.length; at++) {
    if (text.startsWith(quote, at)) at = endOfString(text, at + quote.length, quote) + quote.length - 1;
    else if (text[at] === "{" || text[at] === "[") depth++;
    else if ((text[at] === "}" || text[at] === "]") && --depth === 0) return at + 1;
  }
  return text.length;
}

interface Span {
  start: number;
  end: number;
  /** Put around the mask, so that JSON stays JSON. */
  quote?: string;
}

/** The value at `start`, whose name stood in `quote`. */
function valueAt(text: string, start: number, bareEnd: RegExp, quote?: string): Span {
  const opening = matchAt(OPENING_QUOTE, text, start)?.[0];
  if (opening) return { start: start + opening.length, end: endOfString(text, start + opening.length, opening) };
  if (matchAt(NOT_A_SECRET, text, start)) return { start, end: start };
  const isList = text[start] === "{" || text[start] === "[";
  const end = isList ? endOfList(text, start, quote ?? '"') : (matchAt(bareEnd, text, start)?.index ?? text.length);
  return { start, end, quote };
}

function* namedValues(text: string, marked: ReadonlySet<string>): Generator<Span> {
  for (let at = 0, found = matchAt(NAMED_VALUE, text, 0); found; found = matchAt(NAMED_VALUE, text, at)) {
    const { key, flag, tag, word, sign = "=", quote } = found.groups ?? {};
    at = found.index + found[0].length;
    const pair = quote && /^(name|key)$/i.test(key ?? "") ? matchAt(AFTER_NAME_MEMBER, text, at) : null;
    // In quoted text, the name that begins a line follows the `n` of its `\n`.
    const name = pair?.[1] ?? (key ?? flag ?? tag ?? word ?? "").slice(text[found.index - 1] === "\\" ? 1 : 0);
    if (!isSecretName(name, marked)) continue;
    const ending = tag ? "tag" : quote ? "member" : sign.endsWith(":") ? "line" : "word";
    const span = valueAt(text, at + (pair?.[0].length ?? 0), VALUE_END[ending], quote);
    at = span.end;
    yield span;
  }
}

function* knownForms(text: string): Generator<Span> {
  for (const { indices = [] } of text.matchAll(KNOWN_FORM)) {
    const [start = 0, end = 0] = indices.findLast(Boolean) ?? [];
    yield { start, end };
  }
}

function* rememberedIn(text: string): Generator<Span> {
  const isWord = (at: number): boolean => /[A-Za-z\d]/.test(text[at] ?? "") && text[at - 1] !== "\\";
  for (const value of rememberedValues) {
    for (let start = text.indexOf(value); start >= 0; start = text.indexOf(value, start + value.length)) {
      const end = start + value.length;
      if (value.length >= SHORTEST_SETTING || !(isWord(start - 1) || isWord(end))) yield { start, end };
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

function remember(value: string, shortest: number): void {
  const token = value.replace(/^(Bearer|Basic|token) /i, "");
  if (token.length < shortest || token.length > LONGEST_REMEMBERED) return;
  for (const form of [token, JSON.stringify(token).slice(1, -1)]) {
    rememberedValues.delete(form);
    rememberedValues.add(form);
  }
  for (const oldest of rememberedValues) if (rememberedValues.size > MOST_REMEMBERED) rememberedValues.delete(oldest);
}

/** Has the secrets among a call's arguments masked from now on, wherever they stand. */
export function rememberSecretArguments(args: JsonObject, marked: ReadonlySet<string>): void {
  const left: [value: unknown, isSecret: boolean][] = [[args, false]];
  for (const [value, isSecret] of left) {
    if (typeof value === "object" && value) {
      for (const [name, member] of Object.entries(value)) left.push([member, isSecret || isSecretName(name, marked)]);
    } else if (isSecret && (typeof value === "string" || typeof value === "number")) {
      remember(String(value), SHORTEST_ARGUMENT);
    }
  }
}

/** The same for environment variables or headers. */
export function rememberSecretSettings(settings: Record<string, string | undefined>): void {
  for (const [name, value = ""] of Object.entries(settings)) {
    if (name !== "PWD" && isSecretName(name.replace(/_KEY$/, "_API_KEY"), noNames)) remember(value, SHORTEST_SETTING);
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
