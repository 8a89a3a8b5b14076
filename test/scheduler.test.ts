import { execFileSync, spawn } from "node:child_process";
import * as fs from "node:fs";
import { afterEach, describe, expect, test, vi } from "vitest";
import {
  actualMinutes,
  chooseScheduler,
  installJob,
  readJob,
  removeJob,
  renderJob,
} from "../src/host/scheduler/index.js";
import { fakeSchedulers } from "./support/schedulers.js";

const JOB = { id: "a1", command: ["/opt/node", "check"], everyMinutes: 90, environment: { PATH: "/bin" } };
const AWKWARD = `it's "100%" $HOME & <空间> \\`;
const awkwardJob = { ...JOB, command: ["/opt/my node", AWKWARD], environment: { NOTE: AWKWARD } };

/** PATH holds only the fakes, so no real scheduler can be reached. */
function machine(programs) {
  const folder = fakeSchedulers(programs);
  vi.stubEnv("PATH", folder.path("bin"));
  vi.stubEnv("HOME", folder.root);
  vi.stubEnv("XDG_CONFIG_HOME", "");
  vi.stubEnv("LOCALAPPDATA", folder.path("local"));
  return folder;
}

afterEach(() => vi.unstubAllEnvs());

async function readDefinition(scheduler) {
  const installed = await readJob(scheduler, JOB.id);
  return installed && { scheduler, id: JOB.id, ...installed };
}

describe.each([
  ["systemd", "systemctl", () => ({ "state/active": null })],
  ["launchd", "launchctl", () => ({ "state/loaded": null, "state/disabled": "" })],
  ["schtasks", "schtasks", () => ({ "state/disabled": "" })],
  ["cron", "crontab", (host) => ({ "state/crontab": `# ${host.read("state/crontab")}` })],
])("%s", (scheduler, program, switchOff) => {
  const read = () => readDefinition(scheduler);

  test("a job is installed, changed and removed, and reads back as it was rendered", async () => {
    const host = machine();
    expect(await read()).toBeUndefined();
    for (const job of [JOB, { ...awkwardJob, everyMinutes: 5 }]) {
      expect(await read()).not.toEqual(renderJob(scheduler, job));
      await installJob(renderJob(scheduler, job));
      expect(await read()).toEqual(renderJob(scheduler, job));
    }
    await removeJob(scheduler, JOB.id);
    await removeJob(scheduler, JOB.id);
    expect(await read()).toBeUndefined();
    expect(
      Object.keys(host.snapshot()).filter((path) => /wopal-|^state\/(active|enabled|loaded|task)/.test(path)),
    ).toEqual([]);
  });

  test("a job that was switched off differs; it can be switched on, and put back as it was", async () => {
    const host = machine();
    const wanted = renderJob(scheduler, JOB);
    await installJob(wanted);
    host.write(switchOff(host));
    const earlier = await read();
    expect(earlier.enabled).toBe(false);
    for (const definition of [wanted, earlier]) {
      await installJob(definition);
      expect(await read()).toEqual(definition);
    }
  });

  test("a scheduler that fails is an error, never an absent job", async () => {
    const host = machine();
    await installJob(renderJob(scheduler, JOB));
    host.write({ [`state/${program}.failure`]: "Permission denied" });
    const failure = { code: "SCHEDULER_FAILED", message: expect.stringContaining("Permission denied") };
    await expect(read()).rejects.toMatchObject(failure);
    await expect(removeJob(scheduler, JOB.id)).rejects.toMatchObject(failure);
  });

  test.each([{ command: ["/a\nb"] }, { environment: { "A B": "" } }, { id: "../x" }])("%j is refused", (change) => {
    expect(() => renderJob(scheduler, { ...JOB, ...change })).toThrow(expect.objectContaining({ code: "JOB_INVALID" }));
  });
});

describe("choosing", () => {
  test.each([
    ["darwin", [], "offline", "launchd"],
    ["win32", [], "offline", "schtasks"],
    ["linux", ["systemctl", "crontab"], "degraded", "systemd"],
    ["linux", ["systemctl", "crontab"], "offline", "cron"],
    ["freebsd", ["crontab"], "offline", "cron"],
    ["linux", ["systemctl"], "offline", undefined],
  ])("%s with %j and a user manager that is %s: %s", async (platform, programs, manager, expected) => {
    machine(programs).write({ "state/manager": manager });
    expect(await chooseScheduler(JOB.id, platform)).toBe(expected);
  });

  test.each([
    ["cron", "running"],
    ["systemd", "offline"],
  ])("a job stays with %s when the user manager is %s", async (scheduler, manager) => {
    machine().write({ "state/manager": manager });
    await installJob(renderJob(scheduler, JOB));
    expect(await chooseScheduler(JOB.id, "linux")).toBe(scheduler);
  });

  test("someone who may not use cron gets a timer", async () => {
    machine().write({ "state/manager": "running", "state/crontab.failure": "You are not allowed" });
    expect(await chooseScheduler(JOB.id, "linux")).toBe("systemd");
  });
});

