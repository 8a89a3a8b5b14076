// Generated from schemas/journal.schema.json by `npm run generate`. Do not edit.

/**
 * One line of <home>/reconcile/runs/<run>/journal.jsonl.
 */
export type JournalLine =
  | RunBegan
  | ChangeBegan
  | StepIntended
  | BackedUp
  | FoldersMade
  | StepEnded
  | RunEnded
  | ChangeDone
  | RunUndone
  | StateUpdate;
/**
 * The lines of a non-cone sparse checkout, or null for a checkout of everything.
 */
export type SparsePatterns = string[] | null;

/**
 * The first line.
 */
export interface RunBegan {
  event: "run";
  /**
   * Version 2 adds `ownership` and `shared` to the state update.
   */
  version: 1 | 2;
  /**
   * Makes the names of this run's scratch files unique.
   */
  token: string;
  command: string;
  manifest?: string;
  time: string;
  /**
   * The run that this one reverses.
   */
  undoes?: string;
}
/**
 * A change of the plan, before its first step.
 */
export interface ChangeBegan {
  event: "change";
  id: string;
  group: string;
  target: string;
  action: "create" | "update" | "remove";
  summary: string;
  /**
   * The plan showed a diff, and did not have to hide every value. Only then does undo show one.
   */
  diffed?: boolean;
}
/**
 * Written before the step touches anything.
 */
export interface StepIntended {
  event: "intent";
  n: number;
  change: string;
  /**
   * One write, with the state that it expects and the state that it leaves.
   */
  step:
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
}
/**
 * Makes, replaces or removes one file, link or empty folder.
 */
export interface PutStep {
  kind: "put";
  path: string;
  /**
   * What is at a path.
   */
  before:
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
  /**
   * What is at a path.
   */
  after:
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
  scheduler: "systemd" | "launchd" | "schtasks" | "cron";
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
    /**
     * What is at a path.
     */
    entry:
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
 * What step `n` overwrites or removes at `path` is in the backup under `name`.
 */
export interface BackedUp {
  event: "backup";
  n: number;
  path: string;
  name: string;
}
/**
 * Folders that step `n` made on the way to its path.
 */
export interface FoldersMade {
  event: "folders";
  n: number;
  paths: string[];
}
/**
 * `failed` and `interrupted` are written once the leftovers are cleared.
 */
export interface StepEnded {
  event: "ended";
  n: number;
  result: "done" | "failed" | "interrupted";
}
/**
 * Ends a run that was not killed.
 */
export interface RunEnded {
  event: "end";
  time: string;
}
/**
 * Every step of a change was made.
 */
export interface ChangeDone {
  event: "done";
  id: string;
}
/**
 * Added later, once the run has been reversed.
 */
export interface RunUndone {
  event: "undone";
  /**
   * The run that did so, unless nothing was left to reverse.
   */
  by?: string;
  /**
   * Something had changed since, and was left.
   */
  partly?: boolean;
}
/**
 * What the state should say after the run. If the run is killed, the next one records it.
 */
export interface StateUpdate {
  event: "ledger";
  manifest: string;
  profile?: string;
  entries: GroupUpdate[];
  /**
   * The id of every change of the plan.
   */
  changes?: string[];
}
/**
 * What the state should say of one space, ontology or base after a run.
 */
export interface GroupUpdate {
  id: string;
  holding?: ResourceState;
  /**
   * The id under which it was on record.
   */
  formerId?: string;
  /**
   * Where the paths of its claims start.
   */
  root: string;
  claims: Claim[];
  /**
   * The entry is left as it was if one of these changes does not happen.
   */
  requires: string[];
  /**
   * Repositories that are no longer declared. They stay on record until STRUCTURE.md has dropped them.
   */
  formerRepos?: string[];
}
/**
 * Something that a manifest declared.
 */
export interface ResourceState {
  /**
   * A space's root.
   */
  path?: string;
  ontology?: string;
  branch?: string;
  source?: string;
  job?: JobRecord;
  /**
   * What wopal last left at each path below the space's root or the home, unless it shares that file with the user.
   */
  written: {
    /**
     * What is at a path.
     */
    [k: string]:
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
  };
  /**
   * The paths of a space's declared repositories.
   */
  repos?: string[];
  /**
   * What wopal takes away at each path once it is no longer desired. A seed has no entry.
   */
  ownership?: {
    [k: string]: Ownership;
  };
}
/**
 * A scheduled check, as it was installed.
 */
export interface JobRecord {
  id: string;
  scheduler: "systemd" | "launchd" | "schtasks" | "cron";
  /**
   * The paths of Node and of wopal's script.
   */
  wopal: string[];
  /**
   * The job's PATH, where the scheduler's own is too bare.
   */
  searchPath?: string;
  /**
   * How often it really runs.
   */
  everyMinutes: number;
  /**
   * When it got its present definition.
   */
  since: string;
  /**
   * For a run that cannot load the manifest.
   */
  notify?: string[];
}
export interface Ownership {
  /**
   * The key of the set of files that it belongs to.
   */
  set: string;
  /**
   * For a file in which wopal owns keys.
   */
  format?: "json" | "toml" | "yaml";
  keys?: OwnedKey[];
  /**
   * For a file in which wopal owns a block: the text of its marker lines.
   */
  marker?: string;
  /**
   * A digest of the declaration from which the file was generated.
   */
  inputs?: string;
  /**
   * The digest of the block's lines.
   */
  lines?: string;
  /**
   * The text that the file had without any key: white space and braces.
   */
  blank?: string;
}
/**
 * A key, or an item of a list, that wopal wrote.
 */
export interface OwnedKey {
  path: string[];
  /**
   * The digest of the item, if the path leads to a list.
   */
  item?: string;
  /**
   * How many keys of the path were there before. The others go with it, once they are empty.
   */
  kept: number;
  /**
   * The digest of the value, if the path leads to no list.
   */
  value?: string;
}
/**
 * What the state records of a path, provided that it equals `entry` after the run.
 */
export interface Claim {
  path: string;
  /**
   * What is at a path.
   */
  entry:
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
  /**
   * The file holds the user's text too, so `entry` is not recorded.
   */
  shared?: boolean;
  /**
   * What is at a path.
   */
  template?:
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
  ownership?: Ownership;
}
