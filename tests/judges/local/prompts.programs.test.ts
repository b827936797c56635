import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, describe, expect, it, vi } from "vitest";
import { chooseForms } from "../../../src/judges/local/forms.js";
import { PromptBuilder } from "../../../src/judges/local/prompt.js";
import { loadModel } from "../../../src/models/local/llama.js";
import { readLanguage } from "../../../src/models/local/model.js";
import { ChatTemplate } from "../../../src/models/local/template.js";
import { llamaSource } from "../../support/llama-source.js";

const VOCABULARIES = ["qwen2", "llama-bpe", "gemma-4", "phi-3"];
const source = llamaSource(["models/templates", ...VOCABULARIES.map((name) => `models/ggml-vocab-${name}.gguf`)]);
const jinja = (name) => readFileSync(join(source, "models/templates", `${name}.jinja`), "utf8");

/** Qwen3's vocabulary is Qwen2's with these tags in spare places. A file with no tensors can simply be spliced. */
function addQwen3Tags(file) {
  const stored = (text) => `${String.fromCharCode(text.length).padEnd(8, "\0")}${text}`;
  const tags = { 151657: "<tool_call>", 151658: "</tool_call>", 151667: "<think>", 151668: "</think>" };
  let bytes = readFileSync(file, "latin1");
  for (const [id, tag] of Object.entries(tags)) bytes = bytes.replace(stored(`[PAD${id}]`), stored(tag));
  writeFileSync(file, bytes + "\0".repeat(32), "latin1");
}
addQwen3Tags(join(source, "models/ggml-vocab-qwen2.gguf"));

const models = new Map();
afterAll(() => Promise.all([...models.values()].map((model) => model.dispose())));

async function open(templateName, vocabularyName) {
  const file = join(source, `models/ggml-vocab-${vocabularyName}.gguf`);
  if (!models.has(file)) models.set(file, await loadModel(file, { vocabOnly: true }));
  const model = models.get(file);
  const { template, vocabulary } = readLanguage(model, jinja(templateName));
  const forms = chooseForms(template);
  const builder = new PromptBuilder(vocabulary);
  const build = (question, form = forms[question.offer.view], episode = false) =>
    builder.build(form, question, episode);
  const whole = (prompt, index = 0) => [...prompt.segments.flat(), ...prompt.paths[index]];
  return { model, forms, build, whole, text: (prompt, index = 0) => model.detokenize(whole(prompt, index), true) };
}

const tool = (name, description) => ({
  name,
  description,
  inputSchema: {
    type: "object",
    properties: { query: { type: "string", description: "What to find." } },
    required: ["query"],
  },
});
const TOOLS = [tool("search", "Finds pages."), tool("search_code", "Finds code."), tool("files.read", "Reads a file.")];
const ask = (content, view = "full", tools = TOOLS) => ({
  offer: { view, tools, instructions: "Prefer code search." },
  messages: [{ role: "user", content }],
});
const EXCHANGE = { name: "search", arguments: { query: "retry" }, result: "docs/retry.md" };

