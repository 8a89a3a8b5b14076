// Installs the agents and the embedding model, and then runs vitest in a network namespace that has only loopback. Arguments are vitest's.
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { AGENT_PACKAGES, installAgents } from "../support/agent-packages.js";
import { installSharedModel } from "../support/embeddings.js";

function isolated(command, stdio) {
  const namespace = ["--net", ...(process.getuid?.() === 0 ? [] : ["--map-root-user"])];
  const script = 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"';
  return spawnSync("unshare", [...namespace, "sh", "-c", script, "sh", ...command], { stdio, encoding: "utf8" });
}

const trial = isolated(["true"], "pipe");
if (trial.status !== 0) {
  console.error(`Cannot make a network namespace: ${trial.error?.message ?? trial.stderr.trim()}`);
  console.error(
    "The agents are never run without one. Use Linux with `unshare` and `ip`, as root or with user namespaces.",
  );
  process.exit(1);
}

installAgents(Object.keys(AGENT_PACKAGES));
await installSharedModel();
const config = join(import.meta.dirname, "vitest.config.ts");
process.exit(isolated(["vitest", "run", "--config", config, ...process.argv.slice(2)], "inherit").status ?? 1);
