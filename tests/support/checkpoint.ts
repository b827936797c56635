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

/** The same model as `randomLlama`, in Granite's layout, with weights that undo Granite's four scales. */
export function randomGranite(extraConfig = {}) {
  const llama = randomLlama({
    model_type: "granitemoehybrid",
    layer_types: ["attention"],
    num_local_experts: 0,
    position_embedding_type: "rope",
    intermediate_size: 7,
    shared_intermediate_size: 48,
    embedding_multiplier: 12,
    attention_multiplier: 1 / 64,
    residual_multiplier: 0.25,
    logits_scaling: 5,
    ...extraConfig,
  });
  const undoing = { embed_tokens: 1 / 12, q_proj: 64 / 4, o_proj: 4, down_proj: 4, lm_head: 5 };
  const mlp = "model.layers.0.mlp";
  const { [`${mlp}.gate_proj.weight`]: gate, [`${mlp}.up_proj.weight`]: up, ...others } = llama.tensors;
  const scaled = Object.entries(others).map(([name, { shape, values }]) => [
    name.replace("mlp.down_proj", "shared_mlp.output_linear"),
    { shape, values: values.map((value) => value * (undoing[name.split(".").at(-2)] ?? 1)) },
  ]);
  const weights = safetensors({
    ...Object.fromEntries(scaled),
    "model.layers.0.shared_mlp.input_linear.weight": { shape: [96, 64], values: [...gate.values, ...up.values] },
  });
  return { ...llama, files: { ...llama.files, "model.safetensors": weights } };
}

/** A one-layer BERT with random weights, as Sentence Transformers saves one. */
export function randomEmbedder(pooling = { pooling_mode: "mean" } as object, extraConfig = {}, laterModules = []) {
  const pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "red", "green", "blue"];
  const random = createRandom(1);
  const weights = (...shape) => ({
    shape,
    values: Array.from({ length: shape[0] * (shape[1] ?? 1) }, () => random.normal() / 6),
  });
  const norm = { weight: { shape: [32], values: Array(32).fill(1) }, bias: weights(32) };
  const dense = () => ({ weight: weights(32, 32), bias: weights(32) });
  const parts = {
    "embeddings.word_embeddings": { weight: weights(pieces.length, 32) },
    "embeddings.position_embeddings": { weight: weights(64, 32) },
    "embeddings.token_type_embeddings": { weight: weights(2, 32) },
    "embeddings.LayerNorm": norm,
    ...Object.fromEntries(
      [
        "attention.self.query",
        "attention.self.key",
        "attention.self.value",
        "attention.output.dense",
        "intermediate.dense",
        "output.dense",
      ].map((name) => [`encoder.layer.0.${name}`, dense()]),
    ),
    "encoder.layer.0.attention.output.LayerNorm": norm,
    "encoder.layer.0.output.LayerNorm": norm,
  };
  const tensors = Object.entries(parts).flatMap(([name, own]) =>
    Object.entries(own).map(([kind, tensor]) => [`${name}.${kind}`, tensor]),
  );
  const modules = ["Transformer", "Pooling", ...laterModules].map((type, at) => ({
    path: at ? `${at}_${type}_step` : "",
    type: `sentence_transformers.models.${type}`,
  }));
  return {
    "config.json": JSON.stringify({
      model_type: "bert",
      vocab_size: pieces.length,
      hidden_size: 32,
      intermediate_size: 32,
      num_hidden_layers: 1,
      num_attention_heads: 2,
      max_position_embeddings: 64,
      type_vocab_size: 2,
      layer_norm_eps: 1e-12,
      ...extraConfig,
    }),
    "tokenizer.json": JSON.stringify({
      added_tokens: pieces.slice(0, 5).map((content, id) => ({ id, content, special: true })),
      model: { vocab: Object.fromEntries(pieces.map((piece, id) => [piece, id])) },
    }),
    "modules.json": JSON.stringify(modules),
    "1_Pooling_step/config.json": JSON.stringify(pooling),
    "model.safetensors": safetensors(Object.fromEntries(tensors)),
  };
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
