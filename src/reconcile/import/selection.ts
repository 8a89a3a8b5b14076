import { join } from "node:path";
import { hasCode } from "../../common/errors.js";
import { ancestorsOf } from "../../common/paths.js";
import type { SpaceConfig } from "../../generated/manifest.js";
import { git, nulSeparated } from "../../host/git.js";
import { WORKTREE } from "../../host/home.js";
import { readSpaceMeta, type SpaceMeta } from "../../host/space-meta.js";
import { type Patterns, readPatterns } from "../../host/sparse.js";
import type { Checkout } from "./worktrees.js";

type Lists = Pick<SpaceMeta, "include" | "exclude">;

function recordedMeta(root: string): SpaceMeta | undefined {
  try {
    return readSpaceMeta(root);
  } catch (error) {
    // The plan says what is wrong with the file.
    if (hasCode(error, "SETTINGS_INVALID")) return undefined;
    throw error;
  }
}

/** The lists on record, unless the worktree was plainly not checked out from them. */
function recordedLists(
  { ontology }: Checkout,
  meta: SpaceMeta | undefined,
  patterns: Patterns,
  isAssembled: boolean,
): Lists | undefined {
  const none = { include: [], exclude: [] };
  if (ontology.lineage.archetypes) return patterns ? (meta ?? (isAssembled ? none : undefined)) : undefined;
  if (!patterns) return none;
  return meta?.exclude.length ? meta : undefined;
}

/** Lists that select just what a worktree has checked out, whatever its type would. */
async function listsOnDisk({ root, admin, ontology }: Checkout): Promise<Lists> {
  const entries = nulSeparated(await git(join(root, WORKTREE), ["ls-files", "-t", "-z"], { env: { GIT_DIR: admin } }));
  const pathsOf = (isSkipped: boolean): string[][] =>
    entries
      .filter((entry) => entry.startsWith("S ") === isSkipped)
      .map((entry) => [...ancestorsOf(entry.slice(2)), entry.slice(2)]);
  const present = new Set(pathsOf(false).flat());
  const missing = new Set(pathsOf(true).flatMap((steps) => steps.find((step) => !present.has(step)) ?? []));
  const tops = ontology.lineage.archetypes ? [...present].filter((path) => !path.includes("/")) : [];
  const references = (paths: Iterable<string>): string[] => [...paths].map((path) => `path:${path}`);
  return { include: references(tops), exclude: references(missing) };
}

/** A space's type and selection, under which it has the files that it has now. `registered` is the registry's type. */
export async function findSelection(
  checkout: Checkout,
  registered: string | undefined,
): Promise<Pick<SpaceConfig, "type" | "include" | "exclude">> {
  const { root, admin, branch, ontology } = checkout;
  const { lineage } = ontology;
  const meta = recordedMeta(root);
  const patterns = readPatterns(admin);
  const assembled = lineage.archetypes?.find((type) => patterns?.includes(`/assembly/archetypes/${type}.yaml`));
  const recorded = lineage.archetypes ? [meta?.type, assembled, registered] : [registered, meta?.type];
  const type = recorded.find((name) => name !== undefined && lineage.has(name)) ?? (await lineage.typeOf(branch));

  const { include, exclude } =
    recordedLists(checkout, meta, patterns, type === assembled) ?? (await listsOnDisk(checkout));
  return { type, ...(include.length > 0 && { include }), ...(exclude.length > 0 && { exclude }) };
}
