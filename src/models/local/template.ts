import { messageOf, UserError } from "../../base/errors.js";
import type { JsonObject } from "../../base/values.js";
import { unlessRefused } from "../../files/scratch.js";
import { compileJinja } from "./jinja.js";

/** A message as chat templates take it. */
export interface Turn extends JsonObject {
  role: "system" | "user" | "assistant" | "tool";
  content: string;
}

export interface TemplateSource {
  /** By default ChatML. */
  jinja?: string;
  bos?: string;
  eos?: string;
}

const CHATML =
  "{% for message in messages %}<|im_start|>{{ message.role }}\n{{ message.content }}<|im_end|>\n{% endfor %}" +
  "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}";

// Some templates print today's date, which would change every answer from one day to the next.
const FIXED_DATE: Record<string, string> = { Y: "2025", m: "01", d: "15", b: "Jan", B: "January", A: "Wednesday" };
const formatFixedDate = (format: string): string => format.replace(/%-?(.)/g, (_, field) => FIXED_DATE[field] ?? "00");

const THINKING_OFF = { enable_thinking: false, thinking: false, thinking_budget: 0, thinking_mode: "disabled" };

/** The template's own word for no reasoning, if it has one. Otherwise "low", which every template accepts. */
const leastEffort = (jinja: string): string =>
  /reasoning_effort[^{}]*["'](no_think|none)["']/.exec(jinja)?.[1] ?? "low";

/** For a model that cannot switch thinking off: the text that closes its thought before it has begun. */
function thoughtEnding(prompt: string, jinja: string): string {
  if (/<think>\s*$/.test(prompt)) return "\n</think>\n\n";
  // Harmony, as in gpt-oss, where a thought is a message of its own.
  if (prompt.endsWith("<|start|>assistant") && jinja.includes("<|channel|>analysis")) {
    return "<|channel|>analysis<|message|><|end|><|start|>assistant";
  }
  // Apriel thinks in plain words up to this mark.
  return jinja.includes("[BEGIN FINAL RESPONSE]") ? "[BEGIN FINAL RESPONSE]" : "";
}

function joinNeighbours(turns: Turn[]): Turn[] {
  const joined: Turn[] = [];
  for (const turn of turns) {
    const last = joined.at(-1);
    if (last?.role !== turn.role || turn.role === "tool") joined.push(turn);
    else joined[joined.length - 1] = { ...turn, content: [last.content, turn.content].filter(Boolean).join("\n\n") };
  }
  return joined;
}

/** A model's chat template, with thinking off and no trace of the clock. */
export class ChatTemplate {
  readonly #jinja: string;
  readonly #fill: (variables: JsonObject) => string;
  readonly #takesSystem: boolean = true;

  constructor(private readonly source: TemplateSource) {
    this.#jinja = source.jinja || CHATML;
    try {
      this.#fill = compileJinja(this.#jinja);
    } catch (cause) {
      throw new UserError(`The model's chat template cannot be read (${messageOf(cause)}). Use another model.`, {
        cause,
      });
    }
    const probe: Turn[] = [
      { role: "system", content: "PROBE" },
      { role: "user", content: "?" },
    ];
    this.#takesSystem = this.tryRender(probe)?.includes("PROBE") ?? false;
  }

  /** The conversation so far. With `reply`, the model's next turn is begun. */
  render(turns: Turn[], { tools, reply = false }: { tools?: JsonObject[]; reply?: boolean } = {}): string {
    // Templates want at most one system turn, first, and then turns that alternate.
    const system = turns.filter(({ role }) => role === "system");
    const opening = this.#takesSystem ? system : system.map((turn): Turn => ({ ...turn, role: "user" }));
    try {
      const text = this.#fill({
        ...THINKING_OFF,
        reasoning_effort: leastEffort(this.#jinja),
        ...(tools && { tools }),
        messages: joinNeighbours([...opening, ...turns.filter(({ role }) => role !== "system")]),
        add_generation_prompt: reply,
        bos_token: this.source.bos ?? "",
        eos_token: this.source.eos ?? "",
        strftime_now: formatFixedDate,
      });
      return reply ? text + thoughtEnding(text, this.#jinja) : text;
    } catch (cause) {
      throw new UserError(
        `The model's chat template refused this conversation (${messageOf(cause)}). Change the messages or the view, or use another model.`,
        { cause },
      );
    }
  }

  /** For finding out what a template can do. */
  tryRender(...args: Parameters<ChatTemplate["render"]>): string | undefined {
    return unlessRefused(() => this.render(...args));
  }
}
