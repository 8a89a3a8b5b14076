import { chosenSpace } from "../manifest/select.js";
import type { SpaceChoices } from "../reconcile/declare/space.js";
import { startAdvice } from "./apply.js";
import { command, reporting } from "./command.js";
import { asking, type ConsentFlags } from "./converge.js";

export const spaceInitCommand = asking(
  command(
    "init <name>",
    "Declare a space in the manifest, and make it.",
    "wopal space init work --type coding",
    "wopal space init blog --path ~/writing/blog --ontology team",
  )
    .option("--path <folder>", "its folder (default: ~/spaces/<name>)")
    .option("--type <type>", "its type (default: common)")
    .option("--ontology <name>", "its ontology (default: the only one; with none, the starter)"),
).action(
  reporting<ConsentFlags & SpaceChoices, [string]>(async (flags, name) => {
    const [{ declareAndApply }, { declareSpace }] = await Promise.all([
      import("./declaring.js"),
      import("../reconcile/declare/space.js"),
    ]);
    return declareAndApply(
      {
        command: "space init",
        declare: (draft) => declareSpace(draft, name, flags),
        cover: (manifest) => ({ scope: { spaces: [chosenSpace(manifest, name).name] } }),
        next: () => startAdvice,
      },
      flags,
    );
  }),
);
