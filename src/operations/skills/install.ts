import { dirname, relative, sep } from "node:path";
import { type Source, sameRepository } from "../../common/source.js";
import { change, changeId, type PlanItem } from "../../core/plan.js";
import type { SkillConfig } from "../../generated/manifest.js";
import { EXECUTABLE_MODE, FILE_MODE, LINK_MODE } from "../../git/trees.js";
import { WORKTREE } from "../../home/layout.js";
import { displayPath, isWithin } from "../../host/paths.js";
import { isSkippedPath, type OverlayFile } from "../../layers/overlay.js";
import { skillFolder } from "../../layers/skills/vendored.js";
import type { ManifestFlags } from "../../manifest/flags.js";
import { type DeclaredSkill, declaredSkills, type Manifest, type Space, skillLockKey } from "../../manifest/model.js";
import type { Revise } from "../../planner/plan.js";
import { groupIds, LOCK_CHANGE } from "../../resources/ids.js";
import { overlayKey } from "../../resources/manifest/files.js";
import { scanDetails } from "../../resources/skills.js";
import { isInstallable } from "../../skills/contents.js";
import { INBOX } from "../../skills/inbox.js";
import type { SkillFile } from "../../skills/scan/folder.js";
import { checkContained, type ScanResult, scanSkill } from "../../skills/scan/scan.js";
import { type Candidate, readCandidate } from "./candidate.js";
import { type PublishedSkill, type ReferenceFlags, sourceAnywhere } from "./reference.js";
import { revise, type SkillRevision, withCopy, withoutCopy, withoutEntry } from "./revision.js";

/** A scanned skill, on its way into a space. */
interface Installation {
  space: Space;
  candidate: Candidate;
  accept: string[];
  scan: ScanResult;
}

/** The rules to waive: those asked for, and those that the space's entry waives for the same source. */
function waiversFor({ skills }: Space, { name, published }: Candidate, asked: string[]): string[] {
  const entry = skills.find(
    (skill) => skill.name === name && published && sameRepository(skill.source.url, published.repository.source.url),
  );
  return [...new Set([...(entry?.accept ?? []), ...asked])];
}

/** Reads and scans what `skills install` was given. Each item of `accept` is a rule, or several with commas. */
export async function prepareInstall(
  { home }: Manifest,
  space: Space,
  argument: string,
  flags: ReferenceFlags & { accept?: string[] },
): Promise<Installation> {
  const candidate = await readCandidate(home, space, argument, flags);
  const accept = waiversFor(space, candidate, flags.accept?.flatMap((rules) => rules.split(",")) ?? []);
  return { space, candidate, accept, scan: await scanSkill(candidate.name, candidate.files, accept) };
}

function spelling(source: Source, manifest: Manifest): string {
  const { kind, url } = source;
  if (kind !== "path") return sourceAnywhere(source);
  const folder = dirname(manifest.path);
  return (isWithin(folder, url) ? `./${relative(folder, url)}` : displayPath(url)).replaceAll(sep, "/");
}

/** The shortest entry that means this skill. */
async function entryFor(manifest: Manifest, published: PublishedSkill, accept: string[]): Promise<SkillConfig> {
  const { name, repository, ref, path } = published;
  const source = `${spelling(repository.source, manifest)}@${name}`;
  const keys = {
    ...(!(await repository.isOnlyOneNamed(name, path)) && { path: path || "." }),
    ...(ref !== undefined && { ref }),
    ...(accept.length > 0 && { accept }),
  };
  return Object.keys(keys).length > 0 ? { source, ...keys } : source;
}

async function declaring(
  manifest: Manifest,
  { space, accept }: Installation,
  published: PublishedSkill,
  flags: ManifestFlags,
): Promise<SkillRevision> {
  const { name, repository, path } = published;
  const entry = { keyPath: ["spaces", space.name, "skills", name], value: await entryFor(manifest, published, accept) };
  const uncopied = withoutCopy(manifest, space, name);
  const edits = { ...uncopied, manifest: [entry, ...uncopied.manifest] };
  const revision = await revise(manifest, space, `adds skill ${name} to space ${space.name}`, edits, flags);

  const key = skillLockKey(["spaces", space.name], name);
  const declared = declaredSkills(revision.manifest).find(({ lockKey }) => lockKey === key) as DeclaredSkill;
  const { source, ref } = declared;
  const pin = {
    source: source.lockName,
    ref,
    name: declared.path === undefined ? name : undefined,
    path,
    commit: repository.commit,
  };
  return { ...revision, request: { ...revision.request, skillPins: { [key]: pin } } };
}

function asOverlayFile(name: string, file: SkillFile): OverlayFile[] {
  if (file.kind === "unreadable" || !isInstallable(file.path) || isSkippedPath(file.path)) return [];
  const path = `${skillFolder(name)}/${file.path}`;
  if (file.kind === "link") return [{ path, mode: LINK_MODE, content: Buffer.from(file.target) }];
  return [{ path, mode: file.executable ? EXECUTABLE_MODE : FILE_MODE, content: file.content }];
}

async function copying(
  manifest: Manifest,
  { space, candidate, scan }: Installation,
  flags: ManifestFlags,
): Promise<SkillRevision> {
  const { name, place } = candidate;
  const files = candidate.files.flatMap((file) => asOverlayFile(name, file));
  checkContained(place, files, scan);
  const copied = await withCopy(manifest, space, name, files);
  const edits = { ...copied, manifest: [...withoutEntry(manifest, space, name), ...copied.manifest] };
  return revise(manifest, space, `space ${space.name} now gets skill ${name} from its overlay`, edits, flags);
}

/** A published skill is declared, and pinned at the commit that was scanned. Any other is copied into the overlay. */
export function reviseForInstall(
  manifest: Manifest,
  installation: Installation,
  flags: ManifestFlags,
): Promise<SkillRevision> {
  const { published } = installation.candidate;
  return published ? declaring(manifest, installation, published, flags) : copying(manifest, installation, flags);
}

export function discardDownload(folder: string, name: string, summary: string, dependsOn?: string[]): PlanItem {
  const steps = [{ kind: "set-aside" as const, path: folder }];
  return change({ target: `${INBOX}/${name}`, action: "remove", summary, dependsOn, steps });
}

/** Adds to the plan the scan of a copy, and clears the download from the INBOX once the skill is in place. */
export function completeInstall({ request }: SkillRevision, { space, candidate, scan }: Installation): Revise {
  const { name, download, published } = candidate;
  const group = groupIds.space(space.name);
  const copies = published ? [] : (request.overlayEdits ?? []).map(overlayKey);
  const withScan = (item: PlanItem): PlanItem =>
    "change" in item && copies.includes(item.change.key ?? "")
      ? change({ ...item.change, ...scanDetails(scan) })
      : item;
  return (sections) =>
    sections.map((section) => {
      const items = section.items.map(withScan);
      if (download && section.group.id === group && section.space && !section.space.layer.blocker) {
        const needed = [changeId(group, WORKTREE), LOCK_CHANGE];
        items.push(discardDownload(download, name, "installed, so the download goes to the backup", needed));
      }
      return { ...section, items };
    });
}
