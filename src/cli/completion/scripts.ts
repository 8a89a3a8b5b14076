// `wopal __complete -- WORDS` prints `words`, `files` or `folders` on its first line, then a candidate on each
// further line, with a tab before its description. Installed scripts outlive an upgrade, so that format stays.

const BASH = `_wopal() {
  local kind word rest
  COMPREPLY=()
  {
    read -r kind
    while IFS=$'\\t' read -r word rest; do COMPREPLY+=("$word"); done
  } < <(command wopal __complete -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
  case $kind in
    files) compopt -o default 2>/dev/null ;;
    folders) compopt -o dirnames 2>/dev/null ;;
  esac
  return 0
}
# Bash 3 has no compopt, and offers files wherever nothing else fits.
if type compopt >/dev/null 2>&1; then complete -F _wopal wopal; else complete -o default -F _wopal wopal; fi`;

const ZSH = `#compdef wopal
_wopal() {
  local -a lines candidates
  lines=("\${(@f)$(command wopal __complete -- "\${(@Q)words[2,CURRENT-1]}" "\${(Q)PREFIX}" 2>/dev/null)}")
  case $lines[1] in
    files) compset -P '--*='; _files ;;
    folders) compset -P '--*='; _files -/ ;;
    *)
      candidates=("\${(@)\${(@)lines[2,-1]}/$'\\t'/:}")
      _describe wopal candidates
      ;;
  esac
}
# As a file on fpath this is the function's body, and has to complete at once.
if [[ $funcstack[1] == _wopal ]]; then _wopal "$@"; else compdef _wopal wopal; fi`;

const FISH = `function __wopal_complete
    set -l earlier (commandline --current-process --tokenize --cut-at-cursor)
    set -e earlier[1]
    set -l token (commandline --current-token --cut-at-cursor)
    set -l lines (command wopal __complete -- $earlier "$token" 2>/dev/null)
    switch "$lines[1]"
        case files
            complete --do-complete "__wopal_path $token"
        case folders
            complete --do-complete "__wopal_path $token" | string match --entire --regex '/$'
        case words
            string join \\n -- $lines[2..]
    end
end
complete --command wopal --erase
complete --command wopal --no-files --arguments '(__wopal_complete)'`;

export const SCRIPTS = { bash: BASH, zsh: ZSH, fish: FISH };

export type Shell = keyof typeof SCRIPTS;