describe("the crontab", () => {
  test("other lines stay byte for byte, and the entry keeps its place", async () => {
    const above = Buffer.from("# caf\xe9\r\n\nMAILTO=me\n* * * * * other # wopal-a12\n", "latin1");
    const below = Buffer.from("SHELL=/bin/zsh\n@daily 备份 50\\%  \n");
    const host = machine().write({ "state/crontab": Buffer.concat([above, Buffer.from("old # wopal-a1\n"), below]) });
    const definition = renderJob("cron", awkwardJob);
    await installJob(definition);
    expect(fs.readFileSync(host.path("state/crontab"))).toEqual(
      Buffer.concat([above, Buffer.from(definition.parts.entry), below]),
    );
    await removeJob("cron", JOB.id);
    expect(fs.readFileSync(host.path("state/crontab"))).toEqual(Buffer.concat([above, below]));
  });

  test("nothing is written when it cannot be listed", async () => {
    const host = machine().write({ "state/crontab.failure": "crontabs/test: fopen: Permission denied" });
    await expect(installJob(renderJob("cron", JOB))).rejects.toThrow("Permission denied");
    expect(host.read("state/calls")).toBe("crontab -l\n");
  });

  test.each([
    [
      "Debian's cron",
      (line) => line.replace(/\\(.)|%.*/g, (all, next) => (!next ? "" : "%\\".includes(next) ? next : all)),
    ],
    ["cronie", (line) => line.replace(/\\(.)|%.*/g, (all, next) => (!next ? "" : next === "%" ? next : all))],
    ["a cron that unescapes nothing", (line) => line],
  ])("every word reaches the program under %s", (_, unescaped) => {
    const words = [AWKWARD, "\\\\", "\\%", "%%", "\\'", "", "`id` # x"];
    const command = ["/bin/sh", "-c", 'printf "%s\\n" "$NOTE" "$@" >&3', "sh", ...words];
    const line = renderJob("cron", { ...awkwardJob, command }).parts.entry.replace(/^(\S+ ){5}/, "");
    const output = execFileSync("/bin/sh", ["-c", `exec 3>&1; ${unescaped(line)}`], { encoding: "utf8" });
    expect(output.split("\n")).toEqual([AWKWARD, ...words, ""]);
  });

  test.each([
    [1, 1, "* * * * *"],
    [7, 6, "*/6 * * * *"],
    [45, 30, "*/30 * * * *"],
    [90, 60, "0 * * * *"],
    [300, 240, "0 */4 * * *"],
    [2880, 1440, "0 12 * * *"],
    [43200, 10080, "0 12 * * 1"],
  ])("every %i minutes runs every %i, and says so", (everyMinutes, actual, fields) => {
    expect(actualMinutes("cron", everyMinutes)).toBe(actual);
    expect(renderJob("cron", { ...JOB, everyMinutes }).parts.entry).toContain(`${fields} PATH=`);
  });

  test("a command that cron would cut short is refused", () => {
    expect(() => renderJob("cron", { ...JOB, command: ["空".repeat(330)] })).toThrow("cron allows 998");
  });
});

test("systemd: words stay text, also in the program's own path", () => {
  const { service } = renderJob("systemd", awkwardJob).parts;
  expect(service).toContain(String.raw`Environment="NOTE=it's \"100%%\" $HOME & <空间> \\"`);
  expect(service).toContain(String.raw`ExecStart="/opt/my node" "it's \"100%%\" $$HOME & <空间> \\"`);
  expect(renderJob("systemd", { ...JOB, command: ["/o'neil/node"] }).parts.service).toContain(
    String.raw`ExecStart="/bin/sh" "-c" "exec \"$$0\" \"$$@\"" "/o'neil/node"`,
  );
});

test("systemd: a unit that is a link is replaced, not written through", async () => {
  const host = machine().write({ mask: "", ".config/systemd/user/wopal-a1.timer": { link: "../../../mask" } });
  await installJob(renderJob("systemd", JOB));
  expect(host.read("mask")).toBe("");
  expect(await readDefinition("systemd")).toEqual(renderJob("systemd", JOB));
});

test("launchd: words stay text, and the interval is in seconds", () => {
  const { plist } = renderJob("launchd", awkwardJob).parts;
  expect(plist).toContain(`<string>it's "100%" $HOME &amp; &lt;空间&gt; \\</string>`);
  expect(plist).toContain("<key>StartInterval</key><integer>5400</integer>");
});

test("launchd: a job that changes itself is reloaded only after it has ended", async () => {
  const host = machine().write({ "bin/sleep": { link: "/bin/sleep" } });
  await installJob(renderJob("launchd", JOB));
  const changed = renderJob("launchd", awkwardJob);
  const job = spawn("/bin/cat");
  host.write({ "state/pid": String(job.pid) });
  const parent = vi.spyOn(process, "ppid", "get").mockReturnValue(job.pid);

  await installJob(changed).finally(() => parent.mockRestore());
  const whileRunning = host.read("state/calls");
  job.stdin.end();

  expect(whileRunning).not.toContain("bootout");
  await vi.waitFor(() => expect(host.read("state/loaded")).toBe(changed.parts.plist), { timeout: 15_000 });
});

test("schtasks: the task is ASCII, words stay text in its launcher, and 31 days is the longest interval", () => {
  const { task, launcher } = renderJob("schtasks", { ...awkwardJob, everyMinutes: 60_000 }).parts;
  expect(task).toMatch(/^[\n -~]*<Interval>PT44640M<[\n -~]*$/);
  expect(launcher).toContain(`set NOTE=it's ^"100%%^" $HOME ^& ^<空间^> \\\r\n`);
  expect(launcher).toContain(`"/opt/my node" "it's ""100%%"" $HOME & <空间> \\\\" & exit\r\n`);
});
