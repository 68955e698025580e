import { describe, expect, test } from "vitest";
import { InputError } from "../../src/core/errors.js";
import { parseModel, readModel, readModelFile } from "../../src/robot/model/read.js";
import { expectClose } from "../support/close.js";
import { write } from "./support.js";

const byName = (model) => Object.fromEntries(model.joints.map((joint) => [joint.name, joint]));
const mjcf = (body, rest = "") => `<mujoco>\n<worldbody>\n${body}\n</worldbody>${rest}</mujoco>`;

describe("MJCF", () => {
  test("a joint takes its class's values, then its own, with degrees for hinges only", () => {
    const xml = `<mujoco>
      <default><joint range="-90 90"/>
        <default class="arm"><joint axis="0 2 0"/><default class="rail"><joint type="slide" range="0 0.5"/></default></default>
      </default>
      <worldbody><body childclass="arm"><joint name="a" ref="45"/>
        <body><joint name="b" class="rail"/><joint name="c" range="-180 0" class="main"/><joint name="d" limited="false"/></body>
      </body></worldbody></mujoco>`;
    const { a, b, c, d } = byName(readModel(write({ "m.xml": xml })));
    expect(a).toMatchObject({
      type: "hinge",
      axis: [0, 1, 0],
      range: [-Math.PI / 2, Math.PI / 2],
      reference: Math.PI / 4,
    });
    expect(b).toMatchObject({ type: "slide", axis: [0, 1, 0], range: [0, 0.5] });
    expect(c).toMatchObject({ axis: [0, 0, 1], range: [-Math.PI, 0] });
    expect(d.range).toBeNull();
  });

  test("an actuator gives its joint's mode and tightest effort, and its own force range wins over its class's", () => {
    const xml = mjcf(
      `<body><joint name="a"/><joint name="b" actuatorfrcrange="-30 30"/><joint name="c"/><joint name="d"/></body>`,
      `<default><default class="servo"><position kp="9" forcerange="-2 2"/></default></default>
       <actuator><general class="servo" joint="a" forcerange="-3 3"/><motor joint="b" gear="50" ctrlrange="-1 1"/>
       <general joint="c" biastype="affine" gainprm="4" biasprm="0 0 -8"/></actuator>`,
    );
    const { a, b, c, d } = byName(readModel(write({ "m.xml": xml })));
    expect(a).toMatchObject({ effort: 3, actuator: { index: 0, mode: "position", controlPerUnit: 1 } });
    expect(b).toMatchObject({
      effort: 30,
      actuator: { mode: "effort", controlPerUnit: 0.02, commandRange: [-50, 50] },
    });
    expect(c).toMatchObject({ effort: null, actuator: { mode: "velocity", controlPerUnit: 2 } });
    expect(d.actuator).toBeNull();
  });

  test("includes are expanded into one text, and a joint keeps its own file and line", () => {
    const path = write({
      "scene.xml": `<mujoco><include file="parts/arm.xml"/></mujoco>`,
      "parts/arm.xml": `<mujoco><compiler angle="radian" meshdir="/home/someone"/>\n<worldbody><include file="link.xml"/></worldbody></mujoco>`,
      "parts/link.xml": `<mujocoinclude>\n<body>\n<joint name="größe &amp; co" range="-1 1"/></body></mujocoinclude>`,
    });
    expect(readModel(path).joints[0].where).toMatch(/link\.xml:3$/);
    const file = readModelFile(path);
    expect(file.xml).not.toMatch(/include|someone/);
    expect(parseModel(file).joints).toMatchObject([{ name: "größe & co", range: [-1, 1] }]);
  });

  test("the limit on nesting holds across includes", () => {
    const nested = (inner) => `${"<body>".repeat(300)}${inner}${"</body>".repeat(300)}`;
    const path = write({ "m.xml": mjcf(nested('<include file="b.xml"/>')), "b.xml": `<mujoco>${nested("")}</mujoco>` });
    expect(() => readModel(path)).toThrow(/b\.xml:1: .*nested more than 500 deep/);
  });

  test("a shape that collides only through a contact pair is guarded too", () => {
    const shapes = ["foot", "paint"].map((name) => `<geom name="${name}" size="0.1" contype="0" conaffinity="0"/>`);
    const xml = mjcf(`<body>${shapes.join("")}</body>`, '<contact><pair geom1="floor" geom2="foot"/></contact>');
    expect(readModel(write({ "m.xml": xml })).capsules).toHaveLength(1);
  });

  test("a byte-order mark, CRLF, a blank first line and dashes in a comment change nothing", () => {
    const clean = mjcf(`<body><joint name="a" range="-1e1 +20"/></body>`);
    const saved = `\ufeff\n<?xml version="1.0"?>\n<!-- a ---- b -->\n${clean}`.replaceAll("\n", "\r\n");
    expect(readModelFile(write({ "m.xml": saved }))).toEqual(readModelFile(write({ "m.xml": clean })));
  });

  test.for([
    [mjcf(`<body pos="0 0"/>`), /m\.xml:3: <body>: pos is "0 0", but should be 3 numbers/],
    [mjcf(`<body><joint name="a" range="0,5 1"/></body>`), /m\.xml:3: joint "a": range is "0,5 1"/],
    [mjcf(`<body><joint name="a" range="1 -1"/></body>`), /m\.xml:3: .*lower limit must come first/],
    [mjcf(`<body><joint class="nope"/></body>`), /m\.xml:3: .*no default class "nope"/],
    [mjcf(`<body><joint name="a"/>\n<joint name="a"/></body>`), /m\.xml:4: .*already used at .*m\.xml:3/],
    [mjcf(`<body quat="0 0 0 0"/>`), /m\.xml:3: .*no direction/],
    [mjcf(`<include file="gone.xml"/>`), /m\.xml:3: .*no file "gone.xml"/],
    [mjcf(`<include file="m.xml"/>`), /m\.xml:3: .*already included/],
    [mjcf(`<body><joint name="a" rnage="-1 1"/></body>`), /m\.xml:3: joint "a": "rnage" is not known.*"range"/],
    [mjcf("<body/>".repeat(2001)), /m\.xml:3: .*up to 2000 bodies/],
    [mjcf("<site/>".repeat(100_000)), /m\.xml: it has more than 100000 elements/],
    [`<mujoco ${'a="1" '.repeat(300_001)}/>`, /more than 300000 attributes/],
    ["<!--".repeat(200_000), /not valid XML/],
    [mjcf(`<body>`), /m\.xml:\d: not valid XML/],
    [mjcf(`${"<body>".repeat(600)}${"</body>".repeat(600)}`), /nested more than 500 deep/],
    ["", /m\.xml:1: not valid XML/],
    ["<sdf/>", /m\.xml:1: .*<mujoco> \(MJCF\) or <robot> \(URDF\)/],
  ])("a faulty file is refused with its line: %#", ([xml, message]) => {
    const reading = () => readModel(write({ "m.xml": xml }));
    expect(reading).toThrow(message);
    expect(reading).toThrow(InputError);
  });
});

