import { InvalidArgumentError } from "commander";
import { WopalError } from "../common/errors.js";
import { withoutCredentials } from "../common/text.js";
import { findHome } from "../manifest/find.js";
import { list, type Report } from "../ui/report.js";
import { foundText } from "../ui/skills.js";
import { whileWorking } from "../ui/terminal.js";
import { command, type GlobalFlags, reporting } from "./command.js";

interface FindFlags extends GlobalFlags {
  from?: string;
  ref?: string;
  limit?: number;
}

const USUAL_LIMIT = 20;

function count(value: string): number {
  if (!/^[1-9]\d{0,5}$/.test(value)) throw new InvalidArgumentError("Give a whole number from 1 up.");
  return Number(value);
}

async function inDirectory(query: string, { ref, limit = USUAL_LIMIT }: FindFlags): Promise<Report> {
  if (ref !== undefined)
    throw new WopalError("USAGE", { cause: "--ref needs --from", next: "Name the repository, or leave --ref out." });
  if (!query)
    throw new WopalError("USAGE", {
      cause: "there is nothing to search for",
      next: "Give a query, or list a repository with --from.",
    });
  const { searchDirectory } = await import("../skills/directory.js");
  const found = (await searchDirectory(query, limit)).map((skill) => ({
    ...skill,
    reference: `${skill.source}@${skill.name}`,
  }));
  return { data: list(found), text: foundText(found, "installs") };
}

async function inRepository(query: string, from: string, flags: FindFlags): Promise<Report> {
  const { openRepository } = await import("../reconcile/skills/reference.js");
  const repository = await openRepository(await findHome(flags), from, flags.ref);
  const [source, words] = [withoutCredentials(from), query.toLowerCase().split(/\s+/)];
  const found = (await repository.skills())
    .filter(({ name, title, description }) =>
      words.every((word) => [name, title, description].join(" ").toLowerCase().includes(word)),
    )
    .slice(0, flags.limit)
    .map(({ name, description, path }) => ({ name, source, path, description, reference: `${source}@${name}` }));
  return { data: list(found), text: foundText(found, "description", flags.ref) };
}

export const skillsFindCommand = command(
  "find [query...]",
  "Search the public directory of skills, or one repository.",
  "wopal skills find pdf",
  "wopal skills find --from anthropics/skills",
)
  .option("--from <source>", "search this repository's names and descriptions instead")
  .option("--ref <ref>", "with --from: a branch, tag or commit")
  .option("--limit <n>", `the most results to show (default: ${USUAL_LIMIT}; with --from, all)`, count)
  .action(
    reporting<FindFlags, [string[]]>((flags, words) => {
      const query = words.join(" ").trim();
      return whileWorking(
        "Searching",
        flags.from === undefined ? inDirectory(query, flags) : inRepository(query, flags.from, flags),
      );
    }),
  );
