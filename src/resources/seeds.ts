import type { Step } from "../generated/plan.js";
import { fileEntry, readBytes, sameEntry } from "../host/files.js";
import { WORKTREE } from "../host/home.js";
import { wasMadeElsewhere } from "../ontology/baseline.js";
import { fileDiff, isSecretCopy } from "./file-diff.js";
import { claim, type Finding, notice } from "./finding.js";
import { isInRepo } from "./repos.js";
import { resource } from "./resource.js";
import { render, type SpaceSubject } from "./space.js";
import { BOOTSTRAP, changeAt, look, refusal, type Spot, writeTo } from "./spot.js";

interface Seed {
  path: string;
  content: Buffer;
  mode?: number;
}

const ENV_FILE = `${WORKTREE}/.env`;

/** The skeleton's files, less those that the manifest declares itself. */
export function skeletonSeeds(subject: SpaceSubject): Seed[] {
  const { space, skeleton } = subject;
  return skeleton.files
    .filter(({ path }) => !space.files.some((file) => file.path === path) && !isInRepo(space, path))
    .map(({ path, template }) => ({ path, content: render(subject, template) }));
}

async function envSeed({ ontology: { store, history }, layer, site, written }: SpaceSubject): Promise<Seed[]> {
  // Adopting a worktree adds no file to it.
  if (site.worktree.kind === "attached" && !written.has(ENV_FILE) && wasMadeElsewhere(history, layer.tip)) return [];
  const [example, tracked] = await Promise.all([
    store.readFile(layer.tree, ".env.example"),
    store.read(`${layer.tree}:.env`),
  ]);
  return example && tracked.type === "missing" ? [{ path: ENV_FILE, content: example, mode: 0o600 }] : [];
}

interface Observed {
  seed: Seed;
  spot: Spot;
  /** Read only where the seed may be replaced. */
  content?: Buffer;
}

async function observe(subject: SpaceSubject): Promise<Observed[]> {
  return [...skeletonSeeds(subject), ...(await envSeed(subject))].map((seed) => {
    const spot = look(subject, seed.path);
    const mayFollow =
      sameEntry(spot.entry, subject.written.get(seed.path)) && !sameEntry(spot.entry, fileEntry(seed.content));
    return { seed, spot, content: mayFollow ? readBytes(spot.source) : undefined };
  });
}

/** A seeded file is created once, then belongs to the user. */
function diffSeed(subject: SpaceSubject, { seed, spot, content }: Observed): Finding[] {
  const { path } = seed;
  const wanted = fileEntry(seed.content);
  const lastWritten = subject.written.get(path);
  const steps = (): Step[] => [writeTo(spot, seed.content, seed.mode)];
  if (sameEntry(spot.entry, wanted)) return [claim(path, wanted)];
  if (spot.vacant || spot.entry.kind === "folder") {
    if (path === BOOTSTRAP && !subject.isNew) return [];
    const created =
      refusal(spot, "file") ??
      changeAt(subject, path, { action: "create", summary: "seeded from its template", steps: steps() });
    return [created, claim(path, wanted)];
  }
  if (content && !spot.obstacle) {
    const diffs = [fileDiff(path, content, seed.content, isSecretCopy(lastWritten))];
    return [
      changeAt(subject, path, { action: "update", summary: "its template changed", diffs, steps: steps() }),
      claim(path, wanted),
    ];
  }
  if (!lastWritten || sameEntry(lastWritten, wanted)) return [];
  const next = "Take what you want from the template; or move your file away, and apply seeds it again.";
  return [notice(path, `the template of ${path} has changed; your edited file stays`, next)];
}

export const seededFiles = resource(observe, (subject, seeds) => seeds.flatMap((seed) => diffSeed(subject, seed)));
