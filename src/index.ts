import type { Config } from "./generated/manifest.js";

export type * from "./generated/manifest.js";

/** Gives a TypeScript or JavaScript manifest its types. It returns the manifest as it is. */
export function defineConfig(config: Config): Config {
  return config;
}
