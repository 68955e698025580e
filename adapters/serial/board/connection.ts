import protobuf from "protobufjs";
import { packagePath } from "../../../src/core/package.js";
import { type Link, listen } from "../link.js";
import type { ReadBudget } from "../timing.js";
import { encodeFrame, FrameReader } from "./frames.js";

// These mirror board.proto, where they are explained.

export const protocolVersion = 1;
export const Kind = { hello: 0, read: 1, enable: 2, command: 3, stop: 4, release: 5 } as const;
export const Status = { off: 0, on: 1, stopped: 2 } as const;

export interface Request {
  readonly kind: number;
  readonly goals?: readonly number[];
  readonly channelMask?: number;
  readonly watchdogMs?: number;
}

export interface Channel {
  readonly isMotor: boolean;
  readonly countsPerRadian: number;
  readonly low: number;
  readonly high: number;
}

export interface Reply {
  readonly sequence: number;
  readonly status: number;
  readonly positions: readonly number[];
  readonly velocities: readonly number[];
  readonly version: number;
  readonly channels: readonly Channel[];
  readonly justStarted: boolean;
}

const schema = protobuf.loadSync(packagePath("adapters/serial/board/board.proto"));
export const requestType = schema.lookupType("reins.Request");
export const replyType = schema.lookupType("reins.Reply");

function decodeReply(message: Uint8Array): Reply | null {
  try {
    return replyType.decode(message) as unknown as Reply;
  } catch {
    return null;
  }
}

/** Requests and their replies, matched by sequence number. Calls do not overlap. */
export class BoardConnection {
  /** Set when the board says that it has just started. Whoever acts on that clears it. */
  hasRestarted = false;
  readonly #frames = new FrameReader();
  #sequence = 0;

  constructor(readonly link: Link) {}

  /** Returns the request's sequence number. */
  send(request: Request): number {
    const sequence = (this.#sequence = (this.#sequence + 1) & 0xffff);
    this.link.send(encodeFrame(requestType.encode({ ...request, sequence }).finish()));
    return sequence;
  }

  /** Asks again, while the budget lasts, if no answer comes. Null if none does. */
  async ask(request: Request, { attemptSeconds, totalSeconds }: ReadBudget): Promise<Reply | null> {
    const { link } = this;
    const sequences: number[] = [];
    let answer: Reply | null = null;
    const accept = (bytes: Uint8Array): boolean => {
      for (const reply of this.#frames.push(bytes).map(decodeReply)) {
        if (reply?.justStarted) this.hasRestarted = true;
        else if (reply && sequences.includes(reply.sequence)) answer = reply;
      }
      return answer !== null;
    };
    const deadlineSeconds = link.nowSeconds() + totalSeconds;
    do {
      sequences.push(this.send(request));
      await listen(link, Math.min(link.nowSeconds() + attemptSeconds, deadlineSeconds), accept);
    } while (answer === null && link.lost === null && link.nowSeconds() < deadlineSeconds);
    return answer;
  }
}
