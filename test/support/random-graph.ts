import * as tf from "@tensorflow/tfjs-core";
import { Random } from "../../src/core/random.js";

const extents = [1, 2, 3, 5, 7, 8, 17, 33, 67];

/** A step made of seeded random operations on odd shapes. It updates some of its own inputs in place. */
export function randomStep(seed) {
  return (state) => {
    const random = new Random(seed);
    const pick = (list) => list[random.below(list.length)];
    const inputs = [];
    const input = (shape) => {
      inputs.push({ name: `input${inputs.length}`, shape, initial: (values) => values.uniform(-1, 1) });
      return state.read(inputs.at(-1));
    };
    const pool = [input([pick(extents), pick(extents)]), input([pick([1, 2, 3]), pick(extents), pick(extents)])];
    const partner = (x) => {
      const twins = pool.filter((other) => other !== x && tf.util.arraysEqual(other.shape, x.shape));
      if (twins.length > 0 && random.uniform() < 0.6) return pick(twins);
      return input(x.shape.slice(random.below(x.rank + 1)).map((extent) => (random.uniform() < 0.3 ? 1 : extent)));
    };
    const positive = (x) => tf.add(tf.abs(x), 0.5);
    const operations = [
      (x) => pick([tf.neg, tf.abs, tf.tanh, tf.relu, tf.sigmoid, tf.softplus, tf.cos])(x),
      (x) => pick([tf.log, tf.sqrt, tf.rsqrt])(positive(x)),
      (x) => pick([tf.exp, tf.square])(tf.clipByValue(x, -1, 0.7)),
      (x) => pick([tf.add, tf.sub, tf.maximum, tf.minimum])(x, partner(x)),
      (x) => tf.mul(partner(x), tf.tanh(x)),
      (x) => tf.div(x, positive(partner(x))),
      (x) => tf.where(pick([tf.greater, tf.less, tf.greaterEqual, tf.lessEqual])(input(x.shape), 0), x, partner(x)),
      (x) => tf.add(x, state.uniform(x.shape)),
      (x) => pick([tf.mean, tf.max, tf.min])(x, random.below(x.rank), x.rank < 3 || random.uniform() < 0.5),
      (x) => tf.add(x, pick([tf.mean, tf.max])(x)),
      (x) => tf.sub(x, tf.div(tf.sum(x, -1, true), x.shape.at(-1))),
      (x) => tf.transpose(x, x.rank === 2 ? [1, 0] : [0, 2, 1]),
      (x) => tf.reshape(x, [x.shape.at(-1), -1]),
      (x) =>
        tf.tile(
          x,
          x.shape.map((extent) => (extent < 4 ? pick([1, 3]) : 1)),
        ),
      (x) => {
        const begin = x.shape.map((extent) => (random.uniform() < 0.5 ? 0 : random.below(extent)));
        return tf.slice(
          x,
          begin,
          x.shape.map((extent, axis) => 1 + random.below(extent - begin[axis])),
        );
      },
      (x) => {
        const axis = random.below(x.rank);
        return tf.concat([input(x.shape.with(axis, pick([1, 2, 5]))), x], axis);
      },
      ...Array(4).fill((x) => {
        const [transposeA, transposeB] = [random.uniform() < 0.5, random.uniform() < 0.5];
        const sizes = [x.shape.at(transposeA ? -2 : -1), pick(extents)];
        const batch = pick([[], x.rank === 3 ? [x.shape[0]] : [2]]);
        const right = input([...batch, ...(transposeB ? sizes.toReversed() : sizes)]);
        return tf.div(tf.matMul(x, right, transposeA, transposeB), Math.sqrt(sizes[0]));
      }),
      (x) => state.sampleRows(tf.reshape(x, [-1, x.shape.at(-1)]), tf.scalar(x.shape.at(-2)), pick(extents)),
    ];

    while (pool.length < 24) {
      const result = pick(operations)(random.uniform() < 0.6 ? pool.at(-1) : pick(pool));
      if (result.size < 20_000) pool.push(result);
    }
    for (const [index, value] of pool.entries()) {
      const replaced = inputs.find((variable) => tf.util.arraysEqual(variable.shape, value.shape));
      if (replaced && random.uniform() < 0.3) state.write(replaced, value);
      if (index === pool.length - 1 || random.uniform() < 0.3)
        state.write({ name: `output${index}`, shape: value.shape }, value);
    }
  };
}
