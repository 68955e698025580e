import type { Environment } from "../../core/environment.js";
import { InputError, ReinsError } from "../../core/errors.js";
import { type Answer, type DecodedCall, descriptionOf, floatsOf, type Guest, seedsOf, transitionOf } from "./calls.js";

export type OpenCopies = (copies: number) => Promise<Environment>;

const mostCopies = 4096;

const mostSimulators = 16;

/** Tries the simulation once, and returns what admits each client. */
export async function offerSimulation(open: OpenCopies): Promise<{ name: string; admit: () => Guest }> {
  const sample = await open(1);
  await sample.close();
  const offer = { open, description: descriptionOf(sample), simulators: new Set<Guest>() };
  return { name: sample.spec.name, admit: () => new SimulationGuest(offer) };
}

interface Offer {
  readonly open: OpenCopies;
  readonly description: Answer;
  readonly simulators: Set<Guest>;
}

/** A client of a simulation, which has a simulator to itself. */
class SimulationGuest implements Guest {
  readonly #offer: Offer;
  #opening: Promise<Environment> | undefined;

  constructor(offer: Offer) {
    this.#offer = offer;
  }

  async answer(request: DecodedCall): Promise<Answer> {
    if (request.call === "open") {
      const { copies } = request.open;
      const { open, description, simulators } = this.#offer;
      if (copies === 0) return description;
      if (copies > mostCopies) throw new InputError(`Expected at most ${mostCopies} copies, found ${copies}.`);
      if (this.#opening) throw new InputError("This connection has already opened its simulator.");
      if (simulators.size >= mostSimulators) throw new ReinsError(`${mostSimulators} clients are already simulating.`);
      simulators.add(this);
      return descriptionOf(await (this.#opening = open(copies)));
    }
    if (!this.#opening) throw new InputError('The first call must be "open", with 1 or more copies.');
    const environment = await this.#opening;
    switch (request.call) {
      case "reset":
        return transitionOf({ observations: await environment.reset(seedsOf(request.reset, environment.spec)) });
      case "step":
        return transitionOf(await environment.step(floatsOf(request.step)));
      case "render":
        return { frame: await environment.render(request.render) };
      case "save":
        return { saved: await environment.save() };
      case "load":
        await environment.restore(request.load);
        return {};
      case "judge":
        if (!environment.goals) throw new InputError(`${environment.spec.name} has no goals to judge.`);
        return transitionOf(
          await environment.goals.judge(floatsOf(request.judge.achieved), floatsOf(request.judge.desired)),
        );
      default:
        throw new InputError(`A served simulation takes no "${request.call}".`);
    }
  }

  async leave(): Promise<void> {
    this.#offer.simulators.delete(this);
    await (await this.#opening?.catch(() => undefined))?.close();
  }
}
