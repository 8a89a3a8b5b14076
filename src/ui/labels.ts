import type { Plan } from "../generated/plan.js";

/** Names a plan's changes, by id, where no heading stands above them: `work: projects/api`. */
export function changeLabels({ groups, changes }: Plan): (id: string) => string {
  const owners = new Map(
    groups.filter(({ kind }) => kind === "space" || kind === "ontology").map(({ id, name }) => [id, `${name}: `]),
  );
  const labels = new Map(changes.map(({ id, group, target }) => [id, `${owners.get(group) ?? ""}${target}`]));
  return (id) => labels.get(id) ?? id;
}
