// Runs a random robot through a gate under hostile commands, jitter, delay and lost replies, all drawn from one seed.
// The quick tests give it the source and the soak gives it the build, so the product comes as an argument.
import { Checker } from "./gate-checker.mjs";

const pick = (random, choices) => choices[random.below(choices.length)];
const logUniform = (random, low, high) => Math.exp(random.uniform(Math.log(low), Math.log(high)));

function drawJoint(random, mode, index, stalls) {
  const low = random.uniform(-3, 1);
  // Nothing can brake a coasting mass while the loop is stalled.
  const continuous = random.uniform() < 0.2 || (mode === "effort" && stalls);
  const velocity = logUniform(random, 0.2, 8);
  const acceleration = velocity * logUniform(random, 0.5, 100);
  const position = continuous ? "continuous" : [low, low + logUniform(random, 0.05, 4)];
  const joint = { name: `joint ${index}`, mode, unit: "rad", position, velocity, acceleration };
  if (mode === "effort") {
    const effort = logUniform(random, 0.5, 50);
    return { ...joint, effort, effortRate: effort * logUniform(random, 5, 500) };
  }
  return random.uniform() < 0.5 ? joint : { ...joint, jerk: acceleration * logUniform(random, 1, 300) };
}

/** A joint that does just as it is told, until its own timeout cuts it off. */
class Plant {
  constructor(joint, random, timeoutSeconds) {
    const [low, high] = joint.position === "continuous" ? [-1, 1] : joint.position;
    const outside = joint.mode === "position" ? 0.15 : 0;
    Object.assign(this, { joint, timeoutSeconds, velocity: 0, strength: random.uniform(1, 2) });
    this.position = random.uniform(low - outside, high + outside);
  }

  run(command, seconds) {
    const { joint } = this;
    const driven = Math.min(seconds, this.timeoutSeconds);
    if (joint.mode === "position") {
      this.position = command;
    } else if (joint.mode === "velocity") {
      this.velocity = command;
      this.position += command * driven;
    } else {
      const gain = (command / joint.effort) * joint.acceleration * this.strength * driven;
      this.position += (this.velocity + gain) * seconds - (gain * driven) / 2;
      this.velocity += gain;
    }
    if (joint.mode === "position" || joint.position === "continuous") return;
    if (this.position < joint.position[0] - 1e-9 || this.position > joint.position[1] + 1e-9) {
      throw new Error(`The joint itself reached ${this.position}, for ${JSON.stringify(joint)}`);
    }
  }
}

function drawTarget(random, joint, command) {
  const span = {
    position: joint.position,
    velocity: [-joint.velocity, joint.velocity],
    effort: [-joint.effort, joint.effort],
  };
  const [low, high] = span[joint.mode] === "continuous" ? [command - 3, command + 3] : span[joint.mode];
  const nearby = command + pick(random, [-1, 1]) * logUniform(random, 1e-9, 0.1);
  return pick(random, [random.uniform(low, high), random.uniform(low, high), nearby, low, high, 0, 1e308, -1e308]);
}

/** Ways for ticks to come, each giving the next gap in periods. */
function drawRhythm(random, stalls) {
  const longest = stalls ? 40 : 2;
  return pick(random, [
    () => 1,
    () => 1,
    () => 1,
    () => random.uniform(0.98, 1.02),
    () => random.uniform(0.2, 1.8),
    () => pick(random, [0, 0.05, 0.3, 1]),
    () => (random.uniform() < 0.05 ? logUniform(random, 1, longest) : 1),
    () => 1.5,
  ]);
}

/** Throws at the first breach or false stop. Returns the gate, for its counts. */
export function hostileRun({ Gate, createRobotState, Random }, seed, ticks) {
  const random = new Random(seed);
  const stalls = random.uniform() < 0.5;
  const rate = pick(random, [10, 50, 50, 200, 1000]);
  const modes = ["position", "position", "velocity", "effort"];
  const joints = modes.map((mode, index) => drawJoint(random, mode, index, stalls));
  const limits = { rate, joints, latencySeconds: random.uniform(0, 6) / rate };
  const timeoutSeconds = 2 / rate;
  const gate = new Gate(limits, { commandTimeoutSeconds: timeoutSeconds });
  const plants = joints.map((joint) => new Plant(joint, random, timeoutSeconds));
  const state = createRobotState(joints.length);
  const history = [];
  let now = random.uniform(0, 1000);

  function measure(lossRate) {
    history.push({ now, plants: plants.map(({ position, velocity }) => ({ position, velocity })) });
    while (history[0].now < now - limits.latencySeconds) history.shift();
    history[0].plants.forEach(({ position, velocity }, index) => {
      if (random.uniform() < lossRate) return;
      state.position[index] = position;
      state.velocity[index] = velocity;
      state.stampSeconds[index] = now;
    });
  }

  function arm() {
    const { command } = gate.arm(state, now);
    return command && new Checker(limits, command.values, now, 3 / rate);
  }

  measure(0);
  let checker = arm();
  const wanted = Array.from(gate.command.values);
  let [rhythm, changeRate] = [() => 1, 1];
  for (let tick = 0; tick < ticks; tick++) {
    if (random.uniform() < 0.01) [rhythm, changeRate] = [drawRhythm(random, stalls), logUniform(random, 0.003, 1)];
    const seconds = rhythm() / rate;
    plants.forEach((plant, index) => plant.run(gate.command.values[index], seconds));
    now += seconds;
    measure(0.01);
    joints.forEach((joint, index) => {
      if (random.uniform() < changeRate) wanted[index] = drawTarget(random, joint, gate.command.values[index]);
    });

    const event = random.uniform();
    if (event < 0.001) gate.stop("the button was pressed");
    const request = event > 0.999 ? wanted.with(random.below(4), pick(random, [NaN, Infinity, null, "0.1"])) : wanted;
    const missed = event > 0.5 && event < 0.502;
    const verdict = missed ? gate.miss(state, now) : gate.step(request, state, now);
    checker.judge(verdict.command.values, now, verdict.kind === "send" && !missed ? wanted : undefined);

    if (verdict.kind === "send") {
      if (request !== wanted || event < 0.001) throw new Error("A stop was ignored");
    } else if (!["operator", "invalid command"].includes(verdict.fault.rule)) {
      throw new Error(`A false stop: ${verdict.fault.message}, for ${JSON.stringify(limits)}`);
    } else if (gate.atRest && random.uniform() < 0.1) {
      checker = arm() ?? checker;
    }
  }
  return gate;
}
