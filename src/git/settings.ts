// Which of the user's git settings reach a call. A call that stays on this machine runs with the system's and the
// user's configuration switched off, and is handed the few settings that are allowed. A call to a remote keeps them,
// since credential helpers and transports read settings of their own. Git cannot switch off a repository's own
// configuration, so both kinds also get overrides.

import { singleQuoted } from "../common/text.js";

export type Environment = Record<string, string>;

export type Setting = [key: string, value: string];

/** One line of `git config --list`. */
interface ConfigEntry {
  key: string;
  value: string;
  /** It is in the repository's own configuration, or in a file that this includes. */
  isLocal: boolean;
}

/** Git takes this name for an empty file on Windows too. */
const NO_FILE = "/dev/null";

const ALLOWED_KEYS = [
  // Transport and credentials: git-lfs and a partial clone fetch during a checkout.
  /^(credential|http|url|ssh|protocol|lfs|filter\.lfs)\./,
  /^core\.(sshcommand|askpass|gitproxy)$/,
  /^safe\.directory$/,
  /^(user|author|committer)\.(name|email|useconfigonly)$/,
  // How the user's git wrote the files of a repository that they cloned. wopal's own clones set both themselves.
  /^core\.(autocrlf|eol)$/,
  // How things are stored, which changes no result.
  /^(init\.defaultrefformat|core\.(longpaths|fscache))$/,
  ...(process.platform === "win32" ? [/^core\.symlinks$/] : []),
];

const ALLOWED_VARIABLES =
  /^GIT_(SSH|SSL_|PROXY_|HTTP_|CURL_|LFS_|TRACE|ASKPASS|ALLOW_PROTOCOL|TERMINAL_PROMPT|EXEC_PATH|DEFAULT_REF_FORMAT|(AUTHOR|COMMITTER)_(NAME|EMAIL))/;

/** The hooks that wopal's commands can fire. Their switches also cover hooks that only a new clone's path includes. */
const HOOK_EVENTS = ["reference-transaction", "post-index-change", "post-checkout", "post-merge", "pre-push"];

/** Takes the place of a merge driver: git's own merge of text. `WOPAL_INCOMING` labels the other side of a conflict. */
const TEXT_MERGE = 'git merge-file --marker-size=%L -L HEAD -L base -L "$WOPAL_INCOMING" %A %O %B || exit 1';

const OVERRIDES: Setting[] = Object.entries({
  "clone.defaultRemoteName": "origin",
  "clone.rejectShallow": "false",
  "color.ui": "false",
  "core.abbrev": "auto",
  "core.attributesFile": NO_FILE,
  "core.excludesFile": NO_FILE,
  "core.ignoreStat": "false",
  "core.safecrlf": "false",
  "diff.ignoreSubmodules": "none",
  "i18n.commitEncoding": "UTF-8",
  "i18n.logOutputEncoding": "UTF-8",
  "log.showSignature": "false",
  "merge.conflictStyle": "merge",
  "pull.twohead": "ort",
  // All branches share one lock, for which git would wait only 100 ms.
  "reftable.lockTimeout": "10000",
  "rerere.enabled": "false",
  "sparse.expectFilesOutsideOfPatterns": "false",
  "worktree.useRelativePaths": "false",
  ...Object.fromEntries(HOOK_EVENTS.map((event) => [`hook.${event}.enabled`, "false"])),
});

export const LIST_CONFIG = ["config", "--list", "--show-scope", "--null"];

export function parseConfig(listing: string): ConfigEntry[] {
  return [...listing.matchAll(/(\w+)\0([^\n\0]+)(?:\n([^\0]*))?\0/g)].map(([, scope, key = "", value = "true"]) => ({
    key,
    value,
    isLocal: scope === "local" || scope === "worktree",
  }));
}

/** A filter that is `required`, such as one that decrypts, is part of a repository's content. */
function isAllowed(key: string, entries: ConfigEntry[]): boolean {
  if (ALLOWED_KEYS.some((pattern) => pattern.test(key))) return true;
  const required = key.startsWith("filter.") && entries.findLast((entry) => entry.key === sibling(key, "required"));
  return !!required && /^(true|yes|on|1)$/i.test(required.value);
}

function sibling(key: string, name: string): string {
  return key.replace(/[^.]+$/, name);
}

/** Overrides for the settings whose keys hold a name of the user's choice. */
function namedOverrides(entries: ConfigEntry[]): Setting[] {
  return entries.flatMap(({ key, isLocal }): Setting[] => {
    if (/^hook\..+\.event$/.test(key)) return [[sibling(key, "enabled"), "false"]];
    if (/^branch\..+\.mergeoptions$/.test(key)) return [[key, ""]];
    if (/^merge\..+\.driver$/.test(key)) return [[key, TEXT_MERGE]];
    const isFilter = /^filter\..+\.(clean|smudge|process)$/.test(key);
    const isOwn = isLocal || entries.some((entry) => entry.key === key && entry.isLocal);
    return isFilter && !isOwn && !isAllowed(key, entries) ? [[key, ""]] : [];
  });
}

/** The repository's own values of a key follow the user's again, so that they still win. */
function allowedSettings(entries: ConfigEntry[]): Setting[] {
  const keys = new Set(entries.filter(({ key, isLocal }) => !isLocal && isAllowed(key, entries)).map(({ key }) => key));
  // A repository cannot declare itself safe.
  return entries
    .filter(({ key, isLocal }) => keys.has(key) && !(isLocal && key.startsWith("safe.")))
    .map(({ key, value }) => [key, value]);
}

/** As variables, since other users can read a command line, and a setting may hold a token. */
function withVariables(environment: Environment, settings: Setting[]): Environment {
  const first = Number(environment.GIT_CONFIG_COUNT ?? 0);
  const variables = settings.flatMap(([key, value], index) => [
    [`GIT_CONFIG_KEY_${first + index}`, key],
    [`GIT_CONFIG_VALUE_${first + index}`, value],
  ]);
  const count = String(first + settings.length);
  return { ...environment, ...Object.fromEntries(variables), GIT_CONFIG_COUNT: count, GIT_ATTR_NOSYSTEM: "1" };
}

/**
 * Adds settings to the one variable in which git hands on its `-c` options. They win over those above. simple-git would
 * match each `-c` or `GIT_CONFIG_KEY_n` against some 50 patterns, in every call. Only for wopal's own, which are few:
 * Linux limits a variable to 128 KB.
 */
export function withParameters(environment: Environment, settings: Setting[]): Environment {
  const added = settings.map(([key, value]) => `${singleQuoted(key)}=${singleQuoted(value)} `).join("");
  return { ...environment, GIT_CONFIG_PARAMETERS: (environment.GIT_CONFIG_PARAMETERS ?? "") + added };
}

/** The environments for calls in a repository, given the user's environment and all that is configured there. */
export function environmentsFor(user: Environment, entries: ConfigEntry[]): Record<"local" | "remote", Environment> {
  const overrides = namedOverrides(entries);
  const allowed = Object.entries(user).filter(([name]) => !name.startsWith("GIT_") || ALLOWED_VARIABLES.test(name));
  const isolated = { ...Object.fromEntries(allowed), GIT_CONFIG_NOSYSTEM: "1", GIT_CONFIG_GLOBAL: NO_FILE };
  return {
    local: withParameters(withVariables(isolated, [...allowedSettings(entries), ...overrides]), OVERRIDES),
    remote: withParameters(withVariables(user, overrides), OVERRIDES),
  };
}
