import type { Question } from "../judge.js";

/** One way of putting a question to a model. */
export interface Form {
  /** The conversation as text. With `reply`, the model's turn is begun. The question must have been shielded. */
  render(question: Question, reply: boolean): string;
  /** What the reply holds before a tool's name. */
  beforeName: string;
  /** What follows the name, up to the arguments if there are any. It ends a name that another begins with. */
  afterName: string;
  /** Whether a JSON object of arguments comes next. */
  takesJson: boolean;
}

/** A name as it stands inside quotes, where it cannot run into what follows it. */
export function quotedName(name: string): string {
  return JSON.stringify(name).slice(1, -1);
}
