// The second step of planning: jobs over the same index space are grouped, so that their values stay in registers.
import { sameNumbers } from "./graph.js";
import type { Access, Expression, Job, Source } from "./jobs.js";
import { contiguous, sameLayout } from "./kernels.js";
import type { Kernel, LoopKernel, Store, Value, View } from "./kernels.js";

type Group = Job[];

interface Edge {
  readonly producer: Job;
  readonly consumer: Job;
  /** The consumer wants, at each index, just what the producer computes at that index. */
  readonly aligned: boolean;
}

function edgesInto(consumer: Job): Edge[] {
  return consumer.reads.flatMap((read) =>
    read.source.jobs.map((producer) => ({
      producer,
      consumer,
      aligned:
        producer.kind === "loop" &&
        consumer.kind === "loop" &&
        !producer.reduce &&
        read.source.jobs.length === 1 &&
        sameNumbers(producer.shape, consumer.shape) &&
        sameLayout(producer.out, read, consumer.shape),
    })),
  );
}

/** A reduction across rows cannot be split by row, so it would hold back whatever else shared its kernel. */
function reducesAcrossRows(group: Group): boolean {
  return group.some((job) => job.kind === "loop" && job.reduce && job.reduce.axis < job.shape.length - 1);
}

class Grouping {
  readonly #groups: Map<Job, Group>;
  readonly #incoming: Map<Job, Edge[]>;
  readonly #outgoing: Map<Job, Edge[]>;

  constructor(
    readonly jobs: readonly Job[],
    readonly results: ReadonlySet<Source>,
  ) {
    this.#groups = new Map(jobs.map((job) => [job, [job]]));
    this.#incoming = new Map(jobs.map((job) => [job, edgesInto(job)]));
    this.#outgoing = new Map(jobs.map((job) => [job, []]));
    for (const edge of [...this.#incoming.values()].flat()) this.#outgoing.get(edge.producer)!.push(edge);
  }

  /** A value that only one kernel wants is computed there, and never stored. */
  sinkIntoConsumers(): void {
    for (const job of this.jobs.toReversed()) {
      const edges = this.#outgoing.get(job)!;
      const targets = new Set(edges.map((edge) => this.#groups.get(edge.consumer)!));
      if (targets.size === 1 && edges.every((edge) => edge.aligned) && !this.results.has(job.out.source)) {
        this.#merge(this.#groups.get(job)!, [...targets][0]);
      }
    }
  }

  /** A kernel that reads another's output in step with it joins that kernel, which then has several outputs. */
  joinNeighbours(): void {
    for (const edge of [...this.#incoming.values()].flat()) {
      const [first, second] = [this.#groups.get(edge.producer)!, this.#groups.get(edge.consumer)!];
      if (!edge.aligned || first === second || reducesAcrossRows(first) || reducesAcrossRows(second)) continue;
      if (!this.#mustWaitFor(second, first)) this.#merge(first, second);
    }
  }

  /** Each kernel comes as late as the results allow, so that what it reads is still in the cache. */
  ordered(): Group[] {
    const order = new Set<Group>();
    const visit = (group: Group): void => {
      if (order.has(group)) return;
      for (const edge of this.#edgesInto(group)) visit(this.#groups.get(edge.producer)!);
      order.add(group);
    };
    for (const result of this.results) for (const job of result.jobs) visit(this.#groups.get(job)!);
    const position = new Map(this.jobs.map((job, index) => [job, index]));
    return [...order].map((group) => group.toSorted((a, b) => position.get(a)! - position.get(b)!));
  }

  isWantedOutside(job: Job): boolean {
    const isOutside = (edge: Edge): boolean => this.#groups.get(edge.consumer) !== this.#groups.get(job);
    return this.results.has(job.out.source) || this.#outgoing.get(job)!.some(isOutside);
  }

  #edgesInto(group: Group): Edge[] {
    return group.flatMap((job) => this.#incoming.get(job)!).filter((edge) => this.#groups.get(edge.producer) !== group);
  }

  /** Whether `second` needs all of `first` done, either directly or through some third kernel. */
  #mustWaitFor(second: Group, first: Group): boolean {
    const waitedFor = new Set([second]);
    for (const group of waitedFor) {
      for (const edge of this.#edgesInto(group)) {
        const producer = this.#groups.get(edge.producer)!;
        if (producer !== first) waitedFor.add(producer);
        else if (group !== second || !edge.aligned) return true;
      }
    }
    return false;
  }

  #merge(from: Group, into: Group): void {
    into.push(...from);
    for (const job of from) this.#groups.set(job, into);
  }
}

function viewOf({ source, offset, strides }: Access): View {
  return { place: source.place, offset, strides };
}

function loopKernel(group: Group, isStored: (job: Job) => boolean): LoopKernel {
  const { shape } = group[0];
  const values: Value[] = [];
  const stores: Store[] = [];
  const computed = new Map<Source, number>();
  const places = [...new Set(group.flatMap((job) => job.reads.map((read) => read.source.place)))];
  const known = new Map<string, number>();

  const add = (value: Value): number => {
    const key = JSON.stringify(value, (name, part) => {
      return name === "place" ? places.indexOf(part) : typeof part === "number" ? String(part) : part;
    });
    if (!known.has(key)) known.set(key, values.push(value) - 1);
    return known.get(key)!;
  };
  const valueOf = (expression: Expression): number => {
    switch (expression.kind) {
      case "load":
        return computed.get(expression.access.source) ?? add({ kind: "load", view: viewOf(expression.access) });
      case "apply":
        return add({ ...expression, operands: expression.operands.map(valueOf) });
      case "noise":
        return add({ ...expression, layout: contiguous(shape) });
      case "literal":
        return add(expression);
    }
  };

  for (const job of group) {
    if (job.kind !== "loop") continue;
    const value = valueOf(job.expression);
    computed.set(job.out.source, value);
    if (isStored(job)) stores.push({ value, view: viewOf(job.out), reduce: job.reduce?.fn });
  }
  return { kind: "loop", shape, values, stores };
}

/** The kernels that do the jobs, in an order in which they can run. */
export function fuse(jobs: readonly Job[], results: ReadonlySet<Source>): Kernel[] {
  const grouping = new Grouping(jobs, results);
  grouping.sinkIntoConsumers();
  grouping.joinNeighbours();
  return grouping.ordered().map((group): Kernel => {
    const [job] = group;
    if (job.kind === "loop") return loopKernel(group, (member) => grouping.isWantedOutside(member));
    const [first, second] = job.reads.map(viewOf);
    const common = { shape: job.shape, out: viewOf(job.out) };
    if (job.kind === "matmul") return { kind: "matmul", ...common, a: first, b: second };
    const draw = { offset: 0, strides: [1, 0, 0] };
    return { kind: "sample", ...common, stream: job.stream, draw, table: first, picks: second };
  });
}
