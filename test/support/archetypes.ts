/** What turns the test ontology's main into one that publishes `coding` and `content` as archetypes. */
export const ARCHETYPE_FILES = {
  "rules/code.md": "test it\n",
  "rules/prose.md": "read it aloud\n",
  "assembly/archetypes/coding.yaml": archetype("coding", { rules: ["tone.md", "code.md"] }),
  "assembly/archetypes/content.yaml": archetype("content", { rules: ["tone.md", "prose.md"] }),
};

/** An archetype with the test ontology's agent, command, skill and plugin, unless said. */
export function archetype(type, lists = {}) {
  const shared = { agents: ["lead.md"], commands: ["help.md"], skills: ["plan"], plugins: { ellamaka: ["memory"] } };
  return JSON.stringify({ version: 1, type, ...shared, ...lists }, null, 2);
}

/** The path and text of an archetype that refers to these files: to whole skills and plugins, as real ones do. */
export function archetypeOf(type, paths) {
  const inFolder = (folder, depth) => [
    ...new Set(
      paths.filter((path) => path.startsWith(`${folder}/`)).map((path) => path.split("/").slice(1, depth).join("/")),
    ),
  ];
  const text = archetype(type, {
    ...{ agents: inFolder("agents"), commands: inFolder("commands"), rules: inFolder("rules") },
    skills: inFolder("skills", 2),
    plugins: { ellamaka: inFolder("plugins", 2) },
    paths: paths.filter((path) => !/^(agents|commands|rules|skills|plugins)\//.test(path)),
  });
  return [`assembly/archetypes/${type}.yaml`, text];
}

/** Where an ontology with archetypes keeps a skeleton's file. */
export function assemblyPath(path, type) {
  return path
    .replace("templates/wopalspace-schema.yaml", `assembly/schemas/${type}-space-schema.yaml`)
    .replace(/^templates\//, "assembly/templates/");
}
