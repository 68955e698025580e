import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { program } from "../../src/cli/program.js";
import { packagePath } from "../../src/core/package.js";
import { loadRobot } from "../../src/workflows/drivers.js";
import { scratchFolder } from "../support/cli.js";
import { examples, page } from "./support.js";

function flagsByCommand(parent, prefix = "") {
  return parent.commands.flatMap((command) =>
    command.commands.length > 0
      ? flagsByCommand(command, `${command.name()} `)
      : [[prefix + command.name(), command.options.map(({ long }) => long).sort()]],
  );
}

test("docs/commands.md lists every command with exactly its flags", () => {
  const rows = [...page("commands.md").matchAll(/^\| \[`([a-z]+(?: [a-z]+)?)[^|]*\|[^|]*\|(.*)/gm)];
  const listed = rows.map(([, name, flags]) => [name, (flags.match(/--[\w-]+/g) ?? []).sort()]);
  expect(Object.fromEntries(listed)).toEqual(Object.fromEntries(flagsByCommand(program)));
});

test("docs/library.md lists exactly the library's exports", () => {
  const statements = readFileSync(packagePath("src/index.ts"), "utf8").match(/^export\b[^;]*/gm);
  const exported = statements.flatMap((statement) => /{([^}]*)}/.exec(statement)[1].match(/\w+(?=\s*(,|$))/g));
  const table = page("library.md").split("## Exports")[1];
  expect(new Set(table.match(/(?<=`)\w+(?=`)/g))).toEqual(new Set(exported));
});

test.each(readdirSync(packagePath("docs")).filter((name) => name.endsWith(".md")))(
  "every link in docs/%s leads to a page and heading",
  (name) => {
    const anchorOf = (heading) =>
      heading
        .toLowerCase()
        .replaceAll(/[^\w -]/g, "")
        .trim()
        .replaceAll(" ", "-");
    const broken = [...page(name).matchAll(/\]\(([\w-]+\.md)(?:#([\w-]+))?\)/g)].filter(
      ([, target, anchor]) =>
        !existsSync(packagePath("docs", target)) ||
        (anchor &&
          !page(target)
            .match(/^#+ .*/gm)
            .map(anchorOf)
            .includes(anchor)),
    );
    expect(broken.map(([link]) => link)).toEqual([]);
  },
);

test("the example in docs/config.md loads, and its mistake is refused as shown", () => {
  const [[robot], [message]] = [examples("config.md", "yaml"), examples("config.md", "text")];
  const file = join(scratchFolder(), "arm.yaml");
  writeFileSync(file, robot);
  expect(loadRobot(file).limits.joints[1]).toMatchObject({
    name: "coude",
    velocity: expect.closeTo(Math.PI / 3),
    jerk: 1000,
  });
  writeFileSync(file, robot.replace("jerk", "jrek"));
  expect(() => loadRobot(file)).toThrow(message.trim());
});
