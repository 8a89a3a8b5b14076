import { join } from "node:path";
import { messageOf, WopalError } from "../common/errors.js";
import { printable, withoutCredentials } from "../common/text.js";
import { exists, writeOwnFile } from "../host/files.js";
import { hasPackages, installPackages } from "../host/packages.js";

const LANCEDB_VERSION = "0.37.1";
const ARROW_VERSION = "18.1.0";
const NO_BUILD = `LanceDB has no build for ${process.platform} ${process.arch}`;
const QUESTION = `Install LanceDB ${LANCEDB_VERSION} with npm (about 200 MB), so that agents recall what a space remembers?`;

/** The starter's plugin loads LanceDB from this folder. */
export function lanceDbFolder(home: string): string {
  return join(home, "lancedb");
}

/** The name that LanceDB gives to its native build for this machine, if it publishes one. */
function nativeBuild(): string | undefined {
  const { platform, arch } = process;
  if (platform === "darwin") return arch === "arm64" ? "darwin-arm64" : undefined;
  if (arch !== "x64" && arch !== "arm64") return undefined;
  if (platform === "win32") return `win32-${arch}-msvc`;
  if (platform !== "linux") return undefined;
  const { header } = process.report.getReport() as { header: { glibcVersionRuntime?: string } };
  return `linux-${arch}-${header.glibcVersionRuntime ? "gnu" : "musl"}`;
}

/** Only this machine's native build: the optional dependencies would add a model runtime and more than double the size. */
function pinnedPackages(): Record<string, string> {
  return {
    "@lancedb/lancedb": LANCEDB_VERSION,
    [`@lancedb/lancedb-${nativeBuild()}`]: LANCEDB_VERSION,
    "apache-arrow": ARROW_VERSION,
  };
}

/** Installs the pinned LanceDB into the home, unless it is there. */
export async function installLanceDb(home: string): Promise<void> {
  if (!nativeBuild()) throw new WopalError("INSTALL_FAILED", { cause: NO_BUILD });
  await installPackages(lanceDbFolder(home), pinnedPackages());
}

/** Offers LanceDB once, and returns a line for the user, if there is one. A failure never keeps the engine from starting. */
export async function prepareMemory({
  home,
  ask,
}: {
  home: string;
  ask?: (question: string) => Promise<boolean>;
}): Promise<string | undefined> {
  const declined = `${lanceDbFolder(home)}.declined`;
  if (exists(declined) || hasPackages(lanceDbFolder(home), pinnedPackages())) return undefined;
  if (!nativeBuild()) return `Memory recall is off: ${NO_BUILD}.`;
  if (!ask) return "Memory recall needs LanceDB. Run `wopal start` in a terminal to install it.";
  const accepted = await ask(QUESTION);
  try {
    if (!accepted) {
      writeOwnFile(declined, "Delete this file, and `wopal start` offers to install LanceDB again.\n");
      return `LanceDB was not installed. To be asked again, delete ${printable(declined)}`;
    }
    await installLanceDb(home);
    return `Installed LanceDB in ${printable(lanceDbFolder(home))}`;
  } catch (error) {
    const cause = printable(withoutCredentials(messageOf(error)));
    return `LanceDB was not installed: ${cause}. The next \`wopal start\` offers it again.`;
  }
}
