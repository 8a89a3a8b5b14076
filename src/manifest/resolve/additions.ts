import type { SkillConfig, TypeConfig } from "../../generated/manifest.js";
import type { Additions, ExternalSkill } from "../model.js";
import { splitSkillReference } from "../source.js";
import type { Key } from "./key.js";

export function resolveAdditions({ skills, overlay }: TypeConfig, key: Key, skipped: boolean): Additions {
  return {
    skills: key
      .at("skills")
      .named(skills)
      .map((entry) => resolveSkill(...entry)),
    overlay: overlay && key.at("overlay").path(overlay, skipped),
  };
}

function resolveSkill(name: string, config: SkillConfig, key: Key): ExternalSkill {
  const { source, path, ref, accept = [] } = typeof config === "string" ? { source: config } : config;
  const sourceKey = typeof config === "string" ? key : key.at("source");
  const reference = splitSkillReference(source);
  return {
    name,
    source: sourceKey.repository(reference.spec),
    path: path && (/^\.\/?$/.test(path) ? "" : key.at("path").innerPath(path, "the skill's repository")),
    nameInSource: reference.name ? sourceKey.name(reference.name) : name,
    ref: key.at("ref").ref(ref),
    accept,
  };
}
