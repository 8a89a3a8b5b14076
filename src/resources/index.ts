import type { Resource } from "../core/resource.js";
import { homeBase } from "./home/base.js";
import { memoryLauncher } from "./home/launcher.js";
import { userTargets } from "./home/user-targets.js";
import { localWarnings, type ManifestSubject, manifestFile, overlayFiles, serverWarnings } from "./manifest/files.js";
import { lockFile } from "./manifest/lock.js";
import { type OntologySubject, ontologyLayers } from "./ontology/layers.js";
import { unmatchedProtection } from "./ontology/protect.js";
import { finishedResolutions } from "./ontology/resolutions.js";
import { ontologyRegistration, spaceRegistration } from "./registry.js";
import { spaceSkills, typeSkills } from "./skills.js";
import { declaredFiles, seededFiles, spaceFolders } from "./space/files.js";
import { clonedFiles, runtimeFolder, runtimeLink, withRootExclude } from "./space/guest.js";
import { localSettings } from "./space/local-settings.js";
import { spaceMemory } from "./space/memory.js";
import { spaceMeta } from "./space/meta.js";
import { spaceRepos } from "./space/repos.js";
import { spaceRoot } from "./space/root.js";
import { searchableFolders } from "./space/searchable.js";
import { spaceStructure } from "./space/structure.js";
import type { SpaceSubject } from "./space/subject.js";
import { spaceTargets } from "./space/targets.js";
import { spaceWorktree } from "./space/worktree.js";

// Each list is in the order in which its resources run, and in which a plan shows their changes.

export const manifestResources: Resource<ManifestSubject>[] = [
  overlayFiles,
  manifestFile,
  lockFile,
  serverWarnings,
  localWarnings,
];

export const ontologyResources: Resource<OntologySubject>[] = [
  ontologyLayers,
  typeSkills,
  finishedResolutions,
  unmatchedProtection,
  ontologyRegistration,
];

export const homeResources: Resource<ManifestSubject>[] = [homeBase, userTargets, memoryLauncher];

export const spaceResources: Resource<SpaceSubject>[] = [
  spaceRoot,
  clonedFiles,
  spaceWorktree,
  spaceSkills,
  runtimeFolder,
  runtimeLink,
  spaceMemory,
  spaceFolders,
  seededFiles,
  searchableFolders,
  spaceMeta,
  localSettings,
  declaredFiles,
  spaceRepos,
  spaceStructure,
  withRootExclude(spaceTargets),
  spaceRegistration,
];
