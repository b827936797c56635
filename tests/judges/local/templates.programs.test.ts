import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, describe, expect, it } from "vitest";
import { chooseForms } from "../../../src/judges/local/forms.js";
import { wantsToCall } from "../../../src/judges/local/move.js";
import { PromptBuilder } from "../../../src/judges/local/prompt.js";
import { loadModel } from "../../../src/models/local/llama.js";
import { ChatTemplate } from "../../../src/models/local/template.js";
import { scorePaths } from "../../../src/models/local/trie.js";
import { Vocabulary } from "../../../src/models/local/vocabulary.js";
import { llamaSource } from "../../support/llama-source.js";

const VOCABULARIES = ["qwen2", "llama-spm", "phi-3"].map((name) => `ggml-vocab-${name}.gguf`);
const models = join(llamaSource(["templates", ...VOCABULARIES].map((name) => `models/${name}`)), "models");
const templateOf = (name) =>
  new ChatTemplate({ jinja: readFileSync(join(models, "templates", `${name}.jinja`), "utf8") });
const formsOf = (name) => chooseForms(templateOf(name));

const tool = (name, description) => ({
  name,
  description,
  inputSchema: {
    type: "object",
    properties: { exact: { type: "boolean", description: "Whole words.", default: false } },
  },
});
const QUESTION = {
  offer: { view: "full" as const, tools: [tool("search", "Finds pages."), tool("user_list", "Lists people.")] },
  messages: [{ role: "user" as const, content: "Where is retry?" }],
};
const ANSWERED = { ...QUESTION, exchanges: [{ name: "search", arguments: { exact: true }, result: "docs/retry.md" }] };

describe("llama.cpp's chat templates", () => {
  const LISTING_NO_TOOLS = [
    "HuggingFaceTB-SmolLM3-3B",
    "deepseek-ai-DeepSeek-R1-Distill-Llama-8B",
    "deepseek-ai-DeepSeek-R1-Distill-Qwen-32B",
    "deepseek-ai-DeepSeek-V3.1",
    "google-gemma-2-2b-it",
    "llama-cpp-rwkv-world",
    "microsoft-Phi-3.5-mini-instruct",
  ];
  const NEEDING_OWN_VARIABLES = "fireworks-ai-llama-3-firefunction-v2";
  const names = readdirSync(join(models, "templates"))
    .flatMap((file) => /^(.+)\.jinja$/.exec(file)?.[1] ?? [])
    .filter((name) => name !== NEEDING_OWN_VARIABLES);

  it.each(names)("%s shows the tools, the request and an earlier call's result", (name) => {
    const { defaultView, full, call } = formsOf(name);
    expect(defaultView).toBe(LISTING_NO_TOOLS.includes(name) ? "compact" : "full");
    for (const text of [full.render(QUESTION, true), call.render(ANSWERED, true)]) {
      for (const part of ["Finds pages.", "user_list", "Whole words.", "Where is retry?"]) expect(text).toContain(part);
    }
    expect(call.render(ANSWERED, true)).toContain("docs/retry.md");
    expect(full.beforeName + full.afterName).not.toMatch(/probe/i);
  });

  it("say why when one cannot be rendered", () => {
    expect(() => formsOf(NEEDING_OWN_VARIABLES).full.render(QUESTION, true)).toThrow(/refused this conversation/);
  });

  const KIMI_CALL = "<|tool_calls_section_begin|><|tool_call_begin|>functions.search:0<|tool_call_argument_begin|>";
  const APRIEL_CALL = '[BEGIN FINAL RESPONSE]\n<tool_calls>[{"name": "search", "arguments": ';

  it.each([
    ["ibm-granite-granite-3.3-2B-Instruct", 'assistant<|end_of_role|><|tool_call|>[{"name": "search", "arguments": '],
    ["ibm-granite-granite-4.0", 'assistant<|end_of_role|><tool_call>\n{"name": "search", "arguments": '],
    ["LFM2-8B-A1B", "assistant\n<|tool_call_start|>[search("],
    ["LFM2.5-Instruct", "assistant\n<|tool_call_start|>[search("],
    ["Kimi-K2-Instruct", `assistant<|im_middle|>${KIMI_CALL}`],
    ["Kimi-K2-Thinking", `assistant<|im_middle|><think></think>${KIMI_CALL}`],
    ["openbmb-MiniCPM5-1B", 'assistant\n<think>\n\n</think>\n\n<function name="search"><param name="'],
    ["ByteDance-Seed-OSS", "</seed:think><seed:tool_call>\n<function=search>\n<parameter="],
    [
      "tencent-Hy3",
      "<think:opensource></think:opensource><tool_calls:opensource>\n<tool_call:opensource>search<tool_sep:opensource>\n<arg_key:opensource>",
    ],
    ["unsloth-Apriel-1.5", `<|assistant|>\n${APRIEL_CALL}`],
    ["Apriel-1.6-15b-Thinker-fixed", `steps:\n${APRIEL_CALL}`],
    [
      "openai-gpt-oss-120b",
      "retry?<|end|><|start|>assistant<|channel|>analysis<|message|><|end|>" +
        "<|start|>assistant<|channel|>commentary to=functions.search <|constrain|>json<|message|>",
    ],
    [
      "Cohere2MoE",
      '<|END_THINKING|><|START_ACTION|>[\n    {"tool_call_id": "0", "tool_name": "search", "parameters": ',
    ],
    [
      "CohereForAI-c4ai-command-r-plus-tool_use",
      '<|START_OF_TURN_TOKEN|><|CHATBOT_TOKEN|>Action:\n```json\n[\n    {\n        "tool_name": "search",\n        "parameters": ',
    ],
  ])("%s begins a call in its own format, with no thought left open", (name, ending) => {
    const { full } = formsOf(name);
    const text = `${full.render(QUESTION, true)}${full.beforeName}search${full.afterName}`;
    expect(text.slice(-ending.length)).toBe(ending);
  });

  it.each([
    [
      "ibm-granite-granite-3.3-2B-Instruct",
      '<|tool_call|>[{"name": "search", "arguments": {"exact": true}}]<|end_of_text|>',
    ],
    ["Kimi-K2-Instruct", "functions.search:0\ndocs/retry.md"],
    ["openai-gpt-oss-120b", 'to=functions.search<|channel|>commentary json<|message|>{"exact": true}<|call|>'],
  ])("%s shows an earlier call in its own format", (name, part) => {
    expect(formsOf(name).call.render(ANSWERED, true)).toContain(part);
  });

  it("print a schema's values as they do in Python", () => {
    expect(formsOf("Qwen3-Coder").full.render(QUESTION, true)).toContain("<default>False</default>");
    expect(formsOf("unsloth-Apriel-1.5").full.render(QUESTION, true)).toContain("{'name': 'search', 'description':");
  });
});