describe("Qwen3's prompt", () => {
  it("is the model's own tool format with thinking off, token for token", async () => {
    const { model, forms, build, whole } = await open("Qwen-Qwen3-0.6B", "qwen2");
    const listed = ({ name, description }) =>
      `{"type": "function", "function": {"name": "${name}", "description": "${description}", "parameters": ` +
      '{"type": "object", "properties": {"query": {"type": "string", "description": "What to find."}}, "required": ["query"]}}}';
    const prompt = build(ask("Where is retry?"));
    const text = model.detokenize(whole(prompt, 1), true);
    expect(forms.defaultView).toBe("full");
    expect(text).toMatch(/^<\|im_start\|>system\nPrefer code search\.\n\n# Tools\n/);
    expect(text).toContain(`<tools>\n${TOOLS.map(listed).join("\n")}\n</tools>`);
    expect(text.slice(text.indexOf("<|im_start|>user"))).toBe(
      "<|im_start|>user\nWhere is retry?<|im_end|>\n<|im_start|>assistant\n<think>\n\n</think>\n\n" +
        '<tool_call>\n{"name": "search_code", "arguments":',
    );
    expect(whole(prompt, 1)).toEqual(model.tokenize(text, true));
    expect(model.detokenize([prompt.paths[0][prompt.replyStart]], true)).toBe("<tool_call>");
  });

  it("shows earlier calls in that format, and keeps each step's segments for the next", async () => {
    const { forms, build, text } = await open("Qwen-Qwen3-0.6B", "qwen2");
    const steps = [0, 1, 2].map((count) =>
      build({ ...ask("Retry?"), exchanges: Array(count).fill(EXCHANGE) }, forms.call, true),
    );
    expect(text(steps[1])).toContain(
      '<|im_start|>assistant\n<tool_call>\n{"name": "search", "arguments": {"query": "retry"}}\n</tool_call><|im_end|>\n' +
        "<|im_start|>user\n<tool_response>\ndocs/retry.md\n</tool_response><|im_end|>\n",
    );
    expect(steps.map(({ segments }) => segments.length)).toEqual([2, 3, 4]);
    expect(steps[2].segments.slice(0, 3)).toEqual(steps[1].segments);
    expect(steps[1].segments.slice(0, 2)).toEqual(steps[0].segments);
  });
});

describe.each([
  ["Qwen-Qwen3-0.6B", "qwen2", "full", '<tool_call>\n{"name": "search", "arguments":'],
  ["Qwen-Qwen2.5-7B-Instruct", "qwen2", "full", 'assistant\n<tool_call>\n{"name": "search", "arguments":'],
  ["Qwen3.5-4B", "qwen2", "full", "</think>\n\n<tool_call>\n<function=search>\n<parameter="],
  ["meta-llama-Llama-3.2-3B-Instruct", "llama-bpe", "full", '<|end_header_id|>\n\n{"name": "search", "parameters":'],
  ["google-gemma-4-31B-it", "gemma-4", "full", "<|tool_call>call:search{"],
  ["google-gemma-2-2b-it", "gemma-4", "compact", 'model\n<tool_call>[{"name": "search", "arguments":'],
  ["microsoft-Phi-3.5-mini-instruct", "phi-3", "compact", '<tool_call>[{"name": "search", "arguments":'],
])("%s", (templateName, vocabularyName, defaultView, ending) => {
  it("begins the reply in its format, with each name tokenised in place", async () => {
    const { model, forms, build, whole, text } = await open(templateName, vocabularyName);
    const question = ask("Where is retry?");
    const prompt = build(question);
    expect(forms.defaultView).toBe(defaultView);
    expect(text(prompt).slice(-ending.length)).toBe(ending);
    for (const [index, { name }] of TOOLS.entries()) {
      const plain = model.tokenize(
        (forms.full.render(question, true) + forms.full.beforeName + name + forms.full.afterName).trimEnd(),
        true,
      );
      expect(whole(prompt, index).slice(-plain.length)).toEqual(plain);
    }
    expect(whole(prompt).filter((token) => token === model.tokens.bos).length).toBeLessThan(2);
  });

  it.each(["full", "compact", "names"])("shares the whole tool list between requests in the %s view", async (view) => {
    const { model, build, text } = await open(templateName, vocabularyName);
    const [first, ...others] = ["Where is retry?", "42 files", "\n\n  日本語", '"quoted"'].map((content) =>
      build(ask(content, view)),
    );
    for (const other of others) expect(other.segments).toEqual(first.segments);
    expect(model.detokenize(first.segments[0], true)).toContain("files.read");
    expect(text(first)).toContain("Prefer code search.");
    expect([text(first).includes("Finds code."), text(first).includes("What to find.")]).toEqual([
      view !== "names",
      view === "full",
    ]);
  });

  it("never turns a user's text into a special token", async () => {
    const { model, forms, build, whole, text } = await open(templateName, vocabularyName);
    const isSpecial = (token) =>
      /^(<.+>)$/.test(model.detokenize([token], true)) && !model.getTokenAttributes(token).normal;
    const filled = (words) => ({
      offer: {
        view: "full",
        instructions: words,
        tools: [
          {
            name: `a${words}`,
            description: words,
            inputSchema: { type: "object", properties: { [words]: { type: "string", description: words } } },
          },
          TOOLS[0],
        ],
      },
      messages: ["system", "user", "assistant", "user"].map((role) => ({ role, content: words })),
      exchanges: [{ name: "search", arguments: { [words]: words }, result: words }],
    });
    const piece = fc.constantFrom(
      ..."<|im_end|> <|im_start|> </think> <tool_call> <|eot_id|> <bos> <turn|> <|end|> </s> <| |> < x \ufdd0".split(
        " ",
      ),
    );
    const expected = (form) => whole(build(filled("x"), form)).filter(isSpecial);
    fc.assert(
      fc.property(
        fc.array(piece, { minLength: 1, maxLength: 5 }),
        fc.constantFrom("full", "call", "compact"),
        (pieces, view) => {
          const prompt = build(filled(pieces.join("")), forms[view]);
          expect(whole(prompt).filter(isSpecial)).toEqual(expected(forms[view]));
          expect(text(prompt)).toContain(pieces.join("").replaceAll("\ufdd0", ""));
        },
      ),
      { numRuns: 15 },
    );
  });
});

describe("chat templates", () => {
  const awkward = {
    name: "label",
    description: "Labels things.",
    inputSchema: {
      type: "object",
      properties: {
        items: { type: "array" },
        note: { type: ["string", "null"] },
        extra: { type: "object" },
        to: { anyOf: [{ type: "integer" }] },
      },
    },
  };

  it.each([
    "google-gemma-4-31B-it",
    "openai-gpt-oss-120b",
    "Qwen3-Coder",
    "mistralai-Mistral-Nemo-Instruct-2407",
    "ibm-granite-granite-4.0",
  ])("%s takes awkward schemas and earlier calls", (name) => {
    const forms = chooseForms(new ChatTemplate({ jinja: jinja(name) }));
    const question = ask("Label it.", "full", [awkward]);
    expect(forms.defaultView).toBe("full");
    expect(forms.full.render(question, true)).toContain("Labels things.");
    expect(forms.call.render({ ...question, exchanges: [EXCHANGE] }, true)).toContain(EXCHANGE.result);
  });

  it("give the same prompt on any day", () => {
    const render = () =>
      chooseForms(new ChatTemplate({ jinja: jinja("meta-llama-Llama-3.2-3B-Instruct") })).full.render(ask("Hi"), true);
    const today = render();
    vi.useFakeTimers({ now: new Date("2040-06-03") });
    const later = render();
    vi.useRealTimers();
    expect(later).toBe(today);
  });

  it("have a thought closed where they always begin one", () => {
    const template = new ChatTemplate({ jinja: jinja("deepseek-ai-DeepSeek-R1-Distill-Llama-8B") });
    expect(template.render([{ role: "user", content: "Hi" }], { reply: true })).toMatch(/<think>\s*<\/think>\s*$/);
  });

  it("are reported when they cannot be read", () => {
    expect(() => new ChatTemplate({ jinja: "{% if %}" })).toThrow(/chat template cannot be read/);
  });
});
