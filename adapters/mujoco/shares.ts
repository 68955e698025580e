// A batch's calls, cut up for the sidecars that share its copies, and their replies put together again.
import { stateFields, type PackedState, type Reply, type Request } from "./protocol.js";

/** Copies `first` to `first + count - 1`, out of `total`. */
export interface Share {
  readonly first: number;
  readonly count: number;
  readonly total: number;
}

export function sharesOf(total: number, parts: number): Share[] {
  const edge = (part: number) => Math.floor((part * total) / parts);
  return Array.from({ length: parts }, (_, part) => ({ first: edge(part), count: edge(part + 1) - edge(part), total }));
}

export function holds({ first, count }: Share, copy: number): boolean {
  return copy >= first && copy < first + count;
}

/** What a call asks of one share, with its copies counted from 0. Undefined if it asks nothing. */
export function partOf(request: Request, share: Share): Request | undefined {
  const { first, count, total } = share;
  // An empty field is decoded as a plain array.
  const rows = (all: Uint8Array) =>
    all.length === 0 ? all : all.subarray((first * all.length) / total, ((first + count) * all.length) / total);
  const own = <Item extends { copy: number }>(items: readonly Item[]): Item[] =>
    items.filter(({ copy }) => holds(share, copy)).map((item) => ({ ...item, copy: item.copy - first }));

  if ("step" in request) return { step: rows(request.step) };
  if ("advance" in request) {
    const { controls, substeps, jointForces: forces, mocapPositions: mocap } = request.advance;
    const optional = { jointForces: forces && rows(forces), mocapPositions: mocap && rows(mocap) };
    return { advance: { controls: rows(controls), substeps, ...optional } };
  }
  if ("reset" in request) {
    const starts = own(request.reset.copies.map((copy, index) => ({ copy, seed: request.reset.seeds[index] })));
    if (starts.length === 0) return undefined;
    return { reset: { copies: starts.map(({ copy }) => copy), seeds: starts.map(({ seed }) => seed) } };
  }
  if ("restart" in request) {
    const starts = own(request.restart.starts);
    return starts.length > 0 ? { restart: { starts } } : undefined;
  }
  if ("restore" in request) {
    const { state, copies } = request.restore;
    return { restore: { state: stateOf((field) => rows(state[field])), copies: own(copies) } };
  }
  if ("replay" in request) return own([request.replay]).map((replay) => ({ replay }))[0];
  if ("change" in request) return own([request.change]).map((change) => ({ change }))[0];
  if ("render" in request) return holds(share, request.render) ? { render: request.render - first } : undefined;
  if ("judge" in request) return first === 0 ? request : undefined;
  if ("openGymnasium" in request) return { openGymnasium: { ...request.openGymnasium, copies: count } };
  return { openPhysics: { ...request.openPhysics, copies: count } };
}

export function joinStates(states: readonly PackedState[]): PackedState {
  return stateOf((field) => joined(states.map((state) => state[field])));
}

export function joinTransitions(parts: readonly Reply["transition"][]): Reply["transition"] {
  // A sidecar leaves out successes until one of its own copies has told of them.
  const tellsSuccess = parts.some(({ successes }) => successes.length > 0);
  const join = (field: (part: Reply["transition"]) => Uint8Array) => joined(parts.map(field));
  return {
    observations: join(({ observations }) => observations),
    rewards: join(({ rewards }) => rewards),
    outcomes: join(({ outcomes }) => outcomes),
    successes: join(({ successes, outcomes }) =>
      tellsSuccess && successes.length === 0 ? new Uint8Array(outcomes.length) : successes,
    ),
  };
}

function joined(parts: readonly Uint8Array[]): Uint8Array {
  return Buffer.concat(parts.filter((bytes) => bytes.length > 0));
}

function stateOf(bytes: (field: keyof PackedState) => Uint8Array): PackedState {
  return Object.fromEntries(stateFields.map((field) => [field, bytes(field)])) as PackedState;
}
