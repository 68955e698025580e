import { spawn } from "node:child_process";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { bundle, importPolicy, startTeleoperation } from "../../dist/src/index.js";
import { armDescription, fixture, patientArmYaml, virtualArm } from "../policy/support.js";
import { launchChromium, phone } from "../support/browser.js";
import { reins, scratchFolder, startReins } from "../support/cli.js";
import { FakeClock, FakeDriver, twoLink } from "../support/fake-robot.js";
import { writeRecording } from "../support/recordings.mjs";
import { writeRun } from "../support/runs.js";

const markup = '</script><img src=x onerror="alert(1)">';
const expectSoon = (read) => expect.poll(read, { timeout: 60_000 });

let browser;
beforeAll(async () => void (browser = await launchChromium()));
afterAll(() => browser.close());

/** The test fails if the page throws, or asks for anything from another origin. */
async function open(url, device = {}, prepare = async (_page) => {}) {
  const page = await browser.newPage(device);
  const wrongs = [];
  page.on("pageerror", (error) => wrongs.push(error.message));
  page.on("request", (request) => new URL(request.url()).host !== new URL(url).host && wrongs.push(request.url()));
  onTestFinished(async () => {
    await page.close();
    expect(wrongs).toEqual([]);
  });
  await prepare(page);
  await page.goto(url);
  return page;
}

const textOf = (page, selector) => async () => (await page.locator(selector).allTextContents()).join(" ");
const legendOf = (page, title) => textOf(page, `figure:has(h2:has-text("${title}")) > .legend li`);
const alertsOf = (page) => textOf(page, ".alert:visible");

/** How many pixels of the first plot have this colour. */
function pixelsOf(page, rgb) {
  return page
    .locator("canvas")
    .first()
    .evaluate((canvas, rgb) => {
      const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
      return data.filter((_, at) => at % 4 === 0 && rgb.every((value, part) => Math.abs(data[at + part] - value) < 4))
        .length;
    }, rgb);
}
const [blue, red] = [
  [0x2f, 0x7e, 0xd8],
  [0xd1, 0x24, 0x2f],
];

async function drive(options = {}) {
  const driver = new FakeDriver();
  const robot = { ...twoLink, name: markup, driver: { type: "mujoco" }, deadlineSeconds: 10 };
  const common = { robot, driver, arm: true, source: "stdin", page: { listen: 0 }, faultFolder: scratchFolder() };
  const driving = await startTeleoperation({ ...common, ...options });
  onTestFinished(() => (driving.end(), driving.finished));
  return { ...driving, driver };
}

