// Generated from schemas/plan.schema.json by `npm run generate`. Do not edit.

/**
 * One write, with the state that it expects and the state that it leaves.
 */
export type Step =
  | PutStep
  | MoveStep
  | SetAsideStep
  | DetachStep
  | RetireStep
  | RestoreStep
  | SettingStep
  | JobStep
  | PullStep
  | InitStep
  | CloneStep
  | InstallStep
  | TrackStep
  | PushStep
  | PullRequestStep
  | RemoteStep
  | BranchStep
  | RenameBranchStep
  | AttachStep
  | SparseStep
  | MergeStep
  | DiscardStep;
/**
 * What is at a path.
 */
export type Entry =
  | {
      kind: "absent";
    }
  | {
      kind: "folder";
    }
  | {
      kind: "special";
    }
  | {
      /**
       * In the state: it was copied from a file such as .env, so a diff hides every value.
       */
      secret?: boolean;
      kind: "file";
      digest: string;
    }
  | {
      kind: "link";
      target: string;
    };
export type SchedulerName = "systemd" | "launchd" | "schtasks" | "cron";
/**
 * The lines of a non-cone sparse checkout, or null for a checkout of everything.
 */
export type SparsePatterns = string[] | null;

/**
 * What wopal would change. `plan --out` saves one.
 */
export interface Plan {
  version: 1;
  /**
   * The manifest that was used, if the command needs one.
   */
  manifest?: string;
  /**
   * The home that was used.
   */
  home: string;
  /**
   * The run that this plan reverses.
   */
  undoes?: string;
  scope: PlanScope;
  /**
   * In display order. A group may have no change.
   */
  groups: Group[];
  changes: Change[];
  notices: Notice[];
}
/**
 * What was asked for, so that the same plan can be made again.
 */
export interface PlanScope {
  spaces?: string[];
  prune?: boolean;
  frozen?: boolean;
  profile?: string;
}
/**
 * A heading of the plan.
 */
export interface Group {
  /**
   * Such as `space:work`.
   */
  id: string;
  kind: "manifest" | "ontology" | "home" | "space" | "drift" | "memory";
  name: string;
  /**
   * Its source or path.
   */
  detail: string;
  /**
   * `when` leaves it out here.
   */
  skipped?: boolean;
}
export interface Change {
  /**
   * Such as `space:work:projects/api`.
   */
  id: string;
  group: string;
  /**
   * What changes, as a person names it.
   */
  target: string;
  action: "create" | "update" | "remove" | "blocked";
  /**
   * What happens, or why it cannot.
   */
  summary: string;
  /**
   * The way out of a blocked change.
   */
  next?: string;
  /**
   * Generated files are only behind the user's own edits. `check` counts this only with `--strict`.
   */
  refresh?: boolean;
  capabilities?: CapabilityChange[];
  /**
   * Lines that are always shown under the change.
   */
  details?: string[];
  scan?: SkillScan;
  diffs?: FileDiff[];
  /**
   * Changes that must succeed first. An id that the plan lacks is already satisfied.
   */
  dependsOn: string[];
  steps: Step[];
}
export interface CapabilityChange {
  kind: "agent" | "skill" | "command" | "rule" | "plugin" | "mcp" | "file";
  name: string;
  action: "create" | "update" | "remove";
  runsCode: boolean;
}
/**
 * What the scanner found in a skill.
 */
export interface SkillScan {
  name: string;
  verdict: "passed" | "blocked";
  files: number;
  findings: {
    rule: string;
    severity: "block" | "warn";
    file: string;
    line: number;
    excerpt: string;
    reason: string;
    accepted: boolean;
  }[];
  unscanned: {
    file: string;
    reason: string;
  }[];
}
export interface FileDiff {
  path: string;
  /**
   * Unified hunks, from the first `@@` line on.
   */
  patch: string;
}
/**
 * Makes, replaces or removes one file, link or empty folder.
 */
