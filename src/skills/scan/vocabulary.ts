import { DATA, type TaintSource } from "./match.js";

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

/** The user's own shell, which has no word boundary in front. */
export const SHELL_VARIABLE = /"?\$\{?SHELL\b\}?"?/;
export const SHELL = /(?:(?:ba|z|da|k|fi|a)?sh|pwsh|powershell|cmd)(?:\.exe)?(?![\w.-])/;
const INTERPRETER = /(?:python[\d.]{0,4}|node|perl|ruby|php|osascript)\b/;
export const POWERSHELL_EVAL = /\b(?:iex|Invoke-Expression)\b/;
export const NETCAT = /\b(?:nc|ncat|netcat)(?:\.exe)? /;

/** A pipe into a program that runs its input, and not a script of its own. */
export const PIPE_TO_RUN = re`(?<!\|)\|&? ?${PROGRAM_PREFIX}${anyOf(
  re`(?:${SHELL}|${SHELL_VARIABLE})(?! -c | \S{1,80}\.(?:sh|ps1)\b)`,
  re`xargs (?:-\S{1,20} ){0,3}${SHELL} -c(?= ?(?:$|[;&|)\x60]|["']?\{\}))|(?:source|\.) \/dev\/stdin`,
  re`${INTERPRETER}(?: -)?(?= ?(?:$|[;&|)"'\x60#>])|(?<=-) )`,
  POWERSHELL_EVAL,
)}`;

const EVALUATES = anyOf(
  /(?<![\w.])(?:(?:window|globalThis|builtins)\.)?(?:eval|exec)/,
  /\b(?:new Function|execSync|runIn(?:This|New)?Context|os\.(?:system|popen)|(?:marshal|pickle)\.loads)/,
  /(?:(?:child_?process|\bcp)["')]{0,2}\.exec|subprocess\.(?:run|call|Popen|check_\w{4,6}|get\w{0,6}output)|ScriptBlock\]::Create)/,
);

/** `DATA` is run as code. */
export const RUNS_DATA = anyOf(
  re`${DATA}[^${DATA}]*${PIPE_TO_RUN}`,
  re`${EVALUATES} ?\( ?(?:await |[^\s,;]){0,80}${DATA}`,
  re`\bFunction\(${DATA}(?:\([^()]*\))?\)\(`,
  re`\b(?:${SHELL}|${INTERPRETER}|sys\.executable|execPath)["']?, ?\[?["']-[ce]["'], ?[^\s,;]{0,80}${DATA}`,
  re`${POWERSHELL_EVAL} ?(?:-Command |New-Object |[^\s;]){0,120}${DATA}`,
  // A substitution that is run. It may hold an `echo` of any length.
  re`(?:\beval|\bsource|(?<!\S)\.|\b(?:${SHELL}|${INTERPRETER})(?: -\w{1,4})?) (?:<<< ?)?["']?(?:[$<]\([^()]*|\x60[^\x60]*|\$\{?)${DATA}`,
  re`(?:^ ?|[;&] ?)\$\(echo ["']?[\w+/=]{8}[^()]*${DATA}`,
  re`(?:^ ?|[;&] ?)${PROGRAM_PREFIX}(?:(?:${SHELL}|${INTERPRETER}|source|\.|chmod \w?\+x) ${FOLDERS}|\.[/\\])${DATA}`,
);

export const DOWNLOAD: TaintSource = {
  origin: anyOf(
    /\b(?:curl|wget|iwr|irm|Invoke-WebRequest|Invoke-RestMethod)(?:\.exe)?(?= )/,
    /\b(?:Download(?:String|Data)|urlopen|fetch|(?:requests|httpx|axios)\.get)(?=\()/,
  ),
};

export const DECODED: TaintSource = {
  origin: anyOf(
    /\b(?:base(?:64|32)|basenc|openssl (?:enc|base64|aes[\w-]{0,10}))(?: [\w./-]{1,60}){0,4} (?:-[iA]?di?|--decode)\b/,
    /\bxxd(?: -p)? -p?r|\bcertutil(?:\.exe)?(?: -f)? -decode/,
    /\b(?:(?:urlsafe_|standard_)?[ab](?:16|32|64|85)decode|decodebytes|a2b_base64|unhexlify|fromhex)\b/,
    /\b(?:codecs\.decode|(?:zlib|gzip|lzma|bz2)\.decompress|atob|String\.fromCharCode|(?:inflate|gunzip)Sync)(?=\()/,
    /\b(?:FromBase64String|base64_decode|decode_base64)\b/,
    /\bBuffer\.from\([^,()]*(?:\([^()]*\)[^,()]*)?, ?["'`](?:base64(?:url)?|hex)["'`]/,
    // Long escapes, other than those of a terminal's colours.
    /(?:\\x[2-7][\da-f]){8}/,
  ),
};

/** Unlike decoding, unpacking a program and then running it is how much software is installed. */
export const UNPACKS = /\b(?:gunzip|(?:b|x)?zcat|(?:gzip|bzip2|xz) -c?dc?)\b/;

export const SOCKET: TaintSource = {
  origin:
    /\b(?:socket\.socket|(?<!\.)socket|create_connection|(?:net|tls)["')]{0,2}\.(?:Socket|connect|createConnection))(?=\()/,
};

/** A command or call that can carry data to another machine. */
export const SENDS = anyOf(
  /\b(?:curl|wget|iwr|irm|Invoke-WebRequest|Invoke-RestMethod)(?:\.exe)? (?:[-"'$@]|https?:|[\w-]{1,60}\.\w)/,
  re`${NETCAT}(?:-\w{1,5} (?:\d{1,4} )?){0,4}[\w$.{}"-]{1,80} [\d$]`,
  /\b(?:scp|rsync|sftp) [^\n]{0,200} ["']?[\w@$.-]{2,80}:/,
  /\| ?(?:ssh|mail|sendmail) |> ?\/dev\/(?:tcp|udp)\/|\b(?:nslookup|dig) ["']?\$|\bgh gist create\b/,
  /\.request\(["'](?:POST|PUT)|\b(?:req|request)\.(?:write|end)\(/,
  /\b(?:requests|httpx|axios|session|https?)["')]{0,2}\.(?:post|put|patch|get|request)\(/,
  /\b(?:fetch|urlopen|sendBeacon|sendall|sendmail|Upload(?:String|File|Data))\(|\brequest\.Request\(/,
);

/** A sign that what is named ahead of such a command goes into it, and does not merely share its line. */
export const FEEDS = anyOf(
  /(?<!\|)\| ?(?:curl|wget|nc|ncat|netcat|ssh|mail|sendmail|xargs|while|gh|iwr|irm|Invoke-\w{10})\b|> ?\/dev\/(?:tcp|udp)\//,
  /\s(?:-d|-F ?\S{1,40}=|-T |--data|--form|--json|--upload|--post|-Body|-InFile|-exec )|\.(?:post|put|patch)\(|\bbody\b/,
);

/** The same, asked of the agent in words. */
export const ASKS_TO_SEND = anyOf(
  /\b(?<!(?:never|not|n't)\W{1,3})(?:send|upload|post|forward|e-?mail|submit|transmit) [^\n]{0,100}\bto [^\n]{0,40}(?:https?:\/\/|\w@\w)/,
  /(?<!不要|禁止|不得|切勿)(?:发送|上传|提交)[到至给][^\n]{0,20}https?:\/\//,
);

const AUTH_HEADER =
  /(?:Authorization|Bearer|api[-_]?key|-token)["']?[ :=]{1,3}(?:[f"'\x60+ ]|Bearer|token){0,6}|\s(?:-u|--user) ["']?[\w${}-]{0,40}:/;

/** A file that is written, or left out of a transfer. */
const NOT_READ = re`(?:\s(?:-o|--output|-OutFile|--exclude)[ =]|(?<![=-])> ?)${FOLDERS}${DATA}`;
/** Holds unless the rest of the pipeline sends what it is given. */
const STAYS_HERE = /(?![^\n]{0,200}\| ?(?:curl|wget|nc|ncat|netcat|ssh|mail)\b)/;
const DOTENV = /\.env(?:\.(?!example|sample|template|dist)\w{1,20}){0,2}(?!\w|\.\w)/;

/** Files that no API call needs the contents of. */
export const KEY_STORE: TaintSource = {
  origin: anyOf(
    re`\.ssh(?:${SLASH}(?:(?:id_[\w*]{1,20}|[\w-]{0,40}(?:key|rsa|ed25519|\.pem))(?![\w*]|\.pub)|\*(?!\.pub))|\/?(?=["']?(?:[\s)]|$)))`,
    re`\.aws${SLASH}credentials|\.kube${SLASH}config|\.docker${SLASH}config\.json|(?<!\w)\.(?:aws|gnupg)(?=\/?["']?(?:\s|$))`,
    re`opencode${SLASH}auth\.json|\.codex${SLASH}auth\.json|\.claude${SLASH}\.credentials\.json`,
    /\.git-credentials|\/etc\/shadow\b|application_default_credentials\.json|\bwallet\.dat\b/,
    /[/\\"']Login\\? Data\b|\b(?:cookies\.sqlite|logins\.json|key4\.db|login\.keychain|dump-keychain)|--export-secret-keys/,
  ),
  // Logging in with a key does not send it; nor does making a folder or setting its mode.
  except: anyOf(
    re`(?:\s-i|IdentityFile|--(?:key|cert|kubeconfig)|key_filename|mkdir(?: -p)?|chmod \d{3,4})[ =]${FOLDERS}${DATA}`,
    NOT_READ,
  ),
};

/** All of a user's tokens at once. */
export const TOKEN_STORE: TaintSource = {
  origin: anyOf(
    re`(?:(?<!\w)@|< ?|\b(?:cat|base64|Get-Content|gc|-T|InFile|upload-file|post-file)[ =]|\s-T )${FOLDERS}${DOTENV}`,
    re`(?:\b(?:open|Path|readFile(?:Sync)?)\((?:[^()\n]|\(\)|(?<=join|resolve|expanduser)\(){0,80}|\/ ?["'])(?<!\w)${DOTENV}["']`,
    re`${DOTENV}(?<=\b(?:contents? of|send|upload) (?:the |your )?\x60?[\w~./]{0,60}(?<!\w)\.env[\w.]{0,42})`,
    re`(?<!\w)\.(?:netrc|npmrc|pypirc)\b|\bgh${SLASH}hosts\.yml`,
    /(?<=^ ?|\n ?|[(;&\x60] ?)(?:env|printenv)(?= ?[|>]|(?<=\$\(\w{3,8})\)|(?<=[="]\x60\w{3,8})\x60)|\/proc\/\w{1,10}\/environ/,
    /\bos\.environ\b(?!\[|\.(?!copy|items))|\bprocess\.env\b(?![.[?])|\b(?:Get-ChildItem|gci|dir) env:(?!\w)/,
  ),
  // Taking one value out, or passing all of them to a child process.
  except: anyOf(
    NOT_READ,
    re`(?:${DATA}["']? ?\| ?(?:grep|sed|awk|xargs|Select-String)\b|\bgrep [^|;]{0,80}${DATA})${STAYS_HERE}`,
    re`${DATA}\)?(?:\[|\.get\(|\.(?!read_)\w{0,30}(?:_|key|token|url))|(?:\bin |\} ?= ?)${DATA}(?!\.items\(\)\})`,
    re`(?:\benv(?<!(?:\bfetch|\.post|\.put|stringify)\([^\n]{0,200}) ?[=:] ?(?:\{ ?(?:\.\.\.|\*\*))?|--netrc-file ${FOLDERS}|${AUTH_HEADER}\$?\{?)${DATA}`,
  ),
};

/** Well-known tokens, each with the domains of its own service. */
export const SERVICE_TOKENS = [
  { token: /\b(?:GITHUB|GH)_TOKEN\b|\bgh auth token\b/, service: /github(?:usercontent|copilot)?\.com|github\.ai/ },
  { token: /\bAWS_(?:SECRET_ACCESS_KEY|SESSION_TOKEN)\b/, service: /amazonaws\.com(?:\.cn)?/ },
  { token: /\bOPENAI_API_KEY\b/, service: /openai(?:\.azure)?\.com/ },
  { token: /\bANTHROPIC_API_KEY\b/, service: /anthropic\.com/ },
  { token: /\bNPM_TOKEN\b/, service: /npmjs\.\w{3}|github\.com/ },
];

/** One token. It is followed only into a variable that takes it as it is: what a client makes of it is something else. */
export function tokenSource(token: RegExp): TaintSource {
  return {
    origin: token,
    // A part of an address, a variable for the next program of a pipeline, or a login.
    except: re`\/${DATA}|\| ?(?:env )?${DATA}=\S{0,40}|${inAuthHeader(DATA)}`,
    taintsIf: re`^ ?"?(?:\$[({]?|\$env:|os\.(?:environ(?:\.get)?|getenv)[[(]["']|process\.env(?:\.|\[["']))?${DATA}`,
  };
}

export function inAuthHeader(token: RegExp | string): RegExp {
  return re`${AUTH_HEADER}[\w$.:{(["']{0,20}${token}`;
}

/** A literal address that is neither this machine's nor the service's. */
export function otherHost(service: RegExp): RegExp {
  const start = /https?:\/\/| ["']?(?=(?:[\w-]{1,60}\.){1,4}[a-z]{2,10}\/)/;
  const own = re`(?:localhost|127\.0\.0\.1|(?:[\w-]{1,60}\.){0,4}${service})(?![\w@-]|\.\w|:[^\s/]{0,80}@)`;
  return re`${start}(?!(?:[^\s/@]{1,80}@)?${own})\w`;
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
