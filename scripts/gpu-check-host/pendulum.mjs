// A pendulum too weak to lift itself in one swing, with the equations and reward of Gymnasium's Pendulum-v1.
import { Learner } from "../../dist/src/learn/learner.js";
import { sacSettingsSchema } from "../../dist/src/learn/settings.js";
import { Training } from "../../dist/src/learn/training.js";
import { boxSpace, toyEnvironment } from "../../dist/test/support/toy-environment.js";

const [stepSeconds, mostSpeed, mostTorque] = [0.05, 8, 2];
const [steps, copies] = [24_000, 10];
/** Random torques score about -1200, and the best policy about -150. */
const leastReturn = -400;

function observe(angle, speed) {
  return [Math.cos(angle), Math.sin(angle), speed];
}

function move([cosine, sine, speed], [torque]) {
  const angle = Math.atan2(sine, cosine);
  const next = Math.max(-mostSpeed, Math.min(mostSpeed, speed + (15 * sine + 3 * torque) * stepSeconds));
  const reward = -(angle ** 2 + 0.1 * speed ** 2 + 0.001 * torque ** 2);
  return { observation: observe(angle + next * stepSeconds, next), reward, terminated: false };
}

/** Rejects unless the last 20 training episodes swing it up. */
export async function learnPendulum(engine) {
  const environment = toyEnvironment({
    copies,
    observation: boxSpace(3),
    action: boxSpace(1, [-mostTorque], [mostTorque]),
    timeLimit: 200,
    start: (random) => observe(random.uniform(-Math.PI, Math.PI), random.uniform(-1, 1)),
    move,
  });
  const settings = sacSettingsSchema.parse({
    hidden: [32, 32],
    batchSize: 64,
    learningRate: 3e-3,
    discount: 0.98,
    nStep: 3,
    targetAveraging: 0.02,
    temperature: 0.2,
    randomSteps: 2000,
    updatesPerStep: 0.2,
    replayCapacity: steps,
  });
  const learner = await Learner.start(environment.spec, settings, engine, 0);
  const training = new Training(environment, learner, 0);
  const returns = [];
  try {
    while (training.steps < steps) await training.advance(({ totalReward }) => returns.push(totalReward));
  } finally {
    await learner.session.close();
  }
  const mean = (some) => Math.round(some.reduce((sum, each) => sum + each) / some.length);
  const [first, last] = [mean(returns.slice(0, copies)), mean(returns.slice(-20))];
  const outcome = `the return went from ${first} to ${last} in ${learner.updates} updates`;
  if (!(last > leastReturn)) throw new Error(`${outcome}, and should pass ${leastReturn}`);
  return outcome;
}