describe("meshes", () => {
  const corners = [0, 1].flatMap((x) => [-1, 1].flatMap((y) => [-1, 1].map((z) => [200 * x, 10 * y, 10 * z])));
  const triangles = [0, 1, 2, 3, 4, 5].map((first) => corners.slice(first, first + 3));
  const binaryStl = Buffer.alloc(84 + 50 * triangles.length);
  binaryStl.write("solid is how many binary files begin");
  binaryStl.writeUInt32LE(triangles.length, 80);
  triangles.forEach((triangle, at) =>
    triangle.flat().forEach((value, part) => binaryStl.writeFloatLE(value, 96 + 50 * at + 4 * part)),
  );
  const withMesh = (file) =>
    mjcf(
      `<body name="bar"><inertial pos="0.1 0 0" mass="1" diaginertia="1 1 1"/><joint name="a"/>
       <geom type="mesh" mesh="bar"/><geom type="mesh" mesh="paint" contype="0" conaffinity="0"/></body>`,
      `<compiler meshdir="parts"/><default><mesh scale="0.001 0.001 0.001"/></default>
       <asset><mesh file="${file}"/><mesh file="paint.obj"/></asset>`,
    );

  test.for([
    ["bar.stl", binaryStl],
    ["bar.STL", `solid\n${corners.map((corner) => `  vertex ${corner.join(" ")}`).join("\r\n")}`],
    ["bar.obj", `vn 9 9 900\n${corners.map((corner) => `v ${corner.join(" ")}`).join("\n")}\nv 50 0 0`],
  ])("the hull of %s is stored in the text, and a capsule holds it", ([name, contents]) => {
    const notes = [];
    const file = readModelFile(write({ "m.xml": withMesh(name), [`parts/${String(name)}`]: contents }), (note) =>
      notes.push(note),
    );
    const [{ from, to, radius }, ...others] = parseModel(file).capsules;
    expectClose([Math.min(from[0], to[0]), Math.max(from[0], to[0]), radius], [0, 0.2, 0.01 * Math.SQRT2], 1e-6);
    expect([others, notes]).toEqual([[], []]);
    expect(file.xml).not.toMatch(/file=|paint/);
  });

  test("a mesh is found beside the included file that names it, by a path typed on Windows", () => {
    const files = {
      "scene.xml": '<mujoco><include file="mein Arm\\größe.xml"/></mujoco>',
      "mein Arm/größe.xml": withMesh("left hand\\bar.stl"),
      "mein Arm/parts/left hand/bar.stl": binaryStl,
    };
    expect(readModel(write(files)).capsules).toMatchObject([{ radius: expect.closeTo(0.01 * Math.SQRT2, 6) }]);
  });

  test("a missing mesh is reported, and a rod stands in for its link", () => {
    const notes = [];
    const { capsules } = readModel(write({ "m.xml": withMesh("bar.stl") }), (note) => notes.push(note));
    expect(notes).toEqual([expect.stringMatching(/bar\.stl.*does not know their full shape/)]);
    expect(capsules).toMatchObject([{ from: [0, 0, 0], to: [0.2, 0, 0] }]);
  });
});

