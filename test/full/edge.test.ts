// The bundle on Arm processors, emulated by qemu-user, with Debian's builds of Node.
import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { installOnce } from "../../src/core/install.js";
import { cachePath } from "../../src/core/package.js";
import { bundle } from "../../src/workflows/bundle.js";
import { importPolicy } from "../../src/workflows/import-policy.js";
import { armDescription, fixture, patientArmYaml, runBare, virtualArm } from "../policy/support.js";
import { scratchFolder } from "../support/cli.js";

/** The first release with a Node that is new enough. */
const release = "trixie";

/** Unpacks Node and its libraries into the cache, from this machine's Debian mirror. It installs nothing. */
function debianNode(architecture) {
  return installOnce(cachePath("debian", `nodejs-${release}-${architecture}`), async (root) => {
    const apt = join(root, "apt");
    for (const folder of ["lists/partial", "archives/partial"]) mkdirSync(join(apt, folder), { recursive: true });
    const targets = ["indextargets", "--no-release-info", "--format", "$(REPO_URI)"];
    const mirror = String(execFileSync("apt-get", targets))
      .split("\n")
      .find((uri) => uri.endsWith("/debian/"));
    const keys = "/usr/share/keyrings/debian-archive-keyring.gpg";
    writeFileSync(join(apt, "sources.list"), `deb [signed-by=${keys}] ${mirror} ${release} main\n`);
    const options = Object.entries({
      "Dir::Etc::SourceList": join(apt, "sources.list"),
      "Dir::Etc::SourceParts": "/dev/null",
      "Dir::State": apt,
      "Dir::State::status": "/dev/null",
      "Dir::Cache": apt,
      "APT::Architecture": architecture,
      "APT::Architectures": architecture,
      "Acquire::Languages": "none",
      "Acquire::IndexTargets::deb::DEP-11::DefaultEnabled": "false",
    }).flatMap(([key, value]) => ["-o", `${key}=${value}`]);
    for (const args of [["update"], ["install", "-y", "--download-only", "--no-install-recommends", "nodejs"]]) {
      execFileSync("apt-get", [...options, ...args], { stdio: "pipe" });
    }
    for (const name of readdirSync(join(apt, "archives")).filter((name) => name.endsWith(".deb"))) {
      execFileSync("dpkg-deb", ["--extract", join(apt, "archives", name), root]);
    }
    rmSync(apt, { recursive: true });
    symlinkSync("usr/lib", join(root, "lib"));
  });
}

test.each([
  { debian: "arm64", qemu: "aarch64" },
  { debian: "armhf", qemu: "arm" },
])("the bundle checks its policy and drives servos on $debian", { timeout: 400_000 }, async ({ debian, qemu }) => {
  const root = await debianNode(debian);
  const emulated = [`/usr/bin/qemu-${qemu}-static`, "-L", root, join(root, "usr/bin/node")];

  // qemu-user turns any rate above 460800 baud into 0.
  const driver = "type: feetech, port: /dev/ttyACM0, baud: 115200";
  const env = armDescription({ "arm.yaml": patientArmYaml.replace("type: mujoco", driver) });
  const { policy } = await importPolicy(fixture("isaac-lab-11.onnx"), { env, out: scratchFolder() });
  const robot = await virtualArm(join(dirname(env), "arm.yaml"));
  const { folder } = await bundle(policy, { robot, out: scratchFolder() });
  const { stdout, stderr } = await runBare([...emulated, join(folder, "run.js"), "--arm", "--duration", "2", "--json"]);
  const result = JSON.parse(stdout || "null");
  expect(result, stderr).toMatchObject({ fault: null, sent: true });
  expect(result.ticks).toBeGreaterThan(1);
});
