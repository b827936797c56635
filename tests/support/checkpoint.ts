import { createRandom } from "../../src/stats/random.js";

export function safetensors(tensors: Record<string, { shape: number[]; values: number[] }>) {
  let end = 0;
  const entries = Object.entries(tensors).map(([name, { shape, values }]) => {
    end += values.length * 4;
    return [name, { dtype: "F32", shape, data_offsets: [end - values.length * 4, end] }];
  });
  const header = Buffer.from(JSON.stringify(Object.fromEntries(entries)));
  const data = Float32Array.from(Object.values(tensors).flatMap(({ values }) => values));
  return Buffer.concat([
    Buffer.from(BigUint64Array.of(BigInt(header.length)).buffer),
    header,
    Buffer.from(data.buffer),
  ]);
}

/** A one-layer Llama with random weights, grouped heads and a SentencePiece vocabulary, in two shards. */
export function randomLlama(extraConfig = {}) {
  const bytes = Array.from({ length: 256 }, (_, byte) => `<0x${byte.toString(16).toUpperCase().padStart(2, "0")}>`);
  const pieces = ["<unk>", "<s>", "</s>", ...bytes, "▁", "a", "b", "c", "ab", "bc"];
  const [size, width] = [pieces.length, 64];
  const random = createRandom(1);
  const weights = (shape, spread, centre = 0) => ({
    shape,
    values: Array.from({ length: shape[0] * (shape[1] ?? 1) }, () => centre + spread * random.normal()),
  });
  const layer = "model.layers.0";
  const first = {
    "model.embed_tokens.weight": weights([size, width], 0.3),
    [`${layer}.input_layernorm.weight`]: weights([width], 0.1, 1),
    [`${layer}.self_attn.q_proj.weight`]: weights([width, width], 0.18),
    [`${layer}.self_attn.k_proj.weight`]: weights([width / 2, width], 0.18),
    [`${layer}.self_attn.v_proj.weight`]: weights([width / 2, width], 0.12),
    [`${layer}.self_attn.o_proj.weight`]: weights([width, width], 0.12),
  };
  const second = {
    [`${layer}.post_attention_layernorm.weight`]: weights([width], 0.1, 1),
    [`${layer}.mlp.gate_proj.weight`]: weights([48, width], 0.1),
    [`${layer}.mlp.up_proj.weight`]: weights([48, width], 0.1),
    [`${layer}.mlp.down_proj.weight`]: weights([width, 48], 0.1),
    "model.norm.weight": weights([width], 0.1, 1),
    "lm_head.weight": weights([size, width], 0.15),
  };
  const config = {
    model_type: "llama",
    vocab_size: size,
    hidden_size: width,
    intermediate_size: 48,
    num_hidden_layers: 1,
    num_attention_heads: 4,
    num_key_value_heads: 2,
    max_position_embeddings: 256,
    rms_norm_eps: 1e-5,
    rope_theta: 100,
    ...extraConfig,
  };
  const tokenizer = {
    added_tokens: pieces.slice(0, 3).map((content, id) => ({ id, content, special: true })),
    model: {
      vocab: Object.fromEntries(pieces.map((piece, id) => [piece, id])),
      merges: ["b c", "a b"],
      byte_fallback: true,
    },
  };
  const files = {
    "config.json": JSON.stringify(config),
    "tokenizer.json": JSON.stringify(tokenizer),
    "tokenizer_config.json": JSON.stringify({ bos_token: "<s>", eos_token: { content: "</s>" }, unk_token: "<unk>" }),
    "model-00001-of-00002.safetensors": safetensors(first),
    "model-00002-of-00002.safetensors": safetensors(second),
  };
  return { files, pieces, tensors: { ...first, ...second } };
}

/** The next token's probabilities under `randomLlama`, by the plain arithmetic of the published architecture. */
export function nextTokenProbabilities(tensors, tokens, frequencyOf) {
  const named = (name) =>
    Object.entries(tensors).find(([key]) => key.endsWith(`${name}.weight`))[1] as { shape; values };
  const dot = (a, b) => a.reduce((sum, value, at) => sum + value * b[at], 0);
  const add = (a, b) => a.map((value, at) => value + b[at]);
  const row = (name, index) =>
    named(name).values.slice(index * named(name).shape[1], (index + 1) * named(name).shape[1]);
  const times = (name, x) => Array.from({ length: named(name).shape[0] }, (_, index) => dot(row(name, index), x));
  const norm = (name, x) =>
    x.map((value, at) => (named(name).values[at] * value) / Math.sqrt(dot(x, x) / x.length + 1e-5));
  const softmax = (x) => x.map((value) => Math.exp(value) / x.reduce((sum, each) => sum + Math.exp(each), 0));
  const head = (x, index) => x.slice(index * 16, index * 16 + 16);
  const rotate = (x, position) =>
    x.map((value, at) => {
      const angle = position * frequencyOf(100 ** (-(at % 8) / 8));
      return value * Math.cos(angle) + (at < 8 ? -x[at + 8] : x[at - 8]) * Math.sin(angle);
    });

  const inputs = tokens.map((token) => norm("input_layernorm", row("embed_tokens", token)));
  const attended = [0, 1, 2, 3].flatMap((index) => {
    const query = rotate(head(times("q_proj", inputs.at(-1)), index), tokens.length - 1);
    const shares = softmax(inputs.map((x, at) => dot(query, rotate(head(times("k_proj", x), index >> 1), at)) / 4));
    return inputs.map((x, at) => head(times("v_proj", x), index >> 1).map((value) => value * shares[at])).reduce(add);
  });
  const state = add(row("embed_tokens", tokens.at(-1)), times("o_proj", attended));
  const x = norm("post_attention_layernorm", state);
  const up = times("up_proj", x);
  const gated = times("gate_proj", x).map((value, at) => (up[at] * value) / (1 + Math.exp(-value)));
  return softmax(times("lm_head", norm("model.norm", add(state, times("down_proj", gated)))));
}
