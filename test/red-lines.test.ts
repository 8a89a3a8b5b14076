import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { parseMarkdown } from "../src/capabilities/front-matter.js";
import { mergedSettings, readSettings } from "../src/engine/settings.js";
import { parseSettings } from "../src/host/jsonc.js";
import { parseToml } from "../src/host/toml.js";
import { TARGETS } from "../src/targets/index.js";
import { withDenialsKept } from "../src/targets/permissions/denials.js";
import { matches, readPermission } from "../src/targets/read/permission.js";
import { spaceOutput } from "../src/targets/user/space.js";
import { CROSSING, ORDINARY } from "./support/red-lines.js";
import { Folder, scratch } from "./support/world.js";

const file = new URL("../starter/main/config/settings.jsonc", import.meta.url);
const STARTER = { permission: parseSettings("", readFileSync(file, "utf8")).ellamaka.permission };

/** As OpenCode decides. */
const decide = ({ permission }, subject, tool = "bash") =>
  readPermission(permission).findLast((rule) => matches(rule.tool, tool) && matches(rule.pattern, subject))?.action ??
  "allow";

function written(name, settings = STARTER, root = "/work") {
  const input = { root, folder: "", targets: [name], context: [], capabilities: [], servers: new Map(), settings };
  const { files, losses } = TARGETS[name]({ ...input, isTracked: () => false });
  return { files, losses, keys: files.flatMap(({ keys = [] }) => keys) };
}

const askedOf = (asks) => [...CROSSING, ...ORDINARY].filter(asks);

describe("the starter asks at each red line, and not about ordinary work", () => {
  test("in the engine", () => {
    expect(askedOf((command) => decide(STARTER, command) === "ask")).toEqual(CROSSING);
    const edits = ["external/a", "../../external/a", "src/external/a", ".wopal/skills/a/SKILL.md"];
    expect(edits.map((path) => decide(STARTER, path, "edit"))).toEqual(["ask", "ask", "allow", "allow"]);
    expect([".wopal/.env", ".env.example"].map((path) => decide(STARTER, path, "read"))).toEqual(["ask", "allow"]);
  });

  test("and Rook's own rules, which come later, refuse every file of keys", () => {
    const rook = parseMarkdown(readFileSync(new URL("../agents/rook.md", file), "utf8")).frontMatter;
    const paths = Object.keys(STARTER.permission.read).map((pattern) => pattern.replaceAll("*", ""));
    expect(paths.filter((path) => decide(rook, path, "read") !== "deny")).toEqual([]);
  });

  test("in the opencode target, which leaves the user's own `bash` key alone", () => {
    const keys = written("opencode").keys.filter(({ path }) => path[0] === "permission");
    const permission = Object.fromEntries(keys.map(({ path, value }) => [path[1], value]));
    expect(askedOf((command) => decide({ permission }, command) === "ask")).toEqual(CROSSING);
    expect(permission).not.toHaveProperty("bash");
  });

  test("in Gemini, whose exceptions hold only where the user has allowed every tool", () => {
    const { content } = written("gemini").files.find(({ path }) => path.endsWith("policy.toml"));
    const rules = parseToml("", content)
      .rule.filter(({ commandRegex }) => commandRegex)
      .sort((a, b) => b.priority - a.priority);
    const asks = (command) => {
      const call = `{\0"command":${JSON.stringify(command)}\0,\0"description":"Keep .env as it is"\0}`;
      return (
        rules.find(({ commandRegex }) => new RegExp(`"command":"(?:${commandRegex})`).test(call))?.decision ===
        "ask_user"
      );
    };
    expect(askedOf(asks)).toEqual(CROSSING);
    expect(new Set(rules.flatMap(({ decision, modes }) => (decision === "allow" ? modes : [])))).toEqual(
      new Set(["yolo"]),
    );
  });

  test("only Codex loses any", () => {
    const losing = Object.keys(TARGETS).filter((name) =>
      written(name).losses.some(({ kind }) => kind === "permission"),
    );
    expect(losing).toEqual(["codex"]);
  });
});

