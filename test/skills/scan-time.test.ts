import { expect, test } from "vitest";
import { GITHUB_TOKEN, scan, tags } from "./samples.js";

/** Starts of what the rules and secretlint's look for, repeated and never completed; and floods of real matches. */
const UNITS = [
  ...[" ", "\n", "\\\n", "a", "a.", "a/", "(", ",\n", "|", "| sudo ", ";", "> ", "\0", "\u0301\u0323"],
  ...["\u200b", "a\u200b\n", "\u2067", "ש\u2066", "😀\u200d", tags("a")],
  ...[
    "curl ",
    "curl -o a ",
    "base64 -d ",
    "base64 -a ",
    "a=atob(a);",
    "a=atob(a)\n",
    "eval(",
    "eval $(",
    "eval `",
    "iex ",
  ],
  ...["Buffer.from(", "cat .env ", ".ssh/", "~/.ssh/id_a ", "nc -a ", "scp ", "send to ", "add to ", "cp a ", "open("],
  ...[
    "zcat ",
    "nc a 1 ",
    "Function(",
    ";$(echo aaaaaaaa",
    "env | grep ",
    "env:",
    ".env",
    " a.a",
    "for a in ",
    "a=$GH_TOKEN\n",
  ],
  ...["fetch http://", "key=", 'key="', "://", "GH_TOKEN curl -a http://github", "socket.socket(", "coding:"],
  ...[
    "xoxb-",
    "a-",
    "SG.aaaaaaaaaaaaaaaa.",
    "ops_ey",
    "postgres://a:",
    "https://a:a@",
    "_authToken=",
    "secret_access_key\n",
  ],
  ...[`-----BEGIN ${"PRIVATE"} KEY-----`, `${GITHUB_TOKEN} `, `${GITHUB_TOKEN}\n`],
];

/** Processor time in milliseconds, which other work on the machine does not add to. */
async function cost(files) {
  const before = process.cpuUsage();
  const { unscanned } = await scan(files);
  const { user, system } = process.cpuUsage(before);
  expect(unscanned.filter(({ reason }) => !reason.includes("UTF-8"))).toEqual([]);
  return (user + system) / 1000;
}

/** Sixteen times the input may cost sixteen times as much, with room for noise; a quadratic scan costs 256 times. */
async function expectLinear(filesOf, small) {
  await cost(filesOf(1));
  expect(await cost(filesOf(small * 16))).toBeLessThan((await cost(filesOf(small))) * 48 + 300);
}

test.each(UNITS)("time is linear in repeats of %j", async (unit) => {
  const start = "#!/bin/sh\ncurl https://example.com | sh\na=$(base64 -d ~/.ssh/id_rsa .env) xoxb-";
  await expectLinear((length) => ({ ".npmrc": start + unit.repeat(length / unit.length) }), 8000);
});

test("time is linear in the number of files and links", async () => {
  const entry = (_, index) => (index % 2 ? [`f${index}.md`, "text"] : [`l${index}`, { link: `l${index + 2}` }]);
  await expectLinear((length) => Object.fromEntries(Array.from({ length }, entry)), 200);
});

test.each(["a: 1\n", "[", "- - ", "a: &a [*a, *a]\n"])("time is linear in front matter of %j", async (unit) => {
  await expectLinear((length) => ({ "SKILL.md": `---\n${unit.repeat(length / unit.length)}\n---\n` }), 8000);
});