export interface PutStep {
  kind: "put";
  path: string;
  before: Entry;
  after: Entry;
  /**
   * For a new file. An existing one keeps its mode.
   */
  mode?: number;
  /**
   * The file's content in base64. Kept in memory only: never saved or shown.
   */
  payload?: string;
}
/**
 * Renames a file or folder to a path where nothing is.
 */
export interface MoveStep {
  kind: "move";
  from: string;
  to: string;
}
/**
 * Moves a file or a whole folder into the run's backup.
 */
export interface SetAsideStep {
  kind: "set-aside";
  path: string;
}
/**
 * Moves a worktree that holds no uncommitted work, and git's record of it, into the run's backup. Its branch stays.
 */
export interface DetachStep {
  kind: "detach";
  repo: string;
  path: string;
  /**
   * Git's record of the worktree.
   */
  admin: string;
  branch: string;
  commit: string;
  /**
   * Uncommitted files that may go to the backup.
   */
  spared: string[];
}
/**
 * Moves a repository that holds no work into the run's backup.
 */
export interface RetireStep {
  kind: "retire";
  /**
   * The repository, or only its `.git`.
   */
  path: string;
  /**
   * Its branches and its stash, each with its commit.
   */
  refs: {
    [k: string]: string;
  };
}
/**
 * Copies a file or folder from a backup to a path where nothing is.
 */
export interface RestoreStep {
  kind: "restore";
  from: string;
  path: string;
}
/**
 * Sets or removes one entry of the registry in settings.jsonc.
 */
export interface SettingStep {
  kind: "setting";
  file: string;
  section: "ontologies" | "spaces";
  name: string;
  /**
   * A digest of the entry's text fields; empty when there is no entry.
   */
  before: string;
  /**
   * The keys to set (null unsets one), or null to remove the entry.
   */
  value: {
    [k: string]: string | boolean | null;
  } | null;
  /**
   * The entry to take over, for a renamed space.
   */
  formerName?: string;
  /**
   * `value` as JSON, for an entry that is put back with all that it held. Kept in memory only: never saved or shown.
   */
  payload?: string;
}
/**
 * Installs, replaces or removes a scheduled job. A side that is absent has no job.
 */
export interface JobStep {
  kind: "job";
  scheduler: SchedulerName;
  id: string;
  before?: InstalledJob;
  after?: InstalledJob;
}
/**
 * A job in one scheduler's words.
 */
export interface InstalledJob {
  /**
   * The texts that define it, by kind: `service` and `timer`, `plist`, `task` and `launcher`, or `entry`.
   */
  parts: {
    [k: string]: string;
  };
  /**
   * Whether the scheduler will run it.
   */
  enabled: boolean;
}
/**
 * Fast-forwards the checked-out branch of the manifest's repository to a commit that it has fetched.
 */
export interface PullStep {
  kind: "pull";
  worktree: string;
  branch: string;
  before: string;
  after: string;
  /**
   * It takes a pull back, and leaves the remote-tracking ref.
   */
  rewinds?: boolean;
  /**
   * The remote-tracking ref, which moves too.
   */
  upstream: string;
  /**
   * Paths that first get the version of HEAD in the index. Earlier steps have given it to their files.
   */
  unstage?: string[];
}
/**
 * Makes a folder the root of an empty git repository.
 */
export interface InitStep {
  kind: "init";
  path: string;
}
/**
 * Clones a project.
 */
export interface CloneStep {
  kind: "clone";
  path: string;
  url: string;
  branch?: string;
  /**
   * The address with its credentials. Kept in memory only: never saved or shown.
   */
  payload?: string;
}
/**
 * Makes an ontology's clone from the cache, with main checked out.
 */
export interface InstallStep {
  kind: "install";
  path: string;
  cache: string;
  main: string;
  remotes: {
    [k: string]: string;
  };
}
/**
 * Sets a clone's remote-tracking branches to what the cache last saw of the source.
 */
