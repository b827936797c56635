import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { readGgufFileInfo, type Token } from "node-llama-cpp";
import { afterEach, describe, expect, it, vi } from "vitest";
import { fromHalf, Q8_0, toHalf } from "../../../src/models/convert/numbers.js";
import { openEmbedder } from "../../../src/models/embeddings/open.js";
import { loadModel } from "../../../src/models/local/llama.js";
import { resolveModel } from "../../../src/models/store/resolve.js";
import { dot } from "../../../src/retrieval/vectors.js";
import { nextTokenProbabilities, randomEmbedder, randomGranite, randomLlama } from "../../support/checkpoint.js";
import { standInHub } from "../../support/hub.js";

afterEach(() => vi.unstubAllEnvs());

describe("numbers", () => {
  it("reads and writes every half-precision number", () => {
    const changed = Array.from({ length: 0x10000 }, (_, bits) => bits).filter(
      (bits) => !Number.isNaN(fromHalf(bits)) && toHalf(fromHalf(bits)) !== bits,
    );
    expect(changed).toEqual([]);
    expect([0x3c00, 0xc000, 0x7bff, 0x0001, 0x7c00].map(fromHalf)).toEqual([1, -2, 65504, 2 ** -24, Infinity]);
  });

  it("rounds a tie to the even half", () => {
    expect([1 + 2 ** -11, 1 + 3 * 2 ** -11, 2 ** -25, 65520].map(toHalf)).toEqual([0x3c00, 0x3c02, 0, 0x7c00]);
  });

  it("keeps each Q8_0 value within half a step", () => {
    const block = fc.float32Array({ minLength: 32, maxLength: 32, min: -100, max: 100, noNaN: true });
    fc.assert(
      fc.property(block, (values) => {
        const bytes = Buffer.from(Q8_0.encode(values));
        const step = Math.max(...values.map(Math.abs)) / 127;
        for (const [at, value] of values.entries()) {
          const decoded = fromHalf(bytes.readUInt16LE()) * bytes.readInt8(2 + at);
          expect(Math.abs(decoded - value)).toBeLessThanOrEqual(0.57 * step + 1e-5);
        }
      }),
    );
  });
});

