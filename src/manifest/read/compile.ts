import { join } from "node:path";
import { createJiti, type TransformOptions } from "jiti";
import { version } from "jiti/package.json";
import { isUnwritable } from "../../common/errors.js";
import { withoutCredentials } from "../../common/text.js";
import { homeLayout } from "../../home/layout.js";
import { digestOf, exists, readText, writeOwnFile } from "../../host/files.js";

/**
 * Compiles a manifest's module, through a cache in a home that is already in use. jiti's own cache lies in the shared
 * temporary folder, where another user could plant code, and would keep a URL's token.
 */
export function compiled(options: TransformOptions, home: string): string {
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
