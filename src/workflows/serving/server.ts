import { InputError, messageOf, ReinsError } from "../../core/errors.js";
import { startWorker } from "../../core/worker.js";
import { type Answer, answers, calls, type DecodedCall, type Guest } from "./calls.js";
import type { FromServerThread, ServerSetup, ToServerThread } from "./server-thread.js";

export type Listening = Pick<ServerSetup, "address" | "token">;

export interface Server {
  readonly url: string;
  /** Settles once the thread has ended and every client has been seen off. It rejects if the thread failed. */
  readonly ended: Promise<void>;
  close(): void;
}

/** Listens on another thread, and answers each client's calls on this one, by the guest that `admit` makes for it. */
export async function startServer(setup: ServerSetup, admit: (name: string) => Guest): Promise<Server> {
  const thread = startWorker(new URL("./server-thread.js", import.meta.url), setup);
  const send = (message: ToServerThread): void => thread.postMessage(message);
  const guests = new Map<number, Guest>();
  const leaving = new Set<Promise<unknown>>();
  let failure: Error | undefined;

  async function answer(client: number, bytes: Uint8Array): Promise<void> {
    const answer = await guests
      .get(client)!
      .answer(calls.decode(bytes) as DecodedCall)
      .catch((error: unknown): Answer => {
        const badInput = error instanceof InputError || error instanceof RangeError;
        return { failure: { message: messageOf(error), badInput } };
      });
    send({ client, bytes: answers.encode(answer), observes: Boolean(answer.transition ?? answer.environment) });
  }

  function seeOff(client: number, lost: string | null): void {
    const left: Promise<unknown> = Promise.allSettled([guests.get(client)?.leave(lost)]).then(() =>
      leaving.delete(left),
    );
    leaving.add(left);
    guests.delete(client);
  }

  const ready = new Promise<string>((resolve) => {
    thread.on("message", (message: FromServerThread) => {
      if (message.kind === "call") void answer(message.client, message.bytes);
      else if (message.kind === "came") guests.set(message.client, admit(message.name));
      else if (message.kind === "left") seeOff(message.client, message.lost);
      else if (message.kind === "ready") resolve(message.url.replace("http", "ws"));
      else failure = new (message.isBadInput ? InputError : ReinsError)(message.text);
    });
  });
  thread.on("error", (error: Error) => (failure = error));
  const ended = new Promise((resolve) => thread.on("exit", resolve)).then(async () => {
    for (const client of guests.keys()) seeOff(client, "the server has ended");
    await Promise.all(leaving);
    if (failure) throw failure;
  });
  return { url: await Promise.race([ready, ended.then(() => "")]), ended, close: () => send(null) };
}
