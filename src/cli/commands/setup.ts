import { dirname } from "node:path";
import { Option } from "commander";
import { WopalError } from "../../common/errors.js";
import { listed, plural, printable, shellWord } from "../../common/text.js";
import type { Config, TargetName } from "../../generated/manifest.js";
import { fileLabel, realPath } from "../../host/paths.js";
import { findProgram } from "../../host/programs.js";
import type { InitOptions } from "../../manifest/create.js";
import { findManifest } from "../../manifest/find.js";
import { givenManifest, presumedHome } from "../../manifest/flags.js";
import { checkLocalFiles, loadManifest } from "../../manifest/load.js";
import { ignoredLocalEntries, ignoreLocalFiles } from "../../manifest/local.js";
import { declaredSkills } from "../../manifest/model.js";
import type { Format } from "../../manifest/read/index.js";
import { literalTokens } from "../../manifest/resolve/servers.js";
import { STARTER } from "../../manifest/source.js";
import type { AgentImport } from "../../operations/import/agent.js";
import type { ImportNotice } from "../../operations/import/ontologies.js";
import { checkAccepted } from "../../skills/scan/scan.js";
import { TARGET_NAMES } from "../../targets/index.js";
import { list, type Report } from "../../ui/report.js";
import { paint } from "../../ui/style.js";
import { command, type GlobalFlags, reporting, withLocalFlag } from "../command.js";
import { type ConsentFlags, converge, withConsentFlags } from "../converge.js";

interface FormatFlag {
  format: Format;
}

function formatOption(): Option {
  return new Option("--format <format>", "the manifest's format").choices(["ts", "yaml", "json"]).default("ts");
}

function newManifestPath({ config, format }: FormatFlag & GlobalFlags): string {
  return (config && givenManifest({ config })) || realPath(`wopal.config.${format}`);
}

/** `wopal apply`, with the flags that it needs to reach this manifest and this home. No `path` stands for one in this folder. */
async function nextCommand(path: string | undefined, { home }: GlobalFlags): Promise<string> {
  const found = await findManifest({ home }).catch(() => undefined);
  const flags = [
    ...(path === undefined || found === path ? [] : ["--config", path]),
    ...(home ? ["--home", home] : []),
  ];
  return ["wopal", "apply", ...flags].map(shellWord).join(" ");
}

interface WrittenManifest {
  data: { manifest: string; files: string[]; next: string };
  /** The first and the last line of the command's text. */
  wrote: string;
  next: string;
}

async function writeManifest(path: string, config: Config, flags: GlobalFlags): Promise<WrittenManifest> {
  const files = (await import("../../manifest/create.js")).createManifest(path, config);
  const next = await nextCommand(path, flags);
  const [manifest, editorFile] = files.map((file) => printable(fileLabel(file)));
  return {
    data: { manifest: path, files, next },
    wrote: `Wrote ${manifest}${editorFile ? `, and ${editorFile} for completion in your editor` : ""}.`,
    next: `Next: ${printable(next)}`,
  };
}

export const initCommand = command(
  "init",
  "Write a first manifest in this folder, with the agents on PATH as its targets.",
  "wopal init",
  "wopal init --format yaml --source acme/ontology",
)
  .addOption(formatOption())
  .option("--source <source>", "the ontology: owner/repo, a git URL or a path", STARTER)
  .option("--path <folder>", "the folder of the space `work`", "~/spaces/work")
  .action(
    reporting<InitOptions & FormatFlag>(async (flags) => {
      const { initialConfig } = await import("../../manifest/create.js");
      const path = newManifestPath(flags);
      const { data, wrote, next } = await writeManifest(
        path,
        await initialConfig(
          path,
          flags,
          TARGET_NAMES.filter((name) => findProgram(name)),
        ),
        flags,
      );
      const gitignore = ignoreLocalFiles(dirname(path));
      const ignores = gitignore
        ? [`${printable(fileLabel(gitignore))} keeps wopal.local.*, your own additions, out of git.`]
        : [];
      return { data: { ...data, gitignore }, text: [wrote, ...ignores, next].join("\n") };
    }),
  );

