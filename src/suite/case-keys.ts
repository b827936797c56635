import { type Place, UserError } from "../base/errors.js";
import { nearestName, quoteNames } from "../base/suggest.js";
import { columnKey } from "../files/table.js";

export const CASE_FIELDS: string[] = [
  ...["prompt", "id", "group", "messages", "expected", "relevant", "arguments", "tools"],
  ...["before", "forbidden", "match", "split", "search-query"],
];

/** Other projects' names for a field. A vague one, such as `input`, is used only where a case has no clear one. */
interface OtherNames {
  clear: string[];
  vague: string[];
}

function names(clear: string, vague: string): OtherNames {
  return { clear: clear.split(", ").map(columnKey), vague: vague.split(", ").map(columnKey) };
}

export const PROMPT = names(
  "test prompt, user prompt, query, user query, question, user question, utterance, user input, user message, user request",
  "input, request, instruction, task, message, text",
);
export const EXPECTED = names(
  "expected tool, expected tools, expected tool name, expected tool names, expected tool call, expected tool calls, " +
    "expected call, expected calls, expected tool use, expected function, expected functions, correct tool, target tool, gold tool, tool, tool name, tool names",
  "function, function name, answer, label, target, gold, ground truth, ideal, expected answer, expected output",
);
export const ARGUMENTS: string[] = [
  "arguments",
  "toolinput",
  "input",
  "args",
  "params",
  "parameters",
  "expectedargs",
  "expectedarguments",
  "expectedparams",
];

/** Every name of the two columns that a table of cases needs, ours first. */
export const PROMPT_NAMES: string[] = ["prompt", ...PROMPT.clear, ...PROMPT.vague];
export const ANSWER_NAMES: string[] = ["expected", "relevant", ...EXPECTED.clear, ...EXPECTED.vague];

/** Whether a key is one that people may use for anything, with no warning. */
export function isRemark(key: string): boolean {
  return /^(notes?$|x-|\$)/i.test(key.trim());
}

/**
 * The field that each of a case's keys stands for; nothing for a key that is not ours. Another project's name counts
 * only where ours is absent, so that a `query` beside a `prompt` stays a note.
 */
export function fieldsOfKeys(keys: string[], place: Place): (string | undefined)[] {
  const fields = keys.map((key) =>
    CASE_FIELDS.find(
      (field) => field === key.trim().toLowerCase() || (field.includes("-") && columnKey(field) === columnKey(key)),
    ),
  );
  const adopt = (field: string, { clear, vague }: OtherNames): void => {
    const among = (known: string[]): string[] => keys.filter((key) => known.includes(columnKey(key)));
    const [key, ...rivals] = among(clear).length ? among(clear) : among(vague);
    if (key === undefined) return;
    if (rivals.length) {
      const fault = `any of ${quoteNames([key, ...rivals])} could be "${field}", among ${quoteNames(keys)}.`;
      throw new UserError(`${fault} Give the right one that name.`, { place });
    }
    fields[keys.indexOf(key)] = field;
  };
  if (!fields.includes("prompt")) adopt("prompt", PROMPT);
  if (!fields.includes("expected") && !fields.includes("relevant")) adopt("expected", EXPECTED);
  return fields;
}

/** The field that an unknown key was probably meant to be. */
export function likelyField(key: string): string | undefined {
  return ARGUMENTS.includes(columnKey(key)) && columnKey(key) !== "input" ? "arguments" : nearestName(key, CASE_FIELDS);
}

/** Stricter than `likelyField`, since files hold columns of their own: `prompt_id`, `batch` and `tool` are not misspelt. */
export function isMisspelt(key: string, field: string): boolean {
  const plain = columnKey(key);
  const isOtherName = [...PROMPT_NAMES, ...ANSWER_NAMES].includes(plain);
  return !isOtherName && plain[0] === field[0] && Math.abs(plain.length - field.length) <= 1;
}