it.each(VOCABULARIES)("a prompt that is read in remembered pieces has the tokens of the whole, in %s", async (file) => {
  const own = await loadModel(join(models, file), { vocabOnly: true });
  const vocabulary = new Vocabulary(own);
  const specials = ["<|im_start|>", "<|im_end|>", "</s>", "<|user|>", "<|end|>"];
  const part = fc.constantFrom(...specials, "<", " ", "\n", "word", " é", "A long list. ".repeat(200));
  const opening = own.tokens.shouldPrependBosToken ? [own.tokens.bos] : [];
  fc.assert(
    fc.property(fc.array(part, { maxLength: 8 }), (parts) => {
      expect(vocabulary.encode(parts.join(""))).toEqual([...opening, ...own.tokenize(parts.join(""), true)]);
    }),
  );
  await own.dispose();
});

const model = await loadModel(join(models, "ggml-vocab-qwen2.gguf"), { vocabOnly: true });
afterAll(() => model.dispose());
const builder = new PromptBuilder(new Vocabulary(model));

/** Asks a stand-in for a model that would go on from its prompt with one of these replies, each with its chance. */
function decide(name, replies: Record<string, number>, sampling?) {
  const form = formsOf(name).full;
  const prompt = builder.build(form, QUESTION);
  const start = prompt.segments.flat().length;
  const wholes = Object.entries(replies).map(([reply, chance]) => ({
    tokens: model.tokenize(form.render(QUESTION, true) + reply, true).slice(start),
    chance,
  }));
  const following = (lead) => wholes.filter(({ tokens }) => lead.every((token, at) => tokens[at] === token));
  const session = {
    model,
    async *write(lead) {
      yield* following(lead)[0].tokens.slice(lead.length);
    },
    score: (paths, _signal, need) =>
      scorePaths(
        paths,
        async ({ branches }) =>
          branches.map(({ members, depth }) =>
            members.map(([path]) =>
              following(paths[path].slice(0, depth + 1)).reduce((sum, { chance }) => sum + chance, 1e-9),
            ),
          ),
        need,
      ),
  };
  return wantsToCall(session as never, prompt, { mayStop: true, sampling });
}

describe("the choice between a call and an answer", () => {
  const harmony = (call, answer) => ({
    "<|channel|>analysis<|message|>Hm.": 1 - call - answer,
    "<|channel|>commentary to=functions.search": call,
    "<|channel|>final<|message|>Here.": answer,
  });

  it("takes neither a thought nor the channel's tag for either in gpt-oss", async () => {
    expect(await decide("openai-gpt-oss-120b", harmony(0.2, 0.1))).toBe(true);
    expect(await decide("openai-gpt-oss-120b", harmony(0.1, 0.2))).toBe(false);
  });

  it("is drawn by its odds when sampling", async () => {
    let calls = 0;
    for (let seed = 0; seed < 60; seed++) {
      if (await decide("openai-gpt-oss-120b", harmony(0.3, 0.1), { temperature: 1, seed })) calls++;
    }
    expect(calls).toBeGreaterThan(35);
    expect(calls).toBeLessThan(55);
  });

  it("tells an answer from a tool whose name begins as the answer's mark does", async () => {
    expect(await decide("muse-glimmer", { " to=user_list<|message|>": 0.6, " to=user<|message|>Here.": 0.4 })).toBe(
      true,
    );
    expect(await decide("muse-glimmer", { " to=user_list<|message|>": 0.4, " to=user<|message|>Here.": 0.6 })).toBe(
      false,
    );
  });

  it.each([
    ["Qwen-Qwen3-0.6B", "<tool_call>\n", true],
    ["Qwen-Qwen3-0.6B", "Here.", false],
    ["unsloth-Apriel-1.5", "\n<tool_calls>[", true],
    ["unsloth-Apriel-1.5", "\nHere.", false],
    ["Bielik-11B-v3.0-Instruct", "\n<tool_call>\n", true],
    ["Bielik-11B-v3.0-Instruct", "<tool_call>\n", true],
    ["Bielik-11B-v3.0-Instruct", "\nHere.", false],
    ["Bielik-11B-v3.0-Instruct", "\n", false],
  ])("in %s reads %j by its first token that is not blank", async (name, reply, calls) => {
    expect(await decide(name, { [reply]: 1 })).toBe(calls);
  });

  it("comes after the empty thought that a call and an answer both begin with", () => {
    const prompt = builder.build(formsOf("Kimi-K2-Thinking").full, QUESTION);
    expect(prompt.answerPath).toBeUndefined();
    expect(model.detokenize(prompt.paths[0].slice(0, prompt.replyStart), true)).toMatch(/<think><\/think>?$/);
  });
});
