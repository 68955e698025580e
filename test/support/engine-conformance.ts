import { describe, it } from "vitest";
import { engineChecks } from "./engine-checks.js";

/** `options` may give the `firstSeed` and the number of random `graphs`. */
export function engineConformance(name, openEngine, options) {
  describe(name, () => {
    for (const [promise, check] of Object.entries(engineChecks)) {
      it(promise, async () => check(await openEngine(), options));
    }
  });
}
