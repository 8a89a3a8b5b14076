import { once } from "node:events";
import { delimiter } from "node:path";
import { expect, onTestFinished } from "vitest";
import { AGENTS_BIN } from "../support/agent-packages.js";
import { World } from "../support/world.js";
import { LANCEDB } from "./install.js";
import { mockModel } from "./model.js";

const FEATURES_THAT_REACH_OUT = ["AUTOUPDATE", "SHARE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS"];

const OVERLAY = {
  "agents/auditor.md": "---\ndescription: Audits invoices.\nmode: subagent\n---\nYou audit.\n",
  "commands/team/standup.md": "---\ndescription: Prepares the stand-up.\n---\nList yesterday's work on $ARGUMENTS.\n",
  "rules/[money].md": "Count in whole cents.\n",
  "rules/wopal/lead.md": "Name an owner for each task.\n",
  "skills/invoices/SKILL.md": "---\nname: invoices\ndescription: Checks an invoice.\n---\nAdd up the lines.\n",
};

/** A machine with OpenCode, a mock model, and two spaces of the starter: `work`, with an overlay, and `blog`. */
export class Workplace extends World {
  static async create({ lanceDb = true, work = {} } = {}) {
    const world = new Workplace();
    world.model = await mockModel();
    Object.assign(
      world.env,
      Object.fromEntries(FEATURES_THAT_REACH_OUT.map((name) => [`OPENCODE_DISABLE_${name}`, "1"])),
    );
    Object.assign(world.env, { PATH: AGENTS_BIN + delimiter + process.env.PATH, npm_config_offline: "true" });
    world.home.write({ "config/settings.jsonc": JSON.stringify({ ellamaka: world.model.settings }) });
    if (lanceDb) world.home.write({ lancedb: { link: LANCEDB } });
    world.dotfiles.folder("overlay").write(OVERLAY);
    world.declare({
      team: { source: "builtin:starter" },
      spaces: { work: { type: "coding", overlay: "./overlay", ...work }, blog: { type: "content" } },
    });
    await world.wopal("apply --yes");
    return world;
  }

  memory(space) {
    return this.space(space).folder(".wopal-space/memory");
  }

  /** Runs `opencode run` in a folder below `spaces/`, and gives the requests that the model got. */
  async say(folder, words, calls = []) {
    Object.assign(this.model, { calls, requests: [] });
    const result = await this.run(["start", "--", "run", ...[words].flat()], { cwd: `spaces/${folder}` });
    expect(result.code, result.output).toBe(0);
    expect(this.model.requests, result.output).not.toEqual([]);
    return this.model.requests;
  }

  /** Starts the web interface, and gives its address and a client of its API. */
  async serve(space) {
    const { child, done } = this.start(["start", space, "--json"]);
    onTestFinished(async () => void (child.kill() && (await done)));
    const [printed] = await once(child.stdout, "data");
    const { url, username, password } = JSON.parse(printed).data;
    const headers = { authorization: `Basic ${btoa(`${username}:${password}`)}`, "content-type": "application/json" };
    const api = async (path, body) => {
      const response = await fetch(new URL(path, url), {
        headers,
        ...(body && { method: "POST", body: JSON.stringify(body) }),
      });
      expect(response.status, path).toBe(200);
      return response.json();
    };
    return { url, headers, api, child, done };
  }
}
