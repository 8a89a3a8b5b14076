import { extname, join } from "node:path";
import { createJiti, type TransformOptions } from "jiti";
import { version } from "jiti/package.json";
import { isUnwritable, messageOf } from "../../common/errors.js";
import { withoutCredentials } from "../../common/text.js";
import { homeLayout } from "../../home/layout.js";
import { digestOf, exists, readText, writeOwnFile } from "../../host/files.js";
import { defineConfig } from "../../index.js";
import { MAX_DEPTH, ParseError, type Tree, tooDeep } from "./tree.js";

/** Runs a TypeScript or JavaScript manifest, and gives its default export. */
export async function readScript(path: string, text: string, home: string): Promise<Tree> {
  const jiti = createJiti(path, {
    virtualModules: { wopal: { defineConfig } },
    transform: (options) => ({ code: compiled(options, home) }),
    fsCache: false,
    moduleCache: false,
    interopDefault: false,
  });
  const write = process.stdout.write;
  // Standard output belongs to the command's report, so what a manifest prints goes to standard error.
  process.stdout.write = process.stderr.write.bind(process.stderr);
  try {
    const exported = await jiti.evalModule(text, {
      filename: path,
      ext: extname(path).toLowerCase(),
      async: true,
      forceTranspile: true,
    });
    return treeOf(await defaultOf(exported), 0);
  } catch (error) {
    if (error instanceof ParseError) throw error;
    throw failure(error, path);
  } finally {
    process.stdout.write = write;
  }
}

function failure(error: unknown, path: string): ParseError {
  const line = /^\d+/.exec(String((error as Error | undefined)?.stack).split(`${path}:`)[1] ?? "")?.[0];
  const cause = messageOf(error)
    .replace(/\s*\nRequire stack:.*/s, "")
    .replace(/\s*\n\s*/g, " ");
  return new ParseError(
    `it failed to run: ${cause}`,
    "Fix the code, then run the command again.",
    Number(line) || undefined,
  );
}

function defaultOf(exported: unknown): unknown {
  const module = Object(exported) as { __esModule?: boolean; default?: unknown };
  const config = module.__esModule || Object.keys(module).length === 0 ? module.default : exported;
  if (config !== undefined) return config;
  throw new ParseError("it has no default export", "End it with `export default defineConfig({ … })`.");
}

function treeOf(value: unknown, depth: number): Tree {
  if (depth > MAX_DEPTH) throw tooDeep();
  if (Array.isArray(value)) return { kind: "list", items: Array.from(value, (item) => treeOf(item, depth + 1)) };
  if (Object.prototype.toString.call(value) !== "[object Object]") return { kind: "scalar", value };
  const defined = Object.entries(value as object).filter(([, item]) => item !== undefined);
  return { kind: "map", entries: new Map(defined.map(([key, item]) => [key, treeOf(item, depth + 1)])) };
}

/**
 * Compiles a manifest's module, through a cache in a home that is already in use. jiti's own cache lies in the shared
 * temporary folder, where another user could plant code, and would keep a URL's token.
 */
function compiled(options: TransformOptions, home: string): string {
  const path = join(homeLayout.cache(home), "manifests", digestOf(`${options.filename} ${options.async}`));
  const stamp = `\n// ${digestOf(version + JSON.stringify(options))}`;
  const cached = readText(path);
  if (cached?.endsWith(stamp)) return cached;

  const code = createJiti(import.meta.url, { fsCache: false }).transform(options);
  try {
    const holdsToken = withoutCredentials(options.source) !== options.source;
    if (!holdsToken && exists(homeLayout.reconcile(home))) writeOwnFile(path, code + stamp);
  } catch (error) {
    if (!isUnwritable(error)) throw error;
  }
  return code;
}
