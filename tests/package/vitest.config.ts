import { defineConfig } from "vitest/config";

// Apart from `npm test`, since these install from the registry and take minutes.
export default defineConfig({
  test: { include: ["tests/package/*.check.ts"], testTimeout: 900_000, hookTimeout: 900_000, reporters: "verbose" },
});
