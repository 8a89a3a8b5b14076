import { messageOf, WopalError } from "../common/errors.js";
import { withoutCredentials } from "../common/text.js";
import { findProgram, runProgram } from "../host/programs.js";
import { environmentWithoutCaller } from "./run.js";

/** Where a pull request goes, and where it comes from. */
export interface PullRequestRoute {
  /** `host/owner/repo` */
  repository: string;
  /** By default, the repository's default branch. */
  base?: string;
  /** Whose repository holds the branch. */
  owner: string;
  /** The name of that repository, if it is a fork. */
  fork?: string;
  branch: string;
}

interface PullRequest {
  url: string;
  state: "OPEN" | "CLOSED" | "MERGED";
}

const DEADLINE_MILLISECONDS = 60_000;

export function isGitHub(host: string): boolean {
  return host === "github.com" || host === process.env.GH_HOST?.toLowerCase();
}

async function gh(args: string[], input?: string): Promise<string> {
  const program = findProgram("gh");
  if (!program) throw new WopalError("GH_FAILED", { cause: "gh is not on PATH" });
  const env = { ...environmentWithoutCaller(), GH_PROMPT_DISABLED: "1", GH_FORCE_TTY: "", CLICOLOR_FORCE: "0" };
  const { exitCode, stdout, stderr } = await runProgram(program, args, { env, input, timeout: DEADLINE_MILLISECONDS });
  if (exitCode === 0) return stdout;
  const message = withoutCredentials(stderr.trim().replace(/\s*\n\s*/g, " ")) || `it exited with ${exitCode}`;
  throw new WopalError("GH_FAILED", { cause: `gh failed: ${message}` });
}

function hasOneOwner({ repository, owner }: PullRequestRoute): boolean {
  return repository.split("/")[1]?.toLowerCase() === owner.toLowerCase();
}

/** An organisation can fork its own repository, and then only the fork's name tells the two apart. */
function headOf(route: PullRequestRoute): string {
  const { owner, fork, branch } = route;
  if (!hasOneOwner(route)) return `${owner}:${branch}`;
  return fork ? `${owner}:${fork}:${branch}` : branch;
}

/** The branch's open pull request, else its latest. */
export async function findPullRequest({
  repository,
  owner,
  branch,
}: PullRequestRoute): Promise<PullRequest | undefined> {
  const fields = "--json=url,state,headRepositoryOwner";
  const output = await gh(["pr", "list", `--repo=${repository}`, `--head=${branch}`, "--state=all", fields]);
  // `--head` takes no owner, so a branch of the same name in another fork is listed too.
  const found = (JSON.parse(output) as (PullRequest & { headRepositoryOwner?: { login?: string } })[]).filter(
    ({ headRepositoryOwner }) => headRepositoryOwner?.login?.toLowerCase() === owner.toLowerCase(),
  );
  return found.find(({ state }) => state === "OPEN") ?? found[0];
}

/** GitHub's REST API takes the fork's name, which `gh pr create` has no flag for. */
async function createFromFork(route: PullRequestRoute, title: string, body: string): Promise<void> {
  const { repository, owner, fork, branch } = route;
  const [host, ...path] = repository.split("/");
  const [hostname, endpoint] = [`--hostname=${host}`, `repos/${path.join("/")}`];
  const base = route.base ?? (await gh(["api", endpoint, hostname, "--jq=.default_branch"])).trim();
  const request = { title, body, base, head: `${owner}:${branch}`, head_repo: `${owner}/${fork}` };
  await gh(["api", `${endpoint}/pulls`, hostname, "--method=POST", "--input=-"], JSON.stringify(request));
}

export async function createPullRequest(route: PullRequestRoute, title: string, body: string): Promise<void> {
  if (route.fork && hasOneOwner(route)) return createFromFork(route, title, body);
  const where = [
    `--repo=${route.repository}`,
    `--head=${headOf(route)}`,
    ...(route.base ? [`--base=${route.base}`] : []),
  ];
  await gh(["pr", "create", ...where, `--title=${title}`, "--body-file=-"], body).catch((error) => {
    // `--head` supports only a user's fork. For an organisation's, GitHub refuses the mutation that gh sends.
    if (!route.fork || !messageOf(error).includes("(createPullRequest)")) throw error;
    return createFromFork(route, title, body);
  });
}

/** The page on which a person opens the pull request. */
export function comparePage(route: PullRequestRoute): string {
  const range = `${route.base ? `${route.base}...` : ""}${headOf(route)}`;
  return `https://${route.repository}/compare/${encodeURI(range)}?expand=1`;
}
