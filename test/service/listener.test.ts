import { once } from "node:events";
import { connect } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import { newToken } from "../../src/core/token.js";
import { isOwnHost, parseAddress } from "../../src/monitor/http/address.js";
import { Guard } from "../../src/monitor/http/guard.js";
import { startListener } from "../../src/monitor/http/listener.js";
import { bearer, call } from "./support.js";

const token = newToken();

async function listening(nowMs?) {
  const handled = [];
  const routes = ["read", "stop", "command"].map((access) => ({
    method: "POST",
    path: `/${access}`,
    access,
    handle: () => handled.push(access),
  }));
  const sockets = [{ path: "/socket", access: "command", maxMessageBytes: 8, connected: () => handled.push("socket") }];
  const listener = await startListener({ address: parseAddress(undefined, 0), token, routes, sockets, nowMs });
  onTestFinished(() => listener.close());
  const post = async (path, headers?, body?) => (await call(listener.url + path, "POST", headers, body)).status;
  return { ...listener, handled, post };
}

test.each([
  [undefined, "127.0.0.1", 7780],
  ["9000", "127.0.0.1", 9000],
  [" :9000 ", "127.0.0.1", 9000],
  ["0.0.0.0", "0.0.0.0", 7780],
  ["[::1]:1", "::1", 1],
  ["Pi.local:80", "pi.local", 80],
])("the address %j is %s, port %i", (text, host, port) => {
  expect(parseAddress(text, 7780)).toEqual({ host, port });
});

test.each(["70000", "http://pi", "a:b"])("the address %j is refused", (text) => {
  expect(() => parseAddress(text, 7780)).toThrow("Expected PORT, HOST or HOST:PORT");
});

test("a command needs the token, this machine's name and no other origin", async () => {
  const { address, handled, post, url } = await listening();
  expect(address.host).toBe("127.0.0.1");
  expect(await post("/command")).toBe(401);
  expect(await post("/command", bearer(newToken()))).toBe(401);
  for (const path of ["/command", "/read", "/stop"]) {
    for (const more of [{ host: "site.example" }, { origin: "http://site.example" }, { origin: "null" }]) {
      expect(await post(path, { ...bearer(token), ...more })).toBe(403);
    }
  }
  expect(handled).toEqual([]);
  expect(await post("/command", { ...bearer(token), origin: url })).toBe(200);
  expect(await post(`/command?token=${token}`)).toBe(200);
  expect([await post("/stop"), await post("/read"), await post("/other")]).toEqual([200, 200, 404]);
});

test("away from loopback, reading and stopping need the token too", () => {
  const guard = new Guard("0.0.0.0", token);
  const admit = (access, more = {}) =>
    guard.admit({ headers: { host: "192.0.2.1:7780", ...more } }, new URLSearchParams(), access);
  for (const access of ["read", "stop", "command"]) {
    expect(() => admit(access)).toThrow("needs the token");
    expect(admit(access, bearer(token))).toBe(true);
  }
  expect(admit("public")).toBe(false);
  expect(isOwnHost("127.0.0.1.site.example", "0.0.0.0")).toBe(false);
});

test("a body past the limit is refused, with or without a length", async () => {
  const { handled, post } = await listening();
  const body = Buffer.alloc(64 * 1024 + 1);
  expect(await post("/read", {}, body)).toBe(413);
  expect(await post("/read", { "transfer-encoding": "chunked", connection: "close" }, body)).toBe(413);
  expect(handled).toEqual([]);
});

test("a flood is limited, and keeps out neither a stop nor the token's holder", async () => {
  let nowMs = 0;
  const { post } = await listening(() => nowMs);
  for (let count = 0; count < 200; count++) expect(await post("/read")).toBe(200);
  expect(await post("/read")).toBe(429);
  expect(await post("/command", bearer(token))).toBe(200);
  for (let count = 0; count < 250; count++) expect(await post("/stop")).toBe(200);
  nowMs += 1000;
  expect(await post("/read")).toBe(200);
});

test("idle connections make room for a stop", async () => {
  const { address, post } = await listening();
  const idle = Array.from({ length: 260 }, () =>
    connect(address)
      .on("error", () => {})
      .resume(),
  );
  await Promise.any(idle.map((socket) => once(socket, "close")));
  expect(await post("/stop")).toBe(200);
});

test("a WebSocket passes the same guard, and a message past its limit closes it", async () => {
  const { handled, url } = await listening();
  const open = (options) => new WebSocket(`${url}/socket`, options);
  await expect(once(open({}), "open")).rejects.toThrow("401");
  await expect(once(open({ headers: bearer(token), origin: "http://site.example" }), "open")).rejects.toThrow("403");
  expect(handled).toEqual([]);
  const socket = open({ headers: bearer(token) });
  await once(socket, "open");
  socket.send("123456789");
  expect((await once(socket, "close"))[0]).toBe(1009);
});

test("a port that is taken is named", async () => {
  const { address } = await listening();
  await expect(startListener({ address, token })).rejects.toThrow(`${address.port}: another program is using`);
});
