import { expect, test } from "vitest";
import { World } from "./support/world.js";

test("a changed template of an edited seed is shown, until the file has its lines or it is dismissed", async () => {
  const world = new World().declare({ spaces: { work: {} } });
  const publish = (rules) =>
    world.source.publish("main", {
      "templates/wopalspace-schema.yaml": "space:\n  files: [{ template: R.md, target: REGULATIONS.md }]\n",
      "templates/R.md": `# Rules\n${rules}`,
    });
  const updated = async () => (await world.json("ontology update --yes")).data.notices;
  const space = world.space("work");
  publish("one\n");
  await world.wopal("apply --yes");
  space.write({ "REGULATIONS.md": "# Rules\none\nmine\n" });

  publish("one\ntwo\n");
  expect((await updated())[0].diffs[0].patch).toBe("@@ -1,2 +1,3 @@\n # Rules\n one\n+two");
  expect(await world.wopal("plan")).toMatch(/template of REGULATIONS.md.*\n +\+ two\n/);
  space.write({ "REGULATIONS.md": "# Rules\none\nmine\ntwo\n" });
  expect((await world.json("apply --yes")).data.notices).toEqual([]);

  publish("one\ntwo\nthree\n");
  expect((await updated())[0].diffs[0].patch).toMatch(/\n two\n\+three$/);
  await world.wopal("apply --dismiss-templates");
  await world.wopal("check --strict");
  expect(space.read("REGULATIONS.md")).toBe("# Rules\none\nmine\ntwo\n");
});

test("a STRUCTURE.md that names the fork keeps it, and one that names a stranger does not", async () => {
  const world = new World().declare({ spaces: { work: {} } });
  await world.wopal("apply --yes");
  world.clone().git("remote", "rename", "origin", "upstream");
  world.clone().git("remote", "add", "origin", "https://forge.example/me/team.git");
  const [space, file] = [world.space("work"), ".wopal-space/STRUCTURE.md"];
  const text = space.read(file);
  const changesWith = async (repo) => {
    space.write({ [file]: text.replace("team@space/work", `${repo}@space/work`) });
    return (await world.plan()).changes.filter(({ group }) => group === "space:work").map(({ target }) => target);
  };
  expect(await changesWith("me/team")).toEqual([]);
  expect(await changesWith("stranger/team")).toEqual(["STRUCTURE.md"]);
});
