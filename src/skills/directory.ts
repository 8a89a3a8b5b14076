import { messageOf, WopalError } from "../common/errors.js";
import { withoutCredentials } from "../common/text.js";
import { decoded } from "../host/large-files.js";

const PUBLIC_DIRECTORY = "https://skills.sh";
const DEADLINE_MILLISECONDS = 10_000;
const MAX_ANSWER_BYTES = 5 * 2 ** 20;

/** A search result. Its texts are a stranger's: `source` is usually `owner/repo`, but nothing promises that. */
interface ListedSkill {
  id: string;
  name: string;
  source: string;
  installs: number;
}

/** Searches the public directory, or the one at `SKILLS_API_URL`. An empty list always means that nothing matched. */
export async function searchDirectory(
  query: string,
  limit: number,
  deadlineMs = DEADLINE_MILLISECONDS,
): Promise<ListedSkill[]> {
  const address = process.env.SKILLS_API_URL || PUBLIC_DIRECTORY;
  const failure = (code: string, cause: string): WopalError =>
    new WopalError(code, {
      place: withoutCredentials(address),
      cause: withoutCredentials(cause),
      next: "Check the network and SKILLS_API_URL, or search one repository with `wopal skills find QUERY --from SOURCE`.",
    });

  const url = `${address.replace(/\/+$/, "")}/api/search?${new URLSearchParams({ q: query, limit: String(limit) })}`;
  const signal = AbortSignal.timeout(deadlineMs);
  const answer = await download(url, signal).catch((error: Error) => {
    const why = signal.aborted ? `no full answer within ${deadlineMs / 1000} s` : messageOf(error.cause ?? error);
    throw failure("DIRECTORY_UNREACHABLE", `could not search the skill directory: ${why || error.message}`);
  });
  try {
    return parseSkills(answer).slice(0, limit);
  } catch (error) {
    throw failure("DIRECTORY_MALFORMED", `the skill directory's answer is not a list of skills: ${messageOf(error)}`);
  }
}

async function download(url: string, signal: AbortSignal): Promise<string> {
  const response = await fetch(url, { signal, headers: { accept: "application/json" } });
  if (!response.ok) {
    await response.body?.cancel();
    throw new Error(`it answered with status ${response.status}`);
  }
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of response.body ?? []) {
    bytes += chunk.length;
    if (bytes > MAX_ANSWER_BYTES) throw new Error("its answer is larger than 5 MB");
    chunks.push(chunk);
  }
  return decoded(Buffer.concat(chunks));
}

function parseSkills(answer: string): ListedSkill[] {
  const skills: unknown = JSON.parse(answer)?.skills;
  if (!Array.isArray(skills)) throw new Error('it has no "skills" array');
  const usable = skills.flatMap((skill) => {
    const { id, name, source, installs } = skill ?? {};
    if (![id, name, source].every((field) => typeof field === "string" && field !== "")) return [];
    return { id, name, source, installs: typeof installs === "number" ? installs : 0 };
  });
  if (usable.length === 0 && skills.length > 0) throw new Error("no item has an id, a name and a source");
  return usable;
}
