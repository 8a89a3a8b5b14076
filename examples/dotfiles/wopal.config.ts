import { defineConfig } from "wopal";

export default defineConfig({
  ontologies: {
    // Name a repository here, and wopal.lock gives every machine the same commit of it.
    starter: {
      source: "builtin:starter",
      types: { data: { extends: "coding", overlay: "./layers/data" } },
    },
  },
  spaces: {
    // On every machine.
    notes: { path: "~/spaces/notes", type: "content", memory: "./memory/notes" },
    // Only where `wopal apply --profile work` was run.
    work: {
      path: "~/spaces/work",
      type: "data",
      overlay: "./layers/work",
      dirs: ["labs"],
      when: { profile: ["work"] },
    },
  },
  drift: { every: "1h", heal: true, notify: ["./alert.mjs"] },
});
