import { extname } from "node:path";
import { createJiti } from "jiti";
import { messageOf } from "../../common/errors.js";
import { defineConfig } from "../../index.js";
import { compiled } from "./compile.js";
import { MAX_DEPTH, type Tree, tooDeep, Unreadable } from "./tree.js";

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
    if (error instanceof Unreadable) throw error;
    throw failure(error, path);
  } finally {
    process.stdout.write = write;
  }
}

function failure(error: unknown, path: string): Unreadable {
  const line = /^\d+/.exec(String((error as Error | undefined)?.stack).split(`${path}:`)[1] ?? "")?.[0];
  const cause = messageOf(error)
    .replace(/\s*\nRequire stack:.*/s, "")
    .replace(/\s*\n\s*/g, " ");
  return new Unreadable(
    `it failed to run: ${cause}`,
    "Mend the code, then run the command again.",
    Number(line) || undefined,
  );
}

function defaultOf(exported: unknown): unknown {
  const module = Object(exported) as { __esModule?: boolean; default?: unknown };
  const config = module.__esModule || Object.keys(module).length === 0 ? module.default : exported;
  if (config !== undefined) return config;
  throw new Unreadable("it has no default export", "End it with `export default defineConfig({ … })`.");
}

function treeOf(value: unknown, depth: number): Tree {
  if (depth > MAX_DEPTH) throw tooDeep();
  if (Array.isArray(value)) return { kind: "list", items: Array.from(value, (item) => treeOf(item, depth + 1)) };
  if (Object.prototype.toString.call(value) !== "[object Object]") return { kind: "scalar", value };
  const defined = Object.entries(value as object).filter(([, item]) => item !== undefined);
  return { kind: "map", entries: new Map(defined.map(([key, item]) => [key, treeOf(item, depth + 1)])) };
}
