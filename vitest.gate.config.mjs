import { defineConfig } from "vitest/config";

// The gate's own tests alone must cover it, and they are what Stryker runs against each mutant.
export default defineConfig({
  test: {
    include: ["test/safety/*.test.ts"],
    // Too long to repeat for each mutant.
    exclude: ["test/safety/hobby-servos.test.ts"],
    isolate: false,
    testTimeout: 120_000,
    coverage: { include: ["src/safety/**"], reporter: ["text-summary"], thresholds: { 100: true } },
  },
});
