import * as fs from "node:fs";
import { expect, test } from "vitest";
import { applied } from "./support/world.js";

// Other systems refuse a name that is not UTF-8.
const onLinux = test.runIf(process.platform === "linux");

/** Writes a file whose path, below the folder, is in Latin-1: as an old archive would unpack it. */
function writeLatin1(folder, path) {
  const bytes = (name) => Buffer.concat([Buffer.from(`${folder.root}/`), Buffer.from(name, "latin1")]);
  fs.mkdirSync(bytes(path.replace(/[^/]*$/, "")), { recursive: true });
  fs.writeFileSync(bytes(path), "mine\n");
  return bytes(path);
}

onLinux("work under a name that is not UTF-8 keeps its worktree from prune and from undo", async () => {
  const paths = { top: "café/plan.md", deep: "notes/café/plan.md", file: "café.md" };
  const world = await applied({ spaces: { top: {}, deep: {}, file: {} } });
  const written = Object.entries(paths).map(([space, path]) => writeLatin1(world.worktree(space), path));
  const blockedBy = async (words) =>
    (await world.json(words)).data.changes.filter(({ id, action }) => action === "blocked" && id.endsWith(":.wopal"));

  world.declare({ spaces: {} });
  expect(await blockedBy("plan --prune")).toHaveLength(3);
  expect(await blockedBy("undo --yes")).toHaveLength(3);
  expect(written.map((path) => fs.existsSync(path))).toEqual([true, true, true]);
});

onLinux("an overlay with a name that is not UTF-8 is refused, not laid in part", async () => {
  const world = await applied({ spaces: {} });
  for (const [overlay, path] of Object.entries({ file: "rules/café.md", folder: "skills/café/SKILL.md" })) {
    writeLatin1(world.dotfiles.folder(overlay), path);
    const { error } = await world.declare({ spaces: { work: { overlay: `./${overlay}` } } }).json("plan");
    expect(error).toMatchObject({ code: "OVERLAY_INVALID", message: expect.stringMatching(/caf.* is not UTF-8/) });
  }
});