describe("URDF", () => {
  const joint = (name, type, parent, child, inner = "") =>
    `<joint name="${name}" type="${type}"><parent link="${parent}"/><child link="${child}"/>${inner}</joint>\n`;
  const urdf = (links, ...joints) =>
    `<robot name="r">${Array.from(links, (name) => `<link name="${String(name)}"/>`).join("")}\n${joints.join("")}</robot>`;

  test("joints come from the base outwards, with their hard, soft and mimic limits", () => {
    const text = urdf(
      "abcdef",
      joint(
        "right",
        "prismatic",
        "d",
        "f",
        `<limit upper="0.04" effort="20" velocity="0.2"/><mimic joint="left" multiplier="-2"/>`,
      ),
      joint("left", "prismatic", "d", "e", `<limit lower="-0.02" effort="0" velocity="0"/>`),
      joint("flange", "fixed", "c", "d", `<axis xyz="0 0 0"/>`),
      joint("spin", "continuous", "b", "c", `<limit lower="-1" upper="1" effort="2" velocity="3"/>`),
      joint(
        "lift",
        "revolute",
        "a",
        "b",
        `<limit lower="-2" upper="2" effort="87" velocity="2.5"/><safety_controller soft_lower_limit="-1.9" soft_upper_limit="1.8"/>`,
      ),
    );
    expect(readModel(write({ "r.urdf": text })).joints).toMatchObject([
      {
        name: "lift",
        where: expect.stringMatching(/r\.urdf:6$/),
        axis: [1, 0, 0],
        range: [-2, 2],
        softRange: [-1.9, 1.8],
        effort: 87,
        velocity: 2.5,
      },
      { name: "spin", type: "hinge", range: null, softRange: null, velocity: 3 },
      { name: "right", type: "slide", range: [0, 0.04], mimic: { joint: "left", multiplier: -2, offset: 0 } },
      { name: "left", range: [-0.02, 0], effort: null, velocity: 0, mimic: null },
    ]);
  });

  test.for([
    [urdf("a", joint("j", "revolute", "a", "b")), /r\.urdf:2: joint "j": its child is "b", but there is no such link/],
    [urdf("aa"), /link "a": the name is already used/],
    [urdf("ab", joint("j", "fixed", "a", "b", '<orgin xyz="1 0 0"/>')), /r\.urdf:2: .*Did you mean "origin"/],
    [
      urdf([...Array(600).keys()], ...[...Array(599).keys()].map((at) => joint(at, "fixed", at, at + 1))),
      /a chain may have up to 490 links/,
    ],
    [urdf("ab", joint("j", "planar", "a", "b")), /r\.urdf:2: .*"planar" are not supported/],
    [urdf("ab", joint("j", "fixed", "a", "b"), joint("k", "fixed", "b", "a")), /form a loop/],
    [urdf("ab", joint("j", "revolute", "a", "b", `<limit upper="\${pi}"/>`)), /r\.urdf:2: .*run xacro/],
    [urdf("ab", joint("j", "revolute", "a", "b", `<mimic joint="k"/>`)), /no joint "k"/],
  ])("a faulty file is refused with its line: %#", ([text, message]) => {
    expect(() => readModel(write({ "r.urdf": text }))).toThrow(message);
  });
});
