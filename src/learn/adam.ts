import * as tf from "@tensorflow/tfjs-core";
import type { State, Variable } from "../graph/state.js";
import { decay } from "./schedule.js";
import type { LearnerSettings } from "./settings.js";

const epsilon = 1e-8;
const [meanDecay, squareDecay] = [0.9, 0.999];

/** A dead unit's moments would decay into subnormal numbers, which some processors handle a hundred times slower. */
const subnormalGuard = 1e-30;

function decayed(average: tf.Tensor, value: tf.TensorLike | tf.Tensor, kept: number): tf.Tensor {
  return tf.add(tf.add(tf.mul(average, kept), tf.mul(value, 1 - kept)), subnormalGuard);
}

/** Shortens the gradients, taken as one vector, to `length` at most. */
function clipped(gradients: tf.Tensor[], length: number): tf.Tensor[] {
  const squares = gradients.map((gradient) => tf.sum(tf.square(gradient))).reduce((sum, part) => tf.add(sum, part));
  const factor = tf.div(length, tf.maximum(tf.sqrt(squares), length));
  return gradients.map((gradient) => tf.mul(gradient, factor));
}

/** Adam (Kingma and Ba, 2015), over one set of variables. */
export class Adam {
  constructor(
    readonly name: string,
    readonly variables: readonly Variable[],
    readonly settings: Pick<LearnerSettings, "learningRate" | "schedule" | "gradientClip">,
  ) {}

  /** Takes one step down `loss`, and returns the loss before it. Only this optimiser's variables get a gradient. */
  minimize(state: State, loss: (weights: tf.Tensor[]) => tf.Tensor): tf.Tensor {
    const weights = this.variables.map((variable) => state.read(variable));
    const { value, grads } = tf.valueAndGrads((...tracked) => loss(tracked))(weights);
    const { learningRate, schedule, gradientClip } = this.settings;
    const gradients = gradientClip ? clipped(grads, gradientClip) : grads;

    // The same average taken of ones is the bias correction, 1 - decayᵗ, with no step counter to overflow float32.
    const corrections: Variable[] = ["mean", "square"].map((part) => ({
      name: `adam.${this.name}.${part}Correction`,
      shape: [],
    }));
    const meanCorrection = decayed(state.read(corrections[0]), 1, meanDecay);
    const squareCorrection = decayed(state.read(corrections[1]), 1, squareDecay);
    const stepSize = tf.div(schedule ? tf.mul(decay(state, schedule), learningRate) : learningRate, meanCorrection);

    for (const [index, variable] of this.variables.entries()) {
      const moment = (part: string, sample: tf.Tensor, kept: number): tf.Tensor => {
        const average: Variable = { name: `adam.${variable.name}.${part}`, shape: variable.shape };
        state.write(average, decayed(state.read(average), sample, kept));
        return state.read(average);
      };
      const mean = moment("mean", gradients[index], meanDecay);
      const square = moment("square", tf.square(gradients[index]), squareDecay);
      const scale = tf.add(tf.mul(tf.sqrt(square), tf.rsqrt(squareCorrection)), epsilon);
      state.write(variable, tf.sub(weights[index], tf.mul(tf.div(mean, scale), stepSize)));
    }
    state.write(corrections[0], meanCorrection);
    state.write(corrections[1], squareCorrection);
    return value;
  }
}
