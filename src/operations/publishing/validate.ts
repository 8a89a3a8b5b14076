import { WopalError } from "../../common/errors.js";
import { isAtOrBelow } from "../../common/paths.js";
import { compareText, didYouMean, groupBy } from "../../common/text.js";
import type { History } from "../../git/history.js";
import { inPublisherRepository, type PublisherRepository } from "../../git/publisher.js";
import { MAIN } from "../../git/run.js";
import { sameVersion } from "../../git/trees.js";
import { archetypeFile, archetypesIn } from "../../layers/archetypes.js";
import { typeBranch, typesAmong } from "../../layers/branches.js";
import { compose } from "../../layers/compose.js";
import { COMMON_TYPE } from "../../manifest/model.js";
import { nameFault } from "../../manifest/names.js";
import { error, type Fault, type Finding, RULE_DESCRIPTIONS } from "./findings.js";
import { fileFaults, spaceFaults } from "./tree-checks.js";

export interface Tip {
  branch: string;
  commit: string;
}

/** The branches that an ontology publishes. */
interface Tips {
  main: Tip;
  types: Map<string, Tip>;
}

export interface Validation {
  path: string;
  /** What was checked. `common` is main. */
  types: string[];
  /** The branch for which the checked-out files were checked, where they are not its last commit. */
  workingTreeAs?: string;
  errors: number;
  warnings: number;
  findings: Finding[];
}

/** A local branch counts, and else the remote's: a clone has few local ones. */
export function publishedTips({ branches, remoteBranches, remoteHead, head }: PublisherRepository): Tips {
  const all = new Map([...remoteBranches, ...branches]);
  const branch = [MAIN, remoteHead, "master", head.branch].find((name) => name && all.has(name)) ?? "HEAD";
  const types = typesAmong(all.keys()).sort(compareText);
  return {
    main: { branch, commit: all.get(branch) ?? head.commit },
    types: new Map(
      types.map((type) => [type, { branch: `type/${type}`, commit: all.get(`type/${type}`) as string }] as const),
    ),
  };
}

function firstParents(history: History, tip: string): string[] {
  const commits = [tip];
  for (const commit of commits) commits.push(...history.get(commit).parents.slice(0, 1));
  return commits;
}

/** The branch that is checked out; for any other, or the merge of a pull request, the one that it was cut from. */
function branchOfHead({ history, head }: PublisherRepository, { main, types }: Tips): Tip | undefined {
  const tips = [main, ...types.values()];
  const named = tips.find(({ branch }) => branch === head.branch);
  if (named) return named;
  const lines = tips.map(({ commit }) => new Set(firstParents(history, commit)));
  const fork = firstParents(history, head.commit).find((commit) => lines.some((line) => line.has(commit)));
  return tips.find((_, index) => lines[index]?.has(fork ?? ""));
}

/** `rule`, or `rule:path` for one file or folder. */
function acceptedBy(accept: string[]): (fault: Fault) => boolean {
  const waivers = accept.map((item) => item.replace(/\/$/, "").split(/:(.*)/s));
  const rules = Object.keys(RULE_DESCRIPTIONS);
  const problems = waivers
    .filter(([rule = ""]) => !rules.includes(rule))
    .map(([rule = ""]) => ({
      cause: `--accept names "${rule}", which is not a rule`,
      next: didYouMean(rule, rules, "The rules are"),
    }));
  if (problems.length > 0) throw new WopalError("USAGE", problems);
  return (fault) => waivers.some(([rule, path]) => rule === fault.rule && (!path || isAtOrBelow(path, fault.file)));
}

function typeNameFaults(type: string, file: string): Fault[] {
  const fault = nameFault(type);
  return fault ? [error("name", file, 1, `no manifest can name the type "${type}": ${fault}`)] : [];
}

type TypeFault = Fault & { type: string; branch: string };

async function faultsOfTypes({ store, history }: PublisherRepository, { main, types }: Tips): Promise<TypeFault[][]> {
  const base = history.get(main.commit).tree;
  const inMain = await store.files(base);
  const ofType = (type: string, faults: Fault[]): TypeFault[] =>
    faults.map((fault) => ({ ...fault, type, branch: main.branch }));
  const archetypes = await archetypesIn(store, base);
  const ofArchetype = async (archetype: string): Promise<TypeFault[]> =>
    ofType(archetype, [
      ...typeNameFaults(archetype, archetypeFile(archetype)),
      ...(await spaceFaults(store, { tree: base, archetype })),
    ]);
  const ofBranch = async ([type, { branch, commit }]: [string, Tip]): Promise<TypeFault[]> => {
    const composition = { typePin: commit, typeTree: history.get(commit).tree, mainPin: main.commit };
    const tree = await compose(store, { ...composition, parentTree: base, ancestorPins: [] });
    const files = await store.files(tree);
    const faults = [...(await fileFaults(store, tree)), ...(await spaceFaults(store, { tree, base }))];
    const isMains = ({ file }: Fault): boolean =>
      inMain.has(file) && (!files.has(file) || sameVersion(files.get(file), inMain.get(file)));
    const unusable =
      typeBranch(type) === branch
        ? typeNameFaults(type, ".")
        : [error("name", ".", 1, `the type "${type}" is main, so nobody gets this branch`)];
    return [...unusable, ...faults].map((fault) => ({ ...fault, type, branch: isMains(fault) ? main.branch : branch }));
  };
  return Promise.all([
    fileFaults(store, base).then((faults) => ofType(COMMON_TYPE, faults)),
    ...(archetypes
      ? archetypes.map(ofArchetype)
      : [
          spaceFaults(store, { tree: base }).then((faults) => ofType(COMMON_TYPE, faults)),
          ...[...types].map(ofBranch),
        ]),
  ]);
}

/** Checks main and each type as their users would get them from these commits. */
export async function validateTips(repository: PublisherRepository, tips: Tips, accept: string[]): Promise<Validation> {
  const { path, store, history } = repository;
  const isAccepted = acceptedBy(accept);
  const faults = (await faultsOfTypes(repository, tips)).flat();
  const findings = groupBy(faults, ({ type: _, ...fault }) => JSON.stringify(fault)).map((same): Finding => {
    const { type: _, ...fault } = same[0];
    return { ...fault, types: [...new Set(same.map(({ type }) => type))], accepted: isAccepted(fault) };
  });
  const rank = ({ branch }: Finding): string => (branch === tips.main.branch ? "" : branch);
  findings.sort((a, b) => compareText(rank(a), rank(b)) || compareText(a.file, b.file) || a.line - b.line);
  const count = (wanted: Fault["severity"]): number =>
    findings.filter(({ severity, accepted }) => severity === wanted && !accepted).length;
  const published = (await archetypesIn(store, history.get(tips.main.commit).tree)) ?? tips.types.keys();
  const types = [...new Set([COMMON_TYPE, ...published])];
  return { path, types, errors: count("error"), warnings: count("warning"), findings };
}

/** `ontology validate`. The files on disk take the place of the branch that they will be committed or merged to. */
export function validateOntology(folder: string | undefined, accept: string[]): Promise<Validation> {
  return inPublisherRepository(folder, async (repository) => {
    const { history, head, workingTree } = repository;
    const tips = publishedTips(repository);
    const tip = workingTree && branchOfHead(repository, tips);
    if (!tip || history.get(tip.commit).tree === workingTree) return validateTips(repository, tips, accept);
    tip.commit = await history.commit(workingTree, [head.commit], "The working tree");
    return { ...(await validateTips(repository, tips, accept)), workingTreeAs: tip.branch };
  });
}
