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
