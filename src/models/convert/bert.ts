import { UserError } from "../../base/errors.js";
import { type Checkpoint, type Converter, optionalJson, renameTensor, requiredJson } from "./converter.js";
import { ggufOutput, type Metadata } from "./gguf.js";
import { F16, F32 } from "./numbers.js";
import type { OutputTensor, Tensor } from "./tensors.js";
import { listTokens, TOKEN_TYPE, type TokenizerFile } from "./vocabulary.js";

interface BertConfig {
  vocab_size: number;
  hidden_size: number;
  intermediate_size: number;
  num_hidden_layers: number;
  num_attention_heads: number;
  max_position_embeddings: number;
  type_vocab_size: number;
  layer_norm_eps: number;
}

const MOSTLY_F16 = 1;
const POOLING = { mean: 1, firstToken: 2 };

const TENSOR_NAMES: Record<string, string> = {
  "embeddings.word_embeddings": "token_embd",
  "embeddings.position_embeddings": "position_embd",
  "embeddings.token_type_embeddings": "token_types",
  "embeddings.LayerNorm": "token_embd_norm",
  "encoder.layer.#.attention.self.query": "blk.#.attn_q",
  "encoder.layer.#.attention.self.key": "blk.#.attn_k",
  "encoder.layer.#.attention.self.value": "blk.#.attn_v",
  "encoder.layer.#.attention.output.dense": "blk.#.attn_output",
  "encoder.layer.#.attention.output.LayerNorm": "blk.#.attn_output_norm",
  "encoder.layer.#.intermediate.dense": "blk.#.ffn_up",
  "encoder.layer.#.output.dense": "blk.#.ffn_down",
  "encoder.layer.#.output.LayerNorm": "blk.#.layer_output_norm",
};

async function wordPieceVocabulary(checkpoint: Checkpoint, size: number): Promise<Metadata> {
  const tokenizer = await requiredJson<TokenizerFile>(checkpoint, "tokenizer.json");
  const vocab = tokenizer.model?.vocab;
  if (vocab?.["[CLS]"] === undefined) throw new UserError("its tokenizer is not WordPiece.");
  const { tokens, types } = listTokens(tokenizer, size);
  const lowercase = tokenizer.normalizer?.lowercase ?? true;
  return {
    "tokenizer.ggml.model": "bert",
    // WordPiece marks the pieces that continue a word; llama.cpp marks those that begin one.
    "tokenizer.ggml.tokens": tokens.map((token, id) =>
      types[id] === TOKEN_TYPE.control ? token : token.startsWith("##") ? token.slice(2) : `▁${token}`,
    ),
    "tokenizer.ggml.token_type": { integers: types },
    "tokenizer.ggml.normalizer.lowercase": lowercase,
    "tokenizer.ggml.normalizer.strip_accents": tokenizer.normalizer?.strip_accents ?? lowercase,
    "tokenizer.ggml.bos_token_id": vocab["[CLS]"],
    "tokenizer.ggml.eos_token_id": vocab["[SEP]"],
    "tokenizer.ggml.seperator_token_id": vocab["[SEP]"],
    "tokenizer.ggml.unknown_token_id": vocab["[UNK]"],
    "tokenizer.ggml.padding_token_id": vocab["[PAD]"],
    "tokenizer.ggml.mask_token_id": vocab["[MASK]"],
  };
}

function convertTensor(tensor: Tensor): OutputTensor[] {
  const plain = tensor.name
    .replace(/^bert\./, "")
    .replace(/gamma$/, "weight")
    .replace(/beta$/, "bias");
  if (/^(pooler|cls|classifier)\.|position_ids$/.test(plain)) return [];
  const name = renameTensor(plain, TENSOR_NAMES);
  const exact = tensor.shape.length === 1 || /^(position_embd|token_types)\./.test(name);
  return [{ ...tensor, name, encoding: exact ? F32 : F16 }];
}

/** BERT sentence embedders to GGUF. They are small, so they keep half precision. */
export const convertBert: Converter = async (checkpoint) => {
  const config = await requiredJson<BertConfig>(checkpoint, "config.json");
  const pooling = await optionalJson<{ pooling_mode_cls_token?: boolean }>(checkpoint, "1_Pooling/config.json");
  const metadata: Metadata = {
    "general.architecture": "bert",
    "general.name": checkpoint.name,
    "general.file_type": MOSTLY_F16,
    "bert.context_length": config.max_position_embeddings,
    "bert.embedding_length": config.hidden_size,
    "bert.feed_forward_length": config.intermediate_size,
    "bert.block_count": config.num_hidden_layers,
    "bert.attention.head_count": config.num_attention_heads,
    "bert.attention.layer_norm_epsilon": { float: config.layer_norm_eps },
    "bert.attention.causal": false,
    "bert.pooling_type": pooling?.pooling_mode_cls_token ? POOLING.firstToken : POOLING.mean,
    "tokenizer.ggml.token_type_count": config.type_vocab_size,
    ...(await wordPieceVocabulary(checkpoint, config.vocab_size)),
  };
  return (tensors) => ggufOutput(metadata, tensors.flatMap(convertTensor));
};
