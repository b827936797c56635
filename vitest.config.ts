import { defineConfig } from "vitest/config";

/** These run a real model, whose threads want the cores to themselves. */
const WITH_MODELS = [
  "tests/bench/command.test.ts",
  "tests/judges/keyless.test.ts",
  "tests/local/{chat,judge}.test.ts",
  "tests/models/embeddings.test.ts",
  "tests/models/endpoint/llama-server.test.ts",
  "tests/models/store/convert.test.ts",
  "tests/promises/consumer.test.ts",
  "tests/providers/finding-models/search.test.ts",
  "tests/providers/local-ai/program.test.ts",
];

export default defineConfig({
  test: {
    testTimeout: 120_000,
    hookTimeout: 300_000,
    setupFiles: ["tests/support/seed.ts"],
    projects: [
      { extends: true, test: { name: "plain", include: ["tests/**/*.test.ts"], exclude: WITH_MODELS, maxWorkers: 2 } },
      { extends: true, test: { name: "models", include: WITH_MODELS, maxWorkers: 1, sequence: { groupOrder: 1 } } },
    ],
  },
});