describe("a converted Llama", () => {
  const llama3 = {
    rope_type: "llama3",
    factor: 8,
    low_freq_factor: 1,
    high_freq_factor: 4,
    original_max_position_embeddings: 32,
  };
  const slowed = (frequency) => {
    const wavelength = (2 * Math.PI) / frequency;
    const smooth = (32 / wavelength - 1) / 3;
    return wavelength < 8
      ? frequency
      : wavelength > 32
        ? frequency / 8
        : ((1 - smooth) * frequency) / 8 + smooth * frequency;
  };

  it.each([
    ["plain positions", randomLlama(), (frequency) => frequency, slowed],
    ["Llama 3's scaled positions", randomLlama({ rope_scaling: llama3 }), slowed, (frequency) => frequency],
    ["Granite's scales and stacked matrices", randomGranite(), (frequency) => frequency, slowed],
  ])(
    "gives its weights' own probabilities in llama.cpp, with %s",
    async (_name, { files, pieces, tensors }, right, wrong) => {
      await standInHub(files);
      const { path } = await resolveModel("hf:acme/random");
      expect(readdirSync(dirname(path)).sort()).toEqual(["default.gguf.json", "random.gguf"]);

      const model = await loadModel(path, { threads: 1 });
      expect(model.tokenize("abc é").map((token) => pieces[token])).toEqual(["▁", "a", "bc", "▁", "<0xC3>", "<0xA9>"]);
      const tokens = Array.from({ length: 12 }, (_, at) => (10 + 17 * at) as Token);
      const sequence = (await model.createContext({ contextSize: 64 })).getSequence();
      const results = await sequence.controlledEvaluate([
        ...tokens.slice(0, -1),
        [tokens.at(-1), { generateNext: { probabilities: true } }],
      ]);
      await model.dispose();
      const distanceTo = (frequencyOf) =>
        nextTokenProbabilities(tensors, tokens, frequencyOf).reduce(
          (sum, probability, token) =>
            sum + Math.abs(probability - results.at(-1).next.probabilities.get(token as Token)) / 2,
          0,
        );
      expect(distanceTo(right)).toBeLessThan(0.02);
      expect(distanceTo(wrong)).toBeGreaterThan(0.1);
    },
  );

  it("has the same bytes every time", async () => {
    await standInHub(randomLlama().files);
    expect((await resolveModel("hf:one/random")).sha256).toBe((await resolveModel("hf:two/random")).sha256);
  });

  it.each([
    [{ model_type: "mamba" }, /its type is "mamba".*-GGUF/],
    [{ model_type: "constructor" }, /its type is "constructor"/],
    [{ quantization_config: { bits: 4 } }, /already quantised/],
    [{ rope_scaling: { type: "yarn" } }, /"yarn" rotary scaling/],
    [{ hidden_act: "relu" }, /"relu" in "hidden_act", where only "silu"/],
    [{ architectures: ["LlamaForSequenceClassification"] }, /does not write text/],
    [{ layer_types: ["attention", "mamba"] }, /"mamba" in "layer_types".*-GGUF/],
    [{ num_local_experts: 8 }, /8 in "num_local_experts"/],
    [{ position_embedding_type: "nope" }, /"nope" in "position_embedding_type"/],
  ])("is refused before its weights are fetched: %j", async (config, message) => {
    const hub = await standInHub(randomGranite(config).files);
    await expect(resolveModel("hf:acme/odd")).rejects.toThrow(message);
    expect(hub.downloads()).toEqual([]);
  });

  it("leaves no model behind when a shard is short, or when interrupted, and keeps what it fetched", async () => {
    const { files } = randomLlama();
    const shard = "model-00002-of-00002.safetensors";
    await standInHub({ ...files, [shard]: files[shard].subarray(0, -10) });
    await expect(resolveModel("hf:acme/short")).rejects.toThrow(/Cannot convert acme\/short: .* ends before/);

    const hub = await standInHub(files);
    const stop = new AbortController();
    const onDownload = ({ label }) => label.startsWith("Converting") && stop.abort(new Error("interrupted"));
    await expect(resolveModel("hf:acme/random", { signal: stop.signal, onDownload })).rejects.toThrow("interrupted");
    expect(readdirSync(`${hub.cache}/models/acme--random`)).toEqual(["source"]);
    await resolveModel("hf:acme/random");
    expect(hub.downloads()).toHaveLength(2);
  });
});

it.each([
  [true, "llama-bpe"],
  [false, "dbrx"],
])("tells apart two tokenizers that differ only in ignore_merges: %j is %s", async (ignore_merges, name) => {
  const { files } = randomLlama();
  const Regex = String.raw`(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`;
  const tokenizer = {
    pre_tokenizer: { pretokenizers: [{ pattern: { Regex } }, { type: "ByteLevel" }] },
    model: { ...JSON.parse(files["tokenizer.json"]).model, byte_fallback: false, ignore_merges },
  };
  await standInHub({ ...files, "tokenizer.json": JSON.stringify(tokenizer) });
  const { metadata } = await readGgufFileInfo((await resolveModel("hf:acme/random")).path);
  expect(metadata.tokenizer.ggml.pre).toBe(name);
});

