import type { Actions } from "../actions.js";
import { partsIn, type Reading, type ReadingKind, type Readings } from "./reading.js";

function perAction(reader: (actions: Actions) => Reading["read"]): ReadingKind {
  return { create: ({ actions }) => ({ parts: partsIn("", actions.names), read: reader(actions) }) };
}

export const actionReadings: Readings = {
  action: perAction(() => (state, values) => values.set(state.action)),

  actionChange: perAction(() => ({ action, previousAction }, values) => {
    for (let at = 0; at < action.length; at++) values[at] = action[at] - previousAction[at];
  }),

  gateCut: perAction((actions) => (state, values) => {
    actions.achieved(state, values);
    for (let at = 0; at < values.length; at++) values[at] = state.action[at] - values[at];
  }),
};