export interface TrackStep {
  kind: "track";
  repo: string;
  cache: string;
  remote: string;
  branches: {
    [k: string]: string;
  };
}
/**
 * Pushes a commit to a branch of another repository, without force. It cannot be undone.
 */
export interface PushStep {
  kind: "push";
  repo: string;
  /**
   * The repository that has the commit.
   */
  cache: string;
  url: string;
  branch: string;
  commit: string;
  /**
   * The address with its credentials. Kept in memory only: never saved or shown.
   */
  payload?: string;
  /**
   * The remote of `repo` that has this address. The push then runs in `repo`, with its settings.
   */
  remote?: string;
}
/**
 * Opens a pull request with gh. It cannot be undone.
 */
export interface PullRequestStep {
  kind: "pull-request";
  /**
   * Such as `github.com/acme/ontology`.
   */
  repository: string;
  /**
   * By default, the repository's default branch.
   */
  base?: string;
  /**
   * Whose repository holds the branch.
   */
  owner: string;
  /**
   * The name of that repository, if it is a fork.
   */
  fork?: string;
  branch: string;
  title: string;
  body: string;
}
/**
 * Adds, changes or removes a remote.
 */
export interface RemoteStep {
  kind: "remote";
  repo: string;
  name: string;
  /**
   * The address now.
   */
  before: string | null;
  /**
   * The address wanted.
   */
  after: string | null;
}
/**
 * Makes, moves or deletes a branch, and updates the worktree that has it checked out.
 */
export interface BranchStep {
  kind: "branch";
  repo: string;
  branch: string;
  /**
   * The tip now.
   */
  before: string | null;
  /**
   * The tip wanted.
   */
  after: string | null;
  worktree?: string;
  /**
   * `after` need not contain `before`.
   */
  rewinds?: boolean;
  /**
   * Where the commits that the clone lacks are.
   */
  cache: string;
}
/**
 * Renames a branch.
 */
export interface RenameBranchStep {
  kind: "rename-branch";
  repo: string;
  from: string;
  to: string;
}
/**
 * Makes a folder a worktree of a branch.
 */
export interface AttachStep {
  kind: "attach";
  repo: string;
  path: string;
  branch: string;
  /**
   * The folder is there already, and its files stay as they are.
   */
  keepFiles?: boolean;
  patterns?: SparsePatterns;
}
/**
 * Changes which files of its branch a worktree has checked out.
 */
export interface SparseStep {
  kind: "sparse";
  repo: string;
  worktree: string;
  before: SparsePatterns;
  after: SparsePatterns;
  /**
   * Files that are checked out although `before` leaves them out, such as those of an own commit.
   */
  strays?: string[];
}
/**
 * Starts a merge that has conflicts in a worktree, for a person to finish.
 */
export interface MergeStep {
  kind: "merge";
  repo: string;
  cache: string;
  worktree: string;
  branch: string;
  before: string;
  incoming: string;
  /**
   * Conflicting files that take the incoming version.
   */
  settled: string[];
  /**
   * Paths that the merge adds, where nothing may be.
   */
  added: string[];
}
/**
 * Takes uncommitted changes to some paths out of a worktree and its index, into the backup.
 */
export interface DiscardStep {
  kind: "discard";
  repo: string;
  worktree: string;
  branch: string;
  commit: string;
  /**
   * What is on disk at each path, which starts at the worktree.
   */
  files: {
    path: string;
    entry: Entry;
    /**
     * With `restores`: its copy in a backup.
     */
    from?: string;
  }[];
  /**
   * Where the index differs from the commit. A staged deletion has only a path.
   */
  staged: {
    path: string;
    mode?: string;
    id?: string;
  }[];
  /**
   * It puts the changes back, for an undo.
   */
  restores?: boolean;
}
/**
 * Something worth knowing that wopal leaves alone.
 */
export interface Notice {
  id: string;
  group: string;
  summary: string;
  next?: string;
  diffs?: FileDiff[];
}
