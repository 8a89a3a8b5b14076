import { spawn } from "node:child_process";
import { homedir, userInfo } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import {
  DEADLINE_MILLISECONDS,
  type Installed,
  type Job,
  readParts,
  runScheduler,
  type Scheduler,
  writeParts,
} from "./job.js";

const NO_SUCH_SERVICE = 113;
const POLL_MILLISECONDS = 100;

/** Takes the process to outlive, the service, and then the domain and plist to load, if any. */
const RELOAD_LATER = `
while kill -0 "$1"; do sleep 1; done
launchctl bootout "$2"
shift 2
[ $# -eq 0 ] || for attempt in 1 2 3 4 5; do launchctl bootstrap "$@" && break; sleep 2; done`;

function plistPath(name: string): string {
  return join(homedir(), "Library", "LaunchAgents", `${name}.plist`);
}

function domain(): string {
  return `gui/${userInfo().uid}`;
}

function element(tag: string, text: string): string {
  return `<${tag}>${text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;")}</${tag}>`;
}

/** The interval starts again at each login, so without RunAtLoad a long one might never end. */
function render(name: string, { command, environment, everyMinutes }: Job): Record<string, string> {
  const words = command.map((word) => `    ${element("string", word)}\n`);
  const variables = Object.entries(environment).map(
    ([key, value]) => `    ${element("key", key)}${element("string", value)}\n`,
  );
  return {
    plist: `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>${element("string", name)}
  <key>ProgramArguments</key>
  <array>
${words.join("")}  </array>
  <key>EnvironmentVariables</key>
  <dict>
${variables.join("")}  </dict>
  <key>StartInterval</key><integer>${everyMinutes * 60}</integer>
  <key>RunAtLoad</key><true/>
</dict>
</plist>
`,
  };
}

/** The agent as launchd holds it, with its process while it runs; nothing when it is not loaded. */
async function loaded(name: string): Promise<{ pid?: number } | undefined> {
  const { exitCode, stdout } = await runScheduler("launchctl", ["print", `${domain()}/${name}`], {
    isAnswer: (result) => result.exitCode === NO_SUCH_SERVICE,
  });
  return exitCode === 0 ? { pid: Number(/^\s*pid = (\d+)$/m.exec(stdout)?.[1]) || undefined } : undefined;
}

async function read(name: string): Promise<Installed | undefined> {
  const parts = readParts({ plist: plistPath(name) });
  return parts.plist === undefined ? undefined : { parts, enabled: (await loaded(name)) !== undefined };
}

/** `bootout` returns before a running agent has gone, and `bootstrap` fails until it has. */
async function unload(name: string): Promise<void> {
  const deadline = Date.now() + DEADLINE_MILLISECONDS;
  const bootout = ["bootout", `${domain()}/${name}`];
  await runScheduler("launchctl", bootout, { isAnswer: () => true });
  while (await loaded(name)) {
    // One more try, whose failure says why the agent stays.
    if (Date.now() > deadline) return void (await runScheduler("launchctl", bootout));
    await sleep(POLL_MILLISECONDS);
  }
}

async function install(name: string, { parts, enabled }: Installed): Promise<void> {
  const plist = plistPath(name);
  const service = `${domain()}/${name}`;
  const current = await loaded(name);
  // Unloading kills the agent, so one that is changing itself leaves that to a process that outlives it.
  const ownPid = [process.pid, process.ppid].find((pid) => pid === current?.pid);
  if (current && !ownPid) await unload(name);
  writeParts({ plist }, parts);
  // `launchctl disable` outlasts the plist, and makes `bootstrap` fail.
  if (enabled) await runScheduler("launchctl", ["enable", service]);
  if (ownPid) {
    const args = [String(ownPid), service, ...(enabled ? [domain(), plist] : [])];
    spawn("/bin/sh", ["-c", RELOAD_LATER, "sh", ...args], { detached: true, stdio: "ignore" }).unref();
  } else if (enabled) {
    await runScheduler("launchctl", ["bootstrap", domain(), plist]);
  }
}

export const launchd: Scheduler = {
  program: "launchctl",
  interval: (everyMinutes) => everyMinutes,
  render,
  read,
  install,
  remove: (name) => install(name, { parts: {}, enabled: false }),
};
