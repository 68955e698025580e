// The shipped reach task, in front of the arm, and scored by where a camera sees the tip: the outside signal `tip`.
// The policy still observes only the encoders and the goal. `definition` is put in by scripts/fine-tune.mjs.
const definition = {};

const seenOffset = {
  create({ builder, goal, term }) {
    const seen = builder.signal({ name: "tip", size: 3, from: "outside" }, term);
    return {
      parts: ["x", "y", "z"].map((name) => ({ name, unit: "m" })),
      read({ signals }, values) {
        for (let axis = 0; axis < 3; axis++) values[axis] = signals[goal.start + axis] - signals[seen + axis];
      },
    };
  },
};

const bySight = (term) => (term.of === "goalOffset" ? { ...term, of: "seenOffset" } : term);

export default ({ compose }) =>
  compose(
    {
      ...definition,
      seconds: 2,
      goal: { type: "point", region: { x: ["20 cm", "32 cm"], y: ["-10 cm", "10 cm"], z: ["8 cm", "20 cm"] } },
      reward: definition.reward.map(bySight),
      success: definition.success.map(bySight),
    },
    { seenOffset },
  );
