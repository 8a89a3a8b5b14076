import { messageOf } from "../../common/errors.js";
import { hostedRepository } from "../../common/repository.js";
import { comparePage, findPullRequest, isGitHub, type PullRequestRoute } from "../../host/gh.js";
import type { Ontology } from "../../manifest/model.js";
import { change, type Finding, notice } from "../../resources/finding.js";

/** A branch that is pushed, or that the plan pushes, and the source's branch that it is meant for. */
interface Submission {
  ontology: Ontology;
  branch: string;
  /** Absent for the default branch. */
  base?: string;
  message: string;
  /** The id of the change that pushes, if the plan has one. */
  push?: string;
}

interface Review {
  findings: Finding[];
  /** What is left for the user to do. */
  next?: string;
  /** Where gh can be asked for the pull request. */
  route?: PullRequestRoute;
}

const KEY = "pull-request";

function routeOf({ ontology: { source, fork = source }, branch, base }: Submission): PullRequestRoute | undefined {
  const [into, from] = [hostedRepository(source.url), hostedRepository(fork.url)];
  if (!into || into.host !== from?.host || !isGitHub(into.host)) return undefined;
  return { repository: `${into.host}/${into.path}`, base, owner: from.path.replace(/\/.*/, ""), branch };
}

function byHand(reason: string, next: string): Review {
  return { findings: [notice(KEY, `wopal cannot open the pull request: ${reason}`, next)], next };
}

/** Opens a pull request for a branch that has none. Where gh cannot, the user is told how. */
export async function planReview(submission: Submission): Promise<Review> {
  const { ontology, branch, base = "the default branch", message, push } = submission;
  const route = routeOf(submission);
  if (!route) {
    const next = `Ask for ${branch} of ${(ontology.fork ?? ontology.source).label} to be merged into ${base} of ${ontology.source.label}.`;
    return byHand("gh works only within GitHub", next);
  }
  const found = await findPullRequest(route).catch(messageOf);
  if (typeof found === "string") return byHand(found, `Open the pull request at ${comparePage(route)}`);
  if (found?.state === "OPEN") return { findings: [notice(KEY, `the pull request is open: ${found.url}`)], route };
  // One that was turned down is not opened again with nothing new in it.
  if (found?.state === "CLOSED" && !push)
    return { findings: [notice(KEY, `the pull request was closed: ${found.url}`)] };

  const [title = "", ...body] = message.split("\n");
  const opened = change({
    key: KEY,
    target: "pull request",
    action: "create",
    summary: `into ${base} of ${ontology.source.label}: ${title}`,
    dependsOn: push ? [push] : [],
    steps: [{ kind: "pull-request", ...route, title, body: body.join("\n").trim() }],
  });
  return { findings: [opened], route };
}
