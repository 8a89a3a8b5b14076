#!/bin/bash
# Takes wopal and four similar tools through the same steps, and prints what happened. docs/comparison.md has the method.
# Usage: bench/peers.sh [TOOL...], with the tools on PATH.
set -u

# A variable such as WOPAL_HOME or XDG_CONFIG_HOME could lead a tool out of its scratch home.
[ -n "${IN_EMPTY_ENVIRONMENT:-}" ] || exec env -i IN_EMPTY_ENVIRONMENT=1 PATH="$PATH" TMPDIR="${TMPDIR:-/tmp}" bash "$0" "$@"

put() { mkdir -p "$(dirname "$1")" && printf %b "$2" >"$1"; }
commit() { git add --all && git commit --quiet --allow-empty --message "$1"; }
report() { printf '  %-44s %s\n' "$1" "$2"; }
quietly() { (eval "$1") >>"$HOME/log" 2>&1 </dev/null; }
filesWith() { grep -Rls --exclude-dir=.git -- "$@" | sed "s|^$HOME/||" | sort | xargs; }
ownFiles() { for text in OWN-CLAUDE OWN-AGENTS; do report "  $text is in" "$(filesWith $text .)"; done; }

SKILL='---\nname: notes\ndescription: Writes notes.\n---\nSKILL-TEXT\n'
AGENT='---\nname: reader\ndescription: Reads.\n---\nAGENT-TEXT\n'
HOOKS='{"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":"echo HOOK-TEXT"}]}]}}\n'
SERVERS='{"mcpServers":{"db":{"command":"db-server"}}}\n'

# Each of these writes the tool's own input in ~/project, and names its commands.
# GENERATED is the file in which Claude Code gets the rule. ~/library is a git repository with one more skill.
wopal_setup() {
  put ~/dotfiles/me/rules/tone.md 'RULE-TEXT\n'
  put ~/dotfiles/me/skills/notes/SKILL.md "$SKILL"
  put ~/dotfiles/me/agents/reader.md "$AGENT"
  put ~/dotfiles/wopal.config.yaml "targets: [claude, codex]
mcp: { db: { command: db-server } }
ontologies: { starter: { source: builtin:starter } }
spaces: { project: { path: ~/project, repo: true, overlay: ./me, skills: { shared: $LIBRARY } } }\n"
  export WOPAL_CONFIG=~/dotfiles
  APPLY='wopal apply --yes' CHECK='wopal check' UNDO='wopal undo --yes'
  GENERATED=.claude/rules/wopal.tone.md LOCK=~/dotfiles/wopal.lock
}

rulesync_setup() {
  put .rulesync/rules/tone.md '---\ntargets: ["*"]\n---\nRULE-TEXT\n'
  put .rulesync/skills/notes/SKILL.md "$SKILL"
  put .rulesync/subagents/reader.md "$AGENT"
  put .rulesync/mcp.json "$SERVERS"
  put .rulesync/hooks.json '{"version":1,"hooks":{"sessionStart":[{"type":"command","command":"echo HOOK-TEXT"}]}}\n'
  put rulesync.jsonc "{ \"targets\": [\"claudecode\", \"codexcli\"], \"features\": [\"rules\", \"skills\", \"subagents\", \"mcp\", \"hooks\"],
  \"sources\": [{ \"source\": \"$LIBRARY\", \"transport\": \"git\" }] }\n"
  APPLY='rulesync install && rulesync generate' CHECK='rulesync generate --check' UNDO=
  GENERATED=.claude/rules/tone.md LOCK=rulesync.lock
}

ruler_setup() {
  put .ruler/AGENTS.md 'RULE-TEXT\n'
  put .ruler/skills/notes/SKILL.md "$SKILL"
  put .ruler/agents/reader.md "$AGENT"
  put .ruler/ruler.toml 'default_agents = ["claude", "codex"]\n[mcp_servers.db]\ncommand = "db-server"\n'
  APPLY='ruler apply --subagents' CHECK='ruler apply --subagents --dry-run' UNDO='ruler revert'
  GENERATED=CLAUDE.md LOCK=
}

apm_setup() {
  put .apm/instructions/tone.instructions.md '---\ndescription: Tone.\napplyTo: "**"\n---\nRULE-TEXT\n'
  put .apm/skills/notes/SKILL.md "$SKILL"
  put .apm/agents/reader.agent.md "$AGENT"
  put .apm/hooks/start.json "$HOOKS"
  put apm.yml "name: project
version: 1.0.0
targets: [claude, codex]
dependencies:
  apm: [{ git: \"https://git.example.com/acme/library.git\" }]
  mcp: [{ name: db, registry: false, transport: stdio, command: db-server }]\n"
  APPLY='apm install && apm compile' CHECK='apm audit --ci' UNDO=
  GENERATED=.claude/rules/tone.md LOCK=apm.lock.yaml
}

chezmoi_setup() {
  local source=~/.local/share/chezmoi
  put $source/project/dot_claude/rules/tone.md 'RULE-TEXT\n'
  put $source/project/dot_claude/skills/notes/SKILL.md "$SKILL"
  put $source/project/dot_claude/agents/reader.md "$AGENT"
  put $source/project/dot_mcp.json "$SERVERS"
  put $source/.chezmoiexternal.toml "[\"project/.claude/library\"]\ntype = \"git-repo\"\nurl = \"$LIBRARY\"\n"
  APPLY='chezmoi apply --no-tty' CHECK='chezmoi verify' UNDO=
  GENERATED=.claude/rules/tone.md LOCK=
}

trial() {
  HOME=$(mktemp -d) || exit
  export HOME
  trap 'echo "  files and log: $HOME"' EXIT
  LIBRARY=file://$HOME/library
  put ~/.gitconfig "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main
[url \"$LIBRARY\"]\ninsteadOf = https://git.example.com/acme/library.git\ninsteadOf = https://git.example.com/acme/library\n"
  put ~/library/skills/shared/SKILL.md '---\nname: shared\ndescription: Is shared.\n---\nSHARED-TEXT\n'
  cd ~/library && git init --quiet && commit Start
  put ~/project/CLAUDE.md 'OWN-CLAUDE\n'
  put ~/project/AGENTS.md 'OWN-AGENTS\n'
  cd ~/project && git init --quiet && "$1_setup" && commit Start

  echo "$1"
  quietly "$APPLY"
  report "first run: exit code" $?
  for text in RULE-TEXT SKILL-TEXT AGENT-TEXT db-server HOOK-TEXT SHARED-TEXT; do
    report "  $text is in" "$(filesWith $text CLAUDE.md AGENTS.md .mcp.json .claude .codex .agents)"
  done
  ownFiles
  report "  git status" "$(git status --short | xargs)"
  report "  the library's commit is in" "${LOCK:+$(filesWith "$(git -C ~/library rev-parse HEAD)" "$LOCK")}"
  quietly "$CHECK"
  report "  check: exit code" $?

  echo HAND-EDIT >>"$GENERATED"
  quietly "$CHECK"
  report "check after an edit by hand: exit code" $?
  quietly "$APPLY"
  report "second run: exit code" $?
  report "  HAND-EDIT is in" "$(filesWith HAND-EDIT --exclude=log ~)"
  [ -n "$UNDO" ] || return 0
  quietly "$UNDO"
  report "undo: exit code" $?
  report "  HAND-EDIT is in" "$(filesWith HAND-EDIT .)"
  ownFiles
}

[ $# -gt 0 ] || set -- wopal rulesync ruler apm chezmoi
for tool; do (trial "$tool"); done
