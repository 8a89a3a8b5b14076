import { connect } from "node:net";
import getPort from "get-port";
import open from "open";

export const LOOPBACK = "127.0.0.1";

/** The preferred port if it is free, else any that is. */
export function freePort(preferred: number): Promise<number> {
  return getPort({ host: LOOPBACK, port: preferred });
}

export function isListening(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect(port, LOOPBACK)
      .on("error", () => resolve(false))
      .on("connect", () => {
        socket.destroy();
        resolve(true);
      });
  });
}

/** Opens the user's browser, on a machine that has one. */
export async function openInBrowser(url: string): Promise<void> {
  await open(url).catch(() => {});
}
