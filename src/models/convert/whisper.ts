import { type Converter, renameTensor, requiredJson } from "./converter.js";
import { F16, F32, Q8_0 } from "./numbers.js";
import { int32s, type Output, type Tensor } from "./tensors.js";

interface WhisperConfig {
  vocab_size: number;
  d_model: number;
  num_mel_bins: number;
  max_source_positions: number;
  max_target_positions: number;
  encoder_attention_heads: number;
  encoder_layers: number;
  decoder_attention_heads: number;
  decoder_layers: number;
}

const MAGIC = 0x67676d6c;
/** The file type, with the version of the quantisation in its thousands. */
const MOSTLY_Q8_0 = 2007;
const FREQUENCY_BINS = 201;
const HIGHEST_HERTZ = 8000;

const BLOCK_NAMES: Record<string, string> = {
  "self_attn.q_proj": "attn.query",
  "self_attn.k_proj": "attn.key",
  "self_attn.v_proj": "attn.value",
  "self_attn.out_proj": "attn.out",
  self_attn_layer_norm: "attn_ln",
  "encoder_attn.q_proj": "cross_attn.query",
  "encoder_attn.k_proj": "cross_attn.key",
  "encoder_attn.v_proj": "cross_attn.value",
  "encoder_attn.out_proj": "cross_attn.out",
  encoder_attn_layer_norm: "cross_attn_ln",
  fc1: "mlp.0",
  fc2: "mlp.2",
  final_layer_norm: "mlp_ln",
};

const TENSOR_NAMES: Record<string, string> = {
  "model.encoder.conv1": "encoder.conv1",
  "model.encoder.conv2": "encoder.conv2",
  "model.encoder.embed_positions": "encoder.positional_embedding",
  "model.encoder.layer_norm": "encoder.ln_post",
  "model.decoder.embed_tokens": "decoder.token_embedding",
  "model.decoder.embed_positions": "decoder.positional_embedding",
  "model.decoder.layer_norm": "decoder.ln",
  ...Object.fromEntries(
    ["encoder", "decoder"].flatMap((half) =>
      Object.entries(BLOCK_NAMES).map(([from, to]) => [`model.${half}.layers.#.${from}`, `${half}.blocks.#.${to}`]),
    ),
  ),
};

/** Triangles of equal area on Slaney's mel scale, which is linear to 1 kHz (15 mels) and logarithmic above. */
function melFilters(bands: number): Float32Array {
  const step = Math.log(6.4) / 27;
  const highestMel = 15 + Math.log(HIGHEST_HERTZ / 1000) / step;
  const edge = (index: number): number => {
    const mel = (index * highestMel) / (bands + 1);
    return mel < 15 ? (mel * 200) / 3 : 1000 * Math.exp(step * (mel - 15));
  };
  return Float32Array.from({ length: bands * FREQUENCY_BINS }, (_, at) => {
    const band = Math.floor(at / FREQUENCY_BINS);
    const hertz = ((at % FREQUENCY_BINS) * HIGHEST_HERTZ) / (FREQUENCY_BINS - 1);
    const [low, peak, high] = [edge(band), edge(band + 1), edge(band + 2)];
    return (Math.max(0, Math.min((hertz - low) / (peak - low), (high - hertz) / (high - peak))) * 2) / (high - low);
  });
}

/** GPT-2's vocabulary writes each byte that is not printable as a character from U+0100 on. */
const UNPRINTABLE = Array.from({ length: 256 }, (_, byte) => byte).filter(
  (byte) => byte <= 0x20 || (byte >= 0x7f && byte <= 0xa0) || byte === 0xad,
);

function tokenRecord(token: string): Buffer {
  const bytes = [...token].map((char) => UNPRINTABLE[char.charCodeAt(0) - 0x100] ?? char.charCodeAt(0));
  return Buffer.concat([int32s(bytes.length), Buffer.from(bytes)]);
}

function tensorRecord(tensor: Tensor): Output {
  const name = renameTensor(tensor.name, TENSOR_NAMES).replace("positional_embedding.weight", "positional_embedding");
  const exact = tensor.shape.length === 1 || name.endsWith("positional_embedding");
  const encoding = exact ? F32 : name.includes(".conv") ? F16 : Q8_0;
  const shape = /conv\d\.bias$/.test(name) ? [...tensor.shape, 1] : tensor.shape;
  return [
    int32s(shape.length, name.length, encoding.id, ...shape.toReversed()),
    Buffer.from(name),
    { ...tensor, encoding },
  ];
}

/** Whisper checkpoints to whisper.cpp's ggml format at Q8_0, which its prebuilt binding runs much faster than F16. */
export const convertWhisper: Converter = async (checkpoint) => {
  const config = await requiredJson<WhisperConfig>(checkpoint, "config.json");
  const vocabulary = Object.entries(await requiredJson<Record<string, number>>(checkpoint, "vocab.json"));
  const header = Buffer.concat([
    int32s(MAGIC, config.vocab_size),
    int32s(config.max_source_positions, config.d_model, config.encoder_attention_heads, config.encoder_layers),
    int32s(config.max_target_positions, config.d_model, config.decoder_attention_heads, config.decoder_layers),
    int32s(config.num_mel_bins, MOSTLY_Q8_0),
    int32s(config.num_mel_bins, FREQUENCY_BINS),
    F32.encode(melFilters(config.num_mel_bins)),
    int32s(vocabulary.length),
    ...vocabulary.sort(([, a], [, b]) => a - b).map(([token]) => tokenRecord(token)),
  ]);
  // The output projection is the token embedding again.
  return (tensors) => [header, ...tensors.filter(({ name }) => name !== "proj_out.weight").flatMap(tensorRecord)];
};
