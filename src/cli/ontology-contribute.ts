import { printable } from "../common/text.js";
import { loadManifest } from "../manifest/load.js";
import { soleOntology } from "../manifest/select.js";
import type { Publication } from "../reconcile/contribute/publish.js";
import type { Report } from "../ui/report.js";
import { command, reporting } from "./command.js";
import { converge } from "./converge.js";
import { type GivingFlags, giving, givingOperation, typeNamed } from "./giving.js";

/** Adds where the contribution is. The run is over by now, so a gh that fails only costs the address. */
async function withWhereabouts(report: Report, { branch, route, next }: Partial<Publication> = {}): Promise<Report> {
  const { findPullRequest } = await import("../host/gh.js");
  const found = route && (await findPullRequest(route).catch(() => undefined));
  const pullRequest = found?.state === "OPEN" ? found.url : undefined;
  return {
    ...report,
    data: { ...(report.data as object), branch, pullRequest, next },
    text: report.text && pullRequest ? `${report.text}\nPull request: ${printable(pullRequest)}` : report.text,
  };
}

export const ontologyContributeCommand = giving(
  command(
    "contribute [name]",
    "Push a layer's own changes to a branch cut from the source, and open a pull request.",
    "wopal ontology contribute --type coding --message 'Add a review skill'",
    "wopal ontology contribute team --type common --include 'rules/*.md'",
  ).requiredOption("--type <type>", "the type; common is main", typeNamed),
).action(
  reporting<GivingFlags & { type: string }, [string | undefined]>(async (flags, name) => {
    const manifest = await loadManifest(flags);
    const ontology = soleOntology(manifest, name);
    const { planPublication } = await import("../reconcile/contribute/publish.js");
    let publication: Publication | undefined;
    const operation = givingOperation("ontology contribute", manifest, flags, async (gift) => {
      publication = await planPublication(manifest, ontology, flags.type, gift);
      return publication;
    });
    const report = await converge({ ...operation, previews: true }, flags);
    return withWhereabouts(report, publication);
  }),
);
