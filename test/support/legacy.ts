import { World } from "./world.js";

/** A machine whose home is made with git alone, as the imperative CLI or a person makes one. */
export class LegacyWorld extends World {
  registry = { ontologies: {}, spaces: {} };

  /** Clones a source into the home, with a local branch for each of `types`. */
  install(name, source, types = []) {
    this.git("clone", "--quiet", "--template=", source.root, this.clone(name).root);
    for (const type of types) this.clone(name).git("branch", `type/${type}`, `origin/type/${type}`);
    return this.clone(name);
  }

  linkBase(name) {
    const folders = ["agents", "skills", "commands", "rules", "plugins"];
    this.home.write(Object.fromEntries(folders.map((folder) => [folder, { link: this.clone(name).path(folder) }])));
  }

  /** Adds the worktree of `spaces/<name>`, on a new branch. */
  addSpace(name, from, { ontology = "team", branch = `space/${name}` } = {}) {
    this.clone(ontology).git("worktree", "add", "--quiet", "--no-track", "-b", branch, this.worktree(name).root, from);
    return this.worktree(name);
  }

  register(name, entry) {
    this.registry.spaces[name] = { path: this.space(name).root, name, ontology: "team", ...entry };
    this.home.write({
      "config/settings.jsonc": `// shared with the engine\n${JSON.stringify(this.registry, null, 2)}`,
    });
  }

  /** The files of every clone and worktree, with what git says of each that is not committed. */
  checkouts() {
    const files = this.snapshot(/^(sources|dotfiles|away|\.wopal\/reconcile)$|(^|\/)\.git$/);
    return Object.fromEntries(
      Object.entries(files).filter(([path]) => /^\.wopal\/ontologies\/|\/\.wopal\//.test(path)),
    );
  }

  /** Runs `work` while no source can be reached. */
  async offline(work) {
    this.move("sources", "away");
    const result = await work();
    this.move("away", "sources");
    return result;
  }
}
