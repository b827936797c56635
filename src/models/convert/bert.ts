import { UserError } from "../../base/errors.js";
import { DEFAULT_EMBEDDING_MODEL, POOLINGS } from "../embeddings/embedder.js";
import {
  type Checkpoint,
  type Converter,
  optionalJson,
  renameTensor,
  requiredJson,
  requireSetting,
  UnfitModel,
} from "./converter.js";
import { ggufOutput, type Metadata } from "./gguf.js";
import { F16, F32 } from "./numbers.js";
import type { OutputTensor, Tensor } from "./tensors.js";
import { listTokens, TOKEN_TYPE, type TokenizerFile } from "./vocabulary.js";

interface BertConfig {
  architectures?: string[];
  hidden_act?: string;
  position_embedding_type?: string;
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
/** By Sentence Transformers' names: in `pooling_mode`, and in the older `pooling_mode_*` switches. */
const POOLING_MODES = new Map([
  ["mean", POOLINGS.mean],
  ["mean_tokens", POOLINGS.mean],
  ["cls", POOLINGS.first],
  ["cls_token", POOLINGS.first],
  ["lasttoken", POOLINGS.last],
]);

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
  if (/^(pooler|cls)\.|position_ids$/.test(plain)) return [];
  const name = renameTensor(plain, TENSOR_NAMES);
  const exact = tensor.shape.length === 1 || /^(position_embd|token_types)\./.test(name);
  return [{ ...tensor, name, encoding: exact ? F32 : F16 }];
}

const unfit = (fault: string): UnfitModel =>
  new UnfitModel(`${fault} Name a sentence embedder, such as ${DEFAULT_EMBEDDING_MODEL}.`);

/** How the repository says that its tokens' vectors become one. */
async function readPooling(checkpoint: Checkpoint): Promise<number> {
  const modules = (await optionalJson<{ type: string; path: string }[]>(checkpoint, "modules.json")) ?? [];
  // Every vector is given length 1 anyway.
  const [pooling, ...later] = modules.filter(({ type }) => !/\.(Transformer|Normalize)$/.test(type));
  if (!pooling) throw unfit("it is no sentence embedder, since it has no modules.json that names a pooling.");
  const unknown = pooling.type.endsWith(".Pooling") ? later[0] : pooling;
  if (unknown) throw unfit(`its modules.json has a step that is not known here, ${unknown.type}.`);
  const file = `${pooling.path}/config.json`;
  const config = await requiredJson<Record<string, unknown>>(checkpoint, file);
  const switched = Object.keys(config).flatMap((key) => (config[key] && /^pooling_mode_(.+)/.exec(key)?.[1]) || []);
  const modes = [config.pooling_mode ?? switched].flat().join(" and ");
  const type = POOLING_MODES.get(modes);
  if (!type) throw unfit(`its ${file} pools by ${modes || "nothing"}, and not by mean, cls or lasttoken.`);
  return type;
}

/** BERT sentence embedders to GGUF. They are small, so they keep half precision. */
export const convertBert: Converter = async (checkpoint) => {
  const config = await requiredJson<BertConfig>(checkpoint, "config.json");
  const classifier = config.architectures?.find((name) => name.endsWith("Classification"));
  if (classifier) throw unfit(`it is a reranker or a classifier (${classifier}), and gives no embeddings.`);
  requireSetting("hidden_act", config.hidden_act ?? "gelu", "gelu", "gelu_new", "gelu_pytorch_tanh");
  requireSetting("position_embedding_type", config.position_embedding_type ?? "absolute", "absolute");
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
    "bert.pooling_type": await readPooling(checkpoint),
    "tokenizer.ggml.token_type_count": config.type_vocab_size,
    ...(await wordPieceVocabulary(checkpoint, config.vocab_size)),
  };
  return (tensors) => ggufOutput(metadata, tensors.flatMap(convertTensor));
};
