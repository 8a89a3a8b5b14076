import { isAbsolute, resolve } from "node:path";
import { hostedRepository } from "../../common/repository.js";
import { withoutCredentials } from "../../common/text.js";
import { portablePath } from "../../manifest/portable.js";

/** A remote's address, as a manifest in `folder` may hold it. To git, a relative path starts at the repository. */
export function declaredAddress(url: string, repository: string, folder: string): string {
  const isPath = isAbsolute(url) || !(url.includes(":") || hostedRepository(url));
  return isPath ? portablePath(resolve(repository, url), folder) : withoutCredentials(url);
}
