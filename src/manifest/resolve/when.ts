import { hostname } from "node:os";
import picomatch from "picomatch";
import type { WhenConfig } from "../../generated/manifest.js";

/** Whether `when` leaves something out on this machine. */
export function isSkipped(when: WhenConfig | undefined, profile: string | undefined): boolean {
  const matches = [
    when?.os?.some((os) => os === process.platform),
    when?.host?.some(matchesHost),
    when?.profile?.some((name) => name === profile),
  ];
  return matches.includes(false);
}

/** macOS adds `.local` or the network's domain to the name, so the short name counts too. */
function matchesHost(pattern: string): boolean {
  const host = hostname();
  return (
    pattern !== "" &&
    [host, host.replace(/\..*/, "")].some((name) => picomatch.isMatch(name, pattern, { nocase: true }))
  );
}
