import getPort from "get-port";
import open from "open";

export const LOOPBACK = "127.0.0.1";

/** The preferred port if it is free, else any that is. */
export function freePort(preferred: number): Promise<number> {
  return getPort({ host: LOOPBACK, port: preferred });
}

/** Whether a web server gives any answer. An open port is not enough: OpenCode never answers a request that arrives while it starts. */
export function isAnswering(port: number): Promise<boolean> {
  return fetch(`http://${LOOPBACK}:${port}/`, {
    method: "HEAD",
    redirect: "manual",
    signal: AbortSignal.timeout(1000),
  }).then(
    () => true,
    () => false,
  );
}

/** Opens the user's browser, on a machine that has one. */
export async function openInBrowser(url: string): Promise<void> {
  await open(url).catch(() => {});
}
