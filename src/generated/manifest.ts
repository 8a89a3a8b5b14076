// Generated from schemas/manifest.schema.json by `npm run generate`. Do not edit.

/**
 * A skill from another repository: `owner/repo@name`, or its keys.
 */
export type SkillConfig =
  | string
  | {
      /**
       * The repository that holds the skill, written like an ontology's `source`. A final `@name` gives the skill's name there.
       */
      source: string;
      /**
       * The skill's folder in the repository. Default: it is found by its name.
       */
      path?: string;
      /**
       * A branch, tag or commit to pin. Default: the repository's default branch.
       */
      ref?: string;
      /**
       * Scan rules to waive for this skill.
       */
      accept?: string[];
    };
/**
 * Capabilities from another repository: `owner/repo`, `owner/repo@plugin`, or its keys.
 */
export type UseConfig =
  | string
  | {
      /**
       * The repository, written like a skill's `source`. A final `@name` gives a plugin of its marketplace.
       */
      source: string;
      /**
       * The folder of the plugin or collection. Default: the marketplace's plugin of the entry's name, else the root.
       */
      path?: string;
      /**
       * A branch, tag or commit to pin. Default: the repository's default branch.
       */
      ref?: string;
      /**
       * The capabilities to take, as `<kind>:<name>`. `*` stands for any text, and `!` in front leaves out. Default: all.
       */
      only?: string[];
      /**
       * Scan rules to waive, and as `<kind>:<name>` the servers, plugins and tool grants to turn on.
       */
      accept?: string[];
    };
/**
 * An MCP server: a `command` or a `url`. `${VAR}` stands for a variable, which wopal never looks up.
 */
export type ServerConfig =
  | boolean
  | {
      /**
       * The program that serves it over standard input and output.
       */
      command?: string;
      /**
       * The program's arguments.
       */
      args?: string[];
      /**
       * Variables for the program.
       */
      env?: {
        [k: string]: string;
      };
      /**
       * The address that serves it over HTTP.
       */
      url?: string;
      /**
       * HTTP headers.
       */
      headers?: {
        [k: string]: string;
      };
    };
/**
 * The home's links into one ontology's main, or `false` for none. Default: the first ontology.
 */
export type BaseConfig =
  | boolean
  | {
      /**
       * The ontology that the base comes from. Default: the first.
       */
      ontology?: string;
      /**
       * Links, or copies that wopal keeps up to date. Default: `copy` on Windows, else `symlink`.
       */
      mode?: "symlink" | "copy";
      /**
       * The agents that get the base in their user folder, for use outside any space. Default: none.
       */
      targets?: TargetName[];
    };
/**
 * An agent that is started plainly, with no wopal in between.
 */
export type TargetName = "claude" | "codex" | "opencode" | "copilot" | "gemini";
/**
 * A repository: its address, or its keys.
 */
export type RepoConfig =
  | string
  | {
      /**
       * `owner/repo` on GitHub, a git URL or a path.
       */
      url: string;
      /**
       * The branch to check out when cloning. Default: the repository's own.
       */
      branch?: string;
      /**
       * The repository's description in STRUCTURE.md.
       */
      description?: string;
      /**
       * Whether the targets' files are written in this repository too. Default: `true`.
       */
      targets?: boolean;
    };
/**
 * The path of a local file, or a template.
 */
export type FileConfig =
  | string
  | {
      /**
       * A file in the layer's `templates/` folder.
       */
      template: string;
    };

/**
 * A wopal manifest: the ontologies and spaces that a machine should have.
 */
export interface Config {
  /**
   * Where an editor finds this schema. wopal ignores it.
   */
  $schema?: string;
  /**
   * The version of the manifest format.
   */
  version?: 1;
  /**
   * The folder for ontology clones, the base and wopal's state. `--home` and `$WOPAL_HOME` win over it. Default: `~/.wopal`.
   */
  home?: string;
  /**
   * The git repositories of agent capabilities, by name.
   */
  ontologies?: {
    [k: string]: OntologyConfig;
  };
  base?: BaseConfig;
  /**
   * The agents that get every space's capabilities in their own formats. Default: none.
   */
  targets?: TargetName[];
  /**
   * MCP servers for every space, by name.
   */
  mcp?: {
    [k: string]: ServerConfig;
  };
  /**
   * The folders in which an agent works, by name.
   */
  spaces?: {
    [k: string]: SpaceConfig;
  };
  drift?: DriftConfig;
}
/**
 * A git repository of agents, skills, commands, rules and plugins.
 */
