// roslib's entry point re-exports its types by a path with no extension, which Node's resolution rules do not follow.
import * as untyped from "roslib";
import type * as typed from "../../../node_modules/roslib/dist/src/RosLib.js";

const roslib = untyped as unknown as typeof typed;

export const AbstractTransport: typeof typed.AbstractTransport = roslib.AbstractTransport;
export const Action: typeof typed.Action = roslib.Action;
export const Ros: typeof typed.Ros = roslib.Ros;
export const Service: typeof typed.Service = roslib.Service;
export const Topic: typeof typed.Topic = roslib.Topic;

export type Ros = typed.Ros;
export type RosbridgeMessage = typed.RosbridgeMessage;
export type Topic = typed.Topic<unknown>;
