import { expect, test } from "vitest";
import { RangeWatch } from "../../src/robot/loop/range-watch.js";

test.each([
  [false, ["position.elbow", "lag.elbow"]],
  [true, ["position.elbow"]],
])("only a robot that is armed is expected to follow its commands (rehearsal: %s)", (isRehearsal, named) => {
  const observation = { names: ["position.elbow", "lag.elbow"], units: ["rad", "rad"] };
  const policy = { spec: { observation }, trainedRange: { low: [-1, -0.1], high: [1, 0.1] } };
  const watch = new RangeWatch(policy, undefined, isRehearsal);
  watch.check(Float32Array.of(2, 2));
  expect(watch.excursions().map(({ name }) => name)).toEqual(named);
});