export interface OntologyConfig {
  /**
   * `owner/repo` on GitHub, a git URL, a path that starts with `.`, `/` or `~`, or `builtin:starter`.
   */
  source: string;
  /**
   * A semver range such as `^1.2`: the newest matching tag is pinned. Not together with `ref`.
   */
  version?: string;
  /**
   * A branch, tag or commit to pin. Default: the source's default branch.
   */
  ref?: string;
  /**
   * The repository to which contributions are pushed, written like `source`.
   */
  fork?: string;
  /**
   * Capabilities of the source, such as `rule:git.md`, that no layer may change or exclude. Apply restores them.
   */
  protect?: string[];
  /**
   * Types to add or to change, by name. A published type needs no entry. What `common` has goes to every space.
   */
  types?: {
    [k: string]: TypeConfig;
  };
}
/**
 * A layer for one line of work.
 */
export interface TypeConfig {
  /**
   * The type that this one builds on. Default: `common`, which is the ontology's main.
   */
  extends?: string;
  /**
   * A folder whose files are laid over the layer, after its skills; or a list of them, in which a later one wins.
   */
  overlay?: string | string[];
  /**
   * External skills to add, by the name of their folder under `skills/`.
   */
  skills?: {
    [k: string]: SkillConfig;
  };
  /**
   * Plugins and collections of other repositories to take capabilities from, by a name of your choice.
   */
  use?: {
    [k: string]: UseConfig;
  };
  /**
   * MCP servers, by name. They win over those declared further out, and `false` removes one.
   */
  mcp?: {
    [k: string]: ServerConfig;
  };
}
/**
 * A folder in which an agent works, with its own capabilities and memory.
 */
export interface SpaceConfig {
  /**
   * The space's folder.
   */
  path: string;
  /**
   * The ontology that the space uses. Optional when there is only one.
   */
  ontology?: string;
  /**
   * The type that the space builds on. Default: `common`.
   */
  type?: string;
  /**
   * A folder whose files are laid over the layer, after its skills; or a list of them, in which a later one wins.
   */
  overlay?: string | string[];
  /**
   * External skills to add, by the name of their folder under `skills/`.
   */
  skills?: {
    [k: string]: SkillConfig;
  };
  /**
   * Plugins and collections of other repositories to take capabilities from, by a name of your choice.
   */
  use?: {
    [k: string]: UseConfig;
  };
  /**
   * Capabilities to add to the type's selection, as `<kind>:<name>`. The kinds are agent, skill, rule, command, plugin and path.
   */
  include?: string[];
  /**
   * Capabilities to leave out, as `<kind>:<name>`.
   */
  exclude?: string[];
  /**
   * The agents that get this space's capabilities, in place of the manifest's `targets`.
   */
  targets?: TargetName[];
  /**
   * MCP servers, by name. They win over those declared further out, and `false` removes one.
   */
  mcp?: {
    [k: string]: ServerConfig;
  };
  /**
   * Engine settings in OpenCode's format, such as `model` and `permission`, merged over the ontology's.
   */
  settings?: {
    [k: string]: unknown;
  };
  /**
   * Folders to create, from the space's root.
   */
  dirs?: string[];
  /**
   * The repository that the space's folder is: an address to clone when it is missing, or `true` for one that is there already.
   */
  repo?: string | boolean;
  /**
   * Repositories to clone when missing, by their path in the space.
   */
  repos?: {
    [k: string]: RepoConfig;
  };
  /**
   * Files to keep equal to a local file or to a template, by their path in the space.
   */
  files?: {
    [k: string]: FileConfig;
  };
  /**
   * A folder of yours that `.wopal-space/memory` links to.
   */
  memory?: string;
  when?: WhenConfig;
}
/**
 * The machines that this is for. Every key must match, each by one of its items.
 */
export interface WhenConfig {
  /**
   * Operating systems: `darwin` is macOS and `win32` is Windows.
   *
   * @minItems 1
   */
  os?: ("darwin" | "linux" | "win32" | "freebsd" | "openbsd")[];
  /**
   * Host names, with or without the domain. Globs such as `work-*` match, and case is ignored.
   *
   * @minItems 1
   */
  host?: string[];
  /**
   * Profiles, as chosen by `--profile` or `$WOPAL_PROFILE`.
   *
   * @minItems 1
   */
  profile?: string[];
}
/**
 * A scheduled `wopal check`.
 */
export interface DriftConfig {
  /**
   * How often to check: minutes, hours or days, such as `30m`, `1h` or `1d`. Default: `1h`.
   */
  every?: string;
  /**
   * Whether to pull and apply before each check. Default: `false`.
   */
  heal?: boolean;
  /**
   * Whether to run `wopal sync` before each check, to a remote that a person has confirmed once. Default: `false`.
   */
  sync?: boolean;
  /**
   * Whether to publish each new result on the manifest's remote, for `wopal status --machines`. Default: `false`.
   */
  report?: boolean;
  /**
   * A program and its arguments, run without a shell when the result changes. It gets the JSON result on standard input.
   *
   * @minItems 1
   */
  notify?: string[];
  when?: WhenConfig;
}
