import { git, nulSeparated } from "./git.js";

export async function readRemotes(repo: string): Promise<Map<string, string>> {
  const settings = await git(repo, ["config", "--local", "--null", "--get-regexp", "^remote\\..*\\.url$"], {
    answers: [1],
  });
  return new Map(
    nulSeparated(settings).map((setting) => {
      const [key = "", url = ""] = setting.split("\n");
      return [key.slice("remote.".length, -".url".length), url];
    }),
  );
}