test("no other exception becomes an allow in the opencode target", () => {
  const { files, losses } = written("opencode", { permission: { bash: { "curl *": "ask", "curl -s *": "allow" } } });
  expect(JSON.stringify(files)).not.toContain('"allow"');
  expect(losses).toContainEqual(expect.objectContaining({ reason: expect.stringContaining("without its exceptions") }));
});

test.skipIf(process.platform === "win32")(
  "Claude Code's hook looks at each command of a line, and asks if it cannot run",
  () => {
    const space = new Folder(scratch()).folder("Kim's $pace");
    const { files, keys } = written("claude", STARTER, space.root);
    const [{ command: hook }] = keys.find(({ path }) => path[1] === "PreToolUse").item.hooks;
    const answer = (command) => {
      const input = JSON.stringify({ tool_name: "Bash", tool_input: { command } });
      const { stdout } = spawnSync("sh", ["-c", hook], { input, encoding: "utf8" });
      return stdout && JSON.parse(stdout).hookSpecificOutput.permissionDecision;
    };
    expect(answer("ls")).toBe("ask");

    const { path, content } = files.find((found) => found.path.endsWith(".mjs"));
    space.write({ [path]: content });
    expect(answer("rm -r .wopal-space/.tmp/a && ls")).toBe("");
    expect(answer("rm .wopal-space/.tmp/a\nfor f in *; do X=1 rm $f; done")).toBe("ask");
  },
);

test("`settings` relax or tighten one rule, and no layer's rule is lost in the merge", () => {
  const over = (bash) => mergedSettings(STARTER, { permission: { bash } });
  const relaxed = over({ "git push origin nightly": "allow" });
  expect(["git push origin nightly", "git push --force"].map((line) => decide(relaxed, line))).toEqual([
    "allow",
    "ask",
  ]);
  expect(decide(over({ "*": "allow", "git push *": "deny" }), "git push")).toBe("deny");
  expect(decide(mergedSettings({ permission: { bash: "ask" } }, STARTER), "ls")).toBe("ask");
});

describe("a `deny` of the user's does not become a question", () => {
  const COMMANDS = ["rm a", "rm .wopal-space/.tmp/a", "git push", "git push -f", "git push -f origin mine", "git log"];

  test.each([
    ["deny", "deny deny deny deny deny deny"],
    [{ bash: "deny" }, "deny deny deny deny deny deny"],
    [{ bash: { "*": "deny", "git log *": "allow" } }, "deny deny deny deny deny allow"],
    [{ bash: { "rm *": "deny" } }, "deny deny ask ask ask allow"],
    [{ bash: { "git push -f *": "deny", "git push -f origin mine": "allow" } }, "ask allow ask deny ask allow"],
  ])("with %j in the home's settings", (permission, expected) => {
    const folder = new Folder(scratch()).write({
      "config/settings.jsonc": JSON.stringify({ ellamaka: { permission } }),
      ".wopal/config/settings.jsonc": JSON.stringify({ ellamaka: STARTER }),
      ".wopal/config/settings.local.jsonc": JSON.stringify({ ellamaka: { permission: { bash: { ls: "allow" } } } }),
    });
    const { engine } = readSettings(folder.root, folder.root);
    expect(COMMANDS.map((command) => decide(engine, command)).join(" ")).toBe(expected);
    expect(decide(engine, "ls")).toBe("allow");
  });

  test("in the opencode target", () => {
    const input = {
      root: "/work",
      folder: "",
      targets: ["opencode"],
      context: [],
      capabilities: [],
      servers: new Map(),
    };
    const user = { items: {}, openCodePermission: () => ({ bash: { "rm *": "deny" } }) };
    const { files } = spaceOutput("opencode", { ...input, settings: STARTER, isTracked: () => false }, user);
    const { value } = files.flatMap(({ keys = [] }) => keys).find(({ path }) => path[1] === "bash*");
    expect([value["rm *"], value["git push *"]]).toEqual(["deny", "ask"]);
  });

  test("but an ontology may still allow what it names", () => {
    const settings = { permission: { bash: { "make *": "allow" } } };
    expect(withDenialsKept({ bash: "deny" }, settings)).toEqual(settings);
  });
});
