import { UserError } from "../../base/errors.js";
import { type Checkpoint, optionalJson, requiredJson } from "./converter.js";
import type { Metadata } from "./gguf.js";

export interface TokenizerFile {
  added_tokens?: { id: number; content: string; special?: boolean }[];
  normalizer?: { lowercase?: boolean; strip_accents?: boolean | null } | null;
  pre_tokenizer?: unknown;
  post_processor?: unknown;
  model: {
    type?: string;
    vocab: Record<string, number>;
    merges?: (string | string[])[];
    byte_fallback?: boolean;
    /** True when a word that is in the vocabulary is taken whole, whatever the merges would make of it. */
    ignore_merges?: boolean;
  };
}

type NamedToken = string | { content: string } | null;

interface TokenizerConfig {
  bos_token?: NamedToken;
  eos_token?: NamedToken;
  unk_token?: NamedToken;
  add_bos_token?: boolean;
  add_prefix_space?: boolean | null;
  chat_template?: string | { name: string; template: string }[];
}

export const TOKEN_TYPE = { normal: 1, control: 3, userDefined: 4, unused: 5, byte: 6 };

/** Tokens by id, padded to the `size` of the model's embedding table. */
export function listTokens(tokenizer: TokenizerFile, size: number): { tokens: string[]; types: number[] } {
  const tokens = Array.from({ length: size }, (_, id) => `[PAD${id}]`);
  const types = tokens.map(() => TOKEN_TYPE.unused);
  const put = (id: number, token: string, type: number): void => {
    if (id >= size) return;
    tokens[id] = token;
    types[id] = type;
  };
  for (const [token, id] of Object.entries(tokenizer.model.vocab)) {
    put(id, token, tokenizer.model.byte_fallback && /^<0x\w\w>$/.test(token) ? TOKEN_TYPE.byte : TOKEN_TYPE.normal);
  }
  for (const { id, content, special } of tokenizer.added_tokens ?? []) {
    put(id, content, special ? TOKEN_TYPE.control : TOKEN_TYPE.userDefined);
  }
  return { tokens, types };
}

interface SplitStep {
  type: string;
  pretokenizers?: SplitStep[];
  pattern?: { Regex?: string };
}

const wordPattern = (digits: string): string =>
  String.raw`(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|${digits}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`;

/** llama.cpp knows each way of splitting text by a name. A wrong one would quietly make the model worse. */
const SPLITTERS: Record<string, string> = {
  ByteLevel: "gpt-2",
  "Digits ByteLevel": "smollm",
  [`${wordPattern(String.raw`\p{N}{1,3}`)} ByteLevel`]: "dbrx",
  [`${wordPattern(String.raw`\p{N}{1,3}`)} ByteLevel whole-words`]: "llama-bpe",
  [`${wordPattern(String.raw`\p{N}`)} ByteLevel`]: "qwen2",
};

function byteLevelMetadata(tokenizer: TokenizerFile, merges: string[][]): Metadata {
  const splitter = tokenizer.pre_tokenizer as SplitStep | null;
  const steps = splitter?.pretokenizers ?? (splitter ? [splitter] : []);
  const way = steps.map((step) => step.pattern?.Regex ?? step.type);
  const name = SPLITTERS[[...way, ...(tokenizer.model.ignore_merges ? ["whole-words"] : [])].join(" ")];
  if (!name) throw new UserError("its tokenizer splits text in a way that is not known here.");
  return {
    "tokenizer.ggml.model": "gpt2",
    "tokenizer.ggml.pre": name,
    "tokenizer.ggml.merges": merges.map((pair) => pair.join(" ")),
  };
}

/** llama.cpp joins the pieces with the highest score first, so the order of merges becomes the scores. */
function sentencePieceMetadata(tokens: string[], merges: string[][], config: TokenizerConfig): Metadata {
  const ranks = new Map(merges.map((pair, rank) => [pair.join(""), rank] as const).reverse());
  return {
    "tokenizer.ggml.model": "llama",
    "tokenizer.ggml.scores": { floats: tokens.map((token) => -(ranks.get(token) ?? merges.length)) },
    "tokenizer.ggml.add_space_prefix": config.add_prefix_space ?? true,
  };
}

async function chatTemplates(checkpoint: Checkpoint, { chat_template }: TokenizerConfig): Promise<Metadata> {
  const template = (await checkpoint.text("chat_template.jinja")) ?? chat_template ?? undefined;
  if (!Array.isArray(template)) return { "tokenizer.chat_template": template };
  return Object.fromEntries(
    template.map((each) => [`tokenizer.chat_template${each.name === "default" ? "" : `.${each.name}`}`, each.template]),
  );
}

/** The vocabulary, special tokens and chat template of a model that writes text. */
export async function chatVocabulary(checkpoint: Checkpoint, size: number): Promise<Metadata> {
  const tokenizer = await requiredJson<TokenizerFile>(checkpoint, "tokenizer.json");
  const config = (await optionalJson<TokenizerConfig>(checkpoint, "tokenizer_config.json")) ?? {};
  if (!tokenizer.model?.merges) throw new UserError("its tokenizer is not a byte-pair encoding.");
  const merges = tokenizer.model.merges.map((merge) => (typeof merge === "string" ? merge.split(" ") : merge));
  const { tokens, types } = listTokens(tokenizer, size);
  const idOf = (named: NamedToken | undefined): number | undefined => {
    const id = named ? tokens.indexOf(typeof named === "string" ? named : named.content) : -1;
    return id < 0 ? undefined : id;
  };
  const opensWithToken = JSON.stringify(tokenizer.post_processor ?? null).includes('"single":[{"SpecialToken"');
  return {
    ...(tokenizer.model.byte_fallback
      ? sentencePieceMetadata(tokens, merges, config)
      : byteLevelMetadata(tokenizer, merges)),
    "tokenizer.ggml.tokens": tokens,
    "tokenizer.ggml.token_type": { integers: types },
    "tokenizer.ggml.bos_token_id": idOf(config.bos_token),
    "tokenizer.ggml.eos_token_id": idOf(config.eos_token),
    "tokenizer.ggml.unknown_token_id": idOf(config.unk_token),
    "tokenizer.ggml.add_bos_token": config.add_bos_token ?? opensWithToken,
    ...(await chatTemplates(checkpoint, config)),
  };
}
