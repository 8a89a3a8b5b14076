import { execSync } from "node:child_process";
import { chmodSync, rmSync } from "node:fs";
import { build } from "esbuild";
import { writeValidators } from "./validators.mjs";

rmSync("dist", { recursive: true, force: true });
writeValidators();

await build({
  entryPoints: { wopal: "src/cli/main.ts", index: "src/index.ts" },
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  // jsonc-parser's CommonJS build hides its requires from bundlers.
  mainFields: ["module", "main"],
  // Imported only on paths that wopal never takes: Ink's debugger and cosmiconfig's own TypeScript loader.
  external: ["typescript"],
  alias: { "react-devtools-core": "node:util", "is-in-ci": "./scripts/not-in-ci.mjs" },
  // write-file-atomic reads __filename, which a module does not have.
  define: { "process.env.NODE_ENV": '"production"', __filename: "import.meta.filename" },
  banner: {
    js: 'import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url);',
  },
  logLevel: "warning",
});
chmodSync("dist/wopal.js", 0o755);

execSync("tsc -p tsconfig.types.json", { stdio: "inherit" });
