// Preloaded into wopal with `--require`. It names the points that a run passes, and sets off `crash.sh` at each.
const childProcess = require("node:child_process");
const fs = require("node:fs");
const { join } = require("node:path");

const { CRASH_FOLDER: folder, CRASH_POINTS: points, HOME: home } = process.env;
const { appendFileSync, renameSync, writeFileSync } = fs;
const { spawn, spawnSync } = childProcess;
const script = join(__dirname, "crash.sh");
const wanted = new RegExp(points);
process.env.CRASH_PID = process.pid;
delete process.env.NODE_OPTIONS;

/** The same in every run, and fit to name a file. */
function nameOf(point) {
  return point
    .replaceAll(`${home}/`, "")
    .replace(/wopal-\w{8}-\d+|\b[0-9a-f]{16,40}\b|scratch-\w+|(?<=runs\/)\d+|\d+@.*|(?<=\.json)\.\d+/g, "_")
    .replaceAll("/", "|");
}

function isNew(point) {
  return wanted.test(point) && !fs.existsSync(join(folder, "seen", nameOf(point)));
}

function reach(point) {
  if (isNew(point)) spawnSync("sh", [script, nameOf(point)]);
}

const steps = new Map();

fs.appendFileSync = (path, text, options) => {
  const { event, n, change, step, result } = String(path).endsWith("journal.jsonl") ? JSON.parse(text) : {};
  if (event === "intent") steps.set(n, `${step.kind} ${step.path ?? change}`);
  if (event === "ended" && result === "done") reach(`after ${steps.get(n)}`);
  if (event === "intent" && isNew(`no room for ${steps.get(n)}`)) {
    appendFileSync(path, text.slice(0, 20), options);
    throw Object.assign(new Error("ENOSPC: no space left on device, write"), { code: "ENOSPC" });
  }
  appendFileSync(path, text, options);
  if (event === "run" || event === "end") reach(`journal ${event}`);
};

fs.renameSync = (from, to) => {
  reach(`staged ${to}`);
  renameSync(from, to);
};

fs.writeFileSync = (path, content, options) => {
  if (/jsonc\.lock$|\d@/.test(path) && isNew(`empty ${path}`)) {
    writeFileSync(path, "", options);
    reach(`empty ${path}`);
    fs.rmSync(path);
  }
  writeFileSync(path, content, options);
};

const WRITERS =
  /^(init|config|remote|fetch|clone|worktree|merge|read-tree|reset|checkout-index|update-index|sparse-checkout|update-ref|symbolic-ref|branch|pack-objects)$/;

// Git calls back while it holds the locks of refs, and while it holds the index's lock with half the files written.
childProcess.spawn = (command, args, options) => {
  const at = args.findIndex((arg, index) => arg !== "-c" && args[index - 1] !== "-c");
  if (!/\bgit$/.test(command) || !WRITERS.test(args[at])) return spawn(command, args, options);
  const call = `git ${args[at]} ${args.slice(at + 1).find((arg) => /^(-m|[\w/]+)$/.test(arg)) ?? ""} in ${options.cwd}`;
  const callbacks = [
    isNew(`${call}: refs`) && `core.hooksPath=${folder}/hooks`,
    "hook.reference-transaction.enabled=true",
    isNew(`${call}: files`) && `core.attributesFile=${folder}/attributes`,
    `filter.crash.smudge=sh '${script}' "$CRASH_CALL: files"; cat`,
  ];
  const line = args.toSpliced(at, 0, ...callbacks.flatMap((setting) => (setting ? ["-c", setting] : [])));
  const env = { ...options.env, CRASH_CALL: nameOf(call) };
  if (!wanted.test(`${call}: rename`) || !isNew(`${call}: renames done`)) {
    const child = spawn(command, line, { ...options, env });
    if (isNew(`${call}: files`)) writeFileSync(join(folder, "git"), String(child.pid));
    return child;
  }

  // Git ends every write with a rename. strace stops it just before the first that no earlier run stopped at.
  let count = 1;
  while (!isNew(`${call}: rename ${count}`)) count++;
  for (const last = count + Number(process.env.CRASH_SKIP ?? 0); count < last; count++)
    writeFileSync(join(folder, "seen", nameOf(`${call}: rename ${count}`)), "");
  const calls = "?rename,?renameat,?renameat2";
  const traced = `strace -qq -o /dev/null -e 'trace=${calls}' -e 'inject=${calls}:error=EIO:signal=KILL:when=${count}' "$@"
    code=$?
    if [ $code = 137 ]; then CRASH_SKIP=0 sh '${script}' "$CRASH_CALL: rename ${count}"; else : > "$CRASH_FOLDER/seen/$CRASH_CALL: renames done"; fi
    exit $code`;
  return spawn("sh", ["-c", traced, "sh", command, ...line], { ...options, env });
};
