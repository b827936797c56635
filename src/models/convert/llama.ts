import { UserError } from "../../base/errors.js";
import { compareText } from "../../base/values.js";
import { type Checkpoint, type Converter, renameTensor, requiredJson, requireSetting } from "./converter.js";
import { ggufOutput, type Metadata } from "./gguf.js";
import { F16, F32, Q8_0, Q8_BLOCK_VALUES } from "./numbers.js";
import type { Output, OutputTensor, Tensor } from "./tensors.js";
import { chatVocabulary } from "./vocabulary.js";

interface Rope {
  rope_type?: string;
  type?: string;
  rope_theta?: number;
  factor: number;
  low_freq_factor: number;
  high_freq_factor: number;
  original_max_position_embeddings: number;
}

export interface LlamaConfig {
  architectures?: string[];
  hidden_act?: string;
  vocab_size: number;
  hidden_size: number;
  intermediate_size: number;
  num_hidden_layers: number;
  num_attention_heads: number;
  num_key_value_heads?: number;
  head_dim?: number;
  max_position_embeddings: number;
  rms_norm_eps: number;
  rope_theta?: number;
  rope_scaling?: Rope | null;
  rope_parameters?: Rope;
}

const MOSTLY_Q8_0 = 7;

const TENSOR_NAMES: Record<string, string> = {
  "model.embed_tokens": "token_embd",
  "model.norm": "output_norm",
  lm_head: "output",
  "model.layers.#.input_layernorm": "blk.#.attn_norm",
  "model.layers.#.self_attn.q_proj": "blk.#.attn_q",
  "model.layers.#.self_attn.k_proj": "blk.#.attn_k",
  "model.layers.#.self_attn.v_proj": "blk.#.attn_v",
  "model.layers.#.self_attn.o_proj": "blk.#.attn_output",
  "model.layers.#.post_attention_layernorm": "blk.#.ffn_norm",
  "model.layers.#.mlp.gate_proj": "blk.#.ffn_gate",
  "model.layers.#.mlp.up_proj": "blk.#.ffn_up",
  "model.layers.#.mlp.down_proj": "blk.#.ffn_down",
};

/** Transformers rotates a head's first half against its second; llama.cpp rotates neighbouring rows. */
function interleaveHeads(tensor: Tensor, headRows: number): Tensor["read"] {
  const width = tensor.shape[1] ?? 1;
  const headValues = headRows * width;
  return async (start, count) => {
    const first = start - (start % headValues);
    const heads = await tensor.read(first, Math.ceil((start + count - first) / headValues) * headValues);
    const interleaved = new Float32Array(heads.length);
    for (let row = 0; row < heads.length / width; row++) {
      const inHead = row % headRows;
      const from = row - inHead + (inHead >> 1) + (inHead % 2) * (headRows / 2);
      interleaved.set(heads.subarray(from * width, (from + 1) * width), row * width);
    }
    return interleaved.subarray(start - first, start - first + count);
  };
}

function convertTensor(tensor: Tensor, headSize: number): OutputTensor {
  const name = renameTensor(tensor.name, TENSOR_NAMES);
  const width = tensor.shape[1];
  return {
    name,
    shape: tensor.shape,
    read: /\.attn_[qk]\./.test(name) ? interleaveHeads(tensor, headSize) : tensor.read,
    encoding: width === undefined ? F32 : width % Q8_BLOCK_VALUES === 0 ? Q8_0 : F16,
  };
}

/** Llama 3 slows its long wavelengths by `factor`, leaves the short ones, and blends those between. */
function llama3Frequencies(rope: Rope, base: number, headSize: number): OutputTensor {
  const divisors = Float32Array.from({ length: headSize / 2 }, (_, pair) => {
    const turns = rope.original_max_position_embeddings / (2 * Math.PI * base ** ((2 * pair) / headSize));
    const blend = (turns - rope.low_freq_factor) / (rope.high_freq_factor - rope.low_freq_factor);
    const kept = Math.min(1, Math.max(0, blend));
    return 1 / ((1 - kept) / rope.factor + kept);
  });
  return { name: "rope_freqs.weight", shape: [divisors.length], encoding: F32, read: async () => divisors };
}

/** Llama's layers to GGUF at Q8_0, under llama.cpp's name for the architecture, with any settings that it adds. */
export async function convertDecoder(
  checkpoint: Checkpoint,
  config: LlamaConfig,
  architecture: string,
  own: Metadata = {},
): Promise<(tensors: Tensor[]) => Output> {
  const other = config.architectures?.find((name) => !name.endsWith("ForCausalLM"));
  if (other) throw new UserError(`it is a ${other}, which does not write text.`);
  requireSetting("hidden_act", config.hidden_act ?? "silu", "silu");
  const headSize = config.head_dim ?? config.hidden_size / config.num_attention_heads;
  const rope = config.rope_parameters ?? config.rope_scaling;
  const ropeBase = rope?.rope_theta ?? config.rope_theta ?? 10_000;
  const scaling = rope?.rope_type ?? rope?.type ?? "default";
  if (scaling !== "default" && scaling !== "llama3") throw new UserError(`it uses "${scaling}" rotary scaling.`);
  const settings: Metadata = {
    vocab_size: config.vocab_size,
    context_length: config.max_position_embeddings,
    embedding_length: config.hidden_size,
    feed_forward_length: config.intermediate_size,
    block_count: config.num_hidden_layers,
    "attention.head_count": config.num_attention_heads,
    "attention.head_count_kv": config.num_key_value_heads ?? config.num_attention_heads,
    "attention.key_length": headSize,
    "attention.value_length": headSize,
    "attention.layer_norm_rms_epsilon": { float: config.rms_norm_eps },
    "rope.dimension_count": headSize,
    "rope.freq_base": { float: ropeBase },
    ...own,
  };
  const metadata: Metadata = {
    "general.architecture": architecture,
    "general.name": checkpoint.name,
    "general.file_type": MOSTLY_Q8_0,
    "general.quantization_version": 2,
    ...Object.fromEntries(Object.entries(settings).map(([key, value]) => [`${architecture}.${key}`, value])),
    ...(await chatVocabulary(checkpoint, config.vocab_size)),
  };
  return (tensors) =>
    ggufOutput(metadata, [
      ...(rope && scaling === "llama3" ? [llama3Frequencies(rope, ropeBase, headSize)] : []),
      ...tensors
        .filter((tensor) => !tensor.name.endsWith(".inv_freq"))
        .map((tensor) => convertTensor(tensor, headSize))
        .sort((a, b) => compareText(a.name, b.name)),
    ]);
}

/** Llama and Mistral. */
export const convertLlama: Converter = async (checkpoint) =>
  convertDecoder(checkpoint, await requiredJson<LlamaConfig>(checkpoint, "config.json"), "llama");
