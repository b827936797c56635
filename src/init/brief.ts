import type { ToolDefinition } from "../catalog/tool.js";
import { markdownCode } from "../text/escape.js";

const FEWEST_TASKS = 30;
const TASKS_PER_TOOL = 3;

export interface BriefFiles {
  cases: string;
  /** What the drafter must not open, as paths from the brief. */
  closed: string[];
}

function toolRow({ name, inputSchema, annotations }: ToolDefinition): string {
  const required = Array.isArray(inputSchema?.required) ? inputSchema.required : [];
  const parameters = Object.keys(inputSchema?.properties ?? {}).map(
    (each) => each + (required.includes(each) ? "" : "?"),
  );
  return `- ${markdownCode(`${name}(${parameters.join(", ")})`)}${annotations?.readOnlyHint ? ", read-only" : ""}`;
}

/**
 * Instructions for a coding agent that drafts the cases. They hold no description, the present ones included:
 * the baseline is one of the wordings on trial, and cases that echo a wording make it win.
 */
export function casesBrief(tools: readonly ToolDefinition[], { cases, closed }: BriefFiles): string {
  const tasks = Math.max(FEWEST_TASKS, TASKS_PER_TOOL * tools.length);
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

## What to write

Add rows to ${markdownCode(cases)}, beside this file, for at least ${tasks} different tasks.

| Column | Holds |
|---|---|
| \`id\` | A short name that no other row has |
| \`group\` | The task. Rows that ask the same thing in other words share it, and count as one sample |
| \`prompt\` | The request, in double quotes, with any double quote inside it doubled |
| \`expected\` | The tool's name; names joined by \`\\|\` when each is right; or \`none\` when no tool should be called |

- Cover every tool, and spend most rows where two tools are easy to confuse.
- Say what the person wants done, in their words. Never quote a tool's name, and do not just spell it out.
- Give the details that the call needs, such as a path or a name, so that no other call must come first.
- Vary the voice: questions and orders, terse and chatty, expert and beginner.
- Make about one row in ten \`none\`: small talk, or a request near to these tools that none of them can meet.
- Prefer a new task to another wording of an old one.
- Drop a row whose answer you doubt. Do not run the benchmark, and change no row to suit a result.

When you finish, ask the person you work for to check the \`expected\` column: its labels are a model's.
`;
}
