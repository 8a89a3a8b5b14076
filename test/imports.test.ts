import { dirname, join, resolve } from "node:path";
import fg from "fast-glob";
import { expect, test } from "vitest";
import { Folder } from "./support/world.js";

const project = new Folder(resolve(import.meta.dirname, ".."));

test("imports run down the table of folders in the architecture page", () => {
  const order = [...project.read("docs/architecture.md").matchAll(/^\| `(\w+)\/` \|/gm)].map(([, folder]) => folder);
  expect(order.toSorted()).toEqual(fg.sync("*", { cwd: project.path("src"), onlyDirectories: true }).sort());

  const rank = (path) => order.indexOf(/^src\/(\w+)\//.exec(path)?.[1]);
  const upward = fg.sync("src/*/**/*.{ts,tsx}", { cwd: project.root }).flatMap((file) =>
    [...project.read(file).matchAll(/(?:from |import[ (]|require\()\s*"(\.[^"]+)"/g)]
      .map(([, specifier]) => join(dirname(file), specifier))
      .filter((target) => rank(target) >= 0 && rank(target) < rank(file))
      .map((target) => `${file} → ${target}`),
  );
  expect(upward).toEqual([]);
});
