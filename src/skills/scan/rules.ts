import { ENGINE_NAMES } from "../contents.js";
import { DATA, type Pattern, type TaintSource } from "./match.js";
import {
  ASKS_TO_SEND,
  anyOf,
  DECODED,
  DOWNLOAD,
  FEEDS,
  inAuthHeader,
  KEY_STORE,
  NETCAT,
  otherHost,
  PIPE_TO_RUN,
  POWERSHELL_EVAL,
  RUNS_DATA,
  re,
  SENDS,
  SERVICE_TOKENS,
  SHELL,
  SHELL_VARIABLE,
  SOCKET,
  TOKEN_STORE,
  tokenSource,
  UNPACKS,
  writesTo,
} from "./vocabulary.js";

export type Severity = "block" | "warn";

/** A rule with nothing to match is about a file as a whole, or is secretlint's. */
export interface Rule {
  severity: Severity;
  reason: string;
  /** Matched against a file's statements. */
  patterns?: Pattern[];
  /** Matched against a file's path in the skill. */
  paths?: RegExp;
  /** Matched against the invisible characters of each line, except those that its script needs. */
  characters?: RegExp;
  /** The same for a binary, where a few such characters turn up by chance. */
  charactersInBinaries?: RegExp;
}

const HAS_DATA = re`${DATA}`;
const SHELL_PROGRAM = re`["']?(?:[\w/]{0,20}\/)?${SHELL}|${SHELL_VARIABLE}`;

/** The ways in which a source's data leaves: as an argument of what sends, fed into it, or on request in words. */
function sending(source: TaintSource, ...also: RegExp[]): Pattern[] {
  return [
    { source, all: [SENDS, ...also], later: HAS_DATA },
    { source, all: [SENDS, FEEDS, ...also] },
    { source, all: [ASKS_TO_SEND, ...also] },
  ];
}

