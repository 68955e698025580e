// Runs steps eagerly on TensorFlow.js's own plain CPU backend: no tracing, fusing or planning.
import * as tf from "@tensorflow/tfjs-core";
import "@tensorflow/tfjs-backend-cpu";
import { noiseBits, noiseKey, noiseUniform } from "../../src/graph/noise.js";
import { noiseStream } from "../../src/graph/trace.js";

// Silences its advice to install the native backend.
tf.env().set("PROD", true);
await tf.setBackend("cpu");

/** Runs one step, changing `values`, a map from each variable's name to its Float32Array. */
export function runEagerly(name, step, values, seed, tick) {
  const key = noiseKey(seed, tick);
  let draws = 0;
  tf.tidy(() => {
    step({
      read: (variable) => tf.tensor(values.get(variable.name), variable.shape),
      write: (variable, value) => values.set(variable.name, Float32Array.from(value.dataSync())),
      uniform(shape) {
        const stream = noiseStream(name, draws++);
        const length = tf.util.sizeFromShape(shape);
        return tf.tensor(
          Float32Array.from({ length }, (_, index) => noiseUniform(key, stream, index)),
          shape,
        );
      },
      gatherRows: (table, indices) =>
        tf.gather(table, tf.cast(tf.clipByValue(tf.reshape(indices, [-1]), 0, table.shape[0] - 1), "int32")),
      sampleRows(table, count, rows) {
        const stream = noiseStream(name, draws++);
        const indices = Array.from({ length: rows }, (_, row) => noiseBits(key, stream, row) % count.dataSync()[0]);
        return tf.gather(table, tf.tensor1d(indices, "int32"));
      },
    });
  });
}
