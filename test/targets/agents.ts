import { createHash } from "node:crypto";
import { basename } from "node:path";

const KEY = "made-up";
const json = JSON.stringify;

/** What answering yes to each of the project's sub-agents records: the digest of its file. */
function acknowledgedAgents(folder) {
  const files = folder.exists(".gemini/agents") ? folder.list(".gemini/agents") : [];
  const digest = (file) =>
    createHash("sha256")
      .update(folder.read(`.gemini/agents/${file}`))
      .digest("hex");
  return Object.fromEntries(files.map((file) => [basename(file, ".md"), digest(file)]));
}

const TASK = "Do your task.";

/**
 * How to drive each agent.
 * - `env` and `home` point it at the mock model, turn off what reaches out, and hold a user's yes to its trust prompts.
 * - `args` run one turn, in which the user allows every tool: only a rule from wopal can refuse one.
 * - `command` is how a user types the command `team/standup`.
 * - `shell`, `read`, `write`, `skill` and `delegate` are the model's tool calls. `wait` follows `delegate`, if it must.
 */
export const AGENTS = {
  claude: {
    title: "Claude Code",
    env: (url) => ({
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: KEY,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    }),
    home: (_, folder) => ({ ".claude.json": json({ projects: { [folder.root]: { hasTrustDialogAccepted: true } } }) }),
    args: (prompt) => ["-p", ...prompt, "--allowedTools", "Bash,Read,Write,Edit,Skill,Agent"],
    command: (words) => [`/team:standup ${words.join(" ")}`],
    shell: (command) => ["Bash", { command }],
    read: (file_path) => ["Read", { file_path }],
    write: (file_path) => ["Write", { file_path, content: "" }],
    skill: (skill) => ["Skill", { skill }],
    delegate: (subagent_type) => [
      "Agent",
      { subagent_type, description: TASK, prompt: TASK, run_in_background: false },
    ],
  },
  codex: {
    title: "Codex",
    env: () => ({ MOCK_KEY: KEY }),
    home: (url, folder) => ({
      ".codex/config.toml": `
        model = "mock"
        model_provider = "mock"
        check_for_update_on_startup = false
        analytics.enabled = false
        feedback.enabled = false
        features.plugins = false
        model_providers.mock = { name = "mock", base_url = "${url}/v1", env_key = "MOCK_KEY", wire_api = "responses" }
        projects.${json(folder.root)}.trust_level = "trusted"
      `,
    }),
    args: (prompt) => ["exec", "--sandbox", "danger-full-access", ...prompt],
    command: (words) => [`$team-standup ${words.join(" ")}`],
    shell: (cmd) => ["exec_command", { cmd }],
    read: (path) => ["exec_command", { cmd: `cat '${path}'` }],
    write: (path) => ["exec_command", { cmd: `: > '${path}'` }],
    // It lists skills without their descriptions, and has no tool for them: the model reads the file.
    skillEntry: "invoices/SKILL.md",
    skill: (name) => ["exec_command", { cmd: `cat .agents/skills/${name}/SKILL.md` }],
    delegate: (agent_type) => ["multi_agent_v1.spawn_agent", { agent_type, message: TASK }],
    wait: (conversation) => {
      const targets = [...conversation.matchAll(/"agent_id":"([\w-]+)"/g)].map(([, id]) => id).slice(-1);
      return ["multi_agent_v1.wait_agent", { targets }];
    },
  },
  opencode: {
    title: "OpenCode",
    env: () => ({
      ...Object.fromEntries(
        ["AUTOUPDATE", "SHARE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS"].map((name) => [
          `OPENCODE_DISABLE_${name}`,
          "1",
        ]),
      ),
      npm_config_offline: "true",
    }),
    home: (url) => ({
      ".config/opencode/opencode.json": json({
        model: "mock/model",
        provider: {
          mock: {
            npm: "@ai-sdk/openai-compatible",
            options: { baseURL: `${url}/v1`, apiKey: KEY },
            models: { model: {} },
          },
        },
      }),
    }),
    args: (prompt) => ["run", ...prompt],
    command: (words) => ["--command", "team:standup", ...words],
    shell: (command) => ["bash", { command }],
    read: (filePath) => ["read", { filePath }],
    write: (filePath) => ["write", { filePath, content: "" }],
    skill: (name) => ["skill", { name }],
    delegate: (subagent_type) => ["task", { subagent_type, description: TASK, prompt: TASK }],
  },
  copilot: {
    title: "Copilot",
    env: (url) => ({
      COPILOT_OFFLINE: "true",
      COPILOT_AUTO_UPDATE: "false",
      COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
      COPILOT_PROVIDER_API_KEY: KEY,
      COPILOT_MODEL: "mock",
    }),
    home: (_, folder) => ({ ".copilot/config.json": json({ trustedFolders: [folder.root] }) }),
    // With `-p` it takes no command.
    needsTerminal: true,
    question: "Do you want to",
    args: (prompt) => ["-i", ...prompt, "--allow-all-tools"],
    command: (words) => [`/team-standup ${words.join(" ")}`],
    shell: (command) => ["bash", { command, description: TASK }],
    read: (path) => ["view", { path }],
    write: (path) => ["create", { path, file_text: "" }],
    skill: (skill) => ["skill", { skill }],
    delegate: (name) => ["task", { agent_type: name, name, description: TASK, prompt: TASK, mode: "sync" }],
  },
  gemini: {
    title: "Gemini",
    env: (url) => ({
      GOOGLE_GEMINI_BASE_URL: url,
      GEMINI_API_KEY: KEY,
      GEMINI_MODEL: "gemini-2.5-pro",
      GEMINI_CLI_NO_RELAUNCH: "true",
    }),
    home: (_, folder) => ({
      ".gemini/settings.json": json({
        security: { auth: { selectedType: "gemini-api-key" } },
        privacy: { usageStatisticsEnabled: false },
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      }),
      ".gemini/trustedFolders.json": json({ [folder.root]: "TRUST_FOLDER" }),
      ".gemini/acknowledgments/agents.json": json({ [folder.root]: acknowledgedAgents(folder) }),
    }),
    args: (prompt) => ["-p", ...prompt, "--approval-mode", "yolo"],
    command: (words) => [`/team:standup ${words.join(" ")}`],
    shell: (command) => ["run_shell_command", { command }],
    read: (file_path) => ["read_file", { file_path }],
    write: (file_path) => ["write_file", { file_path, content: "" }],
    skill: (name) => ["activate_skill", { name }],
    delegate: (agent_name) => ["invoke_agent", { agent_name, prompt: TASK }],
  },
};
