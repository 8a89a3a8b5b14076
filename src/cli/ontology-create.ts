import { printable, shellWord } from "../common/text.js";
import { displayPath, realPath, repositoryOf } from "../host/paths.js";
import { command, reporting } from "./command.js";

export const ontologyCreateCommand = command(
  "create <folder>",
  "Make a repository from the starter, ready to publish.",
  "wopal ontology create ~/ontology",
).action(
  reporting<object, [string]>(async (_, folder) => {
    const path = realPath(folder);
    const branches = await (await import("../ontology/create.js")).createOntology(path);
    const outer = repositoryOf(path);
    const lines = [
      `Made ${displayPath(path)}, with the branches ${branches.join(", ")}.`,
      ...(outer ? [`It lies in the repository ${displayPath(outer)}, whose commits will not carry its files.`] : []),
      `Use it:      set an ontology's \`source\` to ${displayPath(path)} in the manifest, and run \`wopal apply\``,
      `Or add it:   wopal ontology install ${shellWord(path)}`,
      `Publish it:  git -C ${shellWord(path)} push --all <address of a new repository>`,
    ];
    return { data: { path, branches }, text: lines.map(printable).join("\n") };
  }),
);
