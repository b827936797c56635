// What a command hands to the user's coding agent, and then waits for.

import { resolve } from "node:path";
import { UserError } from "../../base/errors.js";
import { markdownCode } from "../../text/escape.js";
import { counted } from "../../text/format.js";

export const WAITING_SCHEMA = "tooltrial/waiting/v1";

/** What `--json` prints while a command waits. Fields may be added but never changed. */
export interface Waiting {
  schema: typeof WAITING_SCHEMA;
  /** The one file to give to the agent. */
  brief: string;
  /** Each `file` is read in a fresh context, and `answer` is the file to write. A brief that is itself the task is its own sheet. That of `apply` has no `answer`, since it edits the source. */
  sheets: { kind: string; file: string; answer: string }[];
}

/** A run cannot be scored until these judges' sheets are answered. */
export class AnswersMissing extends UserError {
  constructor(
    readonly judges: string[],
    /** Absent when the run only replays, and so wrote no sheet. */
    readonly waiting?: Waiting,
    /** What was wrong with the answers that came. */
    readonly faults: string[] = [],
  ) {
    const next = waiting ? ` Tell your coding agent to follow ${waiting.brief}, and then run this again.` : "";
    super(`Answers are missing for ${judges.join(" and ")}.${next}`);
  }
}

/** `reader` is the model whose answers are to be completed, if there is one. */
export function sheetsBrief(sheets: Waiting["sheets"], reader: string | undefined): string {
  const path = (file: string): string => markdownCode(resolve(file));
  const name = reader
    ? `The other answers are by ${markdownCode(reader)}. If that is the readers' model, MODEL is just that name. If not, MODEL is their model's name, and the other sheets will be asked again.`
    : "MODEL is its name, spelt the same for every reader. If you do not know it, leave out that sentence.";
  return `# Answer ${counted(sheets.length, "sheet")}

Each sheet asks, for each of many requests, which tool you would call or what you would search for. The answers measure how well
the tools are worded, so they count only if each sheet has a reader that knows nothing else.

1. Do not open a sheet or answer one yourself. Give each to a new subagent, or a new session, with none of this
   conversation. They can work side by side.
2. Use one model for all of them: the one that people use this server with. ${name}
3. Tell each reader only this:

   > Read all of SHEET, and no other file. Answer it from your own judgement, with no script, and write the answer to ANSWER.
   > Give your model's name as MODEL.

4. Do not check or change an answer. When all are written, run the command that wrote this brief again. It takes them in,
   and asks again for whatever is missing.

${sheets.map(({ file, answer }) => `- SHEET ${path(file)}, ANSWER ${path(answer)}`).join("\n")}
`;
}
