import { isBuiltin } from "node:module";
import { dirname, join, resolve } from "node:path";
import { isJsonObject } from "../common/json.js";
import { exists, readText, statOf } from "../host/files.js";
import { parseSettings } from "../host/jsonc.js";
import { isWithin, pathAndParents } from "../host/paths.js";

/** The package that an import names. Paths, `bun:sqlite` and aliases such as `@/x` name none. */
const PACKAGE = /^((?:@[a-z\d][\w.-]*\/)?[a-z\d][\w.-]*)(?:\/|$)/i;
const ENDINGS = ["", ".ts", ".tsx", ".js", "/index.ts", "/index.js"];

/** The script that a path stands for. TypeScript's imports name `x.ts` as `x.js`. */
export function scriptAt(path: string): string | undefined {
  const candidates = [path, path.replace(/\.js$/, "")].flatMap((stem) => ENDINGS.map((ending) => stem + ending));
  return candidates.find((file) => /\.[cm]?[jt]sx?$/.test(file) && statOf(file)?.isFile());
}

/** What a script imports as it loads. An import of types alone loads nothing. */
async function importsOf(file: string): Promise<string[]> {
  const { parse } = await import("@babel/parser");
  const { program } = parse(readText(file) ?? "", {
    sourceType: "module",
    errorRecovery: true,
    plugins: ["typescript", "decorators", ...(file.endsWith("ts") ? [] : (["jsx"] as const))],
  });
  return program.body.flatMap((node) => {
    if (!("source" in node) || !node.source) return [];
    const parts = [node, ...("specifiers" in node ? (node.specifiers ?? []) : [])];
    const [isType, ...ofNames] = parts.map(
      (part) =>
        ("importKind" in part && part.importKind === "type") || ("exportKind" in part && part.exportKind === "type"),
    );
    return isType || (ofNames.length > 0 && ofNames.every(Boolean)) ? [] : node.source.value;
  });
}

/** The `dependencies` of the nearest package.json, at or below `top`. */
function declaredFor(entry: string, top: string): Record<string, string> {
  const folders = pathAndParents(dirname(entry)).filter((folder) => isWithin(top, folder));
  const file = folders.map((folder) => join(folder, "package.json")).find(exists);
  const { dependencies } = file ? parseSettings(file, readText(file) ?? "") : {};
  const entries = Object.entries(isJsonObject(dependencies) ? dependencies : {});
  return Object.fromEntries(entries.map(([name, range]) => [name, String(range)]));
}

interface PluginImports {
  /** Its entry, and the scripts that this leads to. */
  scripts: string[];
  /** What it imports or declares, each with its range of versions. */
  packages: Record<string, string>;
  /** Whether it imports a package that is not installed where it lies. */
  lacksPackage: boolean;
}

/** Reads a plugin's imports, and runs none of it. `top` is the root of its ontology. */
export async function readImports(entry: string, top: string): Promise<PluginImports> {
  const scripts = new Set([entry]);
  const imported = new Set<string>();
  for (const file of scripts) {
    for (const specifier of await importsOf(file)) {
      const script = specifier.startsWith(".") && scriptAt(resolve(dirname(file), specifier));
      const name = PACKAGE.exec(specifier)?.[1];
      if (script) scripts.add(script);
      else if (name && name !== "bun" && !isBuiltin(specifier)) imported.add(name);
    }
  }
  const undeclared = Object.fromEntries([...imported].map((name) => [name, "latest"]));
  const packages = { ...undeclared, ...declaredFor(entry, top) };
  const isInstalled = (name: string): boolean =>
    pathAndParents(dirname(entry)).some((folder) => exists(join(folder, "node_modules", name)));
  return { scripts: [...scripts], packages, lacksPackage: ![...imported].every(isInstalled) };
}