function countLine(names: string[], noun: string, nouns?: string): string {
  return `  ${plural(names.length, noun, nouns)}${names.length > 0 ? `: ${listed(names, 20)}` : ""}`;
}

function noticeLines({ summary, next }: ImportNotice): string[] {
  return [`  · ${summary}`, ...(next ? [`    → ${next}`] : [])];
}

interface ImportFlags extends FormatFlag, ConsentFlags {
  from?: TargetName;
  local?: boolean;
}

async function importFromAgent(agent: TargetName, flags: ImportFlags): Promise<Report> {
  const { importGoal, planImport } = await import("../../operations/import/agent.js");
  const goal = (): ReturnType<typeof importGoal> => importGoal(newManifestPath(flags), flags);
  const { manifest, isNew } = await goal();
  const next = await nextCommand(isNew && !flags.config ? undefined : manifest.path, flags);
  let result: AgentImport | undefined;
  const report = await converge(
    {
      command: `import --from ${agent}`,
      home: manifest.home,
      // Recovery from a killed run comes first, and may change the manifest.
      plan: async () => {
        result = await planImport(agent, await goal(), flags);
        return result.plan;
      },
      next: () => next,
      idle: `${agent} has nothing new to import`,
    },
    flags,
  );
  return { ...report, data: { ...(report.data as object), taken: result?.taken, variables: result?.variables } };
}

export const importCommand = withConsentFlags(
  withLocalFlag(
    command(
      "import",
      "Write a manifest in this folder for the ontologies and spaces that a home already has; or, with --from, take in an agent's set-up.",
      "wopal import",
      "wopal import --format yaml --home /srv/wopal",
      "wopal import --from claude",
    ),
  ),
)
  .addOption(
    new Option(
      "--from <agent>",
      "take this agent's skills, sub-agents, commands, instructions and MCP servers",
    ).choices(["claude", "codex", "opencode"]),
  )
  .addOption(formatOption())
  .action(
    reporting<ImportFlags>(async (flags) => {
      if (flags.from) return importFromAgent(flags.from, flags);
      if (flags.local)
        throw new WopalError("USAGE", { cause: "--local needs --from", next: "Name an agent, or leave --local out." });
      const { describeHome } = await import("../../operations/import/home.js");
      const [path, home] = [newManifestPath(flags), presumedHome(flags)];
      const { config, notices } = await describeHome(home, path);
      const { data, wrote, next } = await writeManifest(path, config, flags);
      const [ontologies, spaces] = [Object.keys(config.ontologies ?? {}), Object.keys(config.spaces ?? {})];
      const lines = [
        countLine(ontologies, "ontology", "ontologies"),
        countLine(spaces, "space"),
        ...notices.flatMap(noticeLines),
      ];
      const named = (names: string[]): object => list(names.map((name) => ({ name })));
      return {
        data: { ...data, home, ontologies: named(ontologies), spaces: named(spaces), notices },
        text: [wrote, ...lines.map(printable), next].join("\n"),
      };
    }),
  );

export const validateCommand = command(
  "validate",
  "Check the manifest and the lock, offline.",
  "wopal validate",
).action(
  reporting(async (flags) => {
    const manifest = await loadManifest(flags);
    checkLocalFiles(manifest);
    await checkAccepted(manifest, declaredSkills(manifest));
    const { path, home, profile, ontologies, spaces } = manifest;
    const notices = [...literalTokens(manifest), ...ignoredLocalEntries(manifest)];
    const warnings = notices.flatMap(({ summary, next }) => [`\n  · ${printable(summary)}`, `\n    → ${next}`]);
    const skipped = spaces.filter((space) => space.skipped).length;
    const counts = `${plural(ontologies.length, "ontology", "ontologies")}, ${plural(spaces.length, "space")}`;
    const brief = ({ name, skipped }: { name: string; skipped: boolean }): object => ({ name, skipped });
    return {
      data: {
        manifest: path,
        home,
        profile,
        ontologies: list(ontologies.map(brief)),
        spaces: list(spaces.map(brief)),
        notices,
      },
      text: `${paint("green", "✓")} ${printable(fileLabel(path))} is valid: ${counts}${skipped > 0 ? ` (${skipped} skipped here)` : ""}.${warnings.join("")}`,
    };
  }),
);
