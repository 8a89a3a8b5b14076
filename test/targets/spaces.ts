// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the placeholders under test
import { join } from "node:path";
import { serve } from "../support/model.js";
import { World } from "../support/world.js";
import { reply } from "./mcp-server.mjs";

export const REPOSITORY = "projects/api";

/** Only the agent has these. wopal never sees their values. */
export const VARIABLES = { LOCAL_TOKEN: "localvalue", REMOTE_TOKEN: "remotevalue" };

/** Each text has a mark in angle quotes, which the test counts in what the model gets. */
const OVERLAY = {
  "rules/cents.md": "«rule» Count in whole cents.\n",
  "rules/queries.md": '---\npaths: ["**/*.sql"]\n---\n«scoped rule» Name each column.\n',
  "skills/invoices/SKILL.md":
    "---\nname: invoices\ndescription: «skill listed» Checks an invoice.\n---\n«skill» Add up.\n",
  "agents/writer.md": "---\ndescription: «writer listed» Writes.\nmode: subagent\n---\n«writer» You write.\n",
  "agents/reader.md":
    "---\ndescription: «reader listed» Reads.\nmode: subagent\npermission: { edit: deny, bash: deny }\n---\n«reader» You read.\n",
  "commands/team/standup.md":
    "---\ndescription: Prepares the stand-up.\n---\n«command» Report on «all: $ARGUMENTS». Start with «first: $1», then $2.\n",
};

const SPACE_FILES = {
  "AGENTS.md": "«AGENTS.md» Be brief.\n",
  ".wopal-space/REGULATIONS.md": "«regulations» Ask first.\n",
  ".wopal-space/memory/USER.md": "- «user» Likes tables.\n",
  "report.sql": "select 1;\n",
};

function serveMcp() {
  return serve(({ method, headers }, message, response) => {
    if (method !== "POST") return response.writeHead(405).end();
    const answer = reply(message, headers.authorization?.replace("Bearer ", ""));
    response.writeHead(answer ? 200 : 202, { "content-type": "application/json" }).end(answer);
  });
}

/** Applies a space of the starter for each list of targets, with one of each kind of capability and a repository. */
export async function applySpaces(targetsBySpace) {
  const world = new World();
  world.dotfiles.folder("overlay").write(OVERLAY);
  const { root: url } = world.repository("api", { "report.sql": SPACE_FILES["report.sql"] });
  const space = (targets) => ({
    type: "coding",
    targets,
    overlay: "./overlay",
    repos: { [REPOSITORY]: { url, description: "«structure»" } },
    settings: { permission: { bash: { "touch *": "deny", "mkdir *": "ask" } } },
  });
  world.declare({
    team: { source: "builtin:starter" },
    mcp: {
      local: {
        command: process.execPath,
        args: [join(import.meta.dirname, "mcp-server.mjs")],
        env: { LOCAL_TOKEN: "${LOCAL_TOKEN}" },
      },
      remote: { url: `${await serveMcp()}/mcp`, headers: { Authorization: "Bearer ${REMOTE_TOKEN}" } },
    },
    spaces: Object.fromEntries(Object.entries(targetsBySpace).map(([name, targets]) => [name, space(targets)])),
  });
  for (const name of Object.keys(targetsBySpace)) world.space(name).write(SPACE_FILES);
  const plan = await world.converge();
  return { world, plan };
}
