import { defineConfig } from "vitest/config";

const shared = {
  testTimeout: 120_000,
  hookTimeout: 600_000,
  execArgv: ["--import", new URL("test/support/typescript-workers.mjs", import.meta.url).href],
};

export default defineConfig({
  test: {
    globalSetup: "test/support/global-setup.ts",
    projects: [
      { test: { ...shared, name: "quick", include: ["test/**/*.test.ts"], exclude: ["test/full/**"] } },
      { test: { ...shared, name: "full", include: ["test/full/**/*.test.ts"] } },
    ],
  },
});
