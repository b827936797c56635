// What a drafter of cases is told. It holds no description, the present ones included: the baseline is one of the
// wordings on trial, and cases that echo a wording make it win.

import type { JsonSchema, ToolDefinition } from "../catalog/tool.js";
import { lookAlikePairs } from "../retrieval/look-alikes.js";
import { markdownCode, shorten, toJson } from "../text/escape.js";

export const CASES_BRIEF = "cases-brief";
export const CASES_ANSWER = "cases-answer.csv";

/** Half are for training and half for the test, and fewer than this decide little. */
const FEWEST_TASKS = 60;
const TASKS_PER_TOOL = { least: 4, most: 10 };

export const DRAFTING_RULES: string[] = [
  "Say what the person wants done, in their words. Never quote a tool's name, and do not just spell it out.",
  "Give the details that the call needs, such as a path or a name, so that no other call must come first.",
  "Vary the voice: questions and orders, terse and chatty, expert and beginner.",
];

/** A large model gets nearly every plain request right, so these say where it does not. */
export const HARD_KINDS = {
  border: (right: string, wrong: string): string =>
    `which use the words and the objects of ${wrong}, and where one detail makes ${right} the only right tool`,
  forUs:
    "which the assistant could also try with its own shell, file or web tools, but which one of these tools serves better",
  forHost: "which use the words of these tools, but which are a job for the assistant's own shell, file or web tools",
  arguments:
    "which settle an optional parameter without naming it, as by a unit to convert, a negation, or users' words for an allowed value, and to another value than its default",
};

function typeOf(schema: JsonSchema | undefined): string {
  if (Array.isArray(schema?.enum)) return shorten(schema.enum.map((value) => toJson(value)).join(" | "), 200);
  return [schema?.type ?? []].flat().join(" | ");
}

function typeAndDefault(schema: JsonSchema | undefined): string {
  return typeOf(schema) + (schema?.default === undefined ? "" : ` = ${shorten(toJson(schema.default), 60)}`);
}

/** As in `find(query, limit?)`, with what `describe` says of each parameter. */
export function signatureOf({ name, inputSchema }: ToolDefinition, describe?: (schema: JsonSchema) => string): string {
  const required = Array.isArray(inputSchema?.required) ? inputSchema.required : [];
  const parameters = Object.entries(inputSchema?.properties ?? {}).map(([each, schema]) => {
    const told = describe?.(schema);
    return each + (required.includes(each) ? "" : "?") + (told ? `: ${told}` : "");
  });
  return `${name}(${parameters.join(", ")})`;
}

/** With the types, allowed values and defaults of its parameters, which a case's `arguments` need. */
export function toolRow(tool: ToolDefinition): string {
  return `- ${markdownCode(signatureOf(tool, typeAndDefault))}${tool.annotations?.readOnlyHint ? ", read-only" : ""}`;
}

export function tasksPerTool({ length }: readonly ToolDefinition[]): number {
  return Math.min(TASKS_PER_TOOL.most, Math.max(TASKS_PER_TOOL.least, Math.ceil(FEWEST_TASKS / length)));
}

/** Their descriptions choose the pairs, and only their names go on. */
export function confusablePairs(tools: readonly ToolDefinition[]): [string, string][] {
  const texts = new Map(tools.map(({ name, description }) => [name, `${name} ${description ?? ""}`]));
  return lookAlikePairs(texts, Math.ceil(tools.length / 2));
}

export interface BriefParts {
  /** What the drafter must not open, as paths from the brief. */
  closed: string[];
  perTool?: number;
}

/** Instructions for a coding agent that drafts the cases. */
export function casesBrief(
  tools: readonly ToolDefinition[],
  { closed, perTool = tasksPerTool(tools) }: BriefParts,
): string {
  const pairs = confusablePairs(tools).map((pair) => `- ${pair.map((name) => markdownCode(name)).join(" and ")}\n`);
  const forPairs = `\nThese are easy to confuse:\n\n${pairs.join("")}`;
  return `# Draft test cases for an MCP server

Write requests that people would really type to an assistant which has the tools below, each with the tool that
should be called first. They will show which wording of the tools' descriptions a model follows better.

## Read no description

Cases that echo a description make that description win. So:

- Do not open ${closed.map((path) => markdownCode(path)).join(" or ")}, and do not list the server's tools.
- If the descriptions are already in your context, stop, and ask for a new session without this server.
- To learn what a tool does, read its code or its tests and skip the description strings. If you cannot tell, ask.

## The tools

A \`?\` marks an optional parameter.

${tools.map(toolRow).join("\n")}
${pairs.length ? forPairs : ""}
## What to write

Write ${markdownCode(CASES_ANSWER)}, beside this file, with ${perTool} different tasks for each tool. Begin it with the row
\`group,prompt,expected,arguments\`.

| Column | Holds |
|---|---|
| \`group\` | A name for the task. Rows that ask the same thing in other words share it, and count as one sample |
| \`prompt\` | The request, in double quotes, with any double quote inside it doubled |
| \`expected\` | The tool's name; names joined by \`\\|\` when each is right; or \`none\` when none of these should be called |
| \`arguments\` | Mostly empty. Else a JSON object, quoted like the prompt, of only those numbers, truths and allowed values that the request leaves in no doubt. Never a default, since a call may leave that out |

${DRAFTING_RULES.map((rule) => `- ${rule}`).join("\n")}
- Make about one row in ten \`none\`: small talk, or a request near to these tools that none of them can meet.
- Prefer a new task to another wording of an old one.

A large model gets plain requests right, so one of those is enough for each tool. Make the others hard, but never unfair:
a person who knows the tools must agree with the label.

- For each side of each pair, write two ${HARD_KINDS.border("the other side", "this side")}.
- Write a few ${HARD_KINDS.forUs}.
- Write a few ${HARD_KINDS.forHost}. They expect \`none\`.
- For each tool that allows it, write one or two ${HARD_KINDS.arguments}. Fill in \`arguments\` for those.

Drop a row whose answer you doubt. Do not run the benchmark, and change no row to suit a result.

When you finish, say so: \`tooltrial cases\` then adds your rows to the suite. Ask the person you work for to check the
\`expected\` column, since its labels are a model's.
`;
}
