/** Plans made by hand, for the views. */
export function change(group, action, target, summary, rest = {}) {
  return { id: `${group}:${target}`, group, action, target, summary, dependsOn: [], steps: [], ...rest };
}

export function capability(action, kind, name, runsCode = false) {
  return { action, kind, name, runsCode };
}

export function group(id, rest = {}) {
  const [kind, name] = id.split(":");
  return { id, kind, name, detail: kind === "space" ? `~/spaces/${name}` : "acme/ontology", ...rest };
}

export function planOf(changes, rest = {}) {
  const groups = [...new Set(changes.map((item) => item.group))].map((id) => group(id));
  const places = { manifest: "/dotfiles/wopal.config.yaml", home: "/data/wopal" };
  return { version: 1, ...places, scope: {}, groups, changes, notices: [], ...rest };
}

export function newSpace(name, type = "coding") {
  const create = (target, summary) => change(`space:${name}`, "create", target, summary);
  return [
    create(".git", "new repository"),
    create(".wopal", `worktree of space/${name}, from type/${type}`),
    ...["AGENTS.md", ".gitignore", ".wopal-space/memory/USER.md"].map((file) =>
      create(file, "created from its template"),
    ),
    ...["logs", "INBOX", "backup"].map((folder) => create(`.wopal-space/${folder}/`, "new folder")),
    create("registry", "registers the space"),
  ];
}

export const STRUCTURE_ROW = "| `projects/api/` | projects | repo | Billing API |";

/** An upgrade that reaches one space and is blocked in another. */
export function upgradePlan() {
  return planOf([
    change("ontology:team", "update", "type/coding", "3f2a1c9 → 8be04d1", {
      capabilities: [
        capability("create", "skill", "pdf"),
        ...["a", "b", "c", "d"].map((name) => capability("update", "command", `review-${name}`)),
        capability("update", "plugin", "memory", true),
      ],
      diffs: [{ path: "commands/review-a.md", patch: "@@ -1 +1 @@\n-skim it\n+read it twice\n" }],
    }),
    change("space:work", "update", ".wopal", "takes the changes of type/coding, keeps your 2 commits"),
    change("space:work", "create", "projects/api", "clone git@github.com:acme/api.git"),
    change("space:work", "update", "STRUCTURE.md", "lists what is declared", {
      diffs: [{ path: "STRUCTURE.md", patch: `@@ -9,1 +9,2 @@\n | \`labs/\` | labs | dir | |\n+${STRUCTURE_ROW}\n` }],
    }),
    change("space:博客", "create", "文档/写作指南.md", "从模板生成，之后由你自己维护，再次应用时不会被覆盖或者删除"),
    change("space:博客", "blocked", ".wopal", "your commit and type/content both change rules/tone.md", {
      next: "wopal space resolve --space 博客",
    }),
  ]);
}