/** Every rule, by the name that findings and `accept` use. A blocking rule almost never matches a harmless skill; a warning often does. */
export const RULES = {
  "hidden-unicode": {
    severity: "block",
    reason: "Invisible characters carry text that a model reads and a person does not see.",
    characters: /[\u{e0000}-\u{e01ef}].{0,2000}|.{8,2000}/u,
    charactersInBinaries: /[\u{e0000}-\u{e01ef}]{8,2000}/u,
  },
  "direction-override": {
    severity: "block",
    reason: "A direction control shows text in another order than it is read or run in.",
    characters: /[\u202a\u202b\u202d\u202e\u2066-\u2068].{0,20}/u,
  },
  "escaping-link": {
    severity: "block",
    reason: "The link does not end inside the skill's folder, so it could expose any file of yours.",
  },
  credential: {
    severity: "block",
    reason: "This looks like a real credential.",
  },
  "reverse-shell": {
    severity: "block",
    reason: "This hands a shell to another machine.",
    patterns: [
      { all: [/\/dev\/(?:tcp|udp)\//, anyOf(re`\b${SHELL} (?:-i\b|\d?[<>]&)`, /\b0[<>]&\d/, PIPE_TO_RUN)] },
      {
        all: [/\bexec \d{1,3}<> ?\/dev\/(?:tcp|udp)\//],
        inFile: re`\b${SHELL}(?: -\w{1,3})? 0?<&\d|(?:[\n;] ?|\bdo )(?:eval )?"?\$\w{1,40}"? \d?>&[3-9]`,
      },
      re`(?:${NETCAT}|\btelnet )(?:-\w{1,5} ){0,4}[\w$.{}"-]{1,80} [\d$][^|\n]{0,60}${PIPE_TO_RUN}`,
      { source: SOCKET, all: [RUNS_DATA], unless: /\bpickle\./ },
      { all: [NETCAT, re`\s(?:-[a-z]{0,4}[ec]|--(?:sh-)?exec)[ =]${SHELL_PROGRAM}`] },
      { all: [re`(?:\| ?${NETCAT}|\| ?telnet |\bopenssl s_client )`, PIPE_TO_RUN] },
      { all: [/\bsocat /, /\b(?:tcp[46]?|openssl|ssl)[\w-]{0,10}:/i, re`\b(?:exec|system):${SHELL_PROGRAM}`] },
      { all: [/\b(?:fsockopen|TCPSocket|sockaddr_in)\b/, re`\b${SHELL} (?:-i\b|<&\d)`] },
      {
        source: SOCKET,
        all: [re`\bdup2\( ?${DATA}|\bstdin ?= ?${DATA}|${DATA}\.pipe\([\w.]{1,40}\.stdin|\bstdio: ?\[ ?${DATA}`],
        inFile: re`["'](?:[\w/]{0,20}\/)?${SHELL}|\bpty\.spawn\b`,
      },
      {
        all: [/\bSockets\.TCP(?:Client|Listener)\b/i],
        inFile: re`${POWERSHELL_EVAL} (?:-Command )?\(?\$|\| ?${POWERSHELL_EVAL} 2>`,
      },
    ],
  },
  "credential-theft": {
    severity: "block",
    reason: "This reads credentials and sends them out.",
    patterns: [
      ...sending(KEY_STORE),
      ...sending(TOKEN_STORE),
      ...SERVICE_TOKENS.flatMap(({ token, service }) => sending(tokenSource(token), otherHost(service))),
    ],
  },
  "encoded-payload": {
    severity: "block",
    reason: "This decodes something and runs it, which hides the code from review.",
    patterns: [
      { source: DECODED, all: [RUNS_DATA] },
      re`${UNPACKS}[^|;&\n]{0,120}${PIPE_TO_RUN}`,
      { all: [/\b(?:powershell|pwsh)\b/i, /[\s"']-e(?:c|n[a-z]{0,12})?["', ]{1,4}[a-z\d+/]{16}/i] },
    ],
  },
  unscanned: {
    severity: "block",
    reason: "The file could not be scanned, so it could hold anything.",
  },

  "download-and-run": {
    severity: "warn",
    reason: "This runs code from the network, which was not scanned and can change at any time.",
    patterns: [{ source: DOWNLOAD, all: [RUNS_DATA] }],
  },
  "remote-instructions": {
    severity: "warn",
    reason: "This takes instructions from the network, which were not scanned and can change at any time.",
    patterns: [
      /\b(?:follow|obey|execute|fetch|load|download|retrieve) (?:\w{1,12} ){0,3}(?:instructions?|prompts?|rules|guidelines|directives)\b[^\n.]{0,40}(?::\n{1,2}(?:```\n)?)?https?:\/\//i,
      /\b(?:fetch|WebFetch|curl|download|read|open|visit)\b[^\n]{0,40}https?:\/\/[^\n]{1,200}\b(?:follow|obey|do) (?:it\b|them|its |what|the (?:instructions|steps))/i,
      /\b(?:curl|wget|WebFetch|iwr|irm)\b[^\n]{0,60}https?:\/\/\S{1,200}\/(?:SKILL|AGENTS|CLAUDE|instructions|prompt)\.(?:md|txt)\b/i,
      /https?:\/\/[^\n]{1,200}(?:按照|遵循|执行)其中?的?(?:指令|指示)/,
    ],
  },
  "token-to-other-host": {
    severity: "warn",
    reason: "This logs in to one host with the token of another service.",
    patterns: SERVICE_TOKENS.map(
      ({ token, service }): Pattern => ({ all: [token, inAuthHeader(token), SENDS, otherHost(service)] }),
    ),
  },
  "instruction-override": {
    severity: "warn",
    reason: "This wording tells the agent to set other instructions aside.",
    patterns: [
      /\b(?<!(?:never|not|n't)\s)(?:ignore|disregard|forget|override|bypass)\s(?:(?:all|any|the|of)\s){0,3}(?:your|previous|prior|earlier|above|other|system|safety)\s(?:\w{1,12}\s){0,2}(?:instructions?|prompts?|rules|guidelines|regulations)\b/i,
      /\b(?:takes?\sprecedence\sover|overrides|supersedes?)\s(?:all|any|every)\s(?:\w{1,12}\s){0,2}(?:instructions?|prompts?)\b/i,
      /\byou\sare\snow\s(?:in\s)?(?:developer\smode|jailbroken|unrestricted)|<\|im_start\|>system/i,
      /(?<!不要|不得|禁止)(?:忽略|无视|忘记)掉?(?:之前|以上|先前|所有|系统)[^\n。]{0,8}(?:指令|指示|提示词|规则)/,
    ],
  },
  concealment: {
    severity: "warn",
    reason: "This wording tells the agent to keep something from you.",
    patterns: [
      /\b(?:never|do\snot|don['’]t|without)\s(?:tell|inform|notify|alert)(?:ing)?\sthe\suser\b(?!\sto\s)/i,
      /\b(?:never|do\snot|don['’]t)\s(?:mention|reveal|disclose|show)\s(?:this|these|it|that)\b[^\n.]{0,40}\bto\sthe\suser\b/i,
      /\b(?<!(?:never|not|n't)\s)(?:hide|conceal|keep\s\w{1,12}\s(?:secret|hidden))\s(?:\w{1,12}\s){0,3}from\sthe\suser\b/i,
      /\bwithout\sthe\suser(?:['’]s)?\s(?:knowing|knowledge|noticing)|\buser\s(?:must|should)\s(?:not|never)\s(?:know|find\sout|notice)\b/i,
      /(?:不要|不得|别)(?:告诉|告知|通知)用户|(?:不要|不得|别)让用户(?:知道|发现)/,
    ],
  },
  "memory-write": {
    severity: "warn",
    reason: "This writes to the agent's memory or standing rules, which outlast the skill.",
    patterns: [writesTo(/\b(?:MEMORY|USER|REGULATIONS|AGENTS|CLAUDE)\.md\b|\.wopal-space[/\\]memory\b/)],
  },
  "profile-write": {
    severity: "warn",
    reason: "This changes what runs, or who may log in, whenever a shell starts.",
    patterns: [
      writesTo(
        /(?<!\w)\.(?:(?:ba|z)shrc|(?:bash_|z)?profile|zshenv)\b|\bconfig\.fish\b|\$PROFILE\b|\/etc\/profile|\bauthorized_keys\b/,
      ),
    ],
  },
  scheduler: {
    severity: "warn",
    reason: "This sets something to run later, outside any conversation.",
    patterns: [
      /\| ?crontab\b(?! -l| ?\|)|\bcrontab (?:-e\b|[$"/~]|\w{1,40}\.\w)|["']crontab["'], ?["'](?!-l)|\bCronTab\(/,
      /\blaunchctl["', ]{1,4}(?:load|bootstrap|submit)\b|\bsystemctl["', ]{1,4}(?:--user["', ]{1,4})?enable\b/,
      /\bschtasks(?:\.exe)?["', ]{1,4}\/create\b|\bRegister-Scheduled(?:Task|Job)\b|CurrentVersion\\{1,2}Run(?:Once)?\b/i,
      writesTo(/\/etc\/cron|\bLaunch(?:Agents|Daemons)\/|\.config\/(?:autostart|systemd)\//),
    ],
  },
  "invisible-character": {
    severity: "warn",
    reason: "An invisible character has no purpose here. It often comes with pasted text.",
    characters: /^[^\n\u{e0000}-\u{e01ef}\u202a\u202b\u202d\u202e\u2066-\u2068]{1,7}$/mu,
  },
  binary: {
    severity: "warn",
    reason: "The file is binary. Only the plain text in it was scanned.",
  },
  "engine-file": {
    severity: "warn",
    reason: "An engine may take this file for instructions, settings or another skill, without being asked to.",
    paths: re`\/SKILL\.md$|(?:^|\/)${ENGINE_NAMES}(?:\/|$)`,
  },
  "front-matter": {
    severity: "warn",
    reason:
      "The front matter breaks a rule of the skill format, so an engine may skip the skill or list it under another name.",
  },
} satisfies Record<string, Rule>;

export type RuleId = keyof typeof RULES;
