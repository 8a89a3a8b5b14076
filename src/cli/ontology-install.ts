import { shellWord } from "../common/text.js";
import type { Manifest } from "../manifest/model.js";
import { nameLike } from "../manifest/names.js";
import { chosenOntologies } from "../manifest/select.js";
import { command, reporting } from "./command.js";
import { asking, type ConsentFlags } from "./converge.js";

function firstSpaceAdvice({ spaces, ontologies }: Manifest, ontology: string): string {
  const taken = spaces.map(({ name }) => name);
  return `wopal space init ${nameLike("work", "", taken)}${ontologies.length > 1 ? ` --ontology ${shellWord(ontology)}` : ""}`;
}

export const ontologyInstallCommand = asking(
  command(
    "install <source>",
    "Declare an ontology in the manifest, and install it. SOURCE is owner/repo, a git URL, a path or builtin:starter.",
    "wopal ontology install acme/ontology",
    "wopal ontology install ../drafts --name mine",
  ).option("--name <name>", "its name (default: the repository's)"),
).action(
  reporting<ConsentFlags & { name?: string }, [string]>(async (flags, source) => {
    const [{ declareAndApply }, { declareOntology }] = await Promise.all([
      import("./declaring.js"),
      import("../reconcile/declare/ontology.js"),
    ]);
    return declareAndApply(
      {
        command: "ontology install",
        declare: (draft) => declareOntology(draft, source, flags.name),
        cover: (manifest, name) => ({
          scope: { spaces: [] },
          ontologies: chosenOntologies(manifest, name).map((ontology) => ontology.name),
        }),
        next: (manifest, name) => () => firstSpaceAdvice(manifest, name),
      },
      flags,
    );
  }),
);