describe("a converted embedder", () => {
  const poolingOf = async (reference) =>
    (await readGgufFileInfo((await resolveModel(reference)).path)).architectureMetadata.pooling_type;
  async function vectorFrom(reference) {
    const embedder = await openEmbedder(reference, { threads: 1 });
    return embedder.embedQuery("red green blue").finally(embedder.close);
  }

  it.each([
    [{ pooling_mode: "mean" }, 1],
    [{ pooling_mode: "cls" }, 2],
    [{ pooling_mode: ["lasttoken"] }, 3],
    [{ pooling_mode_cls_token: false, pooling_mode_mean_tokens: true }, 1],
    [{ pooling_mode_cls_token: true, pooling_mode_mean_tokens: false }, 2],
  ])("pools as %j says", async (pooling, type) => {
    await standInHub(randomEmbedder(pooling, {}, ["Normalize"]));
    expect(await poolingOf("hf:acme/embedder")).toBe(type);
  });

  it("gives another vector for its first token than for the mean", async () => {
    const vectors = [];
    for (const pooling_mode of ["cls", "mean"]) {
      await standInHub(randomEmbedder({ pooling_mode }));
      vectors.push(await vectorFrom("hf:acme/embedder"));
    }
    expect(dot(vectors[0], vectors[1])).toBeLessThan(0.95);
  });

  const { "modules.json": _modules, ...bare } = randomEmbedder();
  it.each([
    [
      /a reranker or a classifier.* Name a sentence embedder, such as \S+$/,
      randomEmbedder(undefined, { architectures: ["BertForSequenceClassification"] }),
    ],
    [/no modules.json that names a pooling/, bare],
    [/pools by max,/, randomEmbedder({ pooling_mode: "max" })],
    [/pools by nothing/, randomEmbedder({})],
    [
      /pools by cls_token and mean_tokens/,
      randomEmbedder({ pooling_mode_cls_token: true, pooling_mode_mean_tokens: true }),
    ],
    [/a step that is not known here, .*Dense. Name a sentence embedder/, randomEmbedder(undefined, {}, ["Dense"])],
    [
      /"relative_key" in "position_embedding_type"/,
      randomEmbedder(undefined, { position_embedding_type: "relative_key" }),
    ],
    [/"relu" in "hidden_act"/, randomEmbedder(undefined, { hidden_act: "relu" })],
  ])("is refused before its weights are fetched: %s", async (message, files) => {
    const hub = await standInHub(files);
    await expect(resolveModel("hf:acme/odd")).rejects.toThrow(message);
    expect(hub.downloads()).toEqual([]);
  });

  it("is refused if it is a GGUF file that names no pooling", async () => {
    await standInHub(randomLlama().files);
    await expect(vectorFrom("hf:acme/random")).rejects.toThrow(/random.gguf: this is no embedding model/);
  });

  /** Stores an embedder with mean pooling as 0.2.0 did, and then has the hub hold these files. */
  async function storedByOldRelease(now) {
    const files = randomEmbedder();
    const hub = await standInHub(files);
    const record = join(dirname((await resolveModel("hf:acme/embedder")).path), "default.gguf.json");
    writeFileSync(record, JSON.stringify({ ...JSON.parse(readFileSync(record, "utf8")), storedBy: undefined }));
    Object.assign(files, now);
    return hub;
  }

  it.each([
    ["is converted again", [], 2],
    ["opens as it is when the hub fails", [(_request, response) => response.writeHead(404).end()], 1],
  ])("that 0.2.0 stored %s, and then needs no hub", async (_name, faults, pooling) => {
    const hub = await storedByOldRelease(randomEmbedder({ pooling_mode: "cls" }));
    hub.faults.push(...faults);
    expect(await poolingOf("hf:acme/embedder")).toBe(pooling);
    const asked = hub.requests.length;
    expect(await poolingOf("hf:acme/embedder")).toBe(pooling);
    expect(hub.requests).toHaveLength(asked);
  });

  it("that 0.2.0 stored is refused if it is a reranker", async () => {
    await storedByOldRelease(randomEmbedder(undefined, { architectures: ["BertForSequenceClassification"] }));
    await expect(resolveModel("hf:acme/embedder")).rejects.toThrow(/a reranker/);
  });
});
