import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["tests/**/*.test.ts"],
    // Many tests start the built program or a real model, and those want the cores to themselves.
    fileParallelism: false,
    testTimeout: 120_000,
    hookTimeout: 300_000,
    setupFiles: ["tests/support/seed.ts"],
  },
});
