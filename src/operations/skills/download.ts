import { type Origin, putInInbox, quarantinedPath } from "../../skills/inbox.js";
import { checkContained, type ScanResult, scanSkill } from "../../skills/scan/scan.js";
import { fetchSkill, type ReferenceFlags, sourceAnywhere } from "./reference.js";

interface Download {
  origin: Origin;
  folder: string;
  scan: ScanResult;
  /** The files that have another name while they are in the INBOX, by that name. */
  quarantined: string[];
}

/** Fetches and scans a skill, and puts it in the INBOX of the space at `root` whatever the verdict. */
export async function downloadSkill(
  home: string,
  root: string,
  reference: string,
  flags: ReferenceFlags,
): Promise<Download> {
  const { name, repository, ref, path, files } = await fetchSkill(home, reference, flags);
  const { source, commit } = repository;
  const origin = { name, source: sourceAnywhere(source), sourceUrl: source.url, skillPath: path || ".", ref, commit };
  const scan = await scanSkill(name, files);
  checkContained(`skill ${name}`, files, scan);
  const folder = await putInInbox(root, origin, files);
  const quarantined = files
    .filter((file) => quarantinedPath(file.path) !== file.path)
    .map((file) => quarantinedPath(file.path));
  return { origin, folder, scan, quarantined };
}
