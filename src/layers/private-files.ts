// What is never taken from a user's folder into a layer, whose history is shown in diffs and may be pushed.

import { findSecrets } from "../common/secrets.js";

/** `.claude`, `.codex`, `.gemini`, `.copilot` and OpenCode's folders, also as dotfile managers spell them. */
const AGENT_FOLDER = /^(?:\.|dot[_-])?(?:claude|codex|gemini|copilot|opencode)$/i;

/** One of these shows that a folder is an agent's, whatever its name: each agent lets a variable move its folder. */
const AGENT_MARKERS = [".credentials.json", ".claude.json", "auth.json", "oauth_creds.json", "history.jsonl"];

/** The folders and files that agents write for themselves, from the top of their folder. */
const AGENT_DATA = new RegExp(
  `^(?:${[
    // Transcripts, history and snapshots of edited files.
    "projects|sessions|archived_sessions|session-[^/]+|history[^/]*|file-history|todos|tasks|teams|plans|memories",
    "agent-memory|storage|snapshot|shell[-_]snapshots|tool-output|worktrees?|backups|checkpoints|command-history[^/]*",
    // Caches, logs and downloaded programs.
    "\\.?(?:[^/]+[-_])?cache(?:\\.json)?|\\.?tmp|logs?|debug|statsig|telemetry|usage-data|ide|local|pkg|downloads|sqlite",
    "plugins/(?:cache|marketplaces|repos|data|[^/]+\\.json)|installed-plugins|skills/\\.system",
    "[^/]+\\.(?:jsonl|log|(?:sqlite|db)(?:-wal|-shm)?)",
    // Sign-ins and accounts.
    "[^/]*(?:auth|credentials|creds|accounts?|tokens|secrets)(?:\\.json[^/]*)?|mcp-oauth[^/]*|\\.claude\\.json[^/]*",
    "installation_id|user_id",
  ].join("|")})(?=/|$)`,
  "i",
);

const SETTINGS_FILE = /^[^/]+\.(?:jsonc?|toml|ya?ml)$/i;
const KEY_FILE =
  /(?:^|\/)(?:\.env(?:\.[^/]*)?|[^/]*\.(?:env|p12|pfx|jks|ppk)|[._]netrc|\.git-credentials|\.pypirc|\.credentials\.json|\.aws\/credentials)$/i;
const EXAMPLE = /\.(?:example|sample|template)$/i;
/** A key as a file of its own or in a service account's JSON, or a registry's token. Prose that quotes a key is none. */
const KEY_TEXT = /^\s*-----BEGIN [A-Z ]*PRIVATE KEY|^\s*\{[^{]*"private_key"\s*:\s*"-----BEGIN/;
const KEY_BUNDLE = /-----BEGIN [A-Z ]*PRIVATE KEY|:?_(?:authToken|auth|password)\s*=\s*[^\s$]/;

function isKeyFile(path: string, text: (onlyStart?: boolean) => string): boolean {
  if (EXAMPLE.test(path)) return false;
  return (
    KEY_FILE.test(path) || (/\.(?:pem|key|npmrc)$/i.test(path) ? KEY_BUNDLE.test(text()) : KEY_TEXT.test(text(true)))
  );
}

/**
 * Which of a folder's files are private: key files anywhere; and in an agent's folder, its credentials, transcripts,
 * history and caches, and settings that hold a secret. Each is mapped to what to name in a notice: itself, or its folder.
 * `textOf` is asked only where the name does not decide; with `onlyStart`, the start of a large file is enough.
 */
export function privateFiles(
  folderName: string,
  paths: string[],
  textOf: (path: string, onlyStart?: boolean) => string,
): Map<string, string> {
  const all = new Set(paths);
  const isAgentFolder = (above: string[]): boolean => {
    // Below the top, a plain `claude` is more likely a skill or plugin of that name.
    const name = above.at(-1);
    if (name !== undefined) return name.startsWith(".") && AGENT_FOLDER.test(name);
    return AGENT_FOLDER.test(folderName) || AGENT_MARKERS.some((marker) => all.has(marker));
  };
  const privatePart = (path: string): string | undefined => {
    const segments = path.split("/");
    for (let depth = 0; depth < segments.length; depth++) {
      const [above, rest] = [segments.slice(0, depth), segments.slice(depth).join("/")];
      if (!isAgentFolder(above)) continue;
      const [data] = AGENT_DATA.exec(rest) ?? [];
      if (data) return [...above, data].join("/") + (data === rest ? "" : "/");
      if (SETTINGS_FILE.test(rest) && findSecrets(path, textOf(path)).length > 0) return path;
    }
    return isKeyFile(path, (onlyStart) => textOf(path, onlyStart)) ? path : undefined;
  };
  return new Map(
    paths.flatMap((path) => {
      const part = privatePart(path);
      return part === undefined ? [] : [[path, part] as const];
    }),
  );
}
