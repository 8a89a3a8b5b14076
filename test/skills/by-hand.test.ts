import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { manual, pins, published, REVERSE_SHELL, skills, TOKEN_URL } from "../support/skills.js";
import { onEitherKind } from "../support/world.js";

const inSpace = { cwd: "spaces/work" };
const inbox = (world) => world.space("work").folder(".wopal-space/INBOX");
const declared = (world) => parse(world.dotfiles.read("wopal.config.yaml")).spaces.work;

async function listed(world) {
  const { items } = (await world.json("skills list", inSpace)).data;
  return items.map(({ name, layer, shadows, loaded }) =>
    [name, layer, ...shadows, ...(loaded ? [] : ["idle"])].join(" "),
  );
}

test("find asks the directory or one repository, and a directory that is down is an error", async () => {
  const { world, hub } = published(skills({ pdf: "", xlsx: "" }));
  const found = { id: "1", name: "pdf\u001b[2J", source: "acme/skills", installs: 7 };
  const server = createServer((request, response) =>
    request.url === "/api/search?q=read+pdf&limit=20"
      ? response.end(JSON.stringify({ skills: [found] }))
      : request.destroy(),
  ).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  world.env.SKILLS_API_URL = `http://127.0.0.1:${server.address().port}`;

  const text = await world.wopal("skills find read pdf");
  expect(text).toMatch(/^'acme\/skills@pdf\S+' +7$/m);
  expect(text).not.toContain("\u001b");
  expect(await world.json("skills find down")).toMatchObject({ code: 1, error: { code: "DIRECTORY_UNREACHABLE" } });

  hub.publish("next", skills({ "pdf-forms": "" }));
  const offered = await world.wopal(`skills find WITH pdf --from ${TOKEN_URL} --ref next`);
  expect(offered.match(/^https:\S+/gm).sort()).toEqual(
    ["pdf", "pdf-forms"].map((name) => `https://github.com/acme/skills.git@${name}`),
  );
  expect(offered).toContain("wopal skills download SKILL --ref next");
});

onEitherKind(
  "install pins the commit that was downloaded and read, and remove takes the skill away again",
  async () => {
    const { world, hub } = published({
      ...skills({ pdf: "reviewed", shell: REVERSE_SHELL }),
      ...Object.fromEntries(
        ["AGENTS.md", "AGENTS.md.held", ".opencode/a.js"].map((path) => [`skills/pdf/${path}`, path]),
      ),
    });
    await world.declare({ spaces: { work: { type: "coding" } } }).wopal("apply --yes");
    const manifest = `# Mine.\n${world.dotfiles.read("wopal.config.yaml")}`;
    world.dotfiles.write({ "wopal.config.yaml": manifest });
    const reviewed = hub.git("rev-parse", "HEAD");

    await world.wopal(`skills download ${TOKEN_URL}@pdf`, inSpace);
    const sourceUrl = "https://github.com/acme/skills.git";
    expect(JSON.parse(inbox(world).read("pdf/.source.json"))).toEqual({
      ...{ version: 1, name: "pdf", source: sourceUrl, sourceUrl, skillPath: "skills/pdf", commit: reviewed },
    });
    expect(inbox(world).list("pdf")).toEqual([
      ".opencode.held",
      ".source.json",
      "AGENTS.md.held",
      "AGENTS.md.held.held",
      "SKILL.md",
    ]);
    hub.commit(skills({ pdf: "changed after the review" }));
    expect((await world.json("skills download acme/skills@pdf", inSpace)).error.code).toBe("FILE_EXISTS");
    inbox(world).write({ "damaged/SKILL.md": "", "damaged/.source.json": "{" });
    expect(await listed(world)).toEqual(["plan main", "damaged INBOX idle", "pdf INBOX idle"]);
    inbox(world).remove("damaged");

    const before = world.files();
    expect((await world.json("skills install pdf", inSpace)).error.code).toBe("NOT_CONFIRMED");
    const forced = await world.json("skills install acme/skills@shell --force", inSpace);
    expect(forced).toMatchObject({ code: 1, error: { code: "SKILL_BLOCKED" } });
    expect(world.files()).toEqual(before);

    await world.wopal("skills install pdf --force", inSpace);
    await world.wopal("skills install acme/skills@shell --accept reverse-shell --yes", inSpace);
    expect(declared(world).skills).toEqual({
      pdf: `${sourceUrl}@pdf`,
      shell: { source: "acme/skills@shell", accept: ["reverse-shell"] },
    });
    expect(pins(world)["spaces/work/pdf"]).toBe(reviewed);
    expect(world.worktree("work").read("skills/pdf/SKILL.md")).toBe(manual("pdf", "reviewed"));
    expect(world.worktree("work").read("skills/pdf/AGENTS.md")).toBe("AGENTS.md");
    expect(inbox(world).list()).toEqual([]);
    expect((await world.plan(["--frozen"])).changes).toEqual([]);

    for (const name of ["pdf", "shell"]) await world.wopal(`skills remove ${name} --yes`, inSpace);
    expect(world.dotfiles.read("wopal.config.yaml")).toBe(manifest);
    expect(pins(world)).toEqual({});
    expect(world.worktree("work").list("skills")).toEqual(["plan"]);
  },
);

onEitherKind(
  "an edited download and a local folder are scanned into the overlay, and shadow what is below",
  async () => {
    const { world } = published(skills({ plan: "theirs", xlsx: "theirs" }));
    const team = { types: { coding: { skills: { plan: "acme/skills", xlsx: "acme/skills" } } } };
    await world.declare({ team, spaces: { work: { type: "coding" } } }).wopal("apply --yes");

    await world.wopal("skills download acme/skills@plan", inSpace);
    inbox(world).write({ "plan/run.sh": REVERSE_SHELL });
    expect((await world.json("skills install plan --force", inSpace)).error.code).toBe("SKILL_BLOCKED");
    inbox(world).write({ "plan/run.sh": "true\n" });
    await world.wopal("skills install plan --yes", inSpace);
    world.write({ "my notes/notes/SKILL.md": manual("notes", "mine") });
    const installNotes = ["skills", "install", "../../my notes/notes", "--yes"];
    await world.wopal(installNotes, inSpace);
    expect((await world.json(installNotes, inSpace)).data.changes).toEqual([]);

    expect(declared(world)).toEqual({ path: "~/spaces/work", type: "coding", overlay: "./layers/work" });
    expect(world.dotfiles.list("layers/work/skills/plan")).toEqual(["SKILL.md", "run.sh"]);
    expect(world.worktree("work").read("skills/notes/SKILL.md")).toBe(manual("notes", "mine"));
    expect(await listed(world)).toEqual([
      "notes space/work",
      "plan space/work type/coding main base",
      "xlsx type/coding",
    ]);

    expect((await world.json("skills remove xlsx --yes", inSpace)).error.code).toBe("SKILL_NOT_REMOVABLE");
    const work = { ...declared(world), exclude: ["skill:xlsx"] };
    await world.declare({ team, spaces: { work } }).wopal("skills remove plan --yes", inSpace);
    expect(world.worktree("work").list("skills")).toEqual(["notes", "plan"]);
    expect(world.dotfiles.list("layers/work/skills")).toEqual(["notes"]);
    expect(world.worktree("work").list("skills/plan")).toEqual(["SKILL.md"]);
  },
);
