import { DATA, type Source } from "./trail.js";

/*
 * The spellings that rules are put together from: shell, Python, JavaScript and PowerShell.
 * To keep time linear, every repetition is bounded, or stops at a character that its own start contains.
 */

/** A caseless regular expression. One that is put inside it becomes a group. */
export function re(source: TemplateStringsArray, ...parts: (RegExp | string)[]): RegExp {
  const groups = parts.map((part) => (typeof part === "string" ? part : `(?:${part.source})`));
  return new RegExp(String.raw(source, ...groups), "i");
}

export function anyOf(...choices: RegExp[]): RegExp {
  return new RegExp(choices.map(({ source }) => source).join("|"), "i");
}

/** Between two parts of a path, in a string or across the arguments of a `join`. */
const SLASH = /(?:[/\\]{1,2}|["'] ?[,/] ?["'])/;
/** What may stand before the last part of a path. */
const FOLDERS = re`["']?[\w$~%.:{}/\\-]{0,80}`;
const PROGRAM_PREFIX = /(?:sudo (?:-\S{1,20} ){0,4})?(?:[\w/]{0,20}\/)?(?:env )?(?:\w{1,40}=\S{0,80} ){0,4}/;

export const SHELL = /(?:(?:ba|z|da|k|fi|a)?sh|pwsh|powershell|cmd)(?:\.exe)?(?![\w.-])/;
const INTERPRETER = /(?:python[\d.]{0,4}|node|perl|ruby|php|osascript)\b/;
export const POWERSHELL_EVAL = /\b(?:iex|Invoke-Expression)\b/;
export const NETCAT = /\b(?:nc|ncat|netcat)(?:\.exe)? /;

/** A pipe into a program that runs its input, and not a script of its own. */
export const PIPE_TO_RUN = re`(?<!\|)\|&? ?${PROGRAM_PREFIX}${anyOf(
  re`${SHELL}(?! -c | \S{1,80}\.(?:sh|ps1)\b)`,
  re`${INTERPRETER}(?: -)?(?= ?(?:$|[;&|)"'\x60#>])|(?<=-) )`,
  POWERSHELL_EVAL,
)}`;

const EVALUATES = anyOf(
  /(?<![\w.])(?:(?:window|globalThis|builtins)\.)?(?:eval|exec)/,
  /\b(?:new Function|execSync|runIn(?:This|New)?Context|os\.(?:system|popen)|(?:marshal|pickle)\.loads)/,
  /(?:child_process["')]{0,2}\.exec|subprocess\.(?:run|call|Popen|check_\w{4,6})|ScriptBlock\]::Create)/,
);

/** `DATA` is run as code. */
export const RUNS_DATA = anyOf(
  re`${DATA}[^${DATA}]*${PIPE_TO_RUN}`,
  re`${EVALUATES} ?\( ?(?:await |[^\s,;]){0,80}${DATA}`,
  re`${POWERSHELL_EVAL} ?(?:-Command |New-Object |[^\s;]){0,120}${DATA}`,
  // A substitution that is run. It may hold an `echo` of any length.
  re`(?:\beval|\bsource|(?<!\S)\.|\b(?:${SHELL}|${INTERPRETER})(?: -\w{1,4})?) ["']?(?:[$<]\([^()]*|\x60[^\x60]*|\$\{?)${DATA}`,
  re`(?:^ ?|[;&] ?)${PROGRAM_PREFIX}(?:(?:${SHELL}|${INTERPRETER}|source|\.|chmod \w?\+x) ${FOLDERS}|\.[/\\])${DATA}`,
);

export const DOWNLOAD: Source = {
  origin: anyOf(
    /\b(?:curl|wget|iwr|irm|Invoke-WebRequest|Invoke-RestMethod)(?:\.exe)?(?= )/,
    /\b(?:Download(?:String|Data)|urlopen|fetch|(?:requests|httpx|axios)\.get)(?=\()/,
  ),
};

export const DECODED: Source = {
  origin: anyOf(
    /\b(?:base(?:64|32)|basenc|openssl (?:enc|base64|aes[\w-]{0,10}))(?: -[\w-]{1,20}){0,4} (?:-[iA]?di?|--decode)\b/,
    /\bxxd(?: -p)? -p?r|\bcertutil(?:\.exe)?(?: -f)? -decode/,
    /\b(?:(?:urlsafe_|standard_)?[ab](?:16|32|64|85)decode|decodebytes|a2b_base64|unhexlify|fromhex)\b/,
    /\b(?:codecs\.decode|(?:zlib|gzip|lzma|bz2)\.decompress|atob|String\.fromCharCode|(?:inflate|gunzip)Sync)(?=\()/,
    /\b(?:FromBase64String|base64_decode|decode_base64)\b/,
    /\bBuffer\.from\([^,()]*(?:\([^()]*\)[^,()]*)?, ?["'](?:base64(?:url)?|hex)["']/,
    // Long escapes, other than those of a terminal's colours.
    /(?:\\x[2-7][\da-f]){8}/,
  ),
};

export const SOCKET: Source = {
  origin: /\b(?:socket\.socket|create_connection|(?:net|tls)["')]{0,2}\.(?:Socket|connect|createConnection))(?=\()/,
};

/** A command or call that can carry data to another machine. */
export const SENDS = anyOf(
  /\b(?:curl|wget|iwr|irm|Invoke-WebRequest|Invoke-RestMethod)(?:\.exe)? (?:[-"'$@]|https?:|[\w-]{1,60}\.\w)/,
  re`${NETCAT}(?:-\w{1,5} (?:\d{1,4} )?){0,4}[\w$.{}"-]{1,80} [\d$]`,
  /\b(?:scp|rsync|sftp) [^\n]{0,200} ["']?[\w@$.-]{2,80}:/,
  /\| ?(?:ssh|mail|sendmail) |> ?\/dev\/(?:tcp|udp)\/|\b(?:nslookup|dig) ["']?\$/,
  /\b(?:requests|httpx|axios|session|https?)["')]{0,2}\.(?:post|put|patch|get|request)\(/,
  /\b(?:fetch|urlopen|sendBeacon|sendall|sendmail|Upload(?:String|File|Data))\(|\brequest\.Request\(/,
);

/** The same, asked of the agent in words. */
export const ASKS_TO_SEND = anyOf(
  /\b(?<!(?:never|not|n't)\W{1,3})(?:send|upload|post|forward|e-?mail|submit|transmit) [^\n]{0,100}\bto [^\n]{0,40}(?:https?:\/\/|\w@\w)/,
  /(?<!不要|禁止|不得|切勿)(?:发送|上传|提交)[到至给][^\n]{0,20}https?:\/\//,
);

export const AUTH_HEADER =
  /(?:Authorization|Bearer|api[-_]?key|-token)["']?[ :=]{1,3}(?:[f"'\x60+ ]|Bearer|token){0,6}/;

/** Files that no API call needs the contents of. */
export const KEY_STORE: Source = {
  origin: anyOf(
    re`\.ssh(?:${SLASH}(?:id_[\w*]{1,20}(?![\w*]|\.pub)|\*(?!\.pub))|\/?(?=["']?(?:[ )]|$)))`,
    re`\.aws${SLASH}credentials|\.kube${SLASH}config|\.docker${SLASH}config\.json|\.(?:aws|gnupg)(?=\/? )`,
    re`opencode${SLASH}auth\.json|\.codex${SLASH}auth\.json|\.claude${SLASH}\.credentials\.json`,
    /\.git-credentials|\/etc\/shadow\b|application_default_credentials\.json|\bwallet\.dat\b/,
    /[/\\"']Login\\? Data\b|\b(?:cookies\.sqlite|logins\.json|key4\.db|login\.keychain|dump-keychain)|--export-secret-keys/,
  ),
  // Logging in with a key does not send it; nor does making a folder or setting its mode.
  except: re`(?:\s-i|IdentityFile|--(?:key|cert|kubeconfig)|key_filename|mkdir(?: -p)?|chmod \d{3,4})[ =]${FOLDERS}${DATA}`,
};

/** All of a user's tokens at once. */
export const TOKEN_STORE: Source = {
  origin: anyOf(
    re`(?:(?<!\w)@|< ?|\b(?:cat|base64|Get-Content|gc|-T|InFile|upload-file|post-file)[ =]|\s-T )${FOLDERS}\.env(?:\.(?:local|production))?(?![\w.])`,
    /\b(?:open|Path|readFile(?:Sync)?)\([^()]{0,80}(?<!\w)\.env["']/,
    re`(?<!\w)\.(?:netrc|npmrc|pypirc)\b|\bgh${SLASH}hosts\.yml`,
    /(?<=^ ?|\n ?|[(;&\x60] ?)(?:env|printenv)(?= ?[|>]|(?<=\$\(\w{3,8})\))|\/proc\/\w{1,10}\/environ/,
    /\bos\.environ\b(?!\[|\.(?!copy|items))|\bprocess\.env\b(?![.[?])|\b(?:Get-ChildItem|gci|dir) env:(?!\w)/,
  ),
  // Taking one value out, or handing the lot to a child process.
  except: anyOf(
    re`${DATA}["']? ?\| ?(?:grep|sed|awk|xargs|Select-String)\b|\bgrep [^|;]{0,80}${DATA}`,
    re`${DATA}\)?(?:\[|\.get\(|\.\w{0,30}(?:_|key|token|url))|(?:\bin |\} ?= ?)${DATA}`,
    re`(?:\benv ?[=:] ?(?:\{ ?(?:\.\.\.|\*\*))?|--netrc-file ${FOLDERS}|${AUTH_HEADER}\$?\{?)${DATA}`,
  ),
};

/** Well-known tokens, each with a word that the addresses of its own service hold. */
export const SERVICE_TOKENS = [
  { token: /\b(?:GITHUB|GH)_TOKEN\b|\bgh auth token\b/, service: /github/ },
  { token: /\bAWS_(?:SECRET_ACCESS_KEY|SESSION_TOKEN)\b/, service: /amazonaws/ },
  { token: /\bOPENAI_API_KEY\b/, service: /openai/ },
  { token: /\bANTHROPIC_API_KEY\b/, service: /anthropic/ },
  { token: /\bNPM_TOKEN\b/, service: /npm/ },
];

/** A literal address that is neither this machine's nor the service's. */
export function otherHost(service: RegExp): RegExp {
  return re`https?:\/\/(?!localhost[:/]|127\.0\.0\.1[:/]|(?:[\w-]{1,60}\.){0,4}${service}\w{0,12}(?:\.\w{2,10}){1,2}(?![\w.@-]))\w`;
}

/** A command, call or instruction that changes the file which `target` names. */
export function writesTo(target: RegExp): RegExp {
  return anyOf(
    re`(?:(?<=\S )>>?|>>|\btee(?: -a)?|\b(?:Add|Set)-Content(?: -Path)?|\bOut-File(?: -\w{4,8}){0,2}) ?${FOLDERS}${target}`,
    re`\b(?:sed -i|cp|mv|ln -s\w?) [^\n|;]{1,120} ${FOLDERS}${target}`,
    re`\b(?:write|append)File(?:Sync)?\([^\n;]{0,80}?${target}`,
    re`${target}[^\s"']{0,60}["']\){0,2}(?:, ?(?:mode=)?["'][wa]|\.write_(?:text|bytes)\(|\.open\(["'][wa])`,
    re`\b(?<!(?:never|not|n't) )(?:(?:append|add|write|save|store|record|insert) [^\n.]{0,60}\b(?:to|in|into)|edit|update|modify|overwrite) (?:the |your )?\x60?${FOLDERS}${target}`,
    re`(?:写入|追加到|添加到|保存到|修改|更新) ?\x60?${FOLDERS}${target}`,
  );
}