/** A network that can go silent without closing a connection, as Wi-Fi does. */
async function startRelay(url) {
  const sockets = [];
  const relay = { url: "", isCut: false };
  const server = createServer((near) => {
    const far = connect(Number(new URL(url).port), "127.0.0.1");
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      from.on("data", (data) => relay.isCut || to.write(data)).on("error", () => {});
      sockets.push(from.on("close", () => to.end()));
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => (server.close(), sockets.forEach((socket) => socket.destroy())));
  relay.url = `http://127.0.0.1:${server.address().port}/`;
  return relay;
}

async function printedLink(stderr) {
  await expectSoon(stderr).toMatch(/http:\S+\n/);
  return /http:\S+/.exec(stderr())[0];
}

test("a report of several seeds draws from its one file, and names stay text", async () => {
  const cwd = scratchFolder();
  writeRun(join(cwd, "runs/a"), { env: markup, seed: 0, returns: { 1000: -5, 2000: 10 } });
  writeRun(join(cwd, "runs/<b>"), { env: markup, seed: 1, returns: { 1000: -7, 2000: 30 } });
  const { json } = await reins(["report", "runs", "--json"], { cwd });
  const page = await open(pathToFileURL(json.file).href);
  await expectSoon(legendOf(page, "Return")).toBe("<b>30 a10 mean20");
  await expectSoon(() => pixelsOf(page, [0x1b, 0x20, 0x28])).toBeGreaterThan(500);
  expect([await page.textContent("h1"), await page.locator("img").count()]).toEqual([markup, 0]);
});

test("in a recording's report, choosing an episode zooms to it and the pointer reads its values", async () => {
  const cwd = scratchFolder();
  const edit = (tick, _, episode) => tick.position.fill(episode);
  writeRecording(join(cwd, "demos"), { names: ["elbow", markup], ticks: 60, edit });
  const { json } = await reins(["report", "demos", "--json"], { cwd });
  const page = await open(pathToFileURL(json.file).href);
  await expectSoon(legendOf(page, "elbow")).toContain("measured2.000");
  await page.click("tr:has-text('failure')");
  await page.hover(".u-over", { position: { x: 20, y: 20 } });
  await expectSoon(legendOf(page, "elbow")).toContain("measured1.000");
  await page.dblclick(".u-over", { position: { x: 21, y: 20 } });
  await expectSoon(legendOf(page, "elbow")).toContain("measured0.000");
  expect(await textOf(page, "h2")()).toContain(markup);
});

test("training shows return, losses, temperature and speed as they come, and then that it has ended", async () => {
  const set = ["sac.hidden=[16]", "sac.batchSize=16", "sac.randomSteps=200"].flatMap((each) => ["--set", each]);
  const args = [
    "train",
    "Pendulum-v1",
    "--steps",
    "1e8",
    "--device",
    "cpu",
    "--threads",
    "1",
    "--listen",
    "0",
    "--json",
  ];
  const { child, output, finished } = startReins([...args, ...set], { cwd: scratchFolder() });
  onTestFinished(() => void child.kill("SIGKILL"));
  const page = await open(await printedLink(() => output.stderr));
  await expectSoon(textOf(page, "h2")).toMatch(/Return.*Critic loss Actor loss Temperature.*Steps a second/);
  await expectSoon(textOf(page, ".badge")).toBe("Training");
  const steps = textOf(page, "dd >> nth=0");
  await expectSoon(steps).not.toBe(await steps());
  await expectSoon(() => pixelsOf(page, blue)).toBeGreaterThan(200);
  child.kill("SIGINT");
  expect((await finished).json.interrupted).toBe(true);
  await expectSoon(textOf(page, ".badge")).toBe("Ended");
});

test("a robot's page shows requested, applied and measured against the limits, and the cause of a fault", async () => {
  const { pageUrl, setTargets, driver, finished } = await drive();
  const page = await open(pageUrl);
  await expectSoon(textOf(page, ".badge")).toBe("Running");
  const asking = setInterval(() => setTargets({ shoulder: 2.5, elbow: 0.25 }), 20);
  onTestFinished(() => clearInterval(asking));
  await expectSoon(legendOf(page, "shoulder")).toBe("requested2.500 applied1.500 measured1.500");
  await expectSoon(legendOf(page, "elbow")).toBe("requested0.250 applied0.250 measured0.250");
  expect(await pixelsOf(page, red)).toBeGreaterThan(400);
  expect(await textOf(page, "h1, .subtitle, dt")()).toMatch(/^<\/script><img.*50 Hz.*position \d.*Missed.*Late, 99%/);
  clearInterval(asking);

  // The run ends while the page is too busy to hear of it.
  await page.evaluate(() => {
    setTimeout(() => {
      for (const endMs = performance.now() + 2500; performance.now() < endMs;);
    });
  });
  driver.silent = true;
  const { fault } = await finished;
  expect(fault.rule).toBe("stale state");
  await expectSoon(textOf(page, ".badge")).toBe("Ended");
  expect(await alertsOf(page)()).toContain(fault.message);
});

test("a robot that was not armed is not shown as running, and the open page finds the next run", async () => {
  const { pageUrl, end, finished } = await drive({ arm: false });
  const page = await open(pageUrl);
  await expectSoon(textOf(page, ".badge")).toBe("Not armed: nothing is sent");
  end();
  await finished;
  await drive({ page: { listen: new URL(pageUrl).port } });
  await expectSoon(textOf(page, ".badge")).toBe("Running");
});

test("a phone stops the robot through the pairing link, and not without it", async () => {
  const lines = [];
  const token = "a+token/of=the-tests";
  const { status } = await drive({
    stay: true,
    // Reins takes this for a name on the network, and the system for 127.0.0.1, so nothing outside can connect.
    page: { listen: "127.1:0", token },
    report: (line) => lines.push(line),
  });
  const link = new URL(/^Pairing link: (.*)/m.exec(lines.join("\n"))[1]);

  const stranger = await open(link.origin, phone);
  await expectSoon(textOf(stranger, ".badge")).toBe("Not paired");
  await stranger.tap(".stop");
  await expectSoon(alertsOf(stranger)).toContain("The stop is not confirmed");
  expect([status().phase, await stranger.textContent("h1")]).toEqual(["running", ""]);

  const page = await open(link.href, phone);
  await expectSoon(textOf(page, ".badge")).toBe("Running");
  const { x, y, width, height } = await page.locator(".stop").boundingBox();
  expect([width > 340, height > 80, y + height < phone.viewport.height]).toEqual([true, true, true]);
  await page.touchscreen.tap(x + 20, y + 20);
  await expectSoon(alertsOf(page)).toMatch(/^Stopped.*operator/);
  expect(status()).toMatchObject({ phase: "stopped", fault: { rule: "operator" } });
  expect(await page.locator(".stop").boundingBox()).toEqual({ x, y, width, height });
});

test("a silent link shows within a second, and a stop pressed meanwhile arrives when it is back", async () => {
  const { pageUrl, status } = await drive({ stay: true });
  const relay = await startRelay(pageUrl);
  const page = await open(relay.url, {}, (page) => page.clock.install({ time: 0 }));
  await expectSoon(textOf(page, ".badge")).toBe("Running");
  await page.clock.pauseAt(1e6);
  await expectSoon(textOf(page, ".badge")).toBe("Running");
  relay.isCut = true;
  // What was already on its way arrives while the page's clock stands still.
  await new Promise((resolve) => setTimeout(resolve, 1500));
  await page.clock.runFor(900);
  expect(await page.textContent(".badge")).toBe("Link lost");

  await page.clock.resume();
  await page.keyboard.press("Escape");
  await expectSoon(alertsOf(page)).toContain("The stop is not confirmed");
  expect(status().phase).toBe("running");
  relay.isCut = false;
  await expectSoon(alertsOf(page)).toMatch(/^Stopped[^.]*$/);
  expect(status().phase).toBe("stopped");
});

test("the loop runs every tick past a page that closes and a client that never reads", async () => {
  const clock = new FakeClock();
  const { pageUrl, status, end, finished } = await drive({ clock });
  const stalled = connect(Number(new URL(pageUrl).port), "127.0.0.1")
    .on("error", () => {})
    .pause();
  onTestFinished(() => void stalled.destroy());
  stalled.write("GET /api/live HTTP/1.1\r\nHost: localhost\r\n\r\n");
  const page = await open(pageUrl);
  await expectSoon(textOf(page, ".badge")).toBe("Running");
  await page.close();
  const before = status().timing.ticks;
  await expectSoon(() => status().timing.ticks).toBeGreaterThan(before + 50_000);
  end();
  expect(await finished).toMatchObject({ fault: null, missedDeadlines: 0 });
});

test("a port that is taken is refused before the robot is armed", async () => {
  const { port } = new URL((await drive()).pageUrl);
  const driver = new FakeDriver();
  await expect(drive({ driver, page: { listen: port } })).rejects.toThrow("another program is using that port");
  expect(driver.calls).toEqual([]);
});

test("a bundle serves the page, and its button stops the servos", async () => {
  const env = armDescription({ "arm.yaml": patientArmYaml });
  const { policy } = await importPolicy(fixture("playground.onnx"), { env, out: dirname(env) });
  const { folder } = await bundle(policy, {
    robot: await virtualArm(join(dirname(env), "arm.yaml")),
    out: scratchFolder(),
  });
  const child = spawn(process.execPath, [join(folder, "run.js"), "--arm", "--ui", "--listen", "0"], { cwd: folder });
  onTestFinished(() => void child.kill("SIGKILL"));
  const closed = once(child, "close");
  let stderr = "";
  child.stderr.on("data", (text) => (stderr += text));
  const page = await open(await printedLink(() => stderr));
  await expectSoon(textOf(page, ".badge")).toBe("Running");
  await page.click(".stop");
  expect((await closed)[0]).toBe(3);
  await expectSoon(alertsOf(page)).toMatch(/^Stopped.*operator/);
});
