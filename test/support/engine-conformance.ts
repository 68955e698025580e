import { describe, expect, it } from "vitest";
import { engineChecks } from "./engine-checks.js";

/** Compiling for a software device is slow. */
const timeout = 600_000;

/** `options` may give the `firstSeed` and the number of random `graphs`. */
export function engineConformance(name, openEngine, options) {
  describe(`${name}`, { timeout }, () => {
    it.each(Object.entries(engineChecks))("%s", async (_, check) => {
      await expect(check(await openEngine(), options)).resolves.toBeUndefined();
    });
  });
}
