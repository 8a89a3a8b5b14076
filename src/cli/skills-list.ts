import { readRegistry, selectSpace, spaceHolding } from "../host/registry.js";
import { findHome } from "../manifest/find.js";
import { list } from "../ui/report.js";
import { skillsText } from "../ui/skills.js";
import { aboutSpace, command, reporting, type SpaceFlag } from "./command.js";

export const skillsListCommand = aboutSpace(
  command(
    "list",
    "List a space's skills, with the layer of each and what it shadows. Outside a space, list the base's.",
    "wopal skills list --space work",
  ),
).action(
  reporting<SpaceFlag>(async (flags) => {
    const { baseSkills, spaceSkills } = await import("../reconcile/skills/list.js");
    const home = await findHome(flags);
    const space = flags.space ?? spaceHolding(readRegistry(home), process.cwd());
    const skills = space === undefined ? baseSkills(home) : await spaceSkills(home, selectSpace(home, space));
    return { data: { space, ...list(skills) }, text: skillsText(skills, space) };
  }),
);
