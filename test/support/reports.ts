import { execFileSync } from "node:child_process";

export const REPORT_REFS = "refs/wopal/machines/";

/** Writes reports into a bare repository as their machines would have. Takes a map of id to a report or any text. */
export function writeReports(world, remote, reports) {
  const commits = Object.entries(reports).map(([id, report]) => {
    const text = typeof report === "string" ? report : JSON.stringify(report);
    const committer = "committer wopal <wopal@localhost> 1700000000 +0000";
    return `commit ${REPORT_REFS}${id}\n${committer}\ndata ${Buffer.byteLength(text)}\n${text}\n`;
  });
  execFileSync("git", ["fast-import", "--quiet", "--force"], { cwd: remote, env: world.env, input: commits.join("") });
}

export function readReport(world, remote, id) {
  return JSON.parse(world.git("-C", remote, "log", "-1", "--format=%B", REPORT_REFS + id));
}

export function hoursAgo(hours) {
  return new Date(Date.now() - hours * 3_600_000).toISOString();
}

/** Makes a machine's last report older, on the remote and in the machine's own record. */
export function ageReport(machine, remote, id, hours) {
  const time = hoursAgo(hours);
  writeReports(machine, remote, { [id]: { ...readReport(machine, remote, id), time } });
  const record = JSON.parse(machine.checks.read("last-report.json"));
  machine.checks.write({ "last-report.json": JSON.stringify({ ...record, time }) });
}
