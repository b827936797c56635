import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeAll, beforeEach, describe, expect, it, vi } from "vitest";
import type { Question } from "../../../src/judges/judge.js";
import { openJudge } from "../../../src/judges/references.js";
import { DEFAULT_EMBEDDING_MODEL } from "../../../src/models/embeddings/embedder.js";
import { openEmbedder } from "../../../src/models/embeddings/open.js";
import { resolveModel } from "../../../src/models/store/resolve.js";
import { dot } from "../../../src/retrieval/vectors.js";
import { llamaServer, onlyVariables } from "../../support/endpoint.js";
import { folder } from "../../support/folder.js";
import { REPO, tooltrial } from "../../support/program.js";

beforeEach(() => onlyVariables());
afterEach(() => vi.unstubAllEnvs());

const KEY = "sk-made-up-for-this-test";
const APIS = [
  ["openai:tiny", "OPENAI_API_KEY"],
  ["anthropic:tiny", "ANTHROPIC_API_KEY"],
];
const city = { type: "object", properties: { city: { enum: ["Oslo", "Rome"] } }, required: ["city"] };
const tools = [
  { name: "mail.send", description: "Send an email", inputSchema: { type: "object", properties: {} } },
  { name: "weather.get", description: "Get the weather", inputSchema: city },
];
const ask = (content): Question => ({ offer: { view: "full", tools }, messages: [{ role: "user", content }] });

describe("a real llama-server with a chat model", () => {
  let baseUrl: string;
  beforeAll(async () => {
    const template = join(REPO, "tests/models/endpoint/tools-template.jinja");
    const { path } = await resolveModel("tiny");
    baseUrl = await llamaServer([
      "-m",
      path,
      "-c",
      "1024",
      "--jinja",
      "--chat-template-file",
      template,
      // The Messages API is sent no temperature.
      "--temp",
      "0",
      "--api-key",
      KEY,
    ]);
  });

  it.each(APIS)("is benchmarked by its tool calls as %s, and the key reaches no file", async (judge, variable) => {
    const cases = [
      { prompt: "Get the weather in Oslo", expected: "weather.get" },
      { prompt: "Send an email to Ann", expected: "mail.send" },
    ];
    const suite = { name: "real", surface: "tools.json", sets: ["original"], k: [1], orders: 1, cases };
    const cwd = folder({ "tools.json": JSON.stringify({ tools }), "suite.yaml": JSON.stringify(suite) });
    const run = await tooltrial(["bench", "suite.yaml", "--model", judge, "--base-url", baseUrl, "--json"], {
      cwd,
      env: { [variable]: KEY, TOOLTRIAL_CACHE: join(cwd, "cache") },
    });
    expect(run.code, run.stderr).toBe(0);
    expect(JSON.parse(run.stdout).arms[0]).toMatchObject({ errors: 0, metrics: { "recall@1": { value: 1 } } });
    const files = readdirSync(cwd, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    const written = [
      run.stdout,
      run.stderr,
      ...files.map((file) => readFileSync(join(file.parentPath, file.name))),
    ].join();
    expect(written).toContain("asked again without those above");
    expect(written).not.toContain(KEY);
  });

  it("writes a call that fits the schema", async () => {
    vi.stubEnv("OPENAI_API_KEY", KEY);
    const { call } = await (await openJudge("openai:tiny", { baseUrl })).calls.move(ask("Get the weather in Oslo"), {
      mayStop: false,
    });
    expect(call).toMatchObject({ name: "weather.get", arguments: { city: "Oslo" } });
  });

  it("reads an earlier call and its result through the Messages API, and counts what it had cached", async () => {
    vi.stubEnv("ANTHROPIC_API_KEY", KEY);
    const judge = await openJudge("anthropic:tiny", { baseUrl });
    const question = ask("Get the weather in Oslo");
    const first = await judge.calls.move(question, { mayStop: true });
    expect(first.call?.name).toBe("weather.get");
    const exchanges = [{ name: "mail.send", arguments: {}, result: `${"It was sent. ".repeat(20)}Get the weather` }];
    const second = await judge.calls.move({ ...question, exchanges }, { mayStop: true });
    expect(second.promptTokens).toBeGreaterThan(first.promptTokens + 80);
    expect(second.replyTokens).toBeGreaterThan(0);
    expect(judge.cost.usage()).toMatchObject({ requests: 2, inputTokens: first.promptTokens + second.promptTokens });
    expect(judge.cost.usage().cacheReadTokens).toBeGreaterThan(50);
  });

  it.each(APIS)("stops the run of %s for a prompt past its context, or a wrong key", async (judge, variable) => {
    const rank = async (key, prompt) => {
      vi.stubEnv(variable, key);
      return (await openJudge(judge, { baseUrl })).rank(ask(prompt), { depth: 1 });
    };
    await expect(rank(KEY, "word ".repeat(2000))).rejects.toThrow(/Give the server a longer context/);
    await expect(rank("wrong", "Hello")).rejects.toThrow(/wants another key/);
  });
});

describe("a real llama-server with an embedding model", () => {
  it("gives the vectors that the model gives here, even past its own limit", async () => {
    const { path } = await resolveModel(DEFAULT_EMBEDDING_MODEL);
    const baseUrl = await llamaServer(["-m", path, "--embeddings"]);
    vi.stubEnv("TOOLTRIAL_CACHE", folder());
    const texts = ["The weather is lovely today.", "Ships carry grain over the sea. ".repeat(90)];
    const local = await openEmbedder(path, { threads: 1 });
    const [here, there] = [
      await local.embed(texts),
      await (await openEmbedder("openai:mini", { baseUrl })).embed(texts),
    ];
    await local.close();
    expect(dot(here[0], there[0])).toBeGreaterThan(0.999);
    expect(dot(here[1], there[1])).toBeGreaterThan(0.9);
  });
});
