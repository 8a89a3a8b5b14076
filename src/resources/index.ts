import type { Resource } from "../core/resource.js";
import { homeBase } from "./home/base.js";
import { type ManifestSubject, manifestFile, overlayFiles } from "./manifest/files.js";
import { lockFile } from "./manifest/lock.js";
import { type OntologySubject, ontologyLayers } from "./ontology/layers.js";
import { finishedResolutions } from "./ontology/resolutions.js";
import { ontologyRegistration, spaceRegistration } from "./registry.js";
import { spaceSkills, typeSkills } from "./skills.js";
import { declaredFiles, seededFiles, spaceFolders } from "./space/files.js";
import { spaceMemory } from "./space/memory.js";
import { spaceRepos } from "./space/repos.js";
import { spaceRoot } from "./space/root.js";
import { pluginEntries, spaceMeta } from "./space/selection.js";
import { spaceStructure } from "./space/structure.js";
import type { SpaceSubject } from "./space/subject.js";
import { spaceWorktree } from "./space/worktree.js";

// Each list is in the order in which its resources run, and in which a plan shows their changes.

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
  declaredFiles,
  spaceRepos,
  spaceStructure,
  spaceRegistration,
];
