import { expect, vi } from "vitest";
import { stringify } from "yaml";
import { loadManifestText } from "../../src/manifest/load.js";
import { Folder, scratch } from "./world.js";

export function machine() {
  const root = new Folder(scratch());
  vi.stubEnv("HOME", root.root);
  for (const name of ["WOPAL_HOME", "WOPAL_CONFIG", "WOPAL_PROFILE"]) vi.stubEnv(name, undefined);
  const load = (manifest, { format = "yaml", ...flags } = {}) =>
    loadManifestText(
      root.path(`dotfiles/wopal.config.${format}`),
      typeof manifest === "string" ? manifest : stringify(manifest),
      flags,
    );
  const errors = async (manifest, options) => {
    const error = await load(manifest, options).catch((thrown) => thrown);
    expect(error.code, error.stack).toBe("MANIFEST_INVALID");
    for (const problem of error.problems) expect(problem.next).toBeTruthy();
    return error.message.split("\n").map((line) => line.replace(/^\S*wopal\.config\.\w+/, ""));
  };
  return { root, load, errors };
}

export const ontologies = { team: { source: "acme/ontology" } };

export const withSpace = (work) => ({ ontologies, spaces: { work: { path: "~/work", ...work } } });

export const withTeam = (team) => ({ ontologies: { team: { source: "acme/ontology", ...team } } });

export const withSpaces = (spaces) => ({ ontologies, spaces });

export const named = (name) => withSpaces({ [name]: { path: "~/work" } });

export const FULL = {
  ontologies: { team: { source: "acme/ontology", version: "^1.2", types: { data: { extends: "coding" } } } },
  spaces: {
    工作: {
      path: "~/my spaces/工作",
      type: "data",
      overlay: "./layers/work",
      skills: { sheet: "acme/skills@xlsx", pdf: { source: "git@example.com:acme/skills.git", path: "./a/pdf/" } },
      include: ["skill:plan"],
      dirs: ["labs/", "projects"],
      repos: { "projects/api": { url: "acme/api", branch: "main", description: "API" } },
      files: { "docs/team.md": "./team.md", "RULES.md": { template: "REGULATIONS.md" } },
      memory: "$HOME/memory",
    },
  },
  drift: { every: "2h", notify: ["./alert.sh", "./as-is"] },
};
