// Builds dist/. Start-up is most of a plan's time, so the program is one script with its compiled code beside it,
// and the large libraries that few runs need are separate files.
import { execSync, spawnSync } from "node:child_process";
import { chmodSync, existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { build } from "esbuild";
import { writeValidators } from "./validators.mjs";

const { resolve } = createRequire(import.meta.url);
const jiti = resolve("jiti/package.json").replace("package.json", "");

/** By the name under which it is imported: the file that it gets in dist/, and its source. */
const LIBRARIES = {
  jiti: ["jiti", `${jiti}lib/jiti.cjs`],
  "../dist/babel.cjs": ["jiti-babel", `${jiti}dist/babel.cjs`],
  "@babel/parser": ["babel-parser", "@babel/parser"],
  "@secretlint/secretlint-rule-preset-recommend": ["secretlint", "@secretlint/secretlint-rule-preset-recommend"],
  "@decimalturn/toml-patch": ["toml-patch", "@decimalturn/toml-patch"],
  "fast-glob": ["fast-glob", "fast-glob"],
};

/** The largest validators, which a plan does not use. Each is loaded at its first call. */
const LATE_VALIDATORS = ["plan", "journal"];

/** Ink awaits at its top level, which only a module can do. */
const INK_VIEWS = ["plan-view", "question", "review-screen", "progress"];

const common = {
  outdir: "dist",
  bundle: true,
  platform: "node",
  target: "node20",
  // jsonc-parser's CommonJS build hides its requires from bundlers.
  mainFields: ["module", "main"],
  alias: {
    // yaml's build for Node prints what it parses when LOG_STREAM or LOG_TOKENS is set, and asks for those at every token.
    yaml: resolve("yaml/package.json").replace(/package\.json$/, "browser/index.js"),
    debug: "./scripts/no-debug-log.cjs",
  },
  define: { "process.env.NODE_ENV": '"production"' },
  logLevel: "warning",
};

const separateFiles = {
  name: "separate-files",
  setup({ onResolve, onLoad }) {
    onLoad({ filter: new RegExp(`validators.(${LATE_VALIDATORS.join("|")})\\.cjs$`) }, ({ path }) => ({
      contents: `module.exports = function validate(document) {
        const loaded = require("./validate-${basename(path)}");
        const isValid = loaded(document);
        validate.errors = loaded.errors;
        return isValid;
      };`,
    }));
    onResolve({ filter: /^\.\/validate-\w+\.cjs$/ }, ({ path }) => ({ path, external: true }));
    onResolve({ filter: /\/memory\/server\.js$/ }, () => ({ path: "./memory-server.mjs", external: true }));
    onResolve({ filter: /./ }, ({ path, kind }) => {
      if (kind !== "entry-point" && Object.hasOwn(LIBRARIES, path))
        return { path: `./${LIBRARIES[path][0]}.cjs`, external: true };
      return INK_VIEWS.some((view) => path === `./${view}.js`) && kind === "dynamic-import"
        ? { path: path.replace(/js$/, "mjs"), external: true }
        : undefined;
    });
  },
};

/** For a module that bundles CommonJS libraries. */
const banner = {
  js: 'import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url);',
};

const module = { ...common, format: "esm", outExtension: { ".js": ".mjs" } };
const script = { ...common, format: "cjs", outExtension: { ".js": ".cjs" }, plugins: [separateFiles] };

async function buildProgram() {
  const { outputFiles } = await build({
    ...script,
    entryPoints: { cli: "src/cli/main.ts" },
    // Only cosmiconfig's own loaders import these, and wopal replaces all of those.
    external: ["typescript", "js-yaml", "parse-json", "import-fresh"],
    define: { ...common.define, "import.meta.url": "bundleUrl" },
    minifyWhitespace: true,
    minifySyntax: true,
    write: false,
  });
  // A script that comes from the code cache cannot use `import()` itself; src/bin.ts passes one in.
  const body = outputFiles[0].text.replace(/\bimport\((?="\.\/)/g, "importModule(");
  // ASCII needs no decoding. esbuild leaves other characters only in patterns, where an escape means the same.
  const ascii = body.replace(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  writeFileSync("dist/cli.cjs", `(function (require, importModule, bundleUrl, __filename) {${ascii}\n})`);
}

/**
 * Stores the compiled code of the functions that a plan calls, by making one in a scratch home that is up to date.
 * Loading the code of every function would take longer than compiling the rest when it is needed.
 */
function writeCodeCache() {
  const home = mkdtempSync(join(tmpdir(), "wopal-build-"));
  const config = join(home, "wopal.config.yaml");
  writeFileSync(
    config,
    "ontologies: { starter: { source: builtin:starter } }\nspaces: { work: { path: ./work } }\ntargets: [claude, codex]\n",
  );
  const env = { PATH: process.env.PATH, HOME: home, USERPROFILE: home };
  // A run that fails, as without git, still leaves a cache.
  for (const command of [["apply", "--yes"], ["plan"]])
    spawnSync(process.execPath, ["scripts/code-cache.mjs", ...command, "--config", config], { env, stdio: "ignore" });
  rmSync(home, { recursive: true, force: true });
  if (!existsSync("dist/cli.cache")) throw new Error("scripts/code-cache.mjs wrote no cache.");
}

rmSync("dist", { recursive: true, force: true });
writeValidators();
await Promise.all([
  buildProgram(),
  build({ ...script, entryPoints: Object.fromEntries(Object.values(LIBRARIES)) }),
  build({
    ...script,
    plugins: [],
    entryPoints: LATE_VALIDATORS.map((name) => ({
      in: `src/generated/validators/${name}.cjs`,
      out: `validate-${name}`,
    })),
  }),
  build({ ...common, format: "cjs", entryPoints: { wopal: "src/bin.ts" } }),
  build({ ...module, entryPoints: { index: "src/index.ts", "opencode-plugin": "src/engine/plugin/index.ts" } }),
  build({
    ...module,
    splitting: true,
    entryPoints: INK_VIEWS.map((view) => `src/ui/${view}.tsx`),
    alias: { ...common.alias, "react-devtools-core": "node:util", "is-in-ci": "./scripts/not-in-ci.mjs" },
    banner,
  }),
  // Only `wopal mcp` loads the MCP SDK and the search.
  build({ ...module, banner, entryPoints: { "memory-server": "src/memory/server.ts" } }),
]);
chmodSync("dist/wopal.js", 0o755);
// Scheduled jobs name dist/wopal.js. As CommonJS, it starts without Node's loader of modules.
writeFileSync("dist/package.json", '{ "type": "commonjs" }\n');
writeCodeCache();

execSync("tsc -p tsconfig.types.json", { stdio: "inherit" });
writeFileSync("dist/types/package.json", '{ "type": "module" }\n');
