import { MAIN } from "../git/run.js";
import { COMMON_TYPE } from "../manifest/model.js";

export function typeBranch(type: string): string {
  return type === COMMON_TYPE ? MAIN : `type/${type}`;
}

export function spaceBranch(space: string): string {
  return `space/${space}`;
}

function isTypeBranch(branch: string): boolean {
  return branch.startsWith("type/");
}

/** The types that a list of branches publishes. */
export function typesAmong(branches: Iterable<string>): string[] {
  return [...branches].filter(isTypeBranch).map((branch) => branch.slice("type/".length));
}

/** An adopted space may be on any branch that is not main's or a type's. */
export function isSpaceBranch(branch: string): boolean {
  return branch !== MAIN && !isTypeBranch(branch);
}
