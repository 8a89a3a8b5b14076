import { posix, resolve } from "node:path";
import fg from "fast-glob";
import { expect, test } from "vitest";
import { Folder } from "./support/world.js";

const project = new Folder(resolve(import.meta.dirname, ".."));
const sources = fg.sync("src/**/*.{ts,tsx}", { cwd: project.root, ignore: ["src/generated/validators"] });

const importsOf = (file) =>
  [...project.read(file).matchAll(/(?:from |import[ (]|require\()\s*"(\.[^"]+)"/g)].map(([, specifier]) =>
    posix.join(posix.dirname(file), specifier),
  );

test("imports run down the table of folders in the architecture page", () => {
  const order = [...project.read("docs/architecture.md").matchAll(/^\| `(\w+)\/` \|/gm)].map(([, folder]) => folder);
  expect(order.toSorted()).toEqual(fg.sync("*", { cwd: project.path("src"), onlyDirectories: true }).sort());

  const rank = (path) => order.indexOf(/^src\/(\w+)\//.exec(path)?.[1]);
  const upward = fg.sync("src/*/**/*.{ts,tsx}", { cwd: project.root }).flatMap((file) =>
    importsOf(file)
      .filter((target) => rank(target) >= 0 && rank(target) < rank(file))
      .map((target) => `${file} → ${target}`),
  );
  expect(upward).toEqual([]);
});

test("only git/ runs git", () => {
  const runsGit =
    /import \{[^}]*\b(git|runGit|gitInEach)\b[^}]*\} from "[^"]*git\/run\.js"|\bstore\.(git|run)\b|"simple-git"/i;
  expect(sources.filter((file) => !file.startsWith("src/git/") && runsGit.test(project.read(file)))).toEqual([]);
});

test("no import, even of a type, is part of a cycle", () => {
  const byModule = new Map(sources.map((file) => [file.replace(/\.tsx?$/, ".js"), file]));
  const cycles = [];
  const finished = new Set();
  const visit = (file, trail) => {
    if (trail.includes(file)) cycles.push([...trail.slice(trail.indexOf(file)), file].join(" → "));
    if (trail.includes(file) || finished.has(file)) return;
    for (const target of importsOf(file)) if (byModule.has(target)) visit(byModule.get(target), [...trail, file]);
    finished.add(file);
  };
  for (const file of sources) visit(file, []);
  expect(cycles).toEqual([]);
});
