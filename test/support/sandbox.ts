import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";

export const SCHEDULER_PROGRAMS = ["crontab", "systemctl", "launchctl", "schtasks"];

/** What leads a program to the user's folders. Node gives a child on Windows the real USERPROFILE unless it has one. */
export function homeVariables(root) {
  return {
    HOME: root,
    USERPROFILE: root,
    APPDATA: join(root, "AppData", "Roaming"),
    LOCALAPPDATA: join(root, "AppData", "Local"),
  };
}

/**
 * Vitest's global setup, whose environment every worker inherits. The home is a scratch folder, and each scheduler's
 * program is one that refuses, so a test that forgets its own stand-in fails and changes nothing.
 */
export function setup() {
  const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "wopal-sandbox-")));
  const bin = join(root, "bin");
  fs.mkdirSync(bin);
  for (const name of SCHEDULER_PROGRAMS) {
    const refusal = `echo ${name} has no stand-in in this test >&2`;
    fs.writeFileSync(join(bin, name), `#!/bin/sh\n${refusal}\nexit 1\n`, { mode: 0o755 });
    fs.writeFileSync(join(bin, `${name}.cmd`), `@${refusal}\r\n@exit /b 1\r\n`);
  }
  for (const name of Object.keys(process.env))
    if (/^(XDG_\w+_HOME|CLAUDE_CONFIG_DIR|(CODEX|COPILOT|GEMINI_CLI)_HOME|WOPAL_(HOME|CONFIG|PROFILE))$/.test(name))
      delete process.env[name];
  Object.assign(process.env, homeVariables(root), { PATH: bin + delimiter + process.env.PATH });
  return () => fs.rmSync(root, { recursive: true, force: true });
}
