import { expect, test } from "vitest";
import { Progress } from "../../src/monitor/progress.js";

function start(terminal, options = {}) {
  const writes = [];
  let ms = 0;
  const output = { ...terminal, write: (text) => writes.push(text) };
  const progress = new Progress({ totalSteps: 100_000, output, nowMs: () => ms, ...options });
  const at = (seconds, step, meanReturn?) => {
    ms = seconds * 1000;
    progress.update(step, meanReturn);
  };
  return { progress, writes, at };
}

test("a terminal gets a bar with the rate, the return and the time left", () => {
  const { writes, at } = start({ isTTY: true, columns: 100 });
  at(100, 25_000, -1234.5);
  expect(writes).toEqual(["\r\x1b[K█████░░░░░░░░░░░░░░░ 25,000/100,000  250 steps/s  return -1,234  5 min 0 s left"]);
});

test("a printed line goes above the bar, and closing ends the bar's line once", () => {
  const { progress, writes, at } = start({ isTTY: true });
  at(1, 10);
  const bar = writes[0].slice(4);
  progress.print("Saved");
  progress.close();
  progress.close();
  progress.print("Done");
  expect(writes[1]).toBe(`\r\x1b[KSaved\n${bar}`);
  expect(writes.slice(3)).toEqual(["\n", "Done\n"]);
});

test("the bar never wraps in a narrow terminal", () => {
  const { writes, at } = start({ isTTY: true, columns: 21 });
  at(1, 10);
  expect(writes).toEqual(["\r\x1b[K10/100,000  10 steps"]);
});

test("a log gets a plain line every ten seconds, whose rate forgets the quick random steps", () => {
  const { writes, at } = start({ isTTY: false });
  for (let tenth = 1; tenth <= 200; tenth++) at(tenth / 10, 5000 + tenth, tenth === 150 ? 0.12345 : undefined);
  expect(writes).toHaveLength(2);
  expect(writes[1]).toBe("5,200/100,000  10 steps/s  return 0.123  2 h 38 min left\n");
});

test("a resumed run's rate counts only its own steps", () => {
  const { writes, at } = start({}, { firstStep: 90_000 });
  at(10, 95_000);
  expect(writes).toEqual(["95,000/100,000  500 steps/s  10 s left\n"]);
});
