import type { Additions, ExternalSkill, Manifest, Space } from "./model.js";

/** An external skill, with where the manifest and the lock keep it. */
export interface DeclaredSkill extends ExternalSkill {
  keyPath: string[];
  lockKey: string;
}

/** `layerPath` is where the manifest declares the layer: `spaces`, `work`, or `ontologies`, `team`, `types`, `data`. */
export function skillLockKey([section, ...rest]: string[], name: string): string {
  return (section === "spaces" ? [section, ...rest, name] : ["types", rest[0], rest[2], name]).join("/");
}

export function skillsOfLayer({ skills }: Additions, layerPath: string[]): DeclaredSkill[] {
  return skills.map((skill) => ({
    ...skill,
    keyPath: [...layerPath, "skills", skill.name],
    lockKey: skillLockKey(layerPath, skill.name),
  }));
}

/** Every skill of a manifest, also those that are skipped here. */
export function declaredSkills({ ontologies, spaces }: Pick<Manifest, "ontologies" | "spaces">): DeclaredSkill[] {
  return [
    ...ontologies.flatMap(({ name, types }) =>
      types.flatMap((type) => skillsOfLayer(type, ["ontologies", name, "types", type.name])),
    ),
    ...spaces.flatMap((space) => skillsOfLayer(space, ["spaces", space.name])),
  ];
}

/** The skills that a space declares, then those of its type and of the types that it extends. */
export function skillsReaching(manifest: Manifest, space: Space): DeclaredSkill[] {
  const { types = [] } = manifest.ontologies.find(({ name }) => name === space.ontology) ?? {};
  const ofType = (name: string): DeclaredSkill[] => {
    const type = types.find((candidate) => candidate.name === name);
    return type ? [...skillsOfLayer(type, ["ontologies", space.ontology, "types", name]), ...ofType(type.extends)] : [];
  };
  return [...skillsOfLayer(space, ["spaces", space.name]), ...ofType(space.type)];
}
