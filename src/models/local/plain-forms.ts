import type { Offer, Question } from "../judge.js";
import { type Form, quotedName } from "./form.js";
import { asFunction } from "./native-form.js";
import type { ChatTemplate, Turn } from "./template.js";

const paragraphs = (...parts: (string | undefined)[]): string => parts.filter(Boolean).join("\n\n");

/** JSON with a space after each comma and colon, as chat templates write it and models have learnt it. */
function spacedJson(value: unknown): string {
  return JSON.stringify(value, null, 1).replace(/(,?)\n */g, (_, comma) => (comma ? ", " : ""));
}

/** Tools with their schemas, for a model whose template takes none. */
export function jsonForm(template: ChatTemplate): Form {
  const system = ({ instructions, tools }: Offer): string =>
    paragraphs(
      "You answer the user by calling one of the tools below. Choose the tool that fits the request.",
      instructions,
      `<tools>${spacedJson(tools.map(asFunction))}</tools>`,
      'Write a call in this form:\n<tool_call>[{"name": "tool_name", "arguments": {"parameter": "value"}}]</tool_call>',
    );
  return {
    beforeName: '<tool_call>[{"name": "',
    afterName: '", "arguments": ',
    takesJson: true,
    render: ({ offer, messages, exchanges = [] }, reply) => {
      const calls = exchanges.flatMap(({ name, arguments: values, result }): Turn[] => [
        { role: "assistant", content: `<tool_call>${spacedJson([{ name, arguments: values }])}</tool_call>` },
        { role: "user", content: `<tool_response>\n${result}\n</tool_response>` },
      ]);
      const turns: Turn[] = [
        { role: "system", content: system(offer) },
        ...messages.map((each) => ({ ...each })),
        ...calls,
      ];
      return template.render(turns, { reply });
    },
  };
}

function listForm(template: ChatTemplate, list: (offer: Offer) => string): Form {
  return {
    beforeName: "Tool: ",
    afterName: "\n",
    takesJson: false,
    render: ({ offer, messages }: Question, reply) => {
      const turns = messages.map(
        ({ role, content }): Turn => ({ role, content: role === "user" ? `Task: ${content}` : content }),
      );
      return template.render([{ role: "system", content: paragraphs(offer.instructions, list(offer)) }, ...turns], {
        reply,
      });
    },
  };
}

export function compactForm(template: ChatTemplate): Form {
  return listForm(template, ({ tools }) =>
    paragraphs(
      "Name the tool for the task.",
      ...tools.map(({ name, description = "" }) => `Task: ${description}\nTool: ${quotedName(name)}`),
    ),
  );
}

export function namesForm(template: ChatTemplate): Form {
  return listForm(template, ({ tools }) =>
    paragraphs("Name the tool for the task.", tools.map(({ name }) => `Tool: ${quotedName(name)}`).join("\n")),
  );
}
