import { defineConfig } from "vitest/config";

// The gate's own tests alone must cover it.
export default defineConfig({
  test: {
    include: ["test/safety/*.test.ts"],
    isolate: false,
    testTimeout: 120_000,
    coverage: { include: ["src/safety/**"], reporter: ["text-summary"], thresholds: { 100: true } },
  },
});
