import { z } from "zod";
import type { Config } from "../../config/config.js";
import { quantity } from "../../config/units.js";
import type { RobotDescription } from "../description/description.js";
import { nameSchema } from "../description/joint.js";
import type { RobotModel } from "../model/model.js";
import { createActions } from "./actions.js";
import { TaskBuilder } from "./builder.js";
import { createGoal } from "./goals.js";
import { createStart } from "./poses.js";
import { builtInReadings } from "./readings/index.js";
import type { Readings } from "./readings/reading.js";
import type { TaskState } from "./state.js";
import type { Task } from "./task.js";
import { createCondition, createObservation, createReward, type TermContext } from "./terms.js";

const terms = z.array(z.unknown()).max(200);

export const definitionSchema = z.strictObject({
  name: nameSchema,
  seconds: quantity("s", z.number().positive().max(3600)),
  tip: z.unknown().optional(),
  action: z.unknown().optional(),
  start: z.unknown().optional(),
  goal: z.unknown().optional(),
  observe: terms.min(1),
  reward: terms.default([]),
  end: terms.default([]),
  success: terms.default([]),
});

/** Builds a task from its definition, as docs/tasks.md describes it. `moreReadings` adds to the built-in ones. */
export function composeTask(
  definition: Config,
  robot: RobotDescription,
  model: RobotModel,
  moreReadings: Readings = {},
): Task {
  const written = definition.parse(definitionSchema);
  const builder = new TaskBuilder(robot, model, definition);
  const actions = createActions(builder, definition.at("action"));
  const goal = written.goal ? createGoal(builder, definition.at("goal"), actions.joints, written.seconds) : null;
  const context: TermContext = {
    builder,
    actions,
    goal,
    readings: { ...builtInReadings, ...moreReadings },
  };
  const each = <Term>(
    key: "observe" | "reward" | "end" | "success",
    create: (term: Config, context: TermContext) => Term,
  ): Term[] => written[key].map((_, at) => create(definition.at(key, at), context));

  const observations = each("observe", createObservation);
  const rewards = each("reward", createReward);
  const ends = each("end", createCondition);
  const successes = each("success", createCondition);
  const parts = observations.flatMap((term) => term.parts);
  const twice = parts.find(({ name }, at) => parts.findIndex((part) => part.name === name) < at);
  if (twice) throw definition.at("observe").error(`"${twice.name}" is observed twice.`);
  const standIns = builder.signals.filter(({ simulated }) => simulated);
  const actionNames = [...actions.names];
  const start = createStart(builder, definition.at("start"), actions.pose);
  return {
    name: written.name,
    observation: {
      names: parts.map(({ name }) => name),
      units: parts.map(({ unit }) => unit),
      low: parts.map(({ limit }) => -limit),
      high: parts.map(({ limit }) => limit),
    },
    action: {
      names: actionNames,
      units: actionNames.map(() => ""),
      low: actionNames.map(() => -actions.limit),
      high: actionNames.map(() => actions.limit),
    },
    needs: { measurements: builder.measurements, signals: builder.signals },
    memorySize: builder.memorySize,
    episodeTicks: Math.max(1, Math.round(written.seconds * robot.rate)),
    home: start.home,
    drawPose(state, random) {
      start.drawPose(state, random);
      goal?.place?.(state, random);
    },
    observe(state, observation) {
      let used = 0;
      for (let at = 0; at < observations.length; at++) {
        observations[at].observe(state, observation, used);
        used += observations[at].parts.length;
      }
    },
    command: (state, action, wanted) => actions.command(state, action, wanted),
    achieved: (state, action) => actions.achieved(state, action),
    drawGoals: (state, random) => goal?.draw(state, random),
    supplyGoals(state) {
      goal?.supply(state);
      for (let at = 0; at < standIns.length; at++) state.signal(standIns[at].name)!.set(standIns[at].simulated!);
    },
    reward(state) {
      let sum = 0;
      for (let at = 0; at < rewards.length; at++) sum += rewards[at](state);
      return sum;
    },
    ended: (state) => countHolding(ends, state) > 0,
    succeeded: successes.length > 0 ? (state) => countHolding(successes, state) === successes.length : null,
  };
}

function countHolding(conditions: readonly ((state: TaskState) => boolean)[], state: TaskState): number {
  let count = 0;
  for (let at = 0; at < conditions.length; at++) if (conditions[at](state)) count++;
  return count;
}
