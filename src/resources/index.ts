import { homeBase } from "./base.js";
import { managedFiles } from "./files.js";
import { spaceFolders } from "./folders.js";
import { lockFile } from "./lock.js";
import { type ManifestSubject, manifestFile } from "./manifest.js";
import { spaceMemory } from "./memory.js";
import { spaceMeta } from "./meta.js";
import { type OntologySubject, ontologyLayers } from "./ontology.js";
import { overlayFiles } from "./overlay.js";
import { pluginEntries } from "./plugins.js";
import { ontologyRegistration, spaceRegistration } from "./registry.js";
import { spaceRepos } from "./repos.js";
import { finishedResolutions } from "./resolutions.js";
import type { Resource } from "./resource.js";
import { spaceRoot } from "./root.js";
import { seededFiles } from "./seeds.js";
import { spaceSkills, typeSkills } from "./skills.js";
import type { SpaceSubject } from "./space.js";
import { spaceStructure } from "./structure.js";
import { spaceWorktree } from "./worktree.js";

// Each list is in the order in which a plan shows its changes.

export const manifestResources: Resource<ManifestSubject>[] = [overlayFiles, manifestFile, lockFile];

export const ontologyResources: Resource<OntologySubject>[] = [
  ontologyLayers,
  typeSkills,
  finishedResolutions,
  ontologyRegistration,
];

export const homeResources: Resource<ManifestSubject>[] = [homeBase];

export const spaceResources: Resource<SpaceSubject>[] = [
  spaceRoot,
  spaceWorktree,
  spaceSkills,
  spaceMemory,
  spaceFolders,
  seededFiles,
  spaceMeta,
  pluginEntries,
  managedFiles,
  spaceRepos,
  spaceStructure,
  spaceRegistration,
];
