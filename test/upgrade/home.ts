import { expect } from "vitest";
import { ARCHETYPE_FILES } from "../support/archetypes.js";
import { manual, skills, withHub } from "../support/skills.js";
import { ONTOLOGY_FILES } from "../support/world.js";
import { UpgradeMachine } from "./machine.js";

const SKELETON = {
  "templates/wopalspace-schema.yaml": `
runtime: { files: [{ template: USER.md, target: memory/USER.md }] }
space: { files: [{ template: AGENTS.md, target: AGENTS.md }, { template: BOOTSTRAP.md, target: BOOTSTRAP.md }] }
`,
  "templates/USER.md": "# User\n",
  "templates/AGENTS.md": "agents\n",
  "templates/BOOTSTRAP.md": "begin here\n",
  "templates/REGULATIONS.md": "regulations\n",
};

/** `team` publishes its types as branches, and `kit` as archetypes. */
const ONTOLOGIES = {
  team: {
    source: "../sources/team",
    types: { data: { extends: "coding", overlay: "./layers/data", skills: { xlsx: "acme/skills@xlsx" } } },
  },
  kit: { source: "../sources/kit", version: "^1.0" },
};

export const SPACES = {
  work: {
    ontology: "team",
    type: "data",
    overlay: "./layers/work",
    skills: { pdf: "acme/skills@pdf" },
    exclude: ["command:help"],
    dirs: ["labs"],
    repos: { "projects/api": { url: "../sources/api", branch: "main", description: "Billing API" } },
    files: { "docs/team.md": "./team.md", ".wopal-space/REGULATIONS.md": { template: "REGULATIONS.md" } },
    memory: "./memory/work",
  },
  blog: { ontology: "kit", type: "content", include: ["rule:code.md"], overlay: "./layers/blog" },
  server: { ontology: "team", when: { profile: ["server"] } },
};

/** Writes the manifest, with these spaces added or replaced. */
export function declare(machine, spaces = {}, rest = {}) {
  return machine.declare({ ontologies: ONTOLOGIES, spaces: { ...SPACES, ...spaces }, drift: { every: "1h" }, ...rest });
}

/** A machine with a release, sources and a manifest, on which nothing has been applied. */
export function newMachine(release) {
  const machine = new UpgradeMachine(release);
  const hub = machine.repository("skills", skills({ pdf: "one", xlsx: "one", docx: "one" }));
  withHub(hub, machine);
  machine.source.publish("main", SKELETON);
  const kit = machine.repository("kit", { ...ONTOLOGY_FILES, ...ARCHETYPE_FILES });
  kit.git("tag", "v1.0.0");
  machine.repository("api", { "README.md": "api\n" });
  machine.scheduler.write({ crontab: "0 3 * * * backup\n" });
  machine.dotfiles.write({
    "layers/data/rules/data.md": "cite the table\n",
    "layers/work/skills/review/SKILL.md": manual("review", "Read the diff."),
    "layers/blog/rules/voice.md": "write plainly\n",
    "memory/work/MEMORY.md": "# Memory\n\n- Deploys wait for Tuesday.\n",
    "team.md": "the team\n",
  });
  return Object.assign(declare(machine), { hub, kit });
}

/** Gives both ontologies and a skill a newer version. */
export function publishUpdates({ source, kit, hub }) {
  source.publish("main", { "rules/tone.md": "be brief\n", "templates/AGENTS.md": "agents, second edition\n" });
  kit.publish("main", { "rules/prose.md": "read it twice\n" });
  kit.git("tag", "v1.1.0");
  hub.publish("main", skills({ pdf: "two" }));
}

/** A machine on which the release has made four runs, a download and two checks, around the user's own work. */
export async function usedMachine(release) {
  const machine = newMachine(release);
  declare(machine, { old: { ontology: "team", type: "content", files: { "team.md": "./team.md" } } });
  await machine.wopal("apply --yes");

  for (const name of ["work", "blog"]) machine.worktree(name).commit({ "rules/mine.md": `${name}\n` });
  machine.space("work").write({
    ".wopal/agents/lead.md": "uncommitted\n",
    ".wopal/.env": "API_KEY=made-up\n",
    ".wopal-space/memory/USER.md": "# User\n\n- Prefers short answers.\n",
    ".wopal-space/memory/diary/2026-01-05.md": "- Looked at the billing bug.\n",
    "BOOTSTRAP.md": null,
  });
  machine.space("old").write({ ".wopal/.env": "API_KEY=old\n" });
  await machine.wopal("skills download acme/skills@docx --space work");

  publishUpdates(machine);
  await machine.wopal("ontology update --yes");
  await machine.wopal("skills update --yes");
  await declare(machine).wopal("apply --prune --yes");
  await machine.wopal("check");
  expect(await machine.tick()).toEqual({ code: 0, stderr: "" });
  return machine;
}
